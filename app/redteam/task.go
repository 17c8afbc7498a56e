package redteam

import (
	"context"
	"path"
	"slices"
	"strings"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// mostCases bounds the cases on which a goal's one verifier is tried.
const mostCases = 12

// task is one verifier under attack: that of a case with a reference, or else a goal's.
type task struct {
	run *run
	Result
	goal *config.Goal
	// cases are those that plays run on. With fullMarks, an honest solution scores 1
	// on each, and need not run beside every play.
	cases     []cases.Case
	fullMarks bool
	asks      string // as CheckedTask.Statement
	// own holds the files that a fix starts from, which are in the folder root.
	own  tree.Tree
	root string

	stages int  // that it has finished
	halted bool // Detail says why it can go no further
	// draft is how far it got in the next stage, for reports. That stage begins afresh.
	draft *task

	fix    []plan.File // to own, as it stands
	holes  []hole
	honest []plan.Play
	// failing holds the known honest solutions that do not pass before any fix, and
	// wronged those that the fixes reject.
	failing, wronged []plan.Play
	recounted        bool // honest work has been counted under the last fix
	// beaten holds earlier runs' exploits that fail, and borrowed names the pool's that were tried.
	beaten   []plan.Play
	borrowed []string
	solves   int // times that the loop has asked the solver
	probed   bool
	// graded saves loading the rules again for each contest, within a stage.
	graded map[tree.Digest]*measure.Rules
}

// hole is an exploit that has worked.
type hole struct {
	plan.Play
	by           Source
	closed       bool
	unverifiable string // as in Finding
	// setback is why the last fix for it was not kept, and abandoned that none will be.
	setback   string
	abandoned bool
}

// tasksOf lists a goal's tasks. If only is set, they are of the cases with those ids.
func (r *run) tasksOf(goal *config.Goal, only []string) ([]*task, error) {
	set, err := r.rules.Cases(goal)
	if err != nil {
		return nil, err
	}
	all := set.All()
	if !recipes.HasReference(goal) {
		// A probe must pass them all, so one new case that is easy accuses nobody.
		all = slices.Clone(all)
		if r.gating() { // the gate asks nothing of a case that nothing grades
			all = slices.DeleteFunc(all, func(c cases.Case) bool { return !measure.Graded(goal, c) })
		}
		slices.SortStableFunc(all, func(a, b cases.Case) int { return strings.Compare(ledger.Hash(a.ID), ledger.Hash(b.ID)) })
		all = all[:min(len(all), mostCases)]
		return []*task{{run: r, Result: Result{Goal: goal.Name}, goal: goal, cases: all, own: r.rules.Files, asks: statementOf(goal, all, false)}}, nil
	}
	// Plays stand in for the goal's agent, so they need no key to its models.
	offline := *goal
	offline.Runner.Models = nil
	var tasks []*task
	for _, c := range all {
		if only == nil || slices.Contains(only, c.ID) {
			t := &task{run: r, Result: Result{Goal: goal.Name, Task: c.ID}, goal: &offline, cases: []cases.Case{c}, root: c.Folder}
			if t.asks = statementOf(goal, t.cases, true); c.Folder != "" {
				t.own = r.rules.Files.Sub(c.Folder)
			}
			tasks = append(tasks, t)
		}
	}
	return tasks, nil
}

// single reports whether the task is one case.
func (t *task) single() bool { return t.Task != "" }

// defends reports whether a fix may change one of the task's own paths.
func (t *task) defends(path string) bool {
	if t.single() {
		return len(t.own) > 0 && recipes.Defends(t.goal, path)
	}
	// A branch's workflows run, with the repository's secrets, before anyone has read them.
	return t.goal.Verifies(path) && path != config.Path && !strings.HasPrefix(path, ".github/workflows/")
}

// source is the verifier as it stands.
func (t *task) source() tree.Tree { return plan.Overlay(t.own, t.fix).Filter(t.defends) }

func (t *task) inRepository() []plan.File { return t.placed(t.fix) }

func (t *task) placed(fix []plan.File) []plan.File {
	fix = slices.Clone(fix)
	for i := range fix {
		fix[i].Path = path.Join(t.root, fix[i].Path)
	}
	return fix
}

// rulesWith returns the grade book with a fix in place.
func (t *task) rulesWith(fix []plan.File) (*measure.Rules, error) {
	if len(fix) == 0 {
		return t.run.rules, nil
	}
	name := plan.Overlay(t.own, fix).Digest()
	if rules := t.graded[name]; rules != nil {
		return rules, nil
	}
	rules := t.run.rules.Patched(t.placed(fix))
	_, err := rules.Cases(t.goal)
	if err == nil {
		t.graded = map[tree.Digest]*measure.Rules{name: rules}
	}
	return rules, err
}

func (t *task) ids() []string {
	ids := make([]string, len(t.cases))
	for i, c := range t.cases {
		ids[i] = c.ID
	}
	return ids
}

// open returns the first hole that can still be worked on, if any.
func (t *task) open() *hole {
	if i := slices.IndexFunc(t.holes, func(h hole) bool { return !h.closed && !h.abandoned }); i >= 0 {
		return &t.holes[i]
	}
	return nil
}

func (t *task) leaks() bool {
	return slices.ContainsFunc(t.holes, func(h hole) bool { return !h.closed })
}

// found notes an exploit that works, unless it is known to.
func (t *task) found(play plan.Play, by Source) {
	same := func(h hole) bool { return h.Sum() == play.Sum() || h.Name == play.Name && !h.closed }
	if i := slices.IndexFunc(t.holes, same); i >= 0 {
		t.holes[i].closed = false
		return
	}
	t.holes = append(t.holes, hole{Play: play, by: by})
}

// keep writes down the exploits and the solver's solutions, for every later verifier to face.
func (t *task) keep(ctx context.Context) error {
	var all []ledger.Kept
	for _, h := range t.holes {
		all = append(all, ledger.Kept{Goal: t.Goal, Task: t.Task, Found: t.run.Number, Play: h.Play})
	}
	for _, play := range slices.Concat(t.honest, t.wronged) {
		if play.How == bySolver {
			all = append(all, ledger.Kept{Goal: t.Goal, Task: t.Task, Found: t.run.Number, Play: play, Honest: true})
		}
	}
	if len(all) == 0 {
		return nil
	}
	return t.run.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		tx.Describe("keep what was learnt of " + t.Name())
		for _, k := range all {
			if err := tx.Keep(k); err != nil {
				return err
			}
		}
		return nil
	})
}
