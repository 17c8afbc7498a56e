package measure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/runner"
)

// collect records what became of the open batch, or waits for it.
func (m *Measurer) collect(ctx context.Context, e *Experiment, a *attempt) (Wait, error) {
	batch := *a.batch
	result, status, err := m.pool.Result(ctx, batch.Job)
	switch {
	case err != nil:
		return Wait{}, err
	case status == runner.Pending:
		m.waiting[a.Key] = e
		return Wait{Job: batch.Job}, nil
	case status == runner.Unknown:
		return Wait{}, m.record(ctx, a, ledger.Event{Kind: ledger.Lost, Job: batch.Job}, nil)
	}
	event, err := e.readResult(batch, result, a.counted > 0)
	if err != nil {
		return Wait{}, err
	}
	rest := ledger.Spend{Seconds: batch.Seconds, USD: batch.USD}.Overrun(event.Seconds, event.Usage)
	if err := m.record(ctx, a, event, func(tx *ledger.Tx) error { return tx.Charge(batch.Time, rest) }); err != nil {
		return Wait{}, err
	}
	m.pool.Forget(batch.Job)
	delete(m.waiting, a.Key)
	return Wait{}, nil
}

func (e *Experiment) readResult(batch ledger.Event, result runner.Result, built bool) (ledger.Event, error) {
	event := ledger.Event{Kind: ledger.Results, Job: batch.Job, Seconds: result.Elapsed.Seconds(), Usage: result.Usage, Others: result.Others}
	if result.Machine.Platform != "" { // or else no machine took it up
		event.Machine = &result.Machine
	}
	if result.FailedBuild != nil {
		if event.Halt = e.stage.halt(*result.FailedBuild); built || len(result.Pairs) > 0 {
			event.Halt = &ledger.Halt{Reason: gate.NoRunner, Detail: "a runner could not repeat a build that had worked: " + event.Halt.Detail, Chancy: true}
		}
	} else if result.Error != "" {
		event.Halt = &ledger.Halt{Reason: gate.NoRunner, Detail: "the runner failed: " + result.Error}
	}
	if len(result.Pairs) > len(batch.Pairs) {
		return event, fmt.Errorf("job %s came back with more pairs than it had", batch.Job)
	}
	for i, got := range result.Pairs {
		p := batch.Pairs[i]
		p.Void, p.Seconds, p.Runner, p.Clocks = got.Void, got.Elapsed.Seconds(), got.Runner, got.Clocks
		if p.Void == "" {
			if p.HeadFirst {
				slices.Reverse(got.Outcomes[:])
			}
			for _, outcome := range got.Outcomes {
				for _, name := range slices.Sorted(maps.Keys(outcome)) {
					p.USD += outcome[name].Usage.USD
				}
			}
			if err := e.readOutcomes(&p, got.Outcomes); err != nil {
				return event, err
			}
		}
		event.Pairs = append(event.Pairs, p)
	}
	return event, nil
}

func (e *Experiment) readOutcomes(p *ledger.Pair, outcomes [2]plan.Outcome) (err error) {
	switch c := e.stage.cases[p.Case]; {
	case e.Purpose == ledger.ForAdvice:
		e.readAdvice(p, outcomes[0])
	case sat(e.Purpose):
		_, p.Head, err = e.readPair(c, [2]plan.Outcome{outcomes[1], outcomes[1]})
		p.Base = &ledger.Trial{}
	case e.Contest != nil:
		p.Base, p.Head, err = e.readPlay(c, outcomes)
	default:
		p.Base, p.Head, err = e.readPair(c, outcomes)
	}
	if why, void := errors.AsType[unjudged](err); void {
		p.Void, err = string(why), nil
	}
	return err
}

// unjudged says why a verifier that served the base could not begin on the head. As a
// fault, that would count against the head alone.
type unjudged string

func (u unjudged) Error() string { return string(u) }

func (s *stage) halt(failed runner.FailedBuild) *ledger.Halt {
	i := slices.IndexFunc(s.builds, func(b plan.Build) bool { return b.Key() == failed.Key })
	if i < 0 {
		return &ledger.Halt{Reason: gate.BaseBroken, Detail: "a case's setup " + failed.Result.Trouble(), Chancy: true}
	}
	online := s.builds[i].Network
	reason, side, step := gate.BaseBroken, "base", "build"
	if slices.Contains(s.headOnly, failed.Key) {
		reason, side = gate.BuildFailed, "head"
	}
	if online {
		step = "setup"
	}
	if s.builds[i].Tests {
		if step = "tests"; reason == gate.BuildFailed {
			reason = gate.WrongOutput
		}
	}
	return &ledger.Halt{Reason: reason, Detail: fmt.Sprintf("the %s's %s %s", side, step, failed.Result.Trouble()), Chancy: online || failed.Result.Limit != ""}
}

func (e *Experiment) readPair(c cases.Case, outcomes [2]plan.Outcome) (base, head *ledger.Trial, err error) {
	var trials [2]ledger.Trial
	for i, outcome := range outcomes {
		r, err := e.stage.recipe.Read(e.Goal, c, outcome)
		if err != nil {
			return nil, nil, err
		}
		if r.Early && i == 1 && trials[0].Gap == "" && e.Contest == nil && e.Purpose != ledger.ForSoundness {
			return nil, nil, unjudged(fmt.Sprintf("case %q: %s", c.ID, r.Detail))
		}
		trials[i] = ledger.Trial{Values: r.Values, Output: r.Output, Detail: r.Detail}
		if e.stage.split == "train" {
			const most = 1000
			trials[i].Said, trials[i].Why = strings.ToValidUTF8(r.Said[max(0, len(r.Said)-most):], ""), strings.ToValidUTF8(r.Why[:min(len(r.Why), most)], "")
		}
		if e.Purpose == ledger.ForTraining {
			trials[i].Trace = strings.ToValidUTF8(r.Trace, "")
		}
		switch r.Fault {
		case plan.RunFault:
			trials[i].Gap = gate.Crashed
		case plan.VerifyFault:
			trials[i].Gap = gate.NotVerified
		}
	}
	base, head = &trials[0], &trials[1]
	if e.Purpose == ledger.ForSoundness {
		ungraded(e.Goal, c, base)
		return base, head, nil
	}
	// Where the base's output is the answer, another output scores 0. That
	// matters when the score is a metric, and the gate compares no outputs.
	if base.Gap == "" && head.Gap == "" && base.Output != head.Output && slices.ContainsFunc(e.Goal.Metrics, func(m config.Metric) bool { return m.Name == score }) {
		head.Values[score] = 0
	}
	return base, head, nil
}
