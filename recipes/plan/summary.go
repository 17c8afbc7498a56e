package plan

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
