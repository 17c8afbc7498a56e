package review

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ork/app/git"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/checks/scope"
	"ork/recipes/config"
	"ork/recipes/tree"
)

// Change is a head to be judged against a base.
type Change struct {
	Base, Head string // commits
	Subject    string // the pull request or branch
	// Aim is Improve for a proposal and Guard for a person's change. If empty,
	// it is Improve where the config has something to improve.
	Aim gate.Aim
	// Goal is what a proposal improves, or the only goal to guard. It may be empty.
	Goal string
	// Unasked leaves goals with `people: ask` unmeasured, and Untrusted all.
	Unasked, Untrusted bool
}

// agenda is all that can be known of a change before any trial.
type agenda struct {
	Change
	rules *measure.Rules
	// newRules are those that the change leaves, if it leaves any.
	newRules *measure.Rules
	// merged is the git tree of the head merged into the base.
	merged     string
	base, head measure.Side
	changes    []tree.Change
	changeID   string

	review    report.Review // has a State if the change is settled as a whole
	questions []*question   // a proposal's own goal comes first
}

// question is what is asked about one goal.
type question struct {
	goal       *config.Goal
	settled    report.Goal
	experiment *measure.Experiment // nil if settled
	totals     *totals
	repair     *measure.Experiment
	notes      []string
}

func (r *Reviewer) draft(ctx context.Context, c Change) (*agenda, error) {
	a := &agenda{Change: c, review: report.Review{Base: c.Base, Head: c.Head, Goals: []report.Goal{}}}
	conflict, err := r.readSides(ctx, a)
	if err != nil {
		return nil, err
	}
	if err := a.loadRules(); err != nil {
		return nil, err
	}
	if err := a.chooseGoal(); err != nil {
		return nil, err
	}
	if conflict != nil {
		a.settle(gate.Unmeasured, gate.Conflict, conflict.Error())
		return a, nil
	}
	if err := a.checkNewRules(); err != nil || a.review.State != "" {
		return a, err
	}
	return a, a.askGoals()
}

func (a *agenda) settle(state gate.State, reason gate.Reason, detail string) {
	a.review.State, a.review.Reason, a.review.Detail = state, reason, detail
}

// readSides merges the head into the base, since that is what would ship.
func (r *Reviewer) readSides(ctx context.Context, a *agenda) (conflict *git.ConflictError, err error) {
	a.base.Commit, a.head.Commit = a.Base, a.Head
	if a.base.Files, err = r.repo.Files(ctx, a.Base); err != nil {
		return nil, err
	}
	if a.merged, err = r.repo.Merge(ctx, a.Base, a.Head); errors.As(err, &conflict) {
		return conflict, nil
	} else if err != nil {
		return nil, err
	}
	if a.head.Files, err = r.repo.Files(ctx, a.merged); err != nil {
		return nil, err
	}
	a.changes = tree.Diff(a.base.Files, a.head.Files)
	a.changeID, err = r.repo.ChangeID(ctx, a.Base, a.merged)
	return nil, err
}

// loadRules takes the rules from the base. Only where the base has none that
// work may a person's change bring its own, or nothing could ever mend them.
func (a *agenda) loadRules() (err error) {
	if a.rules, err = wholeRules(a.base.Files); !Refused(err) || a.Aim != gate.Guard {
		return err
	}
	own, ownErr := wholeRules(a.head.Files)
	if ownErr == nil {
		a.rules = own
		a.review.Notes = append(a.review.Notes, "The base has no working config, so this change is judged under its own.")
		return nil
	}
	if errors.Is(err, config.ErrMissing) {
		return ownErr
	}
	return err
}

