package runner

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"ork/recipes/plan"
)

// say writes one line of the job's log. Parts of it may come from a box, so
// nothing is let through that could steer a terminal.
func (e *execution) say(format string, args ...any) {
	line := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf(format, args...))
	_, _ = e.log.Write([]byte(line + "\n")) // a lost line is no reason to lose a result
}

// sayTail quotes the last lines of a command's output.
func (e *execution) sayTail(about, output string) {
	const mostLines, longest = 10, 200
	lines := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range lines[max(0, len(lines)-mostLines):] {
		e.say("%s | %.*s", about, longest, line)
	}
}

func (e *execution) sayBuilt(about string, b plan.Build, result plan.StepResult, took time.Duration) {
	how := "built"
	if b.Command == "" {
		how = "unpacked"
	}
	if !result.OK() {
		how = "failed (" + ending(result) + ")"
	}
	e.say("%s: %s in %s", about, how, round(took))
	e.sayTail(about, result.Stdout)
	e.sayTail(about, result.Stderr)
}

func (e *execution) sayPair(job Job, i int, result PairResult) {
	about, pair := fmt.Sprintf("pair %d/%d", i+1, len(job.Pairs)), job.Pairs[i]
	if result.Void != "" {
		e.say("%s: void after %s: %s", about, round(result.Elapsed), result.Void)
		return
	}
	e.say("%s: %s (%s; %s)", about, round(result.Elapsed), endings(pair[0], result.Outcomes[0]), endings(pair[1], result.Outcomes[1]))
	e.sayFailures(about+", first", pair[0], result.Outcomes[0])
	e.sayFailures(about+", second", pair[1], result.Outcomes[1])
}

func (e *execution) sayFailures(about string, p plan.Plan, outcome plan.Outcome) {
	for _, step := range p.Steps {
		if result := outcome[step.Name]; !result.OK() {
			e.sayTail(about+" "+step.Name, result.Stderr)
		}
	}
}

// endings says how each named step that was reached ended.
func endings(p plan.Plan, outcome plan.Outcome) string {
	var steps []string
	for _, step := range p.Steps {
		if result, reached := outcome[step.Name]; reached {
			steps = append(steps, step.Name+" "+ending(result))
		}
	}
	return strings.Join(steps, ", ")
}

func ending(r plan.StepResult) string {
	switch {
	case r.Refused != "":
		return "refused: " + r.Refused
	case r.Limit != "":
		return string(r.Limit) + " limit"
	case r.Exit != 0:
		return fmt.Sprint("exit ", r.Exit)
	}
	return "ok"
}

func round(d time.Duration) time.Duration { return d.Round(time.Millisecond) }
