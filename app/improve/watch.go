package improve

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/gate"
	"ork/checks/report"
)

// sumEvery is the least time between two totals. Each look at the reserve cases
// makes them a little less of a reserve.
const sumEvery = 24 * time.Hour

// recheck measures each new merge against its first parent, on fresh seeds. That
// is what really merged, even where the base moved in the last instant.
func (r *round) recheck(ctx context.Context, record ledger.Goal) error {
	return r.measureMerges(ctx, record.Rechecks, record.Reverts, ledger.ForRecheck)
}

// examine measures, on reserve cases, each merge behind a total that failed.
func (r *round) examine(ctx context.Context, record ledger.Goal) error {
	return r.measureMerges(ctx, record.Suspects, record.Reverts, ledger.ForReserve)
}

func (r *round) measureMerges(ctx context.Context, numbers, reverting []int, purpose ledger.Purpose) error {
	for _, number := range numbers {
		it, err := r.iteration(ctx, number)
		if err != nil {
			return err
		}
		outcome, err := r.measureMerge(ctx, it, purpose)
		if outcome == nil {
			return err
		}
		// A merge that changed nothing the goal watches has nothing to take back.
		undo := outcome.State == gate.Failed && outcome.Reason != gate.Identical && it.Stage == ledger.Merged && !slices.Contains(reverting, number)
		err = r.update(ctx, &it, func(it *ledger.Iteration) {
			if purpose == ledger.ForRecheck {
				it.Recheck = outcome
			} else {
				it.Reserve = outcome
			}
			if undo {
				it.Undo = undoOf(*it, "")
			}
		}, func(tx *ledger.Tx) error {
			tx.Describe(it.Name() + ": " + string(purpose) + " " + string(outcome.State))
			return tx.AmendGoal(r.name, func(g *ledger.Goal) {
				if g.Rechecks, g.Suspects = without(g.Rechecks, number), without(g.Suspects, number); undo {
					g.Reverts = with(g.Reverts, number)
				}
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// measureMerge returns nil until there is a verdict.
func (r *round) measureMerge(ctx context.Context, it ledger.Iteration, purpose ledger.Purpose) (*ledger.Outcome, error) {
	before, err := r.beforeMerge(ctx, it)
	if err != nil {
		return nil, err
	} else if before == "" || it.Stage != ledger.Merged {
		return &ledger.Outcome{State: gate.Unmeasured, Reason: gate.Missing, Headline: "the merge was gone by then"}, nil
	}
	c := review.Change{Base: before, Head: it.Merge, Subject: it.Branch(), Aim: gate.Improve, Goal: it.Goal, Purpose: purpose}
	verdict, wait, err := r.Reviewer.Judge(ctx, c)
	if err == nil && wait.Done() && verdict.Decider().Chancy && !r.retried[c] {
		r.retried[c] = true
		if err = r.Reviewer.Rerun(ctx, c); err == nil {
			verdict, wait, err = r.Reviewer.Judge(ctx, c)
		}
	}
	if review.Refused(err) {
		return &ledger.Outcome{State: gate.Unmeasured, Reason: gate.VerifierError, Headline: "the goal's config did not load"}, nil
	}
	if r.await(wait); err != nil || !wait.Done() || verdict.Reason == gate.NoRunner || verdict.Reason == gate.Unreachable {
		return nil, err
	}
	delete(r.retried, c)
	return new(outcomeOf(verdict)), nil
}

// beforeMerge returns what an iteration was merged onto, or "" if the merge is
// no longer in the repository.
func (im *Improver) beforeMerge(ctx context.Context, it ledger.Iteration) (string, error) {
	if _, err := im.Forge.Tip(ctx, it.Into); err != nil { // a new mirror has yet to fetch it
		return "", err
	}
	return im.Repo.Resolve(ctx, it.Merge+"^1")
}

func outcomeOf(verdict report.Review) ledger.Outcome {
	o := ledger.Outcome{State: verdict.State, Reason: verdict.Reason, Headline: verdict.Headline(), Attempts: verdict.Attempts()}
	if len(verdict.Goals) > 0 {
		o.Effect = verdict.Goals[0].Gain()
	}
	return o
}

// sum measures the campaign's start against the present on reserve cases, which
// no proposer has seen and no gate has chosen by.
func (r *round) sum(ctx context.Context, record ledger.Goal) error {
	if record.Summing == nil {
		if err := r.beginSum(ctx, &record); err != nil || record.Summing == nil {
			return err
		}
	}
	total := *record.Summing
	e, err := r.totalExperiment(ctx, total)
	if _, later := measure.Unreachable(r.name, err); later {
		return nil
	} else if err != nil && !review.Refused(err) {
		return err
	}
	if e != nil {
		g, wait, err := r.Measurer.Step(ctx, e)
		if r.await(wait); err != nil || !wait.Done() || g.Reason == gate.NoRunner {
			return err
		}
		total.Cases, total.Outcome = g.Evidence.Cases, outcomeOf(report.Review{State: g.State, Reason: g.Reason, Goals: []report.Goal{g}})
	}
	delete(r.totals, r.name)
	return r.amend(ctx, r.name, "total on reserve cases: "+string(cmp.Or(total.State, gate.Unmeasured)), func(g *ledger.Goal) {
		// The total holds people's changes too, so it convicts no iteration.
		if g.Summing, g.Total = nil, &total; total.State == gate.Failed && total.Reason != gate.Identical {
			g.Suspects = append(g.Suspects, total.Iterations...)
		}
	})
}

// beginSum fixes the two commits of a total, if one is due.
func (r *round) beginSum(ctx context.Context, record *ledger.Goal) error {
	if len(record.Unsummed) == 0 || len(record.Rechecks) > 0 || r.goal == nil {
		return nil
	}
	total := &ledger.Total{Iterations: record.Unsummed, Time: r.Measurer.Now()}
	if last := record.Total; last != nil && total.Time.Before(last.Time.Add(sumEvery)) {
		r.await(measure.Wait{Until: last.Time.Add(sumEvery)})
		return nil
	}
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return err
	}
	metric, improves := r.goal.Improves()
	if !improves {
		return nil
	}
	campaign, err := view.Campaign(r.name, metric.Name)
	if err != nil {
		return err
	}
	if _, total.Head, err = r.trunk(ctx); err != nil {
		return err
	}
	if best, err := r.Forge.Tip(ctx, BestBranch(r.name)); err != nil {
		return err
	} else if best != "" && r.gathers(r.goal) {
		total.Head = best
	}
	total.Start, record.Summing = campaign.Start, total
	return r.amend(ctx, r.name, "begin a total", func(g *ledger.Goal) { g.Summing, g.Unsummed = total, nil })
}

// totalExperiment returns nil if there is nothing to measure a total on.
func (r *round) totalExperiment(ctx context.Context, total ledger.Total) (*measure.Experiment, error) {
	if e := r.totals[r.name]; e != nil && e.Head.Commit == total.Head {
		return e, nil
	}
	for _, commit := range []string{total.Start, total.Head} {
		if known, err := r.Repo.Resolve(ctx, commit); known == "" {
			return nil, err
		}
	}
	rules, err := r.Reviewer.Rules(ctx, total.Head)
	if err != nil {
		return nil, err
	}
	goal, err := rules.Config.Goal(r.name)
	if err != nil {
		return nil, err
	}
	if set, err := rules.Cases(goal); err != nil || len(set.Reserve) == 0 {
		return nil, err
	}
	start, err := r.Repo.Files(ctx, total.Start)
	if err != nil {
		return nil, err
	}
	r.totals[r.name] = &measure.Experiment{
		Rules: rules, Goal: goal, Base: measure.Side{Commit: total.Start, Files: start}, Head: measure.Side{Commit: total.Head, Files: rules.Files},
		Aim: gate.Improve, Purpose: ledger.ForReserve, TrustSetup: true, Subject: "the total", Background: true,
	}
	return r.totals[r.name], nil
}
