# A solution runs inside the tests' process, and could end it with any exit code. So
# only the token, which is new for each run, says that the tests got to their end.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
[ ${#token} = 32 ] || exit 90
case $(echo "$token" | python3 -B "$ORK_TEST/driver.py" 3>&1 >&2) in
"ready $token") exit 0 ;;
"ready broken $token") exit 90 ;;
ready*) exit 1 ;;
*) exit 90 ;;
esac
