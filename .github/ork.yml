# ork guards its own hot paths. To hold a branch to this:
#
#     go run ./cmd/ork gate --claim guard HEAD
version: 1
goals:
  core:
    about: Judge pairs, replay the ledger and read cases in less time and memory, with the same results.
    recipe: go-bench
    with:
      packages: [./checks/gate, ./app/ledger, ./recipes/cases, ./recipes/config]
      # These simulate thousands of attempts. .ci/run runs them.
      skip_tests: ^TestTarget
    edit: [checks/gate/*.go, app/ledger/*.go, recipes/cases/*.go, recipes/config/*.go]
    watch: [checks/gate, app/ledger, app/git, recipes/cases, recipes/config, recipes/textfile, recipes/tree, go.mod, go.sum]
    # It fetches only the modules that these need, which are a small part of ork's.
    setup: go list -deps -test ./checks/gate ./app/ledger ./recipes/cases ./recipes/config >/dev/null
    metrics:
      time: {improve: 2%, guard: 20%}
      bytes: {guard: 5%}
      allocs: {guard: 5%}
