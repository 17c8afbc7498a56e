package bot

import (
	"context"
	"maps"
	"slices"

	"ork/app/improve"
	"ork/app/ledger"
)

// goalNames lists the goals that ork looks after: those that it has worked on,
// and those that it is told to.
func (r *repo) goalNames(view *ledger.View) ([]string, error) {
	names, err := view.Goals()
	if r.config != nil {
		for _, goal := range r.config.Goals {
			if goal.Schedule != "" {
				names = append(names, goal.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (s *stepping) tendGoals(ctx context.Context, view *ledger.View) {
	names, err := s.goalNames(view)
	s.note("listing goals", err)
	for _, name := range names {
		tended, err := s.keeper.Tend(ctx, name, s.goal(name))
		s.note("goal "+name, err)
		s.await(tended.Waits...)
		maps.Copy(s.reviewed, tended.Reviewed)
		for _, it := range tended.Ended {
			s.log.Info().Str("iteration", it.Name()).Msg(improve.Outcome(it))
		}
		if s.hopeless(name, err) {
			delete(s.failing, name)
			s.note("pausing "+name, s.keeper.PauseItself(ctx, name, "its work has met an error at every try for an hour, which ork's log names"))
		}
	}
}
