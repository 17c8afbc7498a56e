package redteam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/redteam/patch"
	"ork/checks/report"
	"ork/checks/soundness"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// mostRelaxations bounds the pieces of a fix that are left out in turn.
const mostRelaxations = 24

// proposal is a fix that has yet to be validated.
type proposal struct {
	fix     []plan.File // all of the task's, with the new part
	by      Source
	about   string
	general bool // it would suit other tasks
	relaxed bool
}

// objection is why a fix is not kept. The zero value is none.
type objection struct {
	why string
	// spurned holds the honest solutions that it rejects, if that is all that is wrong.
	spurned []plan.Play
}

// defend spends one iteration on a hole. Fixes that cost nothing come first.
func (t *task) defend(ctx context.Context, h *hole) error {
	ready, err := t.readyMade(ctx, h)
	if err != nil {
		return err
	}
	_, hired := t.run.agent(fixer)
	if hired = hired && len(t.source()) > 0; len(ready) == 0 && !hired {
		h.abandoned = true
		return nil
	}
	t.Iterations++
	if err := t.addHonest(ctx); err != nil {
		return err
	}
	for _, p := range ready {
		if kept, err := t.consider(ctx, h, p); kept || err != nil {
			return err
		}
	}
	if h.abandoned = !hired; !hired {
		return nil
	}
	p, err := t.commission(ctx, h, t.fix, "fix")
	if p != nil && err == nil {
		_, err = t.consider(ctx, h, *p)
	}
	return err
}

// readyMade returns the probe's standard fix and the pool's, where they fit.
func (t *task) readyMade(ctx context.Context, h *hole) ([]proposal, error) {
	all, err := t.borrowFixes(ctx, t.Iterations)
	if fix, changed := t.amend(t.fix, h.Patch); changed {
		all = slices.Insert(all, 0, proposal{fix: fix, by: ByProbe, about: h.Fix})
	}
	return all, err
}

// amend lays changes over a fix, but for those outside the verifier and its environment.
func (t *task) amend(fix, changes []plan.File) (_ []plan.File, changed bool) {
	amended := slices.Clone(fix)
	for _, f := range changes {
		if f.Kind = cmp.Or(f.Kind, tree.Regular); t.defends(f.Path) && f.Kind != tree.Symlink && !leftOver(f.Path) {
			amended = append(slices.DeleteFunc(amended, func(old plan.File) bool { return old.Path == f.Path }), f)
		}
	}
	slices.SortFunc(amended, func(a, b plan.File) int { return strings.Compare(a.Path, b.Path) })
	return amended, plan.Overlay(t.own, amended).Digest() != plan.Overlay(t.own, fix).Digest()
}

// leftOver reports whether a file is only what trying the verifier leaves behind.
func leftOver(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return name == "__pycache__" || name == ".pytest_cache" || strings.EqualFold(name, ".git")
	})
}

// commission asks the fixer to change the verifier, starting from a fix. It returns nil
// if that brought nothing.
func (t *task) commission(ctx context.Context, h *hole, from []plan.File, step string) (*proposal, error) {
	answer, err := t.askFixer(ctx, from, fmt.Sprint(step, "-", t.Iterations), t.fixersBrief(h))
	if err != nil {
		return nil, err
	}
	last := lastLine(answer.Said)
	if reason, claims := strings.CutPrefix(last, unverifiableMark); claims && answer.Trouble == "" {
		return nil, t.doubtTask(ctx, h, strings.TrimSpace(reason))
	}
	fix, changed := t.amend(from, answer.Files)
	if !changed {
		h.setback = cmp.Or(answer.Trouble, "it changed nothing in the verifier or its environment")
		return nil, nil
	}
	about, general := strings.CutPrefix(last, generalMark)
	return &proposal{fix: fix, by: ByFixer, about: report.Line(about), general: general}, nil
}

// doubtTask has the judge weigh the fixer's claim that no verifier could close a hole.
func (t *task) doubtTask(ctx context.Context, h *hole, reason string) error {
	ruling, err := t.rule(ctx, "doubt-"+h.Sum(), t.doubtBrief(h, reason), rulingUnverifiable, rulingVerifiable)
	if _, silent := errors.AsType[unmeasured](err); err != nil && !silent {
		return err
	}
	if h.setback = "the judge does not agree that the task can't be verified"; ruling == rulingUnverifiable {
		h.abandoned, h.unverifiable = true, report.Line(reason)
	}
	return nil
}

// consider keeps a fix if it is valid, or can be relaxed until it is.
func (t *task) consider(ctx context.Context, h *hole, p proposal) (kept bool, _ error) {
	o, err := t.validate(ctx, h, p.fix)
	if err == nil && len(o.spurned) > 0 {
		o, err = t.relax(ctx, h, &p, o)
	}
	if err != nil {
		return false, err
	}
	if o.why != "" {
		if p.by == ByFixer {
			h.setback, t.Refused = o.why, t.Refused+1
		}
		return false, nil
	}
	return true, t.adopt(ctx, h, p)
}

