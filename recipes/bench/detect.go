package bench

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Foreign reports whether a path lies among other people's code, samples or fixtures.
func Foreign(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(name string) bool {
		return name != "." && (name[0] == '.' || name[0] == '_') ||
			slices.Contains([]string{"vendor", "third_party", "testdata", "node_modules", "site-packages", "example", "examples"}, name)
	})
}

// Roots lists the first few folders that hold a project's manifest, from the top down.
func Roots(files tree.Tree, manifest string) []string {
	const most = 20
	var dirs []string
	for _, f := range files {
		if path.Base(f.Path) == manifest && !Foreign(f.Path) {
			dirs = append(dirs, path.Dir(f.Path))
		}
	}
	slices.SortStableFunc(dirs, func(a, b string) int { return len(a) - len(b) })
	return dirs[:min(len(dirs), most)]
}

// Suggest offers a goal that improves the time of some benchmarks, and guards other
// metrics. kind names one benchmark, and trial is how long it may take.
func (s Settings) Suggest(found []Benchmark, kind string, trial time.Duration, guarded []string) plan.Suggestion {
	suggestion := plan.Suggestion{Goal: "speed", Why: fmt.Sprint(len(found), " ", kind), Trial: trial}
	if len(found) > 1 {
		suggestion.Why += "s"
	}
	with := []plan.Line{plan.Text("select", ".").Note("a regular expression; fewer benchmarks give a verdict sooner")}
	if s.Dir != "." {
		suggestion.Why += " in " + s.Dir
		with = append(with, plan.Text("dir", s.Dir))
	}
	metrics := []plan.Line{plan.Map(Time, plan.Text("improve", "2%"), plan.Text("guard", "5%")).Note("on each benchmark; ork's own clock must agree")}
	for _, name := range guarded {
		metrics = append(metrics, plan.Map(name, plan.Text("guard", "5%")))
	}
	suggestion.Lines = []plan.Line{plan.Map("with", with...), plan.Map("metrics", metrics...)}
	return suggestion
}
