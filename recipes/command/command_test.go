package command_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/recipes/cases"
	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

func read(t *testing.T, goal config.Goal, c cases.Case, outcome plan.Outcome) plan.Reading {
	t.Helper()
	reading, err := command.Recipe{}.Read(&goal, c, outcome)
	if err != nil {
		t.Fatal(err)
	}
	return reading
}

func printed(text string) plan.StepResult {
	sum := plan.NewTextSum()
	_, _ = sum.Write([]byte(text))
	return plan.StepResult{Stdout: text[max(0, len(text)-plan.TailSize):], Sum: sum.String(), Wall: 2 * time.Second, CPU: time.Second, Memory: 3}
}

func TestTheVerifiersLastLine(t *testing.T) {
	withSize := []config.Metric{{Name: "wall"}, {Name: "size"}}
	for _, c := range []struct {
		printed string
		metrics []config.Metric
		want    map[string]float64 // beyond what ork measures
		fault   string
	}{
		{printed: "0\nchecking\r\n 0.5 \r\n\r\n", want: map[string]float64{"score": 0.5}},
		{printed: "\uFEFF0", want: map[string]float64{"score": 0}},
		{printed: strings.Repeat("log\n", 5000) + "1e-1", want: map[string]float64{"score": 0.1}},
		{printed: `{"size": -7, "unlisted": 1}`, metrics: withSize, want: map[string]float64{"score": 1, "size": -7}},
		{printed: `{"score": 0, "size": 1, "wall": 0, "cpu": 0, "memory": 0}`, metrics: withSize, want: map[string]float64{"score": 0, "size": 1}},
		{printed: "", fault: "must end with a finite number"},
		{printed: "1\nall good", fault: `its last line is "all good"`},
		{printed: "NaN", fault: "finite"},
		{printed: "-Inf", fault: "finite"},
		{printed: "0,5", fault: "finite"},
		{printed: `{"score": null}`, fault: "finite"},
		{printed: `{"score": true}`, fault: "finite"},
		{printed: `{"score": 1e999}`, fault: "finite"},
		{printed: `{}`, fault: "finite"},
		{printed: "42", fault: "outside [0, 1]"},
		{printed: "1", metrics: withSize, fault: `no number for "size"`},
		{printed: `{"size": 1}`, metrics: []config.Metric{{Name: "score"}}, fault: `no number for "score"`},
		{printed: "9" + strings.Repeat("0", plan.TailSize) + "1", fault: "more than 4096 bytes"},
	} {
		got := read(t, config.Goal{Verify: "v", Metrics: c.metrics}, cases.Case{}, plan.Outcome{"run": printed("1"), "verify": printed(c.printed)})
		if c.fault != "" {
			if got.Fault != plan.VerifyFault || got.Values != nil || !strings.Contains(got.Detail, c.fault) {
				t.Errorf("%.40q gave %+v, want a fault with %q", c.printed, got, c.fault)
			}
			continue
		}
		maps.Copy(c.want, map[string]float64{"wall": 2, "cpu": 1, "memory": 3})
		if !maps.Equal(got.Values, c.want) {
			t.Errorf("%.40q gave %+v, want %v", c.printed, got, c.want)
		}
	}
}

func TestAFailedStepGivesNoNumber(t *testing.T) {
	failed := plan.StepResult{Exit: 1, Stdout: "1"}
	for detail, c := range map[string]struct {
		outcome plan.Outcome
		want    plan.Fault
	}{
		"run exited with 1":               {plan.Outcome{"run": failed}, plan.RunFault},
		"run hit the limit on time":       {plan.Outcome{"run": {Limit: plan.TimeLimit}}, plan.RunFault},
		"$ORK_OUTPUT was refused: a link": {plan.Outcome{"run": {}, "output": {Refused: "a link"}}, plan.RunFault},
		"verify exited with 1":            {plan.Outcome{"run": {}, "verify": failed}, plan.VerifyFault},
	} {
		if got := read(t, config.Goal{Verify: "v"}, cases.Case{}, c.outcome); got.Fault != c.want || got.Values != nil || !strings.HasPrefix(got.Detail, detail) {
			t.Errorf("%s: %+v", detail, got)
		}
	}
}

func TestWithoutAVerifier(t *testing.T) {
	goal := config.Goal{Compare: config.CompareBase}
	answered := cases.Case{Files: tree.New(tree.Text("expected", []byte("a b\r\nc\r\n")))}
	for output, want := range map[string]float64{"a b  \nc": 1, "a  b\nc\n": 0, "": 0} {
		if got := read(t, goal, answered, plan.Outcome{"run": printed(output)}); got.Values["score"] != want || got.Output != "" {
			t.Errorf("%q gave %+v, want the score %v", output, got, want)
		}
	}

	outputs := map[string]bool{}
	for _, outcome := range []plan.Outcome{
		{"run": printed("a"), "output": {Sum: "x"}}, {"run": printed("b"), "output": {Sum: "x"}}, {"run": printed("a"), "output": {Sum: "y"}},
	} {
		outputs[read(t, goal, cases.Case{}, outcome).Output] = true
		if got := read(t, config.Goal{Compare: config.CompareNone}, cases.Case{}, outcome); got.Output != "" || got.Values["score"] != 1 {
			t.Errorf("with compare: none, %+v", got)
		}
	}
	if len(outputs) != 3 {
		t.Errorf("both what is printed and what is written must count: %v", outputs)
	}
}

func TestRunAndVerifyGetWhatTheGoalAsksFor(t *testing.T) {
	goal := &config.Goal{Verify: "v", Runner: config.Runner{GPUs: 2, Data: []string{"corpus"}, Network: []string{"db.example"}}}
	var got []string
	for _, box := range (command.Recipe{}).Plan(goal, plan.Trial{}).Boxes {
		got = append(got, fmt.Sprint(box.Name, " ", box.GPUs, box.Data, box.Hosts, box.Network))
	}
	if want := []string{"run 2 [corpus] [db.example] false", "verify 2 [corpus] [db.example] false"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
