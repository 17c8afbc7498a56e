// Package ds1000 is the recipe for DS-1000: questions on Python's data-science libraries,
// each answered by a piece of code. An agent writes that in one box, and the problem's
// own tests run it in another.
package ds1000

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/solver"
	"ork/recipes/tree"
)

// Recipe is the ds1000 recipe. A problem's reference is its reference_code.
type Recipe struct{ solver.Benchmark }

// settings is `with`.
type settings struct {
	solver.Settings
	Packages    []string      `json:"packages,omitempty"`
	TestTimeout time.Duration `json:"test_timeout"`
}

func settingsOf(goal *config.Goal) settings { return config.ReadWith[settings](goal) }

// Describe words the recipe and its keys.
func (Recipe) Describe() (about string, with map[string]string) {
	return "Measures an agent on the problems of DS-1000.", solver.Describe(map[string]string{
		"packages":     "What pip installs for the problems, such as numpy==1.26.4. The default is to use python3 as it is.",
		"test_timeout": "The time to test one solution. The default is 2m.",
	})
}

// Fill reads `with`, and completes the goal.
func (Recipe) Fill(form config.Form) {
	with := form.With(solver.Keys("packages", "test_timeout")...)
	s := settings{Settings: solver.Fill(form, with), TestTimeout: 2 * time.Minute}
	for _, e := range with {
		switch e.Key {
		case "packages":
			s.Packages = e.Words("[numpy==1.26.4]")
		case "test_timeout":
			s.TestTimeout = e.Duration()
		}
	}
	config.WriteWith(form.Goal, s)
	solver.RefuseOtherMetrics(form)
	if slices.ContainsFunc(s.Packages, func(p string) bool { return strings.HasPrefix(p, "-") }) {
		form.Refuse("with packages", "`packages` has an option of pip's", "list only packages, such as [numpy==1.26.4, pandas==1.5.3]")
	}
	if !form.Has("cases") {
		form.Refuse("cases", fmt.Sprintf("the goal %q has no `cases`", form.Goal.Name), "name the problems' file, such as `cases: data/ds1000.jsonl.gz`")
	}
}

// Detect suggests a goal that keeps a file of problems sound. It goes by the file's name.
func (Recipe) Detect(files tree.Tree) []plan.Suggestion {
	others := config.Globs{"**/vendor", "**/testdata", "**/node_modules", "**/example"}
	i := slices.IndexFunc(files, func(f tree.File) bool { return isData(f) && !others.Match(f.Path) })
	if i < 0 {
		return nil
	}
	return []plan.Suggestion{{
		Goal: "ds1000", Why: "DS-1000's problems in " + files[i].Path, Trial: 2 * time.Second,
		Lines: []plan.Line{plan.Map("cases", plan.Text("heldout", files[i].Path)).Note("with no agent, ork only keeps these sound")},
		Next:  "List the libraries that the problems import as `packages` in `with`. To measure an agent, add `model: PROVIDER/NAME` there.",
	}}
}
