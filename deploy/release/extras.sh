#!/usr/bin/env bash
# Writes into a folder what a release holds beside the binary. GoReleaser runs it.
#
#     deploy/release/extras.sh FOLDER
set -euo pipefail
cd "$(dirname "$0")/../.."
out=${1:?name the folder to write into}
mkdir -p "$out/completions" "$out/systemd"

# With these flags, the release's build for this machine finds its packages in the cache.
. deploy/action/flags.sh
go build -o "$out/ork" ./cmd/ork
for shell in bash zsh fish; do
	"$out/ork" completion "$shell" >"$out/completions/ork.$shell"
done
rm "$out/ork"

# A package may not install under /usr/local.
for unit in deploy/systemd/*.service; do
	sed 's,/usr/local/bin/ork ,/usr/bin/ork ,' "$unit" >"$out/systemd/${unit##*/}"
done

# notices prints the licence of each module that is linked in, as most of them require.
notices() {
	local module folder files file
	{
		echo "Go $(go env GOROOT)"
		for system in linux darwin; do
			GOOS=$system go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/ork
		done | LC_ALL=C sort -u
	} | while read -r module folder; do
		files=$(find "$folder/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | LC_ALL=C sort)
		[ -n "$files" ] || { echo "$module has no licence file in $folder; find out if ork may ship it" >&2 && return 1; }
		while read -r file; do
			printf '\n======== %s: %s\n\n' "$module" "${file##*/}"
			cat "$file"
		done <<<"$files"
	done
}
notices >"$out/NOTICES"
