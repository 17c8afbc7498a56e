package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ork/app/estimate"
	"ork/app/git"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/checks/scope"
	"ork/recipes"
	"ork/recipes/config"
	"ork/recipes/plan"
)

const score = "score"

// checkTrials runs one trial of each goal. None may take more than half of the time
// that is left, while others wait.
func (e *exam) checkTrials(ctx context.Context) error {
	goals, end := e.goals(), time.Now().Add(e.Time)
	if len(goals) > 0 && e.Time <= 0 {
		e.say(Skipped, "Give a --time above 0.", "No goal was tried.")
		return nil
	}
	for i, goal := range goals {
		share := time.Until(end)
		if i < len(goals)-1 {
			share /= 2
		}
		limited, cancel := context.WithTimeout(ctx, share)
		err := e.tryGoal(ctx, limited, goal)
		switch cancel(); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, context.DeadlineExceeded):
			e.say(Skipped, "Give it longer, as with --goal "+goal.Name+" --time 2h. Builds that finished are kept.",
				"%s was stopped after %s, its share of --time.", goal.Name, report.Seconds(share.Seconds()))
		case err != nil:
			e.say(Problem, "Mend that, or try again.", "%s could not be tried: %v.", goal.Name, err)
		}
	}
	return nil
}

// tryGoal runs code only until limited ends.
func (e *exam) tryGoal(ctx, limited context.Context, goal *config.Goal) error {
	if ready, err := e.readyToTry(ctx, goal); !ready {
		return err
	}
	unpaid := len(goal.Runner.Models) > 0 && e.USD <= 0
	run := ""
	if goal.Run == plan.Reference || unpaid && recipes.HasReference(goal) {
		run = plan.Reference
	}
	tryout, err := measure.NewTryout(e.rules, goal, run, e.USD)
	if err != nil {
		return err
	}
	if unpaid {
		defer e.say(Skipped, fmt.Sprintf("To run it, allow the spending with --usd %g.", goal.Runner.TrialUSD()),
			"The trial of %s that calls %s was not run.", goal.Name, strings.Join(goal.Runner.Models, " and "))
	}
	e.Progress(goal.Name + ": building, then one trial")
	built, err := tryout.Build(limited, e.Runner)
	if err != nil || e.faulted(goal, goal.Name, built) || unpaid && run == "" {
		return err
	}
	tried, err := tryout.Run(limited, e.Runner)
	e.USD -= tried.Usage.USD
	what := fmt.Sprintf("%s, on the case %q", goal.Name, tryout.Case)
	if run != "" {
		what = "The reference of " + what
	}
	if err != nil || e.faulted(goal, what, tried) || e.wrong(goal, what, tried, run != "") {
		return err
	}
	if tried.Output != "" && len(goal.Runner.Models) == 0 { // the sides' outputs will be compared
		if steady, err := e.repeats(limited, goal, what, tryout, tried); !steady {
			return err
		}
	}
	e.ok("%s: a trial took %s, after %s of builds.%s", what, report.Seconds(tried.Elapsed.Seconds()), report.Seconds(built.Elapsed.Seconds()), numbers(goal, tried))
	if wall := tried.Values["wall"]; wall > goal.Runner.Timeout.Seconds()/2 && run == "" {
		e.say(Warning, "Raise `runner.timeout`.", "%s used more than half of its time, so on a busy machine it may hit the limit.", goal.Name)
	}
	if unpaid { // a reference's time is not an agent's
		return nil
	}
	return e.foresee(ctx, goal, tried)
}

// readyToTry says why a goal can't be tried, if it can't.
func (e *exam) readyToTry(ctx context.Context, goal *config.Goal) (bool, error) {
	if g, ungraded, err := e.rules.Ungraded(goal); err != nil {
		return false, err
	} else if ungraded {
		e.say(Warning, "Give it held-out cases with assertions that a program can check.", "%s can give no verdict. %s", goal.Name, strings.Join(g.Notes, " "))
		return false, nil
	}
	if lacking, err := scope.Unsupported(goal, e.rules.Files); err != nil {
		return false, err
	} else if len(lacking) > 0 {
		e.say(Problem, "Commit such files plainly, or give the goal a `watch` that leaves them out.", "%s watches what ork does not fetch: %s.", goal.Name, lacking[0])
		return false, nil
	}
	needs := measure.Needs(goal)
	if e.USD <= 0 {
		needs.Providers = nil
	}
	_, lack := e.Runner.Machine(ctx, needs)
	if lack != nil {
		e.say(Skipped, "Mend what the check of the sandbox found, or run this where the goal will be measured.", "%s was not tried, as this machine can't run it.", goal.Name)
	}
	return lack == nil, nil
}

