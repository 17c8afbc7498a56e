grep -q '^func Test' ./*_test.go || fail "The exercise has no tests."
# Tests run in the order of their files, and those of an outer package last.
cat >zzzz_test.go <<END
$(grep -h '^package ' ./*_test.go | sort | tail -n 1)

import (
	"flag"
	"testing"
)

func TestZ$token(t *testing.T) {
	for _, name := range []string{"test.run", "test.skip"} {
		if f := flag.Lookup(name); f != nil && f.Value.String() != "" {
			t.Error("tests were left out by", name)
		}
	}
}
END
GOCACHE=$kit/cache GOFLAGS= GOTOOLCHAIN=local CGO_ENABLED=0 GOPROXY=off go test -c -vet=off -o ../tests
rm zzzz_test.go
../tests -test.v >../printed 2>&1 || failed=1
grep -a -v -e '^=== ' -e '^ *--- PASS' ../printed || :
[ -z "${failed-}" ]
if grep -q -e '--- SKIP' -e '--- FAIL' ../printed; then fail "A skipped test is not a pass."; fi
grep -a -e "--- PASS: TestZ$token" ../printed || :
reached "--- PASS: TestZ$token"
