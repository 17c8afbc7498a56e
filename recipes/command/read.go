package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/textfile"
)

// Read turns a trial's outcome into numbers.
func (Recipe) Read(goal *config.Goal, c cases.Case, outcome plan.Outcome) (plan.Reading, error) {
	ran, reached := outcome[run]
	if !reached {
		return plan.Reading{}, errors.New("the runner's result has no run step")
	}
	if !ran.OK() {
		return plan.Reading{Fault: plan.RunFault, Detail: "run " + ran.Trouble()}, nil
	}
	if out := outcome[output]; !out.OK() {
		return plan.Reading{Fault: plan.RunFault, Detail: "$ORK_OUTPUT " + out.Trouble()}, nil
	}
	values := Measured(goal, ran)
	values["score"] = 1
	reading := plan.Reading{Values: values, Said: ran.Stdout}

	switch expected, has := c.Files.Find("expected"); {
	case goal.Verify != "":
		verified, reached := outcome[verify]
		if !reached {
			return plan.Reading{}, errors.New("the runner's result has no verify step")
		}
		if err := readVerifier(goal, verified, values); err != nil {
			return plan.Reading{Fault: plan.VerifyFault, Detail: "verify " + err.Error()}, nil //nolint:nilerr // a reading, not a failure of ours
		}
	case has:
		answer := plan.NewTextSum()
		if err := expected.Source.Copy(answer, expected.ID); err != nil {
			return plan.Reading{}, fmt.Errorf("reading the answer of case %s: %w", c.ID, err)
		}
		if answer.String() != ran.Sum {
			values["score"] = 0
		}
	case goal.Compare == config.CompareBase:
		reading.Output = ran.Sum + outcome[output].Sum
	}
	return reading, nil
}

// Measured returns the numbers that ork itself took of a step.
func Measured(goal *config.Goal, ran plan.StepResult) map[string]float64 {
	values := map[string]float64{"wall": ran.Wall.Seconds(), "cpu": ran.CPU.Seconds(), "memory": float64(ran.Memory)}
	for _, m := range goal.Metrics {
		if m.Name == "tokens" {
			values[m.Name] = float64(ran.Usage.Tokens())
		} else if m.Name == "usd" && !ran.Usage.Unpriced { // or else it is missing, not 0
			values[m.Name] = ran.Usage.USD
		}
	}
	return values
}

// Verified returns what a trial's verifier printed last, for a recipe that builds on this one.
func Verified(outcome plan.Outcome) string { return outcome[verify].Stdout }

// readVerifier adds the verifier's numbers to values. It takes only the score
// and the goal's own metrics, so that nothing printed replaces what ork measured.
func readVerifier(goal *config.Goal, verified plan.StepResult, values map[string]float64) error {
	if !verified.OK() {
		return errors.New(verified.Trouble())
	}
	printed, err := lastLine(verified.Stdout)
	if err != nil {
		return err
	}
	if score, has := printed["score"]; has {
		if score < 0 || score > 1 {
			return fmt.Errorf(`printed the score %v, which is outside [0, 1]; print any other number by name, as in {"size": %[1]v}`, score)
		}
		values["score"] = score
	}
	for _, m := range goal.Metrics {
		if _, ours := values[m.Name]; ours && m.Name != "score" || m.Name == "usd" {
			continue
		}
		value, has := printed[m.Name]
		if !has {
			return fmt.Errorf(`printed no number for %q; end its output with a line such as {"%[1]s": 1}`, m.Name)
		}
		values[m.Name] = value
	}
	return nil
}

// lastLine reads the last line of a verifier's output: a number, which is the
// score, or a JSON object of numbers.
func lastLine(tail string) (map[string]float64, error) {
	text := strings.TrimSpace(tail)
	start := strings.LastIndexAny(text, "\r\n") + 1
	if start == 0 && len(tail) >= plan.TailSize {
		return nil, fmt.Errorf("printed a last line of more than %d bytes, which is the limit; end with a short line of numbers", plan.TailSize)
	}
	line := strings.TrimSpace(strings.TrimPrefix(text[start:], "\uFEFF"))
	// Go would read 0_1 as 1.
	if score, err := strconv.ParseFloat(line, 64); err == nil && !math.IsNaN(score) && !math.IsInf(score, 0) && !strings.Contains(line, "_") {
		return map[string]float64{"score": score}, nil
	}
	var object map[string]*float64 // a pointer tells null from 0
	unusable := fmt.Errorf("must end with a finite number or a JSON object of numbers, but its last line is %.120q", line)
	if json.Unmarshal([]byte(line), &object) != nil || len(object) == 0 {
		return nil, unusable
	}
	if textfile.RepeatsKey(line) {
		return nil, fmt.Errorf("printed a key twice in %.120q; print each once, and none of the candidate's own text", line)
	}
	numbers := map[string]float64{}
	for name, value := range object {
		if value == nil {
			return nil, unusable
		}
		numbers[name] = *value
	}
	return numbers, nil
}
