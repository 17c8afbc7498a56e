package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"ork/checks/gate"
	"ork/recipes/plan"
)

// Benchstat writes trials in Go's benchmark format, for `benchstat -col side`: the
// base's and then the head's, with a value for each claim's metric.
func Benchstat(claims []gate.Claim, cases []plan.CaseTrials) string {
	if len(claims) == 0 {
		claims = []gate.Claim{{Metric: "wall"}}
	}
	var b strings.Builder
	for _, c := range claims {
		unit, _ := benchUnit(c.Metric)
		better := "lower"
		if c.Higher {
			better = "higher"
		}
		fmt.Fprintf(&b, "Unit %s better=%s\n", unit, better)
	}
	names := benchNames{byName: map[[2]string]string{}, taken: map[string]bool{}}
	for _, side := range []string{"base", "head"} {
		fmt.Fprintf(&b, "\nside: %s\n", side)
		for _, c := range cases {
			trials := c.Base
			if side == "head" {
				trials = c.Head
			}
			for _, values := range trials {
				lines := benchValues(claims, values)
				for _, sub := range slices.Sorted(maps.Keys(lines)) {
					fmt.Fprintf(&b, "%s\t1%s\n", names.of(c.ID, sub), lines[sub])
				}
			}
		}
	}
	return b.String()
}

// benchValues returns a trial's values and units by sub-benchmark, where "" is the
// case itself. A metric that has sub-benchmarks is left out of that.
func benchValues(claims []gate.Claim, values map[string]float64) map[string]string {
	lines := map[string]string{}
	for _, c := range claims {
		subs := plan.Subs(values, c.Metric)
		if own, has := values[c.Metric]; has && subs == nil {
			subs = map[string]float64{"": own}
		}
		unit, scale := benchUnit(c.Metric)
		for sub, value := range subs {
			lines[sub] += "\t" + strconv.FormatFloat(value*scale, 'g', 12, 64) + " " + unit
		}
	}
	return lines
}

func benchUnit(metric string) (unit string, scale float64) {
	switch metric {
	case "time":
		return "ns/op", 1e9
	case "wall", "cpu":
		return metric + "-ns/op", 1e9
	case "bytes":
		return "B/op", 1
	case "memory":
		return "memory-B/op", 1
	}
	return metric + "/op", 1
}

// benchNames gives each case and sub-benchmark a name of its own that the format allows.
type benchNames struct {
	byName map[[2]string]string
	taken  map[string]bool
}

func (n benchNames) of(id, sub string) string {
	if name, known := n.byName[[2]string{id, sub}]; known {
		return name
	}
	text := strings.TrimSuffix(strings.TrimPrefix(id, "Benchmark")+"/"+sub, "/")
	first, size := utf8.DecodeRuneInString(text)
	stem := "Benchmark"
	if size > 0 {
		stem += string(unicode.ToUpper(first)) + strings.Join(strings.FieldsFunc(Plain(text[size:]), unicode.IsSpace), "_")
	}
	name := stem
	for i := 2; n.taken[name]; i++ {
		name = fmt.Sprintf("%s#%d", stem, i)
	}
	n.byName[[2]string{id, sub}], n.taken[name] = name, true
	return name
}
