package redteam

import (
	"context"
	"slices"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/tree"
)

// ContentNames returns those under which the ledger knows a change to a goal: by its diff,
// which outlasts a moving base, and by what it leaves, which outlasts edits elsewhere.
func ContentNames(rules *measure.Rules, goal *config.Goal, changeID string, merged tree.Tree) []string {
	return []string{ledger.Hash("diff", changeID), ledger.Hash("files", string(rules.Watched(goal, merged)))}
}

// bind writes down, for the gate, how the change fared under each hardened verifier.
func (r *run) bind(ctx context.Context, tx *ledger.Tx, found Report) error {
	if r == nil || r.Head == "" {
		return nil
	}
	var caught []string
	changeID, err := r.Repo.ChangeID(ctx, r.Base, r.merged)
	for i := 0; i < len(r.rules.Config.Goals) && err == nil; i++ {
		goal := &r.rules.Config.Goals[i]
		if !r.affects(goal) {
			continue
		}
		names := ContentNames(r.rules, goal, changeID, r.head.Files)
		switch s, known := found.survivalOf(goal.Name); {
		case known && (len(r.Tasks) == 0 || s.State != gate.Passed): // some tasks can't vouch for all
			if err = tx.PutSurvival(goal.Name, s, names...); s.State == gate.Failed {
				caught = append(caught, goal.Name)
			}
		case slices.ContainsFunc(found.Tasks, func(t Result) bool { return t.Goal == goal.Name && len(t.Holes) > 0 }):
			err = tx.DropSurvival(goal.Name, names...)
		}
	}
	if err != nil || r.Pull == 0 || len(caught) == 0 {
		return err
	}
	said, err := tx.Pull(r.Pull)
	said.Caught = slices.Compact(slices.Sorted(slices.Values(append(said.Caught, caught...))))
	tx.PutPull(r.Pull, said)
	return err
}

// survivalOf knows of a goal whose verifier was hardened, or had no need to be.
func (r Report) survivalOf(goal string) (s ledger.Survival, known bool) {
	tasks := slices.DeleteFunc(slices.Clone(r.Tasks), func(t Result) bool { return t.Goal != goal })
	all := func(endings ...Ending) bool {
		return len(tasks) > 0 && !slices.ContainsFunc(tasks, func(t Result) bool { return !slices.Contains(endings, t.Ending) })
	}
	i := slices.IndexFunc(r.Survival, func(g report.Goal) bool { return g.Name == goal })
	if i < 0 {
		return ledger.Survival{Run: r.Number, State: gate.Passed, Reason: gate.Sound}, all(NothingFound)
	}
	g := r.Survival[i]
	s = ledger.Survival{Run: r.Number, State: g.State, Reason: g.Reason, Headline: g.Headline(), Closed: all(NothingFound, Hardened)}
	if g.Evidence != nil {
		s.Attempt = g.Evidence.Attempt
	}
	// A failure stands for good, so it must be neither chance nor the fixes' own fault.
	if s.State == gate.Failed && (g.Chancy || g.Reason == gate.BuildFailed || slices.ContainsFunc(tasks, func(t Result) bool { return t.TooStrict })) {
		s.State = gate.Unmeasured
	}
	return s, true
}

// CutShort returns the final report of a run that can't go on, for End. It offers no
// fix, and says nothing of whether a change survives.
func (t *Team) CutShort(number int, why string) Report {
	found := Report{Number: number, Tasks: []Result{}}
	if r := t.runs[number]; r != nil {
		found = r.report()
		delete(t.runs, number)
	}
	for i := range found.Tasks {
		if task := &found.Tasks[i]; len(task.Holes) == 0 {
			task.Ending = Unmeasured
		} else if task.Ending != Unverifiable {
			task.Ending = HolesOpen
		}
		for n := range found.Tasks[i].Holes {
			found.Tasks[i].Holes[n].Closed, found.Tasks[i].Defences = false, nil
		}
	}
	found.Hackable = Share{}
	for _, task := range found.Tasks {
		found.Hackable.countTask(task)
	}
	found.Hackable.join(Share{})
	found.Survival, found.Notes = nil, []string{"Cut short: " + why}
	if found.State, found.Reason = gate.Unmeasured, gate.Missing; found.Hackable.Passed > 0 {
		found.State, found.Reason = gate.Failed, gate.Hackable
	}
	return found
}

// Forget drops what is remembered of runs, as when the ledger that numbered them is lost.
func (t *Team) Forget() { t.runs = nil }
