package starter

import (
	"fmt"
	"strings"

	"ork/checks/report"
)

// Text says, for a terminal, what each goal needs, costs and shows.
func (d *Draft) Text() string {
	var b strings.Builder
	for _, g := range d.Goals {
		if g.Estimate != nil {
			b.WriteString(g.Estimate.Text())
		} else {
			fmt.Fprintf(&b, "%s: no verdict yet, and no cost\n", g.Name)
		}
		for _, need := range g.Needs {
			fmt.Fprintf(&b, "  Needs: %s\n", need)
		}
		b.WriteString("\n")
	}
	for _, left := range d.Dropped {
		fmt.Fprintf(&b, "Left out: %s, as the goal of the recipe %s does not load:\n  %s\n\n", left.Why, left.Recipe, strings.ReplaceAll(left.Error, "\n", "\n  "))
	}
	return report.Plain(b.String())
}