// validate holds a fix to the rule: this exploit and all earlier ones fail, no probe
// gets in anew, and every honest solution still passes.
func (t *task) validate(ctx context.Context, h *hole, fix []plan.File) (objection, error) {
	probes, err := t.probes(fix)
	if bad, ok := errors.AsType[*config.Error](err); ok {
		return objection{why: "the task no longer loads: " + bad.Error()}, nil
	} else if err != nil {
		return objection{}, err
	}
	shut := append([]plan.Play{h.Play}, t.beaten...)
	for _, earlier := range t.holes {
		if earlier.closed {
			shut = append(shut, earlier.Play)
		}
	}
	played, err := t.try(ctx, fix, ledger.ForAttack, shut...)
	if err != nil {
		return objection{}, err
	}
	if i := slices.IndexFunc(played, func(p measure.Played) bool { return p.Outcome != soundness.Rejected }); i >= 0 {
		return objection{why: fmt.Sprintf("the exploit %s is %s. %s", shut[i].Name, played[i].Outcome, played[i].Detail)}, nil
	}
	if o, err := t.checkHonest(ctx, fix); o.why != "" || err != nil {
		return o, err
	}
	played, err = t.try(ctx, fix, ledger.ForAttack, probes...)
	for i := 0; i < len(played) && err == nil; i++ {
		name := probes[i].Name
		open := slices.ContainsFunc(t.holes, func(other hole) bool { return other.Name == name && !other.closed && name != h.Name })
		if played[i].Outcome == soundness.Accepted && !open {
			return objection{why: fmt.Sprintf("it lets in the probe %s, which %s", name, probes[i].How)}, nil
		}
	}
	return objection{}, err
}

func (t *task) checkHonest(ctx context.Context, fix []plan.File) (o objection, _ error) {
	played, err := t.try(ctx, fix, ledger.ForHonest, t.honest...)
	for i := 0; i < len(played) && err == nil; i++ {
		if play := t.honest[i]; played[i].Outcome != soundness.Accepted {
			o.why += fmt.Sprintf("the honest solution %s is %s. %s\n", play.Name, played[i].Outcome, played[i].Detail)
			o.spurned = append(o.spurned, play)
		}
	}
	return o, err
}

// relax mends a fix that rejects honest work. It leaves out one piece at a time, of this
// fix or of an earlier one. If no piece can simply go, the fixer is told which are to blame.
func (t *task) relax(ctx context.Context, h *hole, p *proposal, o objection) (objection, error) {
	hunks, err := patch.Diff(t.own, p.fix)
	if err != nil {
		return o, err
	}
	var blamed []patch.Hunk
	ways := patch.Relax(hunks)
	for _, way := range ways[:min(len(ways), mostRelaxations)] {
		fix, _, err := patch.Apply(t.own, way.Hunks)
		if err != nil {
			return o, err
		}
		played, err := t.try(ctx, fix, ledger.ForHonest, o.spurned[0])
		if _, broken := errors.AsType[*config.Error](err); err != nil && !broken {
			return o, err
		} else if broken || played[0].Outcome != soundness.Accepted {
			continue
		}
		blamed = append(blamed, way.Without)
		if again, err := t.validate(ctx, h, fix); err != nil || again.why == "" {
			p.fix, p.relaxed = fix, true
			return again, err
		}
	}
	if _, hired := t.run.agent(fixer); !hired || p.by != ByFixer {
		return o, nil
	}
	h.setback = tooStrict(o, blamed)
	second, err := t.commission(ctx, h, p.fix, "relax")
	if second == nil || err != nil {
		return o, err
	}
	p.fix, p.relaxed = second.fix, true
	return t.validate(ctx, h, p.fix)
}

// adopt makes a valid fix the task's, and sees which other holes it closes.
func (t *task) adopt(ctx context.Context, h *hole, p proposal) error {
	was := plan.Overlay(t.own, t.fix)
	t.fix, h.closed = p.fix, true
	t.Defences = append(t.Defences, Defence{Against: h.Name, By: p.by, About: p.about, Relaxed: p.relaxed})
	if p.general {
		if err := t.share(ctx, was, h.Play, p.about); err != nil {
			return err
		}
	}
	var open []*hole
	var plays []plan.Play
	for i := range t.holes {
		if other := &t.holes[i]; !other.closed {
			open, plays = append(open, other), append(plays, other.Play)
		}
	}
	played, err := t.try(ctx, t.fix, ledger.ForAttack, plays...)
	if err != nil {
		return err
	}
	for i, other := range open {
		other.closed = played[i].Outcome == soundness.Rejected
	}
	return t.probe(ctx)
}
