// Package pytestbench is the recipe for benchmarks written with pytest-benchmark.
package pytestbench

import (
	_ "embed"
	"fmt"
	"strings"
	"time"

	"ork/recipes/bench"
	"ork/recipes/cases"
	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Recipe is the pytest-bench recipe.
type Recipe struct{ command.Recipe }

const (
	// pytest takes about as long to start, and ork's clock covers both.
	benchtime = 250 * time.Millisecond
	install   = "python3 -m venv ~/venv && ~/venv/bin/python -m pip install -q pytest-benchmark"
)

var (
	//go:embed pytest.sh
	code string
	//go:embed driver.py
	driver string
)

func pinned() config.Globs {
	return config.Globs{
		"**/{test,bench}_*.py", "**/*_{test,bench}.py", "**/{test,tests,bench,benchmark,benchmarks}/**", "**/{tests,conftest}.py",
		"**/pytest.{ini,toml}", "**/{site,user}customize{,.py}",
	}
}

// Describe says what the recipe and its keys are for.
func (Recipe) Describe() (about string, with map[string]string) {
	return "Measures the time of a Python project's own pytest-benchmark benchmarks.", bench.Describe(benchtime, map[string]string{
		"tests":      "The files or folders of tests that must pass; by default, those that pytest finds.",
		"skip_tests": "A regular expression for the ids of tests that need not pass.",
	})
}

// Fill reads `with`, and completes the goal.
func (Recipe) Fill(form config.Form) {
	bench.ReadWith(form, bench.Settings{Benchtime: benchtime}, "tests", "skip_tests")
	bench.Fill(form, bench.Defaults{
		Edit: config.Globs{"**/*.py"}, Pinned: pinned(), Setup: install,
		Run: "~/venv/bin/python -m pytest --benchmark-only", Metrics: []string{bench.Time},
	})
}

// script has the driver only for builds, which leave it where trials find it.
func script(goal *config.Goal, driver string) bench.Script {
	s := bench.SettingsOf(goal)
	return bench.NewScript(code, map[string]string{
		"driver": driver, "tests": strings.Join(s.Tests, " "), "skip": s.SkipTests, "benchtime": fmt.Sprint(s.Benchtime.Seconds()),
	})
}

// BuildsOn compiles the code, and runs the tests.
func (Recipe) BuildsOn(goal *config.Goal, all []cases.Case, from plan.Sources) []plan.Build {
	return script(goal, driver).Builds(goal, all, from)
}

// Plan runs one benchmark, with all of its parameters.
func (Recipe) Plan(goal *config.Goal, t plan.Trial) plan.Plan { return script(goal, "").Plan(goal, t) }

// Read takes what the driver wrote.
func (Recipe) Read(_ *config.Goal, _ cases.Case, outcome plan.Outcome) (plan.Reading, error) {
	return bench.Read(outcome, bench.ParseText)
}

// Degrade makes controls for calibration.
func (Recipe) Degrade(goal *config.Goal, _ tree.Tree, memory float64) []plan.Damage {
	return script(goal, "").Degrade(goal, memory)
}
