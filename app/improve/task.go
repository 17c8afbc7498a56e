package improve

import (
	"cmp"
	"fmt"
	"strings"

	"ork/app/ledger"
)

// task writes the proposer's instructions. Of held-out results it tells the
// verdict alone: figures or case names would let a proposer fit those cases.
func (s *search) task(it ledger.Iteration) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# Iteration %s\n\n", it.Name())
	if s.goal.About != "" {
		b.WriteString(s.goal.About + "\n\n")
	}
	b.WriteString("Change the files in the current folder. Your change is kept only if, on cases that you can't see:\n\n")
	for _, m := range s.goal.Metrics {
		better, worse := "lower", "higher"
		if m.Higher {
			better, worse = worse, better
		}
		if m.Improve {
			fmt.Fprintf(&b, "- %s is %s by more than %.4g%%\n", m.Name, better, 100*m.Margin)
		} else {
			fmt.Fprintf(&b, "- %s is not %s by more than %.4g%%\n", m.Name, worse, 100*m.Tolerance)
		}
	}
	fmt.Fprintf(&b, "- what was right stays right\n\nYou may change only: %s\n", strings.Join(s.goal.Edit, ", "))
	if s.goal.Build != "" {
		fmt.Fprintf(&b, "It is built with: %s\n", s.goal.Build)
	}
	fmt.Fprintf(&b, "It is run, with a case's input on standard input and at $ORK_INPUT, with: %s\n\n", s.goal.Run)
	b.WriteString("$ORK_CASES has a folder for each case that you may use. End your output with one line that says what you changed and why.\n")

	const remembered = 50
	if len(s.earlier) > 0 {
		b.WriteString("\n## Earlier iterations\n\n")
	}
	for _, earlier := range s.earlier[max(0, len(s.earlier)-remembered):] {
		earlier.Note = ""
		fmt.Fprintf(&b, "- %d. %s: %s\n", earlier.Number, cmp.Or(earlier.Hypothesis, "(no hypothesis)"), Outcome(earlier))
	}
	return b.String()
}
