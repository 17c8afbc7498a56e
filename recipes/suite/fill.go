package suite

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/solver"
)

const score = "score"

// Describe words the recipe and its keys.
func (Recipe) Describe() (about string, with map[string]string) {
	with = solver.Describe(map[string]string{
		"model":            "The model of the agent under test, as PROVIDER/NAME, for every part.",
		"parts":            "The benchmarks, by name.",
		"parts.*.recipe":   "How the part is measured. The default is command.",
		"parts.*.weight":   "What the part's mean score counts for, beside the other weights. The default is 1.",
		"parts.*.with":     "The keys of the part's recipe. It also gets the suite's model, cli and harness, if it takes them.",
		"parts.*.cases":    "The part's cases, written as a goal's are.",
		"parts.*.run":      "The command that is measured on this part, in place of the suite's.",
		"parts.*.verify":   "The command that scores a run of this part.",
		"parts.*.verifier": "Patterns for the files that judge this part. Candidates and proposers never see them.",
		"parts.*.runner":   "What this part's trials need, and their limits, where they differ from the suite's.",
	})
	return "Combines several benchmarks into one score, the weighted mean of theirs.", with
}

// Fill reads the parts, and gives the goal all that they need.
func (r Recipe) Fill(form config.Form) {
	g, with := form.Goal, form.With(solver.Keys("parts")...)
	form.Require("parts", "{math: {cases: eval/math.csv}}")
	for _, key := range []string{"cases", "verify", "verifier", "compare"} {
		if form.Has(key) {
			form.Refuse(key, "a suite is graded by its parts, and takes no `"+key+"`", "move it into a part, or remove it")
		}
	}
	solver.RefuseOtherMetrics(form)
	if !form.Has("metric " + score) {
		improves := slices.ContainsFunc(g.Metrics, func(m config.Metric) bool { return m.Improve })
		g.Metrics = append(g.Metrics, form.Metric(score, !improves))
	}
	readAgent(form, with)
	for _, e := range with {
		if e.Key == "parts" {
			g.Parts = e.Parts(slices.Sorted(maps.Keys(r.Parts)), slices.DeleteFunc(slices.Clone(with), func(e config.Setting) bool { return e.Key == "parts" }))
		}
	}
	for _, part := range g.Parts {
		check(form, part)
	}
	for _, part := range g.Graded() {
		if addNeeds(&g.Runner, part.Runner); !form.Has("edit") {
			g.Edit = union(g.Edit, part.Edit)
		}
	}
	g.With = describeTrials(g.Parts)
}

// readAgent takes what holds also for a part whose recipe knows no agent.
func readAgent(form config.Form, with []config.Setting) {
	g := form.Goal
	for _, e := range with {
		switch e.Key {
		case "model":
			g.Runner.Models = union([]string{e.Model()}, g.Runner.Models)
		case "cli":
			e.Word("claude-code")
		case "harness":
			if folder := e.Folder(); !form.Has("edit") {
				g.Edit = config.Globs{folder}
			}
		}
	}
}

func check(form config.Form, part config.Part) {
	suite, g := form.Goal, part.Goal
	refuse := func(problem, fix string) {
		form.Refuse("with parts", fmt.Sprintf("the part %q %s", part.Key, problem), fix)
	}
	switch {
	case g.Run == plan.Reference:
		refuse("has no agent to measure", "add `model: PROVIDER/NAME` to the suite's `with`, or your own agent as `run`")
	case g.Setup != suite.Setup || g.Build != suite.Build:
		refuse("needs a `setup` or a `build` of its own, but a suite builds each side once", "give the suite one that serves every part")
	case g.Runner.Image != suite.Runner.Image:
		refuse("has an `image` of its own, but a suite builds each side once", "give the suite's `runner` an image that serves every part")
	}
}

// addNeeds widens the suite's runner, since one machine runs all parts. Each part's
// boxes still get no more than it asks for.
func addNeeds(all *config.Runner, part config.Runner) {
	all.Labels, all.Data = union(all.Labels, part.Labels), union(all.Data, part.Data)
	all.Network, all.Models = union(all.Network, part.Network), union(all.Models, part.Models)
	all.GPUs, all.Timeout, all.USD = max(all.GPUs, part.GPUs), max(all.Timeout, part.Timeout), max(all.USD, part.TrialUSD())
}

func union[S ~[]string](a, b S) S {
	for _, s := range b {
		if !slices.Contains(a, s) {
			a = append(slices.Clip(a), s)
		}
	}
	return a
}

// describeTrials returns all that the parts' trials depend on, which evidence is bound to.
func describeTrials(parts []config.Part) json.RawMessage {
	type trials struct {
		Recipe, Run, Verify string
		With                json.RawMessage `json:",omitempty"`
		Runner              config.Runner
	}
	byKey := map[string]trials{}
	for _, part := range parts {
		g := part.Goal
		byKey[part.Key] = trials{g.Recipe, g.Run, g.Verify, g.With, g.Runner}
	}
	text, _ := json.Marshal(byKey) // strings and numbers always encode
	return text
}
