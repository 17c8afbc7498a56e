package measure

import (
	"fmt"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/suite"
)

// Regraded says how the grading of a goal differs between two sets of rules.
type Regraded struct {
	// Wholly is set if the goal is new, or its verifier or commands changed.
	Wholly bool
	// Changed lists the cases, of any split, that are graded anew. Kept lists the
	// old held-out cases that it still has unchanged.
	Changed, Kept []string
}

// Regrade compares a goal of the rules now with its namesake in the rules old,
// which may be nil.
func Regrade(old, now *Rules, goal *config.Goal) (Regraded, error) {
	set, err := now.Cases(goal)
	if err != nil {
		return Regraded{}, err
	}
	r := Regraded{Wholly: true}
	var before cases.Set
	if old != nil {
		if was, missing := old.Config.Goal(goal.Name); missing == nil {
			r.Wholly = grading(was) != grading(goal) || old.verifierOf(was) != now.verifierOf(goal)
			// Old cases that can't be had count as none, or no change could mend their pin.
			before, err = old.Cases(was)
			if _, lost := Unreachable(was.Name, err); err != nil && !lost {
				return r, err
			}
		}
	}
	if _, r.Kept = sift(before.Heldout, set.All()); r.Wholly {
		before = cases.Set{}
	}
	r.Changed, _ = sift(set.All(), before.All())
	return r, nil
}

func grading(g *config.Goal) string {
	return ledger.Hash(g.Recipe, string(g.With), g.Setup, g.Build, g.Run, g.Verify, string(g.Compare), g.Runner.Image)
}

// verifierOf names the files that are known to be a goal's own verifier, and those that it pins.
func (r *Rules) verifierOf(goal *config.Goal) string {
	return string(r.Files.Filter(func(path string) bool { return goal.Verifies(path) || goal.Pinned.Match(path) }).Digest())
}

// sift sorts the ids of some cases by whether others has the very same case.
func sift(some, others []cases.Case) (lacking, shared []string) {
	content := map[string]string{}
	for _, c := range others {
		content[c.ID] = string(c.Files.Digest())
	}
	for _, c := range some {
		if content[c.ID] == string(c.Files.Digest()) {
			shared = append(shared, c.ID)
		} else {
			lacking = append(lacking, c.ID)
		}
	}
	return lacking, shared
}

// Soundness returns the experiment that holds cases to this: their reference, or else the
// code of their own commit, passes them, and a no-op does not.
func Soundness(rules *Rules, goal *config.Goal, reference Side, only []string, subject string) *Experiment {
	idle := reference
	if idle.Run = plan.NoOp; recipes.HasReference(goal) {
		reference.Run = plan.Reference
	}
	return &Experiment{Rules: rules, Goal: goal, Base: idle, Head: reference, Aim: gate.Guard, Purpose: ledger.ForSoundness, Only: only, Subject: subject}
}

// Graded is false for a case that has no answer and no verifier. Such a case only
// compares two sides, so nothing can pass it alone.
func Graded(goal *config.Goal, c cases.Case) bool {
	_, answered := c.Files.Find("expected")
	return answered || goal.Verify != "" || recipes.HasReference(goal)
}

// ungraded replaces the no-op's trial on a case that nothing grades.
func ungraded(goal *config.Goal, c cases.Case, trial *ledger.Trial) {
	goal, _ = suite.PartOf(goal, c.ID)
	if !Graded(goal, c) {
		*trial = ledger.Trial{Gap: gate.NotVerified, Detail: "nothing grades this case"}
	}
}

func (a *attempt) noteUnsound(p ledger.Pair) {
	say := func(what string) { a.headFaults[p.Case] = fmt.Sprintf("case %q: %s", a.caseIDs[p.Case], what) }
	switch {
	case p.Head.Gap != "":
		say(p.Head.Detail)
	case p.Base.Gap == "" && p.Base.Values[score] > 0:
		say(fmt.Sprintf("a command that does nothing scored %v", p.Base.Values[score]))
	case p.Head.Values[score] == 0:
		say("the head's code scored 0")
	}
}
