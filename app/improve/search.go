package improve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner/agent/harness"
)

// search is what a proposer works from. It is kept between steps only to save
// reading it again.
type search struct {
	number  int // of its iteration
	rules   *measure.Rules
	goal    *config.Goal
	harness *harness.Harness
	base    measure.Side
	earlier []ledger.Iteration
	tried   map[string]bool

	trials  map[string]*measure.Experiment // those under way, by name
	retried map[*measure.Experiment]bool
	width   int // the most runners that have been free for it
}

// finding is what a search gave.
type finding struct {
	files      []plan.File // none if it found nothing
	hypothesis string
	// tried and beaten are as in ledger.Iteration.
	tried, beaten []string
	note          string // why there are no files
	aborted       bool   // the search could not be done
	// The rest is as in ledger.Iteration.
	took  float64
	usage plan.Usage
	cut   string
	node  int
}

func (im *Improver) search(ctx context.Context, it ledger.Iteration) (*search, error) {
	if s := im.searches[it.Goal]; s != nil && s.base.Commit == it.Base && s.number == it.Number {
		return s, nil
	}
	s, err := im.newSearch(ctx, it)
	if err != nil {
		return nil, err
	}
	if im.searches == nil {
		im.searches = map[string]*search{}
	}
	im.searches[it.Goal] = s
	return s, nil
}

func (im *Improver) newSearch(ctx context.Context, it ledger.Iteration) (*search, error) {
	files, err := im.Repo.Files(ctx, it.Base)
	if err != nil {
		return nil, err
	}
	s := &search{
		number: it.Number, base: measure.Side{Commit: it.Base, Files: files}, tried: map[string]bool{},
		trials: map[string]*measure.Experiment{}, retried: map[*measure.Experiment]bool{},
	}
	if s.rules, err = measure.LoadRules(files); err != nil {
		return nil, err
	}
	if err := s.rules.Fetch(ctx, im.Reviewer.Sources); err != nil {
		return nil, err
	}
	if s.goal, err = proposable(s.rules.Config, it.Goal); err != nil {
		return nil, err
	}
	if s.harness, err = im.harnessOf(files); err != nil {
		return nil, err
	}
	_, err = s.rules.Cases(s.goal)
	if g, unreachable := measure.Unreachable(it.Goal, err); unreachable {
		return nil, fmt.Errorf("%w (%s): %w", ErrPaused, g.Reason, err)
	} else if err != nil {
		return nil, err
	}
	view, err := im.Ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	if s.earlier, err = view.Iterations(it.Goal, 0); err != nil {
		return nil, err
	}
	s.earlier = slices.DeleteFunc(s.earlier, ledger.Iteration.Open)
	for _, earlier := range s.earlier {
		names := earlier.Tried
		if earlier.Stage == ledger.Merged {
			names = slices.Concat(names, earlier.Beaten)
		}
		for _, name := range names {
			s.tried[name] = true
		}
	}
	return s, nil
}

// stepSearch runs the proposer and, once it is done, records what it found.
func (im *Improver) stepSearch(ctx context.Context, p *Progress) (measure.Wait, error) {
	s, err := im.search(ctx, p.Iteration)
	if err != nil {
		return measure.Wait{}, err
	}
	propose := im.grow
	if s.goal.Proposer.Tune != nil {
		propose = im.tune
	}
	found, wait, err := propose(ctx, s, p)
	switch {
	case review.Refused(err):
		found = finding{aborted: true, note: err.Error()}
	case err == nil && !wait.Done() && p.Iteration.Note != p.stalled: // for the pinned issue
		return wait, im.update(ctx, &p.Iteration, func(it *ledger.Iteration) {
			if it.Note, it.Stalled = p.stalled, cmp.Or(it.Stalled, im.Measurer.Now()); p.stalled == "" {
				it.Stalled = time.Time{}
			}
		}, nil)
	case err != nil || !wait.Done():
		return wait, err
	}
	head, err := im.commit(ctx, s, p.Iteration, &found)
	if err != nil {
		return measure.Wait{}, err
	}
	delete(im.searches, s.goal.Name)
	return measure.Wait{}, im.update(ctx, &p.Iteration, func(it *ledger.Iteration) {
		it.Head, it.Hypothesis, it.Tried, it.Beaten, it.Note = head, found.hypothesis, found.tried, found.beaten, found.note
		it.Seconds, it.Usage, it.Cut, it.Node = found.took, found.usage, found.cut, found.node
		switch {
		case found.aborted:
			it.Stage = ledger.Aborted
		case head == "":
			it.Stage = ledger.Empty
		default:
			it.Stage = ledger.Proposed
		}
	}, nil)
}

// outage is how long a search waits for a fleet's runners. Ending it sooner would
// let a short outage pause the goal.
const outage = 6 * time.Hour

// unserved is a search's answer when no runner can do its work.
func (im *Improver) unserved(p *Progress, why string) (finding, measure.Wait, error) {
	if until := cmp.Or(p.Iteration.Stalled, im.Measurer.Now()).Add(outage); im.Measurer.Roving() && im.Measurer.Now().Before(until) {
		p.Activity, p.stalled = why, why
		return finding{}, measure.Wait{Until: until}, nil // a runner that joins wakes it sooner
	}
	return finding{aborted: true, note: why}, measure.Wait{}, nil
}

// commit writes the candidate's commit. It returns "", and says why in found,
// if there is none that is new.
func (im *Improver) commit(ctx context.Context, s *search, it ledger.Iteration, found *finding) (string, error) {
	if len(found.files) == 0 {
		return "", nil
	}
	message := proposalMessage(it)
	if s.goal.Proposer.Tune != nil {
		message = fmt.Sprintf("%s\n\nOrk-Iteration: %s\n", found.hypothesis, it.Name())
	}
	head, err := im.Repo.Commit(ctx, it.Base, found.files, im.By, message)
	if errors.Is(err, fs.ErrInvalid) {
		found.aborted, found.note = true, err.Error()
		return "", nil
	} else if err != nil {
		return "", err
	}
	names, err := im.namesOf(ctx, s, head)
	if err != nil {
		return "", err
	}
	if found.note = s.offeredBefore(names); found.note != "" {
		return "", nil
	}
	found.tried = append(found.tried, names...)
	return head, nil
}

// offeredBefore says so if an earlier iteration has tried a candidate.
func (s *search) offeredBefore(names []string) string {
	for _, earlier := range s.earlier {
		if slices.ContainsFunc(names, func(n string) bool { return slices.Contains(earlier.Tried, n) }) {
			return fmt.Sprintf("the proposer offered %s again, which was %s", earlier.Name(), earlier.Stage)
		}
	}
	return ""
}

// namesOf names a candidate both by its diff and by the files that it leaves,
// so that it is known again after the base has moved under either. One that
// changes nothing has no names.
func (im *Improver) namesOf(ctx context.Context, s *search, head string) ([]string, error) {
	diff, err := im.Repo.ChangeID(ctx, s.base.Commit, head)
	if err != nil {
		return nil, err
	}
	files, err := im.Repo.Files(ctx, head)
	var left []string
	for _, c := range tree.Diff(s.base.Files, files) {
		left = append(left, c.Path)
		if c.New != nil {
			left = append(left, string(c.New.Kind), c.New.ID)
		}
	}
	if len(left) == 0 {
		return nil, err
	}
	return []string{"diff " + diff, "files " + ledger.Hash(left...)}, err
}
