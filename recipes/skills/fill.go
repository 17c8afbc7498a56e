package skills

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ork/recipes/config"
)

const (
	score = "score"
	// A slow answer is not a wrong one, and a client waits out rate limits.
	defaultTimeout   = 5 * time.Minute
	defaultAdviceUSD = 1
)

// settings is the part of `with` that trials depend on.
type settings struct {
	Files     config.Globs `json:"files"`
	Model     string       `json:"model,omitempty"`
	MaxTokens int          `json:"max_tokens,omitempty"`
}

// Files returns the patterns for a goal's skill files.
func Files(goal *config.Goal) config.Globs { return config.ReadWith[settings](goal).Files }

// Fill reads `with`, and completes the goal.
func (Recipe) Fill(form config.Form) {
	g := form.Goal
	s := readWith(form)
	config.WriteWith(g, s)
	check(form)
	if g.Verify = self + "grade"; !form.Has("run") {
		g.Run = s.answer()
		if g.Watch == nil && g.Setup == "" && g.Build == "" { // nothing else reaches the model
			g.Watch = s.Files
		}
	} else if g.Watch != nil {
		g.Watch = append(g.Watch, s.Files...)
	}
	if !form.Has("cases") {
		g.Cases = config.Cases{All: casesOf(g.Name), Awaited: true}
	}
	if !form.Has("edit") {
		g.Edit = s.Files
	}
	if s.Model != "" {
		g.Runner.Models = slices.Insert(slices.DeleteFunc(g.Runner.Models, func(m string) bool { return m == s.Model }), 0, s.Model)
	}
	if !form.Has("runner timeout") {
		g.Runner.Timeout = defaultTimeout
	}
	// Left out, the score would stand for correctness, and one unlucky answer would be a fault.
	if !form.Has("metric " + score) {
		improves := slices.ContainsFunc(g.Metrics, func(m config.Metric) bool { return m.Improve })
		g.Metrics = append(g.Metrics, form.Metric(score, !improves))
	}
}

// casesOf is where a goal's cases are, if it does not say.
func casesOf(goal string) string { return "eval/" + goal + ".yaml" }

// Describe words the recipe and its `with`, for editors.
func (Recipe) Describe() (about string, with map[string]string) {
	return "Prompts, skill files and agent instructions, scored by the assertions of their cases.", map[string]string{
		"files":      "Patterns for the skill. Its text files, in this order, are the system prompt.",
		"model":      "The model that answers, as PROVIDER/NAME. Required unless the goal has a `run`.",
		"max_tokens": "The longest answer. The default is 8192.",
		"grader":     "The model that gives advice. The default is `model`.",
		"compare":    "Has the grader also pick between the old answer and the new. The default is false.",
		"advice_usd": "The cap in dollars on advice about one change. The default is 1.",
	}
}

func readWith(form config.Form) settings {
	var s settings
	advice := &form.Goal.Advice
	for _, e := range form.With("files", "model", "max_tokens", "grader", "compare", "advice_usd") {
		switch e.Key {
		case "files":
			s.Files = e.Files()
		case "model":
			s.Model = e.Model()
		case "max_tokens":
			s.MaxTokens = e.Count(1, 1_000_000)
		case "grader":
			advice.Grader = e.Model()
		case "compare":
			advice.Compare = e.Bool()
		case "advice_usd":
			advice.USD = e.Amount()
		}
	}
	advice.Grader, advice.USD = cmp.Or(advice.Grader, s.Model), cmp.Or(advice.USD, defaultAdviceUSD)
	return s
}

// check refuses keys that are missing, or that would do nothing.
func check(form config.Form) {
	g := form.Goal
	form.Require("files", "[skills/triage.md]")
	if !form.Has("run") {
		form.Require("model", "PROVIDER/NAME")
	} else if form.Has("with max_tokens") {
		form.Refuse("with max_tokens", "`max_tokens` does not reach the goal's own `run`", "remove it, and set the limit in your agent")
	}
	if g.Advice.Compare && form.Has("run") && !form.Has("with model") {
		form.Require("grader", "PROVIDER/NAME")
	}
	if form.Has("verify") {
		form.Refuse("verify", "the `skills` recipe scores by assertions, and takes no `verify`", "make it a `command` assertion of the cases, or use the `command` recipe")
	}
	if form.Has("compare") {
		form.Refuse("compare", "the `skills` recipe never compares outputs for equality", "remove `compare`; for a model's comparison, write `compare: true` in `with`")
	}
	for _, m := range g.Metrics {
		if !m.BuiltIn() {
			form.Refuse("metric "+m.Name, fmt.Sprintf("the `skills` recipe does not measure %q", m.Name), "use score, tokens, usd, wall, cpu or memory")
		}
	}
}

// answer is the command that asks the model.
func (s settings) answer() string {
	words := []string{self + "answer"}
	if s.MaxTokens > 0 {
		words = append(words, fmt.Sprint("--max-tokens=", s.MaxTokens))
	}
	words = append(words, "--")
	for _, pattern := range s.Files {
		words = append(words, "'"+strings.ReplaceAll(pattern, "'", `'\''`)+"'")
	}
	return strings.Join(words, " ")
}
