#!/usr/bin/env bash
# Builds the ork that this Action came with, and gives its path as the output "binary".
set -euo pipefail

if ! command -v go >/dev/null; then
	echo "::error::Building ork needs Go 1.21 or later: install it, or give the input \"binary\""
	exit 1
fi
binary=$(mktemp -d "$RUNNER_TEMP/ork-build-XXXXXX")/ork

# The job's own settings for Go are meant for the repository being measured.
cd "$(dirname "$0")/../.."
. deploy/action/flags.sh
GOTOOLCHAIN=auto GOWORK=off GOOS='' GOARCH='' go build -o "$binary" ./cmd/ork
echo "binary=$binary" >>"$GITHUB_OUTPUT"
