package measure

import (
	"fmt"

	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
)

// Ungraded returns the verdict on every change to a goal that has no held-out case
// which can be scored. Nothing should be spent on a search for such a goal.
func (r *Rules) Ungraded(goal *config.Goal) (_ report.Goal, ungraded bool, _ error) {
	set, err := r.Cases(goal)
	if err != nil || len(set.Heldout) > 0 {
		return report.Goal{}, false, err
	}
	g := report.Settled(goal.Name, gate.Unmeasured, gate.Ungraded, "")
	g.Final = true
	g.Notes = []string{fmt.Sprintf("With only rubrics or drafts in its %s, nothing can be scored. A model's grades vary between identical runs, so they never decide a verdict.",
		report.Count(len(set.Ungraded), "held-out case"))}
	if len(set.Ungraded) == 0 {
		g.Notes = []string{"It has no cases yet. Write them in " + report.Line(goal.Cases.All) + ", or have `ork cases import` make them from a journal of failures."}
	}
	return g, true, nil
}

// noteUngraded says how many held-out cases a verdict leaves out.
func (e *Experiment) noteUngraded(g *report.Goal) {
	if n := e.stage.ungraded; n > 0 && e.stage.split == "heldout" {
		g.Notes = append(g.Notes, "Not counted: "+report.Count(n, "held-out case")+" with only rubrics or drafts.")
	}
}
