# The stages of a speed recipe. It defines:
#   compile             builds the tests and benchmarks in the current folder
#   tests               runs the tests, and prints "pass NAME" or "skip NAME" for each
#   count WHERE NAME    prints a line for each part of a benchmark, with how often it must loop
#   measure WHERE NAME  runs the parts in the file $counts, and leaves results in $ORK_OUTPUT
set -ef
state=$HOME/.ork-bench
log=${TMPDIR:-/tmp}/ork-bench.log

tidy() { :; }

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

# logged runs a command with its output in $log, and shows that if it fails.
logged() {
	"$@" >"$log" 2>&1 </dev/null && return
	status=$?
	tail -n 12 "$log" >&2
	# Reports keep the end, and a failure may lie far above it.
	tail -n 12 "$log" >"$log.tail"
	grep -aE '^ *(--- FAIL|FAILED|ERROR |panic:|error\[|test .* FAILED)' "$log" | grep -avxFf "$log.tail" | head -n 8 >&2
	return $status
}

record_tests() {
	mkdir -p "$state"
	(tests) >"$state/tests" || fail "To leave out a test that can't pass in a sandbox, name it in skip_tests."
}

# repeat_tests holds a side to the base's record, which it reads before any test can change it.
repeat_tests() {
	before=$(cat "$state/tests")
	after=$(tests)
	printf '%s\n' "$before" >"$log.before"
	printf '%s\n' "$after" >"$log.after"
	lost=$(
		grep '^pass ' "$log.before" | grep -vxFf "$log.after" | sed 's/^pass/did not pass:/'
		grep '^skip ' "$log.after" | grep -vxFf "$log.before" | sed 's/^skip/was skipped:/'
	)
	[ -z "$lost" ] || fail "Unlike in the base, these" "$(printf '%s\n' "$lost" | head -n 10)"
}

survey() {
	mkdir -p "$state/counts/$1"
	(count "$1" "$2") >"$state/counts/$1/$2" || fail "$2 fails. Mend it, or name it in exclude."
	[ "$(wc -l <"$state/counts/$1/$2")" -le 1000 ] || fail "$2 has more than 1,000 parts. Split it, or name it in exclude."
	[ ! -s "$state/counts/$1/$2" ] || found=1
}

surveyed() { [ -n "$found" ] || fail "Every benchmark was skipped, so there is nothing to measure."; }

trial() {
	{ IFS= read -r where && IFS= read -r name; } <"$ORK_INPUT"
	counts=$state/counts/$where/$name
	if [ -s "$counts" ]; then measure "$where" "$name"; else : >"$ORK_OUTPUT/skipped"; fi
}

