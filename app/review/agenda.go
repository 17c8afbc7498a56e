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

// agenda is all that can be known of a change before any trial.
type agenda struct {
	Change
	rules *measure.Rules
	// borrowed is set if the base has no working rules, so that those are the head's.
	borrowed bool
	// newRules are those that the change leaves, if it leaves any.
	newRules *measure.Rules
	// merged is the git tree of the head merged into the base.
	merged     string
	base, head measure.Side
	changes    []tree.Change
	changeID   string

	review    report.Review // has a State if the change is settled as a whole
	questions []*question   // a proposal's own goal comes first
	dossier   *dossier      // nil unless it is the critic's business
	reverts   ledger.Iteration
}

// ground is a base with its rules, which all changes against it share.
type ground struct {
	files   tree.Tree
	rules   *measure.Rules
	refusal error // why there are no rules
}

func (r *Reviewer) ground(ctx context.Context, commit string) (ground, error) {
	if g, known := r.grounds[commit]; known {
		return g, nil
	}
	files, err := r.repo.Files(ctx, commit)
	if err != nil {
		return ground{}, err
	}
	g := ground{files: files}
	if g.rules, g.refusal = measure.FetchRules(ctx, files, r.Sources); g.refusal != nil && !Refused(g.refusal) {
		return ground{}, g.refusal
	}
	if g.rules == nil || g.rules.Fetched() { // otherwise the next step fetches again
		r.grounds[commit] = g
	}
	return g, nil
}

// Rules returns a commit's config, verifiers and cases.
func (r *Reviewer) Rules(ctx context.Context, commit string) (*measure.Rules, error) {
	g, err := r.ground(ctx, commit)
	return g.rules, errors.Join(err, g.refusal)
}

func (r *Reviewer) plan(ctx context.Context, c Change) (*agenda, error) {
	base, err := r.ground(ctx, c.Base)
	if err != nil {
		return nil, err
	}
	a := &agenda{
		Change: c, base: measure.Side{Commit: c.Base, Files: base.files},
		review: report.Review{Base: c.Base, Head: c.Head, Goals: []report.Goal{}},
	}
	conflict, err := r.readHead(ctx, a)
	if err != nil {
		return nil, err
	}
	if err := a.takeRules(ctx, base, r.Sources); err != nil {
		return nil, err
	}
	if err := a.chooseGoal(); err != nil {
		return nil, err
	}
	if conflict != nil {
		a.settle(gate.Unmeasured, gate.Conflict, conflict.Error())
		return a, r.criticize(ctx, a)
	}
	if err := r.findRevert(ctx, a); err != nil {
		return nil, err
	}
	if err := a.checkNewRules(ctx, r.Sources); err != nil {
		return nil, err
	}
	if err := r.noteProposer(ctx, a); err != nil {
		return nil, err
	}
	if err := r.criticize(ctx, a); err != nil || a.review.State != "" {
		return a, err
	}
	return a, a.askGoals()
}

func (a *agenda) settle(state gate.State, reason gate.Reason, detail string) {
	a.review.State, a.review.Reason, a.review.Detail = state, reason, detail
}

// readHead merges the head into the base, since that is what would ship.
func (r *Reviewer) readHead(ctx context.Context, a *agenda) (conflict *git.ConflictError, err error) {
	a.head.Commit = a.Head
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

// takeRules takes the rules from the base. Only where the base has none that
// work may a person's change bring its own, or nothing could ever mend them.
func (a *agenda) takeRules(ctx context.Context, base ground, sources measure.Sources) error {
	if a.rules = base.rules; base.refusal == nil || a.Aim != gate.Guard {
		return base.refusal
	}
	own, err := a.headRules(ctx, sources)
	if err == nil {
		a.rules, a.borrowed = own, true
		a.review.Notes = append(a.review.Notes, "The base has no working config, so this change is judged under its own.")
		return nil
	}
	if errors.Is(base.refusal, config.ErrMissing) {
		return err
	}
	return base.refusal
}

// headRules reads the head's rules. A stranger's fetch nothing until a writer has asked,
// since even a mistake in them would be answered with names from a private repository.
func (a *agenda) headRules(ctx context.Context, sources measure.Sources) (*measure.Rules, error) {
	if a.unknown() {
		sources = nil
	}
	rules, err := measure.FetchRules(ctx, a.head.Files, sources)
	if err == nil && a.rules != nil { // no change pays for its own checks by raising the day's cap
		rules.Config.Budget = a.rules.Config.Budget
	}
	return rules, err
}

// unknown reports whether the change comes from someone whom the base's rules do not trust.
func (a *agenda) unknown() bool {
	return a.stranger != "" && (a.rules == nil || a.borrowed || !a.rules.Config.Trusts(a.stranger))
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
		return Refuse(fmt.Errorf("the change could be for any of the goals %s; name the one that it is for", strings.Join(fitting, ", ")))
	default:
		a.Aim, a.Goal = gate.Improve, append(fitting, able...)[0]
	}
	return nil
}

// checkNewRules makes sure that the change leaves rules that load. Even a change
// to code alone may not, if it rewrites a line that a knob matches.
func (a *agenda) checkNewRules(ctx context.Context, sources measure.Sources) (err error) {
	touches, load := scope.TouchesRules(a.rules.Config, a.changes), a.rules.After
	if a.regrades() && a.proposal() {
		return nil // it is out of scope
	} else if a.regrades() {
		load = func(tree.Tree) (*measure.Rules, error) { return a.headRules(ctx, sources) }
	}
	switch a.newRules, err = load(a.head.Files); {
	case errors.Is(err, config.ErrMissing):
		a.review.Notes = append(a.review.Notes, "This removes ork's config.")
	case Refused(err):
		a.settle(gate.Failed, gate.VerifierError, err.Error())
	case err != nil:
		return err
	case touches:
		a.review.Notes = append(a.review.Notes, "This changes config, verifier or cases, which decide what passes from now on. Review them: ork never merges such a change.")
	case a.regrades():
		a.review.Notes = append(a.review.Notes, "This changes pinned files, such as tests or benchmarks. Sides are compared with the base's, and the head is also checked under its own.")
	}
	return nil
}

// regrades reports whether the change touches any file that judges changes.
func (a *agenda) regrades() bool {
	return scope.TouchesRules(a.rules.Config, a.changes) || scope.TouchesPins(a.rules.Config, a.changes)
}