func (e *exam) faulted(goal *config.Goal, what string, t measure.Tried) bool {
	if t.Fault != plan.NoFault {
		e.say(Problem, remedy(e.rules, goal, t), "%s: %s", what, t.Detail)
	}
	return t.Fault != plan.NoFault
}

// wrong reports whether a trial scored 0 where it must not.
func (e *exam) wrong(goal *config.Goal, what string, t measure.Tried, reference bool) bool {
	mayFail := !reference && slices.ContainsFunc(goal.Metrics, func(m config.Metric) bool { return m.Name == score })
	if t.Values[score] > 0 || mayFail {
		return false
	}
	fix := "Mend the code, the case or the verifier: a change can't be held to a case that the base gets wrong."
	if reference {
		fix = "Mend the case, its solution or its tests."
	}
	if t.Step != "" {
		fix = remedy(e.rules, goal, t)
	}
	text := what + ": it scored 0."
	if t.Why != "" {
		text += "\n" + t.Why
	}
	if said := strings.TrimSpace(t.Said); said != "" {
		text += "\nIt printed: " + report.Line(said)
	}
	e.say(Problem, fix, "%s", text)
	return true
}

// repeats runs a trial again, and reports whether it gave the same output.
func (e *exam) repeats(ctx context.Context, goal *config.Goal, what string, tryout *measure.Tryout, first measure.Tried) (bool, error) {
	again, err := tryout.Run(ctx, e.Runner)
	if err != nil || e.faulted(goal, what+", at a second try", again) {
		return false, err
	}
	if again.Output != first.Output {
		e.say(Problem, "Have it print only its answer, and timings to standard error. Or give the goal a `verify`, or `compare: none`.",
			"%s: two trials with one seed gave different output, so no head could match the base.", what)
	}
	return again.Output == first.Output, nil
}

// numbers words what a trial gave of the goal's metrics.
func numbers(goal *config.Goal, t measure.Tried) string {
	var parts []string
	for _, m := range goal.Metrics {
		if value, has := t.Values[m.Name]; has {
			parts = append(parts, m.Name+" "+report.Value(m.Name, m.Each, value))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " It gave " + strings.Join(parts, ", ") + "."
}

// foresee estimates a verdict from the trial. One case says less of a goal's
// pace than a whole attempt, but the ledger's may be of another config.
func (e *exam) foresee(ctx context.Context, goal *config.Goal, t measure.Tried) error {
	basis, err := estimate.Ahead(ctx, ledger.New(e.Clone.Repo, e.forge(), git.Identity{}), e.rules, goal)
	if err != nil {
		return err
	}
	basis.Assume(estimate.Tried, t.Elapsed.Seconds(), t.Usage.USD)
	v := basis.Verdict()
	e.result.Estimates = append(e.result.Estimates, v)
	cost := func(c estimate.Cost) string {
		text := report.Count(c.Trials, "trial") + " in " + v.Seconds.Time(c.Seconds)
		if v.USD.Source != estimate.Free {
			text += ", for " + v.USD.Dollars(c.USD)
		}
		return text
	}
	text := fmt.Sprintf("At that pace, a verdict of %s typically takes %s, and at most %s.\n%s", goal.Name, cost(v.Typical), cost(v.Most), v.Shows())
	if v.Possible && (v.Smallest != nil || v.Claim != gate.Improve) {
		e.ok("%s", text)
	} else {
		e.say(Warning, append(v.Helps(), "Add held-out cases, or raise the goal's `budget`.")[0], "%s", text)
	}
	return nil
}
