package kernelbench

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/solver"
)

// What a right solution's trial has beside its speedup.
const (
	// least is a speedup that noise does not reach: the reference's best call against
	// the solution's median, less the margin.
	least = "least_speedup"
	// These are the seconds of one call.
	solutionTime, referenceTime = "time", "reference_time"
)

// found is what the judge writes.
type found struct {
	Reference, Solution []float64 // seconds, for each call
	Wrong               string
	Sizes               map[string][]int // those that are not as written
	Spread              float64
}

// Read turns a trial's outcome into numbers. Only a right solution has a speedup.
func (Recipe) Read(goal *config.Goal, _ cases.Case, outcome plan.Outcome) (plan.Reading, error) {
	_, timed := outcome[control]
	if _, ok := outcome[unsolved]; ok && !timed {
		return plan.Reading{Values: map[string]float64{score: 1, speedup: 1, least: 1 / (1 + margin)}}, nil
	}
	turn, hasAgent := outcome[agent]
	if !hasAgent {
		return readExam(outcome)
	}
	r := solver.Read(goal, turn)
	if r.Fault != plan.NoFault {
		return r, nil
	}
	if copied := outcome[written]; !copied.OK() {
		r.Values[score], r.Why = 0, "solution.py "+copied.Trouble()
		return r, nil
	}
	exam, err := readExam(outcome)
	if err != nil || exam.Fault == plan.VerifyFault {
		return exam, err
	}
	// A solution that crashes is a task failed, and no fault of the agent's harness.
	r.Values[score], r.Why = 0, exam.Detail
	maps.Copy(r.Values, exam.Values)
	if p := settingsOf(goal).P; r.Values[score] == 1 && r.Values[least] <= p {
		r.Values[score], r.Why = 0, fmt.Sprintf("the solution is right, but not clearly more than %g times as fast as the reference: %s", p, exam.Said)
	}
	return r, nil
}

func readExam(outcome plan.Outcome) (plan.Reading, error) {
	fault := func(kind plan.Fault, detail string) (plan.Reading, error) {
		return plan.Reading{Fault: kind, Detail: detail}, nil
	}
	began, reached := outcome[ready]
	ran, judged := outcome[run], outcome[judge]
	if step, ok := outcome[control]; ok {
		ran = step
	}
	switch {
	case !reached:
		return plan.Reading{}, errors.New("the runner's result has no step for the judge")
	case !began.OK():
		why := cmp.Or(began.Stdout, "the judge "+judged.Trouble())
		return plan.Reading{Fault: plan.VerifyFault, Early: true, Detail: "the problem cannot be judged: " + why}, nil
	case !ran.OK(): // before the judge, which a solution may have brought down with it
		return fault(plan.RunFault, "the solution "+ran.Trouble())
	case !judged.OK():
		return fault(plan.VerifyFault, "the judge "+judged.Trouble())
	}
	var f found
	if files := outcome[findings].Files; len(files) != 1 || json.Unmarshal(files[0].Content, &f) != nil {
		return fault(plan.VerifyFault, "the judge wrote no findings")
	}
	if f.Wrong != "" {
		why := "the solution is wrong" + f.conditions() + ": " + f.Wrong
		return plan.Reading{Values: map[string]float64{score: 0}, Detail: why, Why: why}, nil
	}
	slices.Sort(f.Reference)
	slices.Sort(f.Solution)
	if len(f.Reference) == 0 || len(f.Solution) == 0 || f.Reference[0] <= 0 || f.Solution[0] <= 0 {
		return fault(plan.VerifyFault, "the judge's findings have no times")
	}
	// Other work on a machine only ever adds time, so the quicker calls say most.
	quartile := func(seconds []float64) float64 { return seconds[(len(seconds)-1)/4] }
	reference, solution := quartile(f.Reference), quartile(f.Solution)
	return plan.Reading{
		Values: map[string]float64{
			score: 1, speedup: reference / solution, solutionTime: solution, referenceTime: reference,
			least: f.Reference[0] / f.Solution[len(f.Solution)/2] / (1 + margin),
		},
		Said: fmt.Sprintf("%.3g ms against %.3g ms%s", 1e3*solution, 1e3*reference, f.conditions()),
	}, nil
}

// conditions says how the problem was run, where that is not as it is written.
func (f found) conditions() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(f.Sizes)) {
		parts = append(parts, name+" = "+strings.Trim(fmt.Sprint(f.Sizes[name]), "[]"))
	}
	if f.Spread > 0 {
		parts = append(parts, fmt.Sprintf("inputs times ±%g", f.Spread))
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}
