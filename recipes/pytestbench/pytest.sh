PATH=$HOME/venv/bin:$PATH
export ORK_BENCHTIME="$benchtime" ORK_SKIP_TESTS="$skip"
# The order of a set can change how long code takes, so both sides of a pair get the same.
export PYTHONHASHSEED="${ORK_SEED:-0}"

compile() {
	mkdir -p "$state"
	printf '%s' "$driver" >"$state/driver.py"
	# None of the repository's code may run here, where it could change the driver.
	(cd "$state" && python3 -c 'import pytest_benchmark') || fail "pytest-benchmark is missing. Have setup install it in ~/venv."
	# Or else every trial would compile the code. A file that does not compile may never be imported.
	python3 -I -m compileall -q -x '/\.' . >/dev/null || :
}

drive() {
	rm -f "$log.report"
	mode=$1
	shift
	logged python3 "$state/driver.py" "$mode" "$log.report" "$@" || return
	[ -f "$log.report" ] || fail "pytest was ended before it had finished."
	cat "$log.report"
}

tests() { drive tests $tests; }

count() { drive count "$1::$2"; }

measure() {
	export ORK_COUNTS="$counts"
	drive measure "$1::$2" >"$ORK_OUTPUT/results"
}
