package rsi

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/report"
	"ork/recipes/tree"
	aide "ork/runner/search"
)

// remembered bounds the earlier versions in a task, which is paid for at every turn.
const remembered = 50

const task = `# Improve an agent's harness

The current folder is a harness: all that makes an agent what it is, but for its model. Change it so that the agent solves more tasks like those in $ORK_CASES. It is scored on those, and in the end on others that you can't see, so answers to these tasks are worth nothing.

- system.md is the agent's system prompt. draft.md, debug.md and improve.md are added to its task at each kind of step in a search.
- harness.yml has its limits, further tools, its check on a solution, and its search. Other files are for those to use, as $ORK_HARNESS/FILE.
- ` + "`\"$ORK_PROGRAM\" agent harness check .`" + ` lists a harness's mistakes.

$ORK_TRIALS has a file for each task, with what the agent did there on this harness and what it scored. Read those that failed first.

End your output with one line that says what you changed and why.
`

// brief writes a step's task. It is the same for both arms, but for the
// improver's own prompt.
func (r *run) brief(s *search, v ledger.Version) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n", task)
	if r.controlled(s.generation) {
		b.WriteString("$ORK_EXAMPLE has another harness, from earlier work on these tasks.\n\n")
	}
	if r.goal.About != "" {
		fmt.Fprintf(&b, "%s\n\n", r.goal.About)
	}
	fmt.Fprintf(&b, "## This step\n\n%s\n\nThis is step %d of %d. The original harness scores %.3f.\n", s.improver.Prompt(string(v.Kind)), v.Number, r.Steps, s.replicate.train.mean)
	if v.Parent > 0 {
		fmt.Fprintf(&b, "The folder is version %d.\n", v.Parent)
		if problem := s.versions[v.Parent-1].Problem; problem != "" {
			fmt.Fprintf(&b, "What went wrong with it:\n\n    %s\n", strings.ReplaceAll(problem, "\n", "\n    "))
		}
	}
	if len(s.versions) > 0 {
		b.WriteString("\n## Earlier versions\n\n")
	}
	for _, earlier := range s.versions[max(0, len(s.versions)-remembered):] {
		outcome := fmt.Sprintf("it scores %.3f", earlier.Score)
		if earlier.State != aide.Scored {
			outcome = report.Line(earlier.Problem)
		}
		fmt.Fprintf(&b, "- %d. %s (%s)\n", earlier.Number, cmp.Or(earlier.Hypothesis, "(no hypothesis)"), outcome)
	}
	return b.String()
}

// trials retells what a version did on each train case.
func (r *run) trials(ctx context.Context, s *search, version int) (tree.Tree, error) {
	attempt := s.replicate.train.attempt
	if version > 0 {
		attempt = cmp.Or(s.versions[version-1].Attempt, attempt) // one that does not load has had no trial
	}
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	all, err := measure.ReadCases(view, attempt)
	var files []tree.File
	for _, c := range all {
		trial := c.Head.Worst
		text := fmt.Appendf(nil, "# %s scored %.3g\n", c.ID, c.Head.Score)
		for _, part := range [][2]string{{"What is wrong", cmp.Or(trial.Why, trial.Detail)}, {"What the agent did", trial.Trace}, {"Its last words", trial.Said}} {
			if part[1] != "" {
				text = fmt.Appendf(text, "\n## %s\n\n%s\n", part[0], strings.TrimSpace(part[1]))
			}
		}
		files = append(files, tree.Text(c.ID+".md", text))
	}
	return tree.New(files...), err
}
