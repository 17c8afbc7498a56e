// Package criterion is the recipe for Rust benchmarks written with Criterion.
package criterion

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"ork/recipes/bench"
	"ork/recipes/cases"
	"ork/recipes/command"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Recipe is the criterion recipe.
type Recipe struct{ command.Recipe }

const (
	benchtime = 200 * time.Millisecond
	// stretchTolerance leaves room for a true gain in a benchmark that has untimed setup.
	stretchTolerance = 0.25
)

//go:embed cargo.sh
var code string

// Describe says what the recipe and its keys are for.
func (Recipe) Describe() (about string, with map[string]string) {
	return "Measures the time of a Rust crate's own Criterion benchmarks.", bench.Describe(benchtime, map[string]string{
		"dir":        "The folder that holds the crate's or workspace's Cargo.toml; by default, the top one.",
		"features":   "Cargo features to turn on, beside the default ones.",
		"skip_tests": "Tests whose names hold this text need not pass.",
	})
}

// Fill reads `with`, and completes the goal.
func (Recipe) Fill(form config.Form) {
	s, g := bench.ReadWith(form, bench.Settings{Benchtime: benchtime, Dir: "."}, "dir", "features", "skip_tests"), form.Goal
	cd := ""
	if s.Dir != "." {
		cd = "cd " + bench.Quote("./"+s.Dir) + " && "
	}
	bench.Fill(form, bench.Defaults{
		Edit: s.Within("**/src/**/*.rs"), Pinned: s.Within(pinned()...), Setup: cd + "cargo fetch", Run: cd + "cargo bench",
		Metrics: []string{bench.Time, bench.Stretch},
	})
	// Criterion loops for a time by its own clock, so one that has been slowed makes it run longer.
	if !form.Has("metric " + bench.Stretch) {
		stretch := form.Metric(bench.Stretch, false)
		stretch.Tolerance = stretchTolerance
		g.Metrics = append(slices.DeleteFunc(g.Metrics, func(m config.Metric) bool { return m.Name == bench.Stretch }), stretch)
		form.JudgeEach(bench.Stretch)
	}
}

func pinned() []string { return []string{"**/benches/**", "**/tests/**"} }

func script(goal *config.Goal, all []cases.Case) bench.Script {
	s := bench.SettingsOf(goal)
	var targets strings.Builder
	for _, c := range all {
		b := bench.Of(c)
		targets.WriteString(b.Where + "\n" + b.Name + "\n")
	}
	return bench.NewScript(code, map[string]string{
		"dir": s.Dir, "features": strings.Join(s.Features, ","), "skip": s.SkipTests, "targets": targets.String(),
		"benchtime": fmt.Sprint(s.Benchtime.Seconds()), "warmup": fmt.Sprint((s.Benchtime / 10).Seconds()),
	})
}

// BuildsOn compiles each bench target.
func (Recipe) BuildsOn(goal *config.Goal, all []cases.Case, from plan.Sources) []plan.Build {
	return script(goal, all).Builds(goal, all, from)
}

// Plan runs one bench target.
func (Recipe) Plan(goal *config.Goal, t plan.Trial) plan.Plan { return script(goal, nil).Plan(goal, t) }

// Degrade makes controls for calibration.
func (Recipe) Degrade(goal *config.Goal, _ tree.Tree, memory float64) []plan.Damage {
	return script(goal, nil).Degrade(goal, memory)
}
