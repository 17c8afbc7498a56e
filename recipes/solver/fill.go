// Package solver is the agent under test, for recipes in which the candidate is an
// agent and the cases are its tasks. Such a recipe calls Fill as it reads its `with`,
// Equip and Command as it plans a trial, and Read on the agent's turns.
package solver

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"ork/recipes/config"
	"ork/recipes/plan"
)

const (
	score          = "score"
	defaultTimeout = 10 * time.Minute
)

// Settings is the solver's part of `with`. A recipe embeds it in what it writes to
// Goal.With, where this package finds it again.
type Settings struct {
	Model   string `json:"model,omitempty"`
	CLI     string `json:"cli,omitempty"`
	Harness string `json:"harness,omitempty"`
}

func settingsOf(goal *config.Goal) Settings { return config.ReadWith[Settings](goal) }

// Keys returns the solver's keys of `with`, followed by a recipe's own.
func Keys(own ...string) []string { return append([]string{"model", "cli", "harness"}, own...) }

// Describe returns a sentence for each of the solver's keys, and a recipe's own, which prevail.
func Describe(own map[string]string) map[string]string {
	all := map[string]string{
		"model":   "The model of the agent under test, as PROVIDER/NAME. With neither this nor `run`, the goal only keeps its tasks sound.",
		"cli":     "A coding-agent program to test, in place of the built-in agent.",
		"harness": "The repository's folder of prompts, settings and tools for the agent. It is the default `edit` and `watch`.",
	}
	maps.Copy(all, own)
	return all
}

// HarnessOf returns the folder of the harness that a goal's built-in agent runs on, if
// it has one and, in a suite, every part has the same.
func HarnessOf(goal *config.Goal) (folder string) {
	for _, g := range goal.Graded() {
		switch s := settingsOf(g); {
		case s.Harness == "" || g.Run != s.program() || s.CLI != "" || folder != "" && folder != s.Harness:
			return ""
		default:
			folder = s.Harness
		}
	}
	return folder
}

// Fill is FillAgent for a recipe whose tasks bring their own tests.
func Fill(form config.Form, with []config.Setting) Settings {
	s := FillAgent(form, with)
	for _, key := range []string{"verify", "compare"} {
		if form.Has(key) {
			form.Refuse(key, fmt.Sprintf("the `%s` recipe scores by each task's own tests, and takes no `%s`", form.Goal.Recipe, key), "remove it")
		}
	}
	return s
}

// FillAgent reads the solver's keys among with, passes over any other, and completes the goal.
func FillAgent(form config.Form, with []config.Setting) Settings {
	var s Settings
	for _, e := range with {
		switch e.Key {
		case "model":
			s.Model = e.Model()
		case "cli":
			s.CLI = e.Word("claude-code")
		case "harness":
			s.Harness = e.Folder()
		}
	}
	check(form)
	g := form.Goal
	if !form.Has("runner timeout") {
		g.Runner.Timeout = defaultTimeout
	}
	if !form.Has("run") && !form.Has("with model") {
		g.Run = plan.Reference
		if g.Watch == nil { // no file but the rules can change what a reference scores
			g.Watch = config.Globs{config.Path}
		}
		return s
	}
	if s.Model != "" {
		g.Runner.Models = slices.Insert(slices.DeleteFunc(g.Runner.Models, func(m string) bool { return m == s.Model }), 0, s.Model)
	}
	if !form.Has("run") {
		g.Run = s.program()
	}
	s.scope(form)
	// Left out, the score would stand for correctness, and one unlucky task would be a fault.
	if !form.Has("metric " + score) {
		improves := slices.ContainsFunc(g.Metrics, func(m config.Metric) bool { return m.Improve })
		g.Metrics = append(g.Metrics, form.Metric(score, !improves))
	}
	return s
}

// scope says what may be changed, and what the agent's work depends on.
func (s Settings) scope(form config.Form) {
	g := form.Goal
	if g.Watch == nil && !s.usesRepository(g) {
		g.Watch = config.Globs{config.Path}
	}
	if s.Harness == "" {
		return
	}
	if !form.Has("edit") {
		g.Edit = config.Globs{s.Harness}
	}
	if g.Watch != nil || !g.Edit.Match(s.Harness) { // by default, a harness under docs would not be watched
		g.Watch = append(watched(g), s.Harness)
	}
}

func watched(g *config.Goal) config.Globs {
	if g.Watch == nil {
		return config.Globs{"."}
	}
	return g.Watch
}

// usesRepository reports whether the agent needs more of a side than its harness.
func (s Settings) usesRepository(g *config.Goal) bool {
	return g.Run != s.program() && g.Run != plan.Reference || g.Setup != "" || g.Build != ""
}

// check refuses keys that would do nothing.
func check(form config.Form) {
	switch {
	case form.Has("with cli") && form.Has("run"):
		form.Refuse("with cli", "the goal has both a `cli` and its own `run`", "keep one of them")
	case form.Has("with cli"), form.Has("with harness") && !form.Has("run"):
		form.Require("model", "PROVIDER/NAME")
	case !form.Has("run") && !form.Has("with model"):
		for _, key := range []string{"edit", "proposer", "metrics"} {
			if form.Has(key) {
				form.Refuse(key, fmt.Sprintf("the goal %q has `%s`, but no agent to measure", form.Goal.Name, key),
					"add `model: PROVIDER/NAME` to its `with`, or your own agent as `run`; or remove `"+key+"`, to only keep the tasks sound")
			}
		}
	}
}

// RefuseOtherMetrics refuses any metric that ork does not measure itself.
func RefuseOtherMetrics(form config.Form) {
	for _, m := range form.Goal.Metrics {
		if !m.BuiltIn() {
			form.Refuse("metric "+m.Name, fmt.Sprintf("the `%s` recipe does not measure %q", form.Goal.Recipe, m.Name), "use score, tokens, usd, wall, cpu or memory")
		}
	}
}
