# How a release is built. .ci/release tries it; docs/install.md says how one is cut.
version: 2
project_name: ork
# Beside dist/extras, which GoReleaser would otherwise clear away.
dist: dist/release

before:
  hooks:
    - deploy/release/extras.sh dist/extras

builds:
  - main: ./cmd/ork
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    # As in deploy/action/flags.sh, so that a release is compiled as the tests are.
    gcflags:
      - github.com/anthropics/...=-l -dwarf=false -race=false
      - github.com/openai/...=-l -dwarf=false -race=false
      - github.com/google/go-github/...=-l -dwarf=false -race=false
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files:
      - LICENSE
      - README.md
      - {src: dist/extras/NOTICES, dst: NOTICES}
      - {src: dist/extras/completions, dst: completions}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .PackageName }}_{{ .Version }}_{{ .Arch }}"
    maintainer: ork's contributors
    license: Apache-2.0
    section: devel
    description: |-
      lets agents improve a repository, and merges only what is proved
      ork runs each change against its base in a sandbox, on held-out cases, and
      keeps every trial in git. It works in a plain clone, or as a GitHub App.
    mtime: "{{ .CommitDate }}"
    dependencies: ["git (>= 1:2.38)", ca-certificates]
    recommends: [bubblewrap]
    suggests: [docker.io, golang-go]
    # There is no install script: the units need keys first, so nothing is enabled or started.
    contents:
      - {src: LICENSE, dst: /usr/share/doc/ork/copyright, file_info: &plain {mode: 0644}}
      - {src: dist/extras/NOTICES, dst: /usr/share/doc/ork/NOTICES, file_info: *plain}
      - {src: dist/extras/completions/ork.bash, dst: /usr/share/bash-completion/completions/ork, file_info: *plain}
      - {src: dist/extras/completions/ork.zsh, dst: /usr/share/zsh/vendor-completions/_ork, file_info: *plain}
      - {src: dist/extras/completions/ork.fish, dst: /usr/share/fish/vendor_completions.d/ork.fish, file_info: *plain}
      - {src: dist/extras/systemd/ork.service, dst: /usr/lib/systemd/system/ork.service, file_info: *plain}
      - {src: dist/extras/systemd/ork-runner.service, dst: /usr/lib/systemd/system/ork-runner.service, file_info: *plain}
      - {src: deploy/systemd/ork.sysusers, dst: /usr/lib/sysusers.d/ork.conf, file_info: *plain}

checksum:
  name_template: checksums.txt

changelog:
  sort: asc

release:
  # A person reads it, and publishes it.
  draft: true
  prerelease: auto
