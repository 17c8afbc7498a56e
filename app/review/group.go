package review

import (
	"context"

	"ork/app/forge"
	"ork/app/measure"
	"ork/checks/gate"
)

// Group is a pull request's place in a merge queue.
type Group struct {
	// Head is the commit that would become the base's tip, and Parent the one
	// that it would follow: the base, or the group ahead.
	Parent, Head string
	// Behind is set until the group ahead has passed. A queue may merge all that
	// is ahead of a group that passes.
	Behind bool
}

// Checked is what a group's required checks say.
type Checked struct{ Passed, Running bool }

// StepGroup holds a group to its pull request's terms, and posts the checks on
// it. Where the goals' inputs are the same, so is the evidence, and nothing is run.
func (r *Reviewer) StepGroup(ctx context.Context, req Request, g Group) (Checked, measure.Wait, error) {
	t, err := r.termsOf(ctx, req)
	if err != nil {
		return Checked{}, measure.Wait{}, err
	}
	t.Base, t.blocking = g.Parent, true
	j, wait, err := r.judge(ctx, t.Change)
	if Refused(err) {
		j = r.refusal(t.Change, err)
	} else if err != nil {
		return Checked{}, measure.Wait{}, err
	}
	either, err := r.critique(ctx, t, &j, wait)
	if err != nil {
		return Checked{}, measure.Wait{}, err
	}
	gated := gatesCheck(t, j, wait)
	if genuine, err := r.repo.IsMerge(ctx, g.Head, g.Parent, req.Pull.Head); err != nil {
		return Checked{}, measure.Wait{}, err
	} else if !genuine {
		gated = forge.Check{Name: GateCheck, State: gate.Unmeasured, Title: title(gate.Unmeasured, "this is not its pull request's content"),
			Summary: "This commit is not the pull request's head merged into what is ahead of it.\n\n**Next:** Add the pull request to the queue again."}
	} else if g.Behind {
		gated = forge.Check{Name: GateCheck, Title: "Waiting for the pull request ahead", Summary: "This passes only once all that is ahead of it in the queue has."}
	}
	critic := criticsCheck(t, j)
	checked := Checked{Passed: gated.State == gate.Passed && critic.State == gate.Passed, Running: gated.State == "" || critic.State == ""}
	return checked, either, r.forge.Report(ctx, forge.Pull{Head: g.Head}, []forge.Check{critic, gated}, "")
}
