package plan

import "strings"

// CaseTrials is what an attempt's pairs gave on one case. Base[i] and Head[i] are
// the Values of one pair's readings, and nil where a trial had a Fault.
type CaseTrials struct {
	ID         string
	Base, Head []map[string]float64
}

// Figure is a number that sums up each side over all cases, such as the share of
// kernels that are right. It decides nothing. NaN stands for none.
type Figure struct {
	Name       string
	Base, Head float64
}

// Subs returns the numbers that a reading's value of a metric sums up, such as
// sub-benchmarks, or nil. Values has each of them as METRIC/NAME.
func Subs(values map[string]float64, metric string) map[string]float64 {
	var subs map[string]float64
	for key, value := range values {
		if of, name, _ := strings.Cut(key, "/"); of == metric && name != "" {
			if subs == nil {
				subs = map[string]float64{}
			}
			subs[name] = value
		}
	}
	return subs
}
