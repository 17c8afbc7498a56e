# Each test binary gets one more benchmark, which runs last. It shows that the testing
# package got that far, and with which flags and count, whatever was printed before.
end() {
	cat <<END
package $1_test

import (
	orkflag "flag"
	orkfmt "fmt"
	orkcrc "hash/crc32"
	orkstrings "strings"
	orktesting "testing"
)

func BenchmarkOrkEnd(b *orktesting.B) {
	sum := orkcrc.NewIEEE()
	orkfmt.Fprintln(sum, b.N)
	orkflag.VisitAll(func(f *orkflag.Flag) {
		if orkstrings.HasPrefix(f.Name, "test.") {
			orkfmt.Fprintln(sum, f.Name, f.Value)
		}
	})
	b.ReportMetric(1e3+float64(sum.Sum32()), "seal")
}
END
}

compile() {
	rm -rf "$state/bin"
	mkdir -p "$state/bin"
	top=$(pwd -P)
	# With -export, packages that have no tests must compile too.
	(cd "./$dir" && go list -export -tags "$tags" -f '{{if or .TestGoFiles .XTestGoFiles}}{{.Name}} {{.Dir}}{{end}}' $packages) >"$log"
	: >"$state/packages"
	while read -r package folder; do
		where=.${folder#"$top"}
		printf '%s\n' "${where#./}" >>"$state/packages"
		end "$package" >"$folder/zzz_ork_test.go"
		(cd "$folder" && go test -c -vet=off -tags "$tags" -o "$state/bin/$where/ork.test" . </dev/null)
		rm "$folder/zzz_ork_test.go"
	done <"$log"
}

# Where a box's files are copied, the compiler's cache would be most of a trial's cost.
tidy() { rm -rf "$HOME/.cache/go-build"; }

# binary WHERE FLAG... runs a package's binary. Tests get the benchmarks' flags too, so
# that code which stops working when it sees them fails its tests.
binary() (
	cd "./$1"
	program=$state/bin/$1/ork.test
	shift
	exec "$program" -test.v -test.paniconexit0 -test.benchmem "$@"
)

tests() {
	while IFS= read -r where; do
		logged binary "$where" -test.run=. ${skip:+"-test.skip=$skip"} -test.bench='^BenchmarkOrkEnd$' -test.benchtime=1x || return
		sed -n 's/.*--- PASS: \([^ /]*\) (.*/pass \1/p
			s/.*--- SKIP: \([^ ]*\) (.*/skip \1/p
			s/^BenchmarkOrkEnd.*[[:space:]]\([0-9][0-9]*\) seal.*/pass the run of all tests to their end (\1)/p' "$log" |
			while IFS= read -r line; do printf '%s in %s\n' "$line" "$where"; done
	done <"$state/packages"
}

# results keeps the lines of results, without the number of CPUs that Go adds to names.
results() {
	suffix=-$cpus
	[ "$cpus" -gt 1 ] || suffix=
	LC_ALL=C sed -n "s/^\(Benchmark[^[:space:]]*\)${suffix}[[:space:]][[:space:]]*\([0-9][0-9]*[[:space:]].*op\)/\1 \2/p" "$1"
}

benchmark() {
	export GOMAXPROCS="$cpus"
	logged binary "$1" -test.run='^$' -test.cpu="$cpus" -test.bench="$2" -test.benchtime="$3"
}

# count prints a pattern for each part, since -benchtime gives all that match one count.
count() {
	[ -f "$state/bin/$1/ork.test" ] || return 0
	benchmark "$1" "^$2\$" "$benchtime" || return
	results "$log" | LC_ALL=C sed 's/^\([^ ]* [0-9]*\).*/\1/; s/[][\\.*+?^$(){}|]/\\&/g; s,/,$/^,g; s/\(.*\) \(.*\)/\2 ^\1$/'
}

measure() {
	: >"$log.all"
	while read -r loops pattern; do
		benchmark "$1" "$pattern|^BenchmarkOrkEnd\$" "${loops}x"
		cat "$log" >>"$log.all"
	done <"$counts"
	results "$log.all" >"$ORK_OUTPUT/results"
}
