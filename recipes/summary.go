package recipes

import "ork/recipes/plan"

// Summarizer is a Recipe that adds figures to a goal's report. It gets no goal,
// since a report must follow from the ledger alone.
type Summarizer interface {
	// Summarize takes the cases that have had a pair. Its figures name no case.
	Summarize(cases []plan.CaseTrials) []plan.Figure
}

// SummarizerOf returns the recipe with that name, or nil if it adds no figures.
func SummarizerOf(recipe string) Summarizer {
	s, _ := table()[recipe].(Summarizer)
	return s
}
