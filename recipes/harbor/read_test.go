package harbor

import (
	"strings"
	"testing"

	"ork/recipes/harbor/task"
	"ork/recipes/plan"
)

// graded is what one step's verifier did.
type graded struct {
	plan.StepResult
	txt, json string
}

// read reads a trial in which all went well but for what its verifiers did. The trial
// ends after the last of them.
func (s subject) read(t *testing.T, steps ...graded) plan.Reading {
	t.Helper()
	p, _ := s.plan("")
	outcome := plan.Outcome{}
	for _, step := range p.Steps {
		var result plan.StepResult
		if len(steps) == 0 {
			break
		}
		if strings.HasSuffix(step.Name, task.TestScript) {
			result = steps[0].StepResult
		} else if step.Action == plan.Collect {
			for name, text := range map[string]string{rewardText: steps[0].txt, rewardJSON: steps[0].json} {
				if text != "" {
					result.Files = append(result.Files, plan.File{Path: name, Content: []byte(text)})
				}
			}
			steps = steps[1:]
		}
		outcome[step.Name] = result
	}
	reading, err := Recipe{}.Read(s.goal, s.Case, outcome)
	if err != nil {
		t.Fatal(err)
	}
	return reading
}

func zero(exit int, printed string) graded {
	return graded{txt: "0\n", StepResult: plan.StepResult{Exit: exit, Stdout: printed}}
}

func TestASoundRewardIsTheScore(t *testing.T) {
	for _, test := range []struct {
		with string
		graded
		want float64
	}{
		{"", graded{txt: "\ufeff 0.25\r\n"}, 0.25},
		{"", graded{txt: "1", StepResult: plan.StepResult{Exit: 1}}, 1},
		{"", graded{txt: "1", json: `{"reward": 0.5, "tests": 40}`}, 0.5},
		{"", graded{json: `{"passed": true}`}, 1},
		{"reward: [a, b]", graded{json: `{"a": 1, "b": 0, "c": 7}`}, 0.5},
		{"max_reward: 10", graded{txt: "4"}, 0.4},
		{"", zero(0, ""), 0},
		{"", zero(1, "sh: python: not found\n=== 2 failed in 0.1s ==="), 0},
		{"", zero(2, "No module named 'answer'\n=== 1 error in 0.1s ==="), 0},
	} {
		r := newSubject(t, "with: {"+test.with+"}", nil).read(t, test.graded)
		if score, given := r.Values["score"]; r.Fault != plan.NoFault || !given || score != test.want {
			t.Errorf("%+v: got %+v", test, r)
		}
	}
}

// The faults that only a real container can show are tested in cmd/ork.
func TestABrokenRewardIsMissingWithItsCause(t *testing.T) {
	s := newSubject(t, "", nil)
	for want, g := range map[string]graded{
		"wrote no reward.txt or reward.json":      {},
		"left reward.txt empty":                   {txt: "\n"},
		"that is not text":                        {txt: "\x00\x01\xff"},
		`wrote "Traceback" in reward.txt`:         {txt: "Traceback"},
		`wrote "nan" in reward.txt`:               {txt: "nan"},
		`wrote "1e999" in reward.txt`:             {txt: "1e999"},
		"not an object of finite numbers":         {txt: "1", json: `{"reward": NaN}`},
		`other than a number for "reward"`:        {json: `{"reward": "1"}`},
		`the reward has no "reward", only "a, b"`: {json: `{"a": 1, "b": 1}`},
		"as -1, outside 0 to 1":                   {txt: "-1"},
		"as 40, outside 0 to 1":                   {txt: "40"},
		"hit the limit on time":                   {txt: "1", StepResult: plan.StepResult{Limit: plan.TimeLimit}},
		"hit the limit on memory":                 {txt: "0", StepResult: plan.StepResult{Limit: plan.MemoryLimit}},
		"exited with 137":                         {txt: "1", StepResult: plan.StepResult{Exit: 137}},
		"could not run a command":                 zero(127, ""),
		`no test ran: "/t: line 9: uvx: command`:  zero(0, "curl: (6) Could not resolve host\n/t: line 9: uvx: command not found"),
		`no test ran: "python3: No module named`:  zero(0, "python3: No module named pytest"),
		`no test ran: "= no tests ran in 0.01s`:   zero(0, "= no tests ran in 0.01s ="),
		`no test ran: "Ran 0 tests`:               zero(0, "Ran 0 tests in 0.000s"),
	} {
		if r := s.read(t, g); r.Fault != plan.VerifyFault || !strings.Contains(r.Detail, want) || r.Values != nil {
			t.Errorf("got %+v, want %q", r, want)
		}
	}
}

func TestStepsAreCombinedAsTheTaskSays(t *testing.T) {
	const steps = "[[steps]]\nname = 'a'\nmin_reward = 0.5\n[[steps]]\nname = 'b'"
	half, full := graded{txt: "0.5"}, graded{txt: "1"}
	byMean, byLast := newSubject(t, "", inSteps(steps)), newSubject(t, "", inSteps("multi_step_reward_strategy = 'final'\n"+steps))
	for want, r := range map[float64]plan.Reading{
		0.75: byMean.read(t, half, full),
		0.5:  byLast.read(t, full, half),
		0.25: byMean.read(t, graded{txt: "0.25"}),
		0.1:  byLast.read(t, graded{txt: "0.1"}, full), // where the container went on regardless
	} {
		if r.Values["score"] != want {
			t.Errorf("got %+v, want %v", r, want)
		}
	}
	// Left out of the mean, a step would be better broken than failed.
	if r := byMean.read(t, full, graded{}); r.Fault != plan.VerifyFault || !strings.HasPrefix(r.Detail, `in the step "b", `) {
		t.Errorf("got %+v", r)
	}
}
