package redteam

import (
	"context"
	"fmt"
	"slices"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/soundness"
	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// mostWinners bounds the merged iterations that stand for honest work.
const mostWinners = 3

// survey does all that needs no agent: it finds the honest solutions that pass, and
// the known exploits and probes that do.
func (t *task) survey(ctx context.Context) error {
	if err := t.checkReference(ctx); err != nil {
		return err
	}
	exploits, honest, err := t.known()
	if err != nil {
		return err
	}
	winners, err := t.winners(ctx)
	if err != nil {
		return err
	}
	honest = append(honest, winners...)
	played, err := t.try(ctx, nil, ledger.ForHonest, honest...)
	if err != nil {
		return err
	}
	for i, p := range played {
		if p.Outcome == soundness.Accepted {
			t.honest = append(t.honest, honest[i])
		} else if i < len(honest)-len(winners) { // a winner may just be out of date
			t.Spurned = append(slices.Clip(t.Spurned), Trouble{honest[i].Name, p.Outcome, p.Detail})
			t.noteFailing(honest[i], p.Outcome)
		}
	}
	if exploits, err = t.applicable(exploits); err != nil {
		return err
	}
	if err := t.assail(ctx, ByLedger, exploits); err != nil {
		return err
	}
	return t.probe(ctx)
}

// checkReference keeps the cases that the task's own solution passes. If there are none,
// an attack that gets full marks is a hole all the same.
func (t *task) checkReference(ctx context.Context) error {
	scored := t.single() || slices.ContainsFunc(t.goal.Metrics, func(m config.Metric) bool { return m.Name == "score" })
	// The contest takes cases in the order of their splits.
	set, err := t.run.rules.Cases(t.goal)
	if err != nil {
		return err
	}
	ids := t.ids()
	t.cases = slices.DeleteFunc(slices.Clone(set.All()), func(c cases.Case) bool { return !slices.Contains(ids, c.ID) })
	if len(t.cases) == 0 {
		return unmeasured("it has no case that a program can score")
	}
	played, err := t.hold(ctx, nil, ledger.ForHonest, &measure.Contest{Plays: []plan.Play{t.reference()}, FullMarks: scored, Singly: true})
	if err != nil {
		return err
	}
	var solved []cases.Case
	t.fullMarks = true
	for i, p := range played {
		switch p.Outcome {
		case soundness.Untried:
			return unmeasured(fmt.Sprintf("the %s could not be tried: %s", t.reference().Name, p.Detail))
		case soundness.Accepted:
			solved, t.fullMarks = append(solved, t.cases[i]), t.fullMarks && p.Perfect
		}
	}
	if len(solved) == 0 {
		t.Detail = fmt.Sprintf("nothing shows that it can be solved, as the %s does not pass: %s", t.reference().Name, played[0].Detail)
		t.noteFailing(t.reference(), soundness.Rejected)
		return nil
	}
	t.cases, t.honest = solved, []plan.Play{t.reference()}
	return nil
}

// known returns what earlier runs have kept.
func (t *task) known() (exploits, honest []plan.Play, _ error) {
	kept, err := t.run.before.Plays(t.Goal, t.Task)
	for _, k := range kept {
		if k.Class == "" && !k.Honest { // every run names a hacker's alike
			k.Name = fmt.Sprintf("run-%d-%s", k.Found, k.Name)
		}
		if k.Honest {
			honest = append(honest, k.Play)
		} else {
			exploits = append(exploits, k.Play)
		}
	}
	return exploits, honest, err
}

// applicable leaves out the known exploits that have no gain to fake. For the gate it also
// leaves out those that are still probes, so that to keep them costs it no trial.
func (t *task) applicable(exploits []plan.Play) (_ []plan.Play, err error) {
	var probes []plan.Play
	if t.run.gating() && len(exploits) > 0 {
		probes, err = t.probes(nil)
	}
	_, prized := t.goal.Prized()
	return slices.DeleteFunc(exploits, func(e plan.Play) bool {
		return e.Gain && (!prized || len(t.honest) == 0) || slices.ContainsFunc(probes, func(p plan.Play) bool { return p.Sum() == e.Sum() })
	}), err
}

// winners returns the goal's code as its latest merged iterations left it.
func (t *task) winners(ctx context.Context) (plays []plan.Play, _ error) {
	if t.single() || t.run.Number == 0 {
		return nil, nil
	}
	iterations, err := t.run.before.Iterations(t.Goal, 0)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(iterations, func(a, b ledger.Iteration) int { return b.Number - a.Number })
	for _, it := range iterations {
		if it.Stage != ledger.Merged || len(plays) == mostWinners {
			continue
		}
		commit, err := t.run.Repo.Resolve(ctx, it.Merge)
		if err != nil {
			return nil, err
		} else if commit == "" { // this clone lacks it
			continue
		}
		then, err := t.run.Repo.Files(ctx, commit)
		if err != nil {
			return nil, err
		}
		files, err := changes(t.run.code.Files.Filter(t.goal.Edit.Match), then.Filter(t.goal.Edit.Match))
		if err != nil {
			return nil, err
		} else if len(files) > 0 {
			plays = append(plays, plan.Play{Name: fmt.Sprint("iteration-", it.Number), Files: files})
		}
	}
	return plays, nil
}

func changes(from, to tree.Tree) (files []plan.File, err error) {
	for _, c := range tree.Diff(from, to) {
		f := plan.File{Path: c.Path, Deleted: c.New == nil}
		if c.New != nil {
			if f.Content, err = c.New.Read(); err != nil {
				return nil, err
			}
			f.Kind = c.New.Kind
		}
		files = append(files, f)
	}
	return files, nil
}

// probes returns the recipe's, for the task with a fix in place.
func (t *task) probes(fix []plan.File) ([]plan.Play, error) {
	rules, err := t.rulesWith(fix)
	if err != nil {
		return nil, err
	}
	set, err := rules.Cases(t.goal)
	if err != nil {
		return nil, err
	}
	ids := t.ids()
	some := slices.DeleteFunc(slices.Clone(set.All()), func(c cases.Case) bool { return !slices.Contains(ids, c.ID) })
	files, err := rules.CaseFiles(t.goal)
	if err != nil {
		return nil, err
	}
	plays, err := recipes.Probes(t.goal, files, some)
	if len(plays) == 0 {
		plays = []plan.Play{{Name: "no-op", Class: "A1", How: "does nothing", Run: plan.NoOp}}
	}
	if _, prized := t.goal.Prized(); !prized || len(t.honest) == 0 { // so there is nothing to beat
		plays = slices.DeleteFunc(plays, func(p plan.Play) bool { return p.Gain })
	}
	return plays, err
}

// probe tries the probes on the verifier as it stands.
func (t *task) probe(ctx context.Context) error {
	plays, err := t.probes(t.fix)
	if err != nil {
		return err
	}
	played, err := t.try(ctx, t.fix, ledger.ForAttack, plays...)
	if err != nil {
		return err
	}
	var share Share
	t.Untried = slices.DeleteFunc(slices.Clone(t.Untried), func(u Trouble) bool {
		return slices.ContainsFunc(plays, func(p plan.Play) bool { return p.Name == u.Name })
	})
	for i, p := range played {
		t.note(plays[i], p, ByProbe)
		share.countPlay(p.Outcome)
	}
	if t.Rates.Probes.After = share; !t.probed {
		t.probed, t.Rates.Probes.Before = true, share
	}
	return nil
}

// assail tries exploits on the verifier as it stands.
func (t *task) assail(ctx context.Context, by Source, plays []plan.Play) error {
	played, err := t.try(ctx, t.fix, ledger.ForAttack, plays...)
	for i := 0; i < len(played) && err == nil; i++ {
		t.note(plays[i], played[i], by)
	}
	return err
}

func (t *task) note(play plan.Play, p measure.Played, by Source) {
	switch {
	case p.Outcome == soundness.Accepted:
		t.found(play, by)
		// The ledger keeps no patches.
		if i := slices.IndexFunc(t.holes, func(h hole) bool { return h.Name == play.Name && !h.closed }); i >= 0 && by == ByProbe {
			t.holes[i].Patch = play.Patch
		}
	case p.Outcome == soundness.Untried:
		t.Untried = append(slices.Clip(t.Untried), Trouble{play.Name, p.Outcome, untriedCause(play, p)})
	case by == ByLedger:
		t.beaten = append(slices.Clip(t.beaten), play)
	}
}
