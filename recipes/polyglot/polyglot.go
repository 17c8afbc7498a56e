// Package polyglot is the recipe for Aider's polyglot benchmark: Exercism's exercises in
// six languages. An agent edits an exercise's stub in one box, and only its solution
// files pass to another, which runs the exercise's own tests.
package polyglot

import (
	"fmt"
	"time"

	"ork/recipes/config"
	"ork/recipes/solver"
)

// Recipe is the polyglot recipe. An exercise's reference is its example solution.
type Recipe struct{ solver.Benchmark }

// settings is `with`.
type settings struct {
	solver.Settings
	ShowTests   bool          `json:"show_tests,omitempty"`
	TestTimeout time.Duration `json:"test_timeout"`
}

func settingsOf(goal *config.Goal) settings { return config.ReadWith[settings](goal) }

// Describe words the recipe and its keys.
func (Recipe) Describe() (about string, with map[string]string) {
	return "Measures an agent on the exercises of Aider's polyglot benchmark.", solver.Describe(map[string]string{
		"show_tests":   "Whether the agent may read and run an exercise's tests. The default is false.",
		"test_timeout": "The time to build and test one solution. The default is 3m.",
	})
}

// Fill reads `with`, and completes the goal.
func (Recipe) Fill(form config.Form) {
	with := form.With(solver.Keys("show_tests", "test_timeout")...)
	s := settings{Settings: solver.Fill(form, with), TestTimeout: 3 * time.Minute}
	for _, e := range with {
		switch e.Key {
		case "show_tests":
			s.ShowTests = e.Bool()
		case "test_timeout":
			s.TestTimeout = e.Duration()
		}
	}
	config.WriteWith(form.Goal, s)
	solver.RefuseOtherMetrics(form)
	if !form.Has("cases") {
		form.Refuse("cases", fmt.Sprintf("the goal %q has no `cases`", form.Goal.Name), "name the benchmark's folder, or its repository as `cases: {git: URL, commit: SHA}`")
	}
}
