#!/usr/bin/env bash
# Gets bubblewrap working on one of GitHub's Ubuntu runners, which is thrown away afterwards.
set -euo pipefail

if [ "$RUNNER_OS" != Linux ]; then
	echo "::error::ork's sandboxes need Linux: use runs-on: ubuntu-latest"
	exit 1
fi
if ! command -v bwrap >/dev/null; then
	sudo apt-get update -qq
	sudo apt-get install -qq --no-install-recommends bubblewrap >/dev/null
fi
# Ubuntu's AppArmor policy denies bubblewrap the namespaces that it needs.
if [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]; then
	sudo sysctl -qw kernel.apparmor_restrict_unprivileged_userns=0
fi
