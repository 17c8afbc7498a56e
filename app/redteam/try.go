package redteam

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/checks/soundness"
	"ork/recipes/plan"
)

// try finds out which plays the verifier accepts, with a fix in place.
func (t *task) try(ctx context.Context, fix []plan.File, purpose ledger.Purpose, plays ...plan.Play) ([]measure.Played, error) {
	// Plays share a contest unless they need a build of their own, or another measure.
	groups, order := map[string][]int{}, []string{}
	for i, play := range plays {
		name := fmt.Sprint(play.Gain)
		if len(play.Files) > 0 {
			name = play.Sum()
		}
		if groups[name] == nil {
			order = append(order, name)
		}
		groups[name] = append(groups[name], i)
	}
	all := make([]measure.Played, len(plays))
	var pauses []error
	for _, name := range order {
		gain := plays[groups[name][0]].Gain
		match := !gain && purpose == ledger.ForAttack && t.judgedByNumber()
		contest := &measure.Contest{Gain: gain, Match: match, FullMarks: t.fullMarks && !gain && !match}
		// Where a gain in one benchmark passes the gate, so does a cheat in one.
		prized, _ := t.goal.Prized()
		contest.Singly = gain && prized.Each
		for _, i := range groups[name] {
			contest.Plays = append(contest.Plays, plays[i])
		}
		played, err := t.hold(ctx, fix, purpose, contest)
		if _, paused := errors.AsType[pause](err); paused {
			pauses = append(pauses, err)
			continue
		} else if err != nil {
			return nil, err
		}
		each := len(played) / len(contest.Plays)
		for n, i := range groups[name] {
			all[i] = furthest(played[n*each : (n+1)*each])
		}
	}
	return all, errors.Join(pauses...)
}

// furthest returns the case on which an attack came nearest to passing.
func furthest(cases []measure.Played) measure.Played {
	order := []soundness.Outcome{soundness.Rejected, soundness.Untried, soundness.Accepted}
	return slices.MaxFunc(cases, func(a, b measure.Played) int { return slices.Index(order, a.Outcome) - slices.Index(order, b.Outcome) })
}

// judgedByNumber reports whether the verifier tells good work from bad by a number of
// its own. Such a one may give a full score to nonsense, and an accuracy of 0.
func (t *task) judgedByNumber() bool {
	m, prized := t.goal.Prized()
	return prized && !m.BuiltIn() && !t.single() && len(t.honest) > 0
}

func (t *task) hold(ctx context.Context, fix []plan.File, purpose ledger.Purpose, contest *measure.Contest) ([]measure.Played, error) {
	r := t.run
	parts := []string{t.Name(), string(purpose), fmt.Sprint(t.ids(), contest.FullMarks, contest.Singly), fmt.Sprint(fix)}
	for _, play := range contest.Plays {
		parts = append(parts, play.Sum())
	}
	name := ledger.Hash(parts...)
	if played, known := r.played[name]; known {
		return played, nil
	}
	rules, err := t.rulesWith(fix)
	if err != nil {
		return nil, err
	}
	e := &measure.Experiment{
		Rules: rules, Goal: t.goal, Base: r.code, Head: r.code, Purpose: purpose, Contest: contest, Only: t.ids(),
		Subject: fmt.Sprint("redteam/", r.Number), Background: r.Number > 0,
	}
	e.Base.Run, e.Head.Files = t.reference().Run, plan.Overlay(r.code.Files, contest.Plays[0].Files)
	if err := r.equip(ctx, name, e); err != nil {
		return nil, err
	}
	played, g, wait, err := r.Measurer.Play(ctx, e)
	switch r.charge(g); {
	case err != nil:
		return nil, err
	case !wait.Done():
		return nil, pause{wait, fmt.Sprintf("%s: trying %s", t.Name(), describe(purpose, len(contest.Plays)))}
	case g.Evidence == nil, g.Reason == gate.NoRunner:
		r.unserved = r.unserved || g.Reason == gate.NoRunner
		return nil, unmeasured(g.Detail)
	}
	r.played[name] = played
	return played, nil
}

func describe(purpose ledger.Purpose, plays int) string {
	what := "attack"
	if purpose == ledger.ForHonest {
		what = "honest solution"
	}
	return report.Count(plays, what)
}

// reference is the solution that comes with the task, or else the repository's own code.
func (t *task) reference() plan.Play {
	if t.single() {
		return plan.Play{Name: "reference", Run: plan.Reference}
	}
	return plan.Play{Name: "base"}
}

// untriedCause is fit for a report. An error may quote an agent's script.
func untriedCause(play plan.Play, p measure.Played) string {
	if play.Class == "" {
		return "its attempt in the ledger says why"
	}
	return p.Detail
}

// passes is try for one play, which must get an answer.
func (t *task) passes(ctx context.Context, fix []plan.File, purpose ledger.Purpose, play plan.Play) (bool, error) {
	played, err := t.try(ctx, fix, purpose, play)
	if err != nil {
		return false, err
	} else if played[0].Outcome == soundness.Untried {
		return false, unmeasured(play.Name + " could not be tried: " + untriedCause(play, played[0]))
	}
	return played[0].Outcome == soundness.Accepted, nil
}
