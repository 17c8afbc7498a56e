package harbor

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/harbor/task"
	"ork/recipes/plan"
	"ork/recipes/solver"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// reader follows a trial's outcome along its plan.
type reader struct {
	*planner
	turns    []plan.StepResult
	verified plan.StepResult // by the latest step
	steps    []rewards
	usage    plan.Usage // by what ran outside the turns
}

// Read turns a trial's outcome into numbers. Where any step that counts has no sound
// reward the trial has none, so that breaking a verifier never beats failing it.
func (Recipe) Read(goal *config.Goal, c cases.Case, outcome plan.Outcome) (plan.Reading, error) {
	p, err := newPlanner(goal, plan.Trial{ID: c.ID, Files: c.Files, Kit: &plan.Kit{Trees: tree.Set{}}})
	if err != nil {
		return plan.Reading{}, err
	}
	r := &reader{planner: p}
	for _, e := range p.entries {
		result, reached := outcome[e.name]
		if !reached {
			return plan.Reading{}, fmt.Errorf("the runner's result has no step %q", e.name)
		}
		step := p.task.Steps[e.step]
		if fault, detail := r.take(e, result); fault != plan.NoFault {
			if step.Name != "" {
				detail = "in the step " + textfile.Quote(step.Name) + ", " + detail
			}
			return plan.Reading{Fault: fault, Detail: detail}, nil
		}
		if e.role == rewarded && !r.steps[e.step].reach(step.MinReward) {
			break
		}
	}
	return r.reading(), nil
}

func (r *reader) take(e entry, result plan.StepResult) (plan.Fault, string) {
	if e.role != turn {
		r.usage = r.usage.Plus(result.Usage)
	}
	switch {
	case e.role == turn:
		if r.turns = append(r.turns, result); result.Limit == plan.DiskLimit { // which stops the container
			return plan.RunFault, "the agent " + result.Trouble()
		}
		reading := solver.Read(r.goal, result)
		return reading.Fault, reading.Detail
	case e.role == verifying:
		r.verified = result
	case !result.OK() && e.role == preparing && len(r.turns) > 0:
		return plan.RunFault, "after the agent's turn, " + trouble(e.what, result)
	case !result.OK() && e.role != hook:
		return plan.VerifyFault, trouble(e.what, result)
	case e.role == rewarded:
		if err := r.takeRewards(result.Files); err != nil {
			return plan.VerifyFault, task.TestScript + " " + err.Error()
		}
	}
	return plan.NoFault, ""
}

func trouble(what string, result plan.StepResult) string {
	if result.Refused != "" {
		return what + " could not be used: " + result.Refused
	}
	return what + " " + result.Trouble()
}

// takeRewards goes by the files alone where the verifier ran its course: Harbor's
// scripts exit as they please.
func (r *reader) takeRewards(files []plan.File) error {
	const notRunnable, notFound, killed, terminated = 126, 127, 137, 143
	v := r.verified
	got, err := readRewards(files)
	if err == nil {
		err = r.settings.checkRange(got)
	}
	score, _ := r.settings.score(got)
	// These limits end some of its processes, and it may have meant to try them.
	survived := v.Limit == plan.MemoryLimit || v.Limit == plan.ProcessLimit || v.Limit == plan.SpendLimit
	switch {
	case v.Exit == killed || v.Exit == terminated || v.Limit != "" && (!survived || err != nil || score == 0):
		return errors.New(v.Trouble())
	case err != nil:
		return fmt.Errorf("%w, and %s", err, v.Trouble())
	case score == 0 && untested(v.Stdout) != "":
		return fmt.Errorf("gave 0, but no test ran: %s", textfile.Quote(untested(v.Stdout)))
	case score == 0 && (v.Exit == notRunnable || v.Exit == notFound):
		return errors.New("gave 0, but could not run a command: it " + v.Trouble())
	}
	r.steps = append(r.steps, got)
	return nil
}

func (r *reader) reading() plan.Reading {
	got := mean(r.steps)
	if r.task.Final {
		got = r.steps[len(r.steps)-1]
	}
	last := &r.turns[len(r.turns)-1]
	last.Usage = last.Usage.Plus(r.usage) // what the agent left running spent it
	reading := solver.Read(r.goal, r.turns...)
	score, absent := r.settings.score(got)
	if reading.Values["score"] = score; last.Limit != "" {
		reading.Why = "the agent hit the limit on " + string(last.Limit)
	}
	for _, m := range r.goal.Metrics {
		if n, given := got[m.Name]; !m.BuiltIn() && given {
			reading.Values[m.Name] = n
		} else if !m.BuiltIn() {
			absent = append(absent, m.Name)
		}
	}
	if len(absent) > 0 {
		return plan.Reading{Fault: plan.VerifyFault, Detail: fmt.Sprintf("the reward has no %s, only %s; `with.reward` names the keys that make the score",
			textfile.Quote(absent[0]), textfile.Quote(strings.Join(slices.Sorted(maps.Keys(got)), ", ")))}
	}
	return reading
}
