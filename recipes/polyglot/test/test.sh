# Tests a copy of the exercise in the current folder, and exits 0 only if every test
# ran and passed.
#
# A solution runs inside the tests' process, so it can print a summary and exit 0. Each
# language's script therefore has that process show $token, which is new for each run,
# once the last test is over. The script ends with an error if anything is amiss. An
# exit with 90 says that the tests could not start, whatever the solution.
here=$(dirname "$0")
kit=$HOME/kit
[ -d "$kit" ] || cp -R "$ORK_KIT/home/kit" "$kit" || exit 90
for file in $ORK_SOLUTION; do
	[ -f "$file" ] || { echo "$file is not a file"; exit 1; }
done
scratch=$(mktemp -d) || exit 90
trap 'rm -rf "$scratch"' EXIT
cp -R . "$scratch/exercise" && cd "$scratch/exercise" || exit 90
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
[ ${#token} = 32 ] || exit 90
log=$scratch/log

# fail ends the run, for a reason.
fail() { printf '\n%s\n' "$*" >>"$log"; exit 1; }
# reached requires a line of the log, which only a run that got to its end has.
reached() { grep -q -e "$1" "$log" || fail "The tests did not all run to their end."; }

(set -e; . "$here/$ORK_LANGUAGE.sh") >>"$log" 2>&1 </dev/null
status=$?
grep -a -v "$token" "$log"
[ $status = 0 ] # so that a solution has no say in the exit code