// wholeRules also reads every goal's cases, so that no mistake lies in wait.
func wholeRules(files tree.Tree) (*measure.Rules, error) {
	rules, err := measure.LoadRules(files)
	if err != nil {
		return nil, err
	}
	for i := range rules.Config.Goals {
		if _, err := rules.Cases(&rules.Config.Goals[i]); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

// chooseGoal settles the aim, and which goal a proposal is for.
func (a *agenda) chooseGoal() error {
	if a.Goal != "" {
		if _, err := a.rules.Config.Goal(a.Goal); err != nil {
			return Refuse(err)
		}
	}
	if a.Aim == gate.Guard {
		return nil
	}
	var able, fitting []string
	for _, g := range a.rules.Config.Goals {
		if _, ok := g.Improves(); ok && (a.Goal == "" || a.Goal == g.Name) {
			able = append(able, g.Name)
			if slices.ContainsFunc(a.changes, func(c tree.Change) bool { return g.Edit.Match(c.Path) }) {
				fitting = append(fitting, g.Name)
			}
		}
	}
	switch {
	case len(able) == 0 && a.Aim == "":
		a.Aim = gate.Guard
		a.review.Notes = append(a.review.Notes, "Without `edit` and an `improve` metric a goal only guards, so this shows no gain.")
	case len(able) == 0:
		return Refuse(fmt.Errorf("there is nothing to improve: give the goal `edit` and an `improve` metric in %s, or use the guard claim", config.Path))
	case len(fitting) > 1:
		return Refuse(fmt.Errorf("the change could be for any of the goals %s; name one with --goal", strings.Join(fitting, ", ")))
	default:
		a.Aim, a.Goal = gate.Improve, append(fitting, able...)[0]
	}
	return nil
}

// checkNewRules makes sure that the change leaves rules that load. Even a change
// to code alone may not, if it rewrites a line that a knob matches.
func (a *agenda) checkNewRules() (err error) {
	touches, load := scope.TouchesRules(a.rules.Config, a.changes), measure.LoadRules
	if touches && a.Aim == gate.Improve {
		return nil // it is out of scope
	} else if touches {
		load = wholeRules
	}
	switch a.newRules, err = load(a.head.Files); {
	case errors.Is(err, config.ErrMissing):
		a.review.Notes = append(a.review.Notes, "This removes ork's config.")
	case Refused(err):
		a.settle(gate.Failed, gate.VerifierError, err.Error())
	case err != nil:
		return err
	case touches:
		a.review.Notes = append(a.review.Notes, "This changes config, verifier or cases. They load, but ork has not checked that they are sound: review them.")
	}
	return nil
}

// candidate is the head without the files that it adds to its own verifier or
// cases, which may be the base's answers under new names.
func (a *agenda) candidate() measure.Side {
	head := a.head
	if a.newRules != nil {
		head.Files = head.Files.Filter(func(path string) bool {
			_, old := a.base.Files.Find(path)
			return old || !a.newRules.Config.Hidden(path)
		})
	}
	return head
}

func (a *agenda) askGoals() error {
	for i := range a.rules.Config.Goals {
		goal := &a.rules.Config.Goals[i]
		if a.Aim == gate.Guard && a.Goal != "" && a.Goal != goal.Name {
			continue
		}
		q, err := a.ask(goal)
		if err != nil {
			return err
		}
		if goal.Name == a.Goal {
			a.questions = slices.Insert(a.questions, 0, q)
		} else {
			a.questions = append(a.questions, q)
		}
	}
	return nil
}

func (a *agenda) ask(goal *config.Goal) (*question, error) {
	settled := func(state gate.State, reason gate.Reason, lines ...string) (*question, error) {
		return &question{goal: goal, settled: report.Settled(goal.Name, state, reason, list(lines))}, nil
	}
	aim := gate.Guard
	switch {
	case a.Aim == gate.Improve && goal.Name == a.Goal:
		aim = gate.Improve
		outside, err := scope.Violations(a.rules.Config, goal, a.changes, a.head.Files)
		if err != nil {
			return nil, err
		}
		if len(outside) > 0 {
			return settled(gate.Failed, gate.OutOfScope, outside...)
		}
	case len(a.changes) == 0:
		return settled(gate.Passed, gate.Identical)
	case !scope.Affects(a.rules.Config, goal, a.changes):
		return settled(gate.Passed, gate.Unaffected)
	case a.Untrusted || a.Unasked && goal.People == config.Ask:
		return settled(gate.Unmeasured, gate.NotAsked)
	}

	lacking, err := scope.Unsupported(goal, a.head.Files)
	if err != nil {
		return nil, err
	}
	if len(lacking) > 0 {
		lacking = slices.Insert(lacking, 0, "ork does not fetch these; commit them as plain files, or leave them out of `watch`:")
		if before, err := scope.Unsupported(goal, a.base.Files); err != nil {
			return nil, err
		} else if len(before) > 0 {
			return settled(gate.Unmeasured, gate.BaseBroken, lacking...)
		}
		return settled(gate.Failed, gate.OutOfScope, lacking...)
	}
	q := &question{goal: goal, experiment: &measure.Experiment{
		Rules: a.rules, Goal: goal, Base: a.base, Head: a.candidate(), Aim: aim, Purpose: ledger.ForGate,
		TrustSetup: a.Aim == gate.Guard, Subject: a.Subject, Change: a.changeID,
	}}
	a.planRepair(q)
	return q, nil
}

// list writes the first few lines.
func list(lines []string) string {
	const most = 20
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}
