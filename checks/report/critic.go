package report

import (
	"fmt"
	"strings"

	"ork/checks/gate"
	"ork/recipes/plan"
)

// Critic is what the critic says of a change, beside the gate's verdict.
type Critic struct {
	// State is empty until the agent has read the change.
	State    gate.State `json:"state,omitempty"`
	Headline string     `json:"headline"`
	// Holds block the change, and Advice does not. These, Summary and Detail may
	// quote a model or the change.
	Holds   []string `json:"holds,omitempty"`
	Advice  []string `json:"advice,omitempty"`
	Summary string   `json:"summary,omitempty"`
	Detail  string   `json:"detail,omitempty"` // why there is no verdict
	// Agent names who read it, and is empty if only rules ran.
	Agent string     `json:"agent,omitempty"`
	Usage plan.Usage `json:"usage,omitzero"`
	Next  string     `json:"next,omitempty"`

	Running bool `json:"-"`
}

// Markdown writes it for a check run, a comment or a review.
func (c Critic) Markdown() string {
	text := "**" + c.Headline + ".**\n\n" + Block(c.Detail) + Block(strings.Join(c.Holds, "\n"))
	if c.Next != "" {
		text += "**Next:** " + c.Next + "\n\n"
	}
	if c.Summary != "" {
		text += "In its words:\n\n" + Block(c.Summary)
	}
	if len(c.Advice) > 0 {
		text += "Advice, which does not block:\n\n" + Block(strings.Join(c.Advice, "\n"))
	}
	if c.Agent != "" {
		text += c.source(Code) + "\n"
	}
	return text
}

// text writes it for a terminal.
func (c Critic) text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "  %s.\n", c.Headline)
	for _, text := range []string{c.Detail, strings.Join(c.Holds, "\n"), strings.Join(c.Advice, "\n"), c.Summary} {
		writeIndented(&b, "    | ", text)
	}
	if c.Agent != "" {
		writeIndented(&b, "    ", c.source(Line))
	}
	return b.String()
}

func (c Critic) source(show func(string) string) string {
	if c.Usage == (plan.Usage{}) {
		return "Critic: " + show(c.Agent) + "."
	}
	return "Critic: " + show(c.Agent) + ", for " + c.Usage.Cost() + "."
}
