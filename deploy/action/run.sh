#!/usr/bin/env bash
# Becomes ork, with these arguments and the flags that say what this machine offers.
set -euo pipefail

flags=(--label="${LABELS// /}" --allow-host="${ALLOW_HOSTS// /}" --grant="${GRANTS// /}")
if [ -n "$CACHE_SIZE" ]; then
	flags+=(--cache-size="$CACHE_SIZE")
fi
# One a line, since a path may hold a comma or a space.
while read -r data_set; do
	if [ -n "$data_set" ]; then
		flags+=(--data-set="$data_set")
	fi
done <<<"$DATA_SETS"

exec "$BINARY" "$@" "${flags[@]}"
