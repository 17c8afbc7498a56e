package review

import (
	"context"

	"ork/app/measure"
	"ork/checks/report"
)

// Planned returns the experiments that judging a change may run, and the review of
// whatever is settled with none. It runs and writes nothing. Until the change is
// first judged, the caller may set the experiments' caps.
func (r *Reviewer) Planned(ctx context.Context, c Change) ([]*measure.Experiment, report.Review, error) {
	a, err := r.agenda(ctx, c)
	if err != nil {
		return nil, report.Review{}, err
	}
	var all []*measure.Experiment
	settled := a.review
	for _, q := range a.questions {
		switch all = append(all, q.experiments()...); {
		case q.regrading != nil && q.regrading.soundness == nil:
			settled.Goals = append(settled.Goals, q.regrading.withheld)
		case q.experiment == nil && q.regrading == nil:
			settled.Goals = append(settled.Goals, q.settled)
		}
	}
	return all, settled, nil
}
