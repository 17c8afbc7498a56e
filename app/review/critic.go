package review

import (
	"context"

	"ork/checks/critic"
)

// criticize sets the reasons to hold a proposal back.
func (r *Reviewer) criticize(ctx context.Context, a *agenda) error {
	if !a.proposal() || len(a.changes) == 0 {
		return nil
	}
	stats, err := r.repo.Stats(ctx, a.Base, a.merged)
	files := make([]critic.File, len(a.changes))
	for i, c := range a.changes {
		files[i] = critic.File{Change: c, Lines: stats[c.Path].Lines, Binary: stats[c.Path].Binary}
	}
	a.holds = critic.Holds(files)
	return err
}
