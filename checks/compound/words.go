package compound

import (
	"fmt"

	"ork/checks/gate"
	"ork/checks/report"
)

// Headline says in a few words what was found.
func (r Report) Headline() string {
	if r.Detail != "" {
		return "the run was cut short"
	}
	return map[gate.Reason]string{
		gate.Improved:    "the promoted improver improves better than the baseline",
		gate.NoGain:      "the promoted improver improves worse than the baseline",
		gate.NoSign:      "it is not known whether the promoted improver improves better",
		gate.NotAsked:    "no promoted improver was tried",
		UnequalSteps:     "searches with unequal steps say nothing of their improvers",
		TooFewReplicates: report.Count(r.Replicates, "replicate") + " can't show a better improver",
	}[r.Reason]
}

// Advise sets the next step. with words how to ask for so many replicates in all.
func (r *Report) Advise(with func(replicates int) string) {
	switch c := r.Improver; {
	case c.State == gate.Passed:
		r.Next = "Nothing."
	case c.State == gate.Failed:
		r.Next = "Keep the baseline as the improver."
	case c.Reason == gate.NotAsked:
		r.Next = "A second generation would try the first's best as the improver."
	case c.Reason == UnequalSteps:
		r.Next = "Give every generation the same steps."
	case c.MoreIfReal == 0:
		r.Next = fmt.Sprintf("It takes at least %s, and if they go as those so far, no number will settle it. To try, %s.", further(c.More), with(r.Replicates+c.More))
	default:
		way := map[bool]string{true: "against", false: "for"}[c.Effect.Value < 0]
		r.Next = fmt.Sprintf("If they go as those so far, %s would settle it %s the improver. To find out, %s.", further(c.MoreIfReal), way, with(r.Replicates+c.MoreIfReal))
	}
}

func further(n int) string { return report.Count(n, "more replicate") }

// Name is "gen 2" or "control 2".
func (g Generation) Name() string {
	if g.Arm == Control {
		return fmt.Sprint("control ", g.Generation)
	}
	return fmt.Sprint("gen ", g.Generation)
}

// Name is that of its generation.
func (s Search) Name() string { return Generation{Generation: s.Generation, Arm: s.Arm}.Name() }

func figure(x *float64) string {
	if x == nil {
		return "-"
	}
	return fmt.Sprintf("%.3f", *x)
}

func (e *Estimate) cells() (value, interval string) {
	if e == nil {
		return "-", "-"
	} else if e.Low == nil && e.High == nil {
		return figure(&e.Value), "unbounded"
	}
	end := func(x *float64) string {
		if x == nil {
			return "?"
		}
		return fmt.Sprintf("%+.3f", *x)
	}
	return figure(&e.Value), "[" + end(e.Low) + ", " + end(e.High) + "]"
}
