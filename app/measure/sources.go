package measure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/tree"
)

// Sources gives the files of the other repositories that hold cases.
type Sources interface {
	Files(ctx context.Context, pin config.Pin) (tree.Tree, error)
}

// unreachableError says that a goal's cases could not be fetched. That is no mistake
// in the config, and may pass. It keeps only its cause's words, since an error about
// that repository must not be taken for one about this.
type unreachableError struct {
	pin   config.Pin
	cause string
}

func (e *unreachableError) Error() string {
	return fmt.Sprintf("the cases at %s, commit %s, could not be fetched: %s", e.pin.URL, e.pin.Commit, e.cause)
}

// Unreachable returns the verdict on a goal, if err says that its cases could not be fetched.
func Unreachable(goal string, err error) (_ report.Goal, is bool) {
	cause, is := errors.AsType[*unreachableError](err)
	if !is {
		return report.Goal{}, false
	}
	return report.Settled(goal, gate.Unmeasured, gate.Unreachable, cause.Error()), true
}

// fetched is a pin's files, under its Dir, or why there are none.
type fetched struct {
	files tree.Tree
	err   error
}

// Fetch gets the cases that goals keep in other repositories. One that can't be reached
// fails Cases for its own goals, and no other. It fails itself only if ctx ends.
func (r *Rules) Fetch(ctx context.Context, sources Sources) error {
	for _, goal := range r.Config.Graded() {
		for _, pin := range goal.Cases.Pins() {
			if _, done := r.fetched[pin]; done || sources == nil {
				continue
			}
			files, err := sources.Files(ctx, pin)
			if ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				r.fetched[pin] = fetched{err: &unreachableError{pin, err.Error()}}
				continue
			}
			r.fetched[pin] = fetched{files: files.In(pin.Dir())}
		}
	}
	return nil
}

// After reads the rules that a change leaves, which keep what these have fetched.
func (r *Rules) After(files tree.Tree) (*Rules, error) {
	next, err := LoadRules(files)
	if err == nil {
		maps.Copy(next.fetched, r.fetched)
	}
	return next, err
}

// Fetched reports whether Fetch got all that it asked for.
func (r *Rules) Fetched() bool {
	for _, got := range r.fetched {
		if got.err != nil {
			return false
		}
	}
	return true
}

// CaseFiles returns the commit's files with those of a goal's pins.
func (r *Rules) CaseFiles(goal *config.Goal) (tree.Tree, error) {
	files := r.Files
	for _, pin := range goal.Cases.Pins() {
		got, asked := r.fetched[pin]
		if !asked {
			return nil, &unreachableError{pin, "this command does not fetch cases"}
		} else if got.err != nil {
			return nil, got.err
		}
		own := files.Filter(func(path string) bool { return !strings.HasPrefix(path+"/", pin.Dir()+"/") })
		files = tree.New(append(own, got.files...)...)
	}
	return files, nil
}

// FetchRules reads the config in a commit's files and every goal's cases, so that no
// mistake lies in wait. Cases that can't be fetched are left to the goal that needs them.
func FetchRules(ctx context.Context, files tree.Tree, sources Sources) (*Rules, error) {
	rules, err := LoadRules(files)
	if err != nil {
		return nil, err
	}
	if err := rules.Fetch(ctx, sources); err != nil {
		return nil, err
	}
	var errs error
	for i := range rules.Config.Goals {
		goal := &rules.Config.Goals[i]
		_, err := rules.Cases(goal)
		if _, later := Unreachable(goal.Name, err); !later {
			errs = errors.Join(errs, err)
		}
	}
	if errs != nil {
		return nil, errs
	}
	return rules, nil
}

// LoadWholeRules is FetchRules with nothing fetched.
func LoadWholeRules(files tree.Tree) (*Rules, error) {
	return FetchRules(context.Background(), files, nil)
}
