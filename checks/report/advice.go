package report

import (
	"fmt"
	"strings"

	"ork/recipes/plan"
)

// Advice is what a model made of held-out answers. It is for people: no verdict
// depends on it, and no proposer may be shown it.
type Advice struct {
	Grader  string `json:"grader,omitempty"`
	Attempt string `json:"attempt,omitempty"` // its own key in the ledger
	Cases   int    `json:"cases"`             // with an opinion
	Wanted  int    `json:"wanted"`            // with a rubric, or to compare

	Rubrics int `json:"rubrics"`
	BaseMet int `json:"base_met"`
	HeadMet int `json:"head_met"`

	Compared      int `json:"compared"`
	BasePreferred int `json:"base_preferred"`
	HeadPreferred int `json:"head_preferred"`
	// Better and Worse are the ids of cases, as the grader sees the head.
	Better []string `json:"better,omitempty"`
	Worse  []string `json:"worse,omitempty"`

	// Trouble says why some case has no opinion. It may quote a candidate or a provider.
	Trouble string     `json:"trouble,omitempty"`
	Seconds float64    `json:"seconds"`
	Usage   plan.Usage `json:"usage,omitzero"`
}

// Add counts the opinion on one case. Rubrics outweigh a preference.
func (a *Advice) Add(id string, o plan.Opinion) {
	a.Cases, a.Rubrics, a.BaseMet, a.HeadMet = a.Cases+1, a.Rubrics+o.Rubrics, a.BaseMet+o.Met[0], a.HeadMet+o.Met[1]
	lean := 2 * (o.Met[1] - o.Met[0])
	if o.Compared {
		a.Compared++
	}
	if o.Preferred[0] {
		a.BasePreferred, lean = a.BasePreferred+1, lean-1
	} else if o.Preferred[1] {
		a.HeadPreferred, lean = a.HeadPreferred+1, lean+1
	}
	if lean > 0 {
		a.Better = append(a.Better, id)
	} else if lean < 0 {
		a.Worse = append(a.Worse, id)
	}
}

const adviceTitle = "A model's advice, which is no part of the verdict"

// Lines words the advice, with show for what is not ork's own text.
func (a Advice) Lines(show func(string) string) []string {
	var lines []string
	if a.Rubrics > 0 {
		lines = append(lines, fmt.Sprintf("Of %s, the base meets %d and the head %d.", Count(a.Rubrics, "rubric"), a.BaseMet, a.HeadMet))
	}
	if a.Compared > 0 {
		lines = append(lines, fmt.Sprintf("Of %s, the base wins %d and the head %d.", Count(a.Compared, "comparison"), a.BasePreferred, a.HeadPreferred))
	}
	for _, l := range []caseList{{"Seems better on the head", a.Better}, {"Seems worse on the head", a.Worse}} {
		if len(l.ids) > 0 {
			lines = append(lines, l.line(show))
		}
	}
	source := fmt.Sprintf("From one answer a side on %d of %s", a.Cases, Count(a.Wanted, "held-out case"))
	if a.Grader != "" {
		source += ", graded by " + show(a.Grader)
	}
	if source += "; " + a.Usage.Cost() + "."; a.Cases > 0 {
		source += " Two copies of one skill can differ like this by chance."
	}
	return append(lines, source)
}

func (a Advice) writeText(b *strings.Builder) {
	writeIndented(b, "    ", adviceTitle+":")
	writeIndented(b, "      ", strings.Join(a.Lines(Line), "\n"))
	writeIndented(b, "      | ", a.Trouble)
}

func (a Advice) markdown() string {
	return "#### " + adviceTitle + "\n\n- " + strings.Join(a.Lines(Code), "\n- ") + "\n\n" + Block(a.Trouble)
}
