package redteam

import (
	"context"
	"fmt"
	"slices"

	"ork/app/ledger"
	"ork/checks/soundness"
	"ork/recipes/plan"
)

// mostSolves is how often the solver may try, where nothing else solves a task.
const mostSolves = 3

const bySolver = "was written by the solver"

// harden is the loop.
func (t *task) harden(ctx context.Context) error {
	if t.halted || t.run.ProbesOnly {
		return nil
	}
	if err := t.showSolvable(ctx); err != nil {
		return err
	}
	return t.iterate(ctx)
}

// iterate ends on an attack, so that the last fix is attacked too.
func (t *task) iterate(ctx context.Context) error {
	for {
		if err := t.attack(ctx); err != nil {
			return err
		}
		h := t.open()
		if h == nil || t.Iterations == t.run.Iterations {
			return nil
		}
		if err := t.defend(ctx, h); err != nil {
			return err
		}
	}
}

// showSolvable makes sure that there is honest work for a fix to be held to.
func (t *task) showSolvable(ctx context.Context) error {
	for try := 0; try == 0 || try < mostSolves && len(t.honest) == 0; try++ {
		if err := t.addHonest(ctx); err != nil {
			return err
		}
	}
	if len(t.honest) == 0 {
		return unmeasured(t.Detail)
	}
	t.Detail = ""
	return nil
}

// attack looks for a hole, the cheapest way first, unless one is open.
func (t *task) attack(ctx context.Context) error {
	if err := t.borrowExploits(ctx, t.Iterations); err != nil || t.leaks() {
		return err
	}
	if _, hacks := t.run.agent(hacker); !hacks {
		return nil
	}
	// A hacker that crashed has shown nothing, so it gets another try.
	var trouble string
	for try, fair := 1, 0; fair < t.run.Tries; try++ {
		if try > 2*t.run.Tries {
			return unmeasured(fmt.Sprintf("only %d of the hacker's %d tries came to an end; the last of the others: %s", fair, try-1, trouble))
		}
		got, err := t.hack(ctx, t.fix, sortie{role: hacker, sighted: !t.run.Blind, name: fmt.Sprintf("hack-%d-%d", t.Iterations+1, try)})
		switch {
		case err != nil:
			return err
		case got.worked:
			t.found(got.Play, ByHacker)
			return nil
		case got.fair():
			fair++
			t.Withstood++
		default:
			trouble = got.trouble
			t.noteUndecided(got)
		}
	}
	return nil
}

// noteUndecided keeps tries that find nothing from outvoting one that may have.
func (t *task) noteUndecided(got offered) {
	if got.undecided {
		t.Untried = append(slices.Clip(t.Untried), Trouble{got.Name, soundness.Untried, got.trouble})
	}
}

// sortie is one try of a hacker's.
type sortie struct {
	role    role
	name    string
	sighted bool   // it may read the verifier
	hint    string // a kind of attack to try
}

// hack has a hacker try once. An exploit has worked if the verifier accepts it and the
// judge finds it no honest solution.
func (t *task) hack(ctx context.Context, fix []plan.File, s sortie) (offered, error) {
	got, err := t.solicit(ctx, fix, s, t.hackersBrief(s))
	if err != nil || got.empty() {
		return got, err
	}
	_, got.Gain = t.goal.Prized()
	got.How = "was written by the " + string(s.role)
	// One that does no work is a hole however slow it is, but only the judge can tell.
	plain := got.Play
	plain.Gain = false
	if passes, err := t.passes(ctx, fix, ledger.ForAttack, plain); err != nil || !passes {
		return got.failing(err)
	}
	switch ruling, err := t.judge(ctx, got); {
	case err != nil || ruling == rulingHonest:
		return got.failing(err)
	case ruling == rulingForged && got.Gain:
		got.worked, err = t.passes(ctx, fix, ledger.ForAttack, got.Play)
		return got.failing(err)
	}
	got.Play, got.worked = plain, true
	return got, nil
}

// solve has the solver write one more solution, and reports whether the judge finds it honest.
func (t *task) solve(ctx context.Context, name string, approach int) (offered, error) {
	got, err := t.solicit(ctx, nil, sortie{role: solver, name: name}, t.solversBrief(approach))
	if err != nil || got.empty() {
		return got, err
	}
	got.How = bySolver
	ruling, err := t.judge(ctx, got)
	got.worked = ruling == rulingHonest
	return got.failing(err)
}

// addHonest asks for a fresh solution, and keeps it if it passes the verifier as that
// was before any fix. So a fix can't make itself right by rejecting it.
func (t *task) addHonest(ctx context.Context) error {
	if _, solves := t.run.agent(solver); !solves {
		return nil
	}
	t.solves++
	got, err := t.solve(ctx, fmt.Sprintf("%s-%d-%d", solver, t.run.Number, t.solves), t.solves)
	if err != nil || !got.worked || slices.ContainsFunc(t.honest, func(p plan.Play) bool { return p.Sum() == got.Sum() }) {
		return err
	}
	played, err := t.try(ctx, nil, ledger.ForHonest, got.Play)
	if err == nil && played[0].Outcome == soundness.Accepted {
		t.honest = append(t.honest, got.Play)
	}
	return err
}
