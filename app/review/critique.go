package review

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ork/app/measure"
	"ork/checks/critic"
	"ork/checks/gate"
	"ork/checks/report"
)

// critique adds the critic's word to a judgement. It returns what is now waited
// for, given what the gate waits for.
func (r *Reviewer) critique(ctx context.Context, t terms, j *judgement, gateWait measure.Wait) (wait measure.Wait, err error) {
	var rd reading
	d := j.dossier
	if d != nil && d.agent != nil && d.name != "" && d.halt == "" && (len(d.diff) > 0 || d.unreadable != "") {
		if rd, wait, err = r.read(ctx, d, t.due(j)); err != nil {
			return wait, err
		}
	}
	j.take(r.words(d, rd, wait), rd)
	// A job's end wakes the step, which then finds all else that is waited for.
	if gateWait.Job != "" || wait.Done() {
		return gateWait, nil
	}
	return wait, nil
}

// due reports whether it is time to pay for the agent.
func (t terms) due(j *judgement) bool {
	d := j.dossier
	return t.reviewNow || t.waiver != nil || j.enforced.State == gate.Passed && len(d.holds) == 0 && !t.draft && !d.unvouched()
}

// unvouched reports whether a head waits for a writer's word. Otherwise anyone
// could spend the budget by pushing.
func (d *dossier) unvouched() bool { return d.stranger != "" && !d.config.Trusts(d.stranger) }

func (j *judgement) take(c report.Critic, rd reading) {
	j.critic, j.reading = c, rd
	j.Holds, j.CriticState, j.CriticRunning, j.CriticUsage = c.Holds, c.State, c.Running, c.Usage
	if d := j.dossier; d != nil && (d.agent != nil || d.Reviewed || c.State != gate.Passed) {
		j.Review.Critic = &c
	}
	if j.Review.State == gate.Passed && c.State != gate.Passed {
		j.Review.Next = c.Next
	}
}

// words says where the critic stands.
func (r *Reviewer) words(d *dossier, rd reading, wait measure.Wait) report.Critic {
	if d == nil {
		return report.Critic{State: gate.Passed}
	}
	c := report.Critic{State: gate.Passed, Holds: d.holds, Agent: reader(rd.Began()), Usage: rd.Usage(), Running: rd.running, Detail: rd.trouble}
	opinion := rd.Last().Opinion
	switch {
	case d.agent == nil && d.unreadable != "":
		c.State, c.Headline, c.Detail, c.Next = gate.Unmeasured, "The critic gave no verdict", d.unreadable, r.mend(d, rd, wait)
	case d.agent == nil:
		c.Headline = "Only rules ran, and none holds this back. No model has read it"
	case opinion != nil:
		c.Headline = "The critic has read this, and lets it by"
		addOpinion(&c, *opinion, d.agent.Advisory)
	case rd.running && wait.Job == "":
		c.State, c.Headline = "", "The critic waits for tomorrow's budget"
		c.Next = "Nothing: the critic begins by itself at " + wait.Until.Format(time.RFC3339) + "."
	case rd.running:
		c.State, c.Headline, c.Next = "", "The critic is reading this", "Wait for the critic."
	case rd.trouble != "":
		c.State, c.Headline, c.Next = gate.Unmeasured, "The critic gave no verdict", r.mend(d, rd, wait)
	case d.name != "" && d.unreadable == "" && len(d.diff) == 0:
		c.Headline = "The critic has nothing to read: it never sees config, verifier or cases"
	default:
		c.State, c.Headline, c.Next = "", "The critic has not read this yet", "The critic reads it once the gate has passed or been waived. To have it read now, "+r.askCritic()+"."
		if d.unvouched() {
			c.Next = "This comes from a fork, or from someone without write access, so the critic reads each head only once a writer has asked: " + r.askCritic() + "."
		}
	}
	// ork's own merge waits for advice that is on its way, and for no other.
	if d.agent != nil && d.agent.Advisory && wait.Job == "" {
		c.State, c.Running = gate.Passed, false
	}
	if len(c.Holds) > 0 {
		c.State, c.Headline, c.Next = gate.Failed, "The critic holds this back", r.answerHold(d)
		if opinion == nil {
			c.Headline += ". Only rules ran"
		}
	}
	return c
}

func addOpinion(c *report.Critic, o critic.Opinion, advisory bool) {
	switch {
	case o.Hold && !advisory:
		c.Holds = slices.Concat(c.Holds, o.Reasons())
	case o.Hold:
		c.Headline, c.Advice = "The critic would hold this back, but only advises", o.Reasons()
	case len(o.Findings) > 0:
		c.Advice = o.Reasons()
	}
	if len(o.Findings) > 0 || !o.Hold { // or else it is the one reason
		c.Summary = o.Summary
	}
}

func (r *Reviewer) askCritic() string {
	if r.venue.Hosted {
		return "comment `/ork review`"
	}
	return r.venue.Again
}

// mend is the next step where the critic gave no verdict.
func (r *Reviewer) mend(d *dossier, rd reading, wait measure.Wait) string {
	var next string
	switch {
	case d.unreadable != "":
		next = "The critic can't read this much: split the change."
	case rd.mends && wait.Done():
		next = "The critic needs a runner that has what it lacks, and begins by itself once there is one."
	case rd.mends:
		next = fmt.Sprintf("The critic tries again by itself at %s. To have it try now, %s.", wait.Until.Format(time.RFC3339), r.askCritic())
	default:
		next = "Mend what kept the critic from a verdict, then " + r.askCritic() + "."
	}
	if r.venue.Hosted && (d.agent == nil || !d.agent.Advisory) {
		next += " To do without it, a maintainer can comment `/ork waive REASON`."
	}
	return next
}

func (r *Reviewer) answerHold(d *dossier) string {
	switch {
	case !r.venue.Hosted:
		return "Change what the critic names. If it is wrong, read the change and merge it yourself."
	case d.proposal():
		return "If you want the change all the same, review it. A maintainer can then reopen it if need be, and comment `/ork waive REASON`."
	default:
		return "Push a commit that answers the critic. If it is wrong, a maintainer can comment `/ork waive REASON`."
	}
}

// Critique is Judge, and then the critic. Only if c.Reviewed is set does its agent
// read the change; otherwise the rules alone do, and they only advise.
func (r *Reviewer) Critique(ctx context.Context, c Change) (Status, measure.Wait, error) {
	j, wait, err := r.judge(ctx, c)
	if err == nil && c.Reviewed {
		wait, err = r.critique(ctx, terms{Change: c, reviewNow: true}, &j, wait)
		return j.Status, wait, err
	}
	if d := j.dossier; d != nil && len(d.holds) > 0 {
		j.Review.Critic = &report.Critic{State: gate.Passed, Headline: "The critic's rules would hold this back, were it ork's own", Advice: d.holds}
	}
	return j.Status, wait, err
}
