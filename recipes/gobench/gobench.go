// Package gobench is the recipe for the benchmarks of a Go module.
package gobench

import (
	_ "embed"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"ork/recipes/bench"
	"ork/recipes/cases"
	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Recipe is the go-bench recipe.
type Recipe struct{ command.Recipe }

const benchtime = 50 * time.Millisecond

//go:embed go.sh
var code string

func defaults() bench.Settings {
	return bench.Settings{Benchtime: benchtime, Dir: ".", Packages: []string{"./..."}}
}

// Describe says what the recipe and its keys are for.
func (Recipe) Describe() (about string, with map[string]string) {
	return "Measures the time, bytes and allocations of a Go module's own benchmarks.", bench.Describe(benchtime, map[string]string{
		"dir":        "The folder that holds go.mod; by default, the top one.",
		"packages":   "The packages to test and measure, from that folder; ./... by default.",
		"tags":       "Build tags; by default, none.",
		"skip_tests": "A regular expression for tests that need not pass, as for go test -skip.",
	})
}

// Fill reads `with`, and completes the goal.
func (Recipe) Fill(form config.Form) {
	s := bench.ReadWith(form, defaults(), "dir", "packages", "tags", "skip_tests")
	for _, p := range s.Packages {
		if folder := strings.TrimSuffix(p, "/..."); p != "" && (folder != "." && !strings.HasPrefix(folder, "./") || strings.Contains(folder, "..")) {
			form.Refuse("with packages", fmt.Sprintf("%q in `packages` is not a folder of the module", p), "write it like ./parser, or ./parser/... for those below too")
		}
	}
	goCommand := "go"
	if s.Dir != "." {
		goCommand += " -C " + bench.Quote(s.Dir)
	}
	bench.Fill(form, bench.Defaults{
		Edit:    s.Within("**/*.go"),
		Pinned:  s.Within("**/*_test.go", "**/testdata/**"),
		Setup:   goCommand + " mod download",
		Run:     goCommand + " test -bench . -benchmem " + strings.Join(s.Packages, " "),
		Metrics: []string{bench.Time, bench.Bytes, bench.Allocs},
	})
}

func script(goal *config.Goal) bench.Script {
	s := bench.SettingsOf(goal)
	return bench.NewScript(code, map[string]string{
		"dir": path.Clean(s.Dir), "packages": strings.Join(s.Packages, " "), "tags": strings.Join(s.Tags, ","),
		"skip": s.SkipTests, "benchtime": s.Benchtime.String(), "cpus": strconv.Itoa(goal.Runner.CPUs),
	})
}

// BuildsOn compiles a test binary for each package.
func (Recipe) BuildsOn(goal *config.Goal, all []cases.Case, from plan.Sources) []plan.Build {
	return script(goal).Builds(goal, all, from)
}

// Plan runs one benchmark.
func (Recipe) Plan(goal *config.Goal, t plan.Trial) plan.Plan { return script(goal).Plan(goal, t) }

// Read takes what it printed.
func (Recipe) Read(_ *config.Goal, _ cases.Case, outcome plan.Outcome) (plan.Reading, error) {
	return bench.Read(outcome, bench.ParseText)
}

// Degrade makes controls for calibration.
func (Recipe) Degrade(goal *config.Goal, _ tree.Tree, memory float64) []plan.Damage {
	return script(goal).Degrade(goal, memory)
}
