package bench

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"ork/recipes/config"
)

// The metrics that a benchmark reports, each for one operation.
const (
	Time   = "time"
	Bytes  = "bytes"
	Allocs = "allocs"
)

// Wall is ork's own clock.
const Wall = "wall"

// Stretch is ork's clock over the benchmark's, for a harness that chooses its own number of loops.
const Stretch = "stretch"

const (
	// A trial runs all parts of its benchmark, of which there may be hundreds.
	defaultTimeout = 3 * time.Minute
	// ork's clock also covers start-up, so it sees less of a gain than the benchmark's does.
	clockMargin = 0.01
)

// Settings is `with`. A recipe takes some of these keys.
type Settings struct {
	Select    string        `json:"select,omitempty"`
	Exclude   string        `json:"exclude,omitempty"`
	Benchtime time.Duration `json:"benchtime"`
	SkipTests string        `json:"skip_tests,omitempty"`
	Dir       string        `json:"dir,omitempty"`
	Packages  []string      `json:"packages,omitempty"`
	Tags      []string      `json:"tags,omitempty"`
	Tests     []string      `json:"tests,omitempty"`
	Features  []string      `json:"features,omitempty"`
}

// SettingsOf returns those of a goal that was filled in.
func SettingsOf(goal *config.Goal) Settings { return config.ReadWith[Settings](goal) }

// Describe says what each key of `with` is for: a recipe's own, and those that all take.
func Describe(benchtime time.Duration, own map[string]string) map[string]string {
	with := map[string]string{
		"select":    "A regular expression for the benchmarks to measure; by default, all.",
		"exclude":   "A regular expression for benchmarks to leave out.",
		"benchtime": fmt.Sprintf("About how long each part of a benchmark runs in a trial; %v by default.", benchtime),
	}
	maps.Copy(with, own)
	return with
}

// ReadWith reads the keys that all speed recipes take, and the recipe's own, over defaults.
func ReadWith(form config.Form, s Settings, own ...string) Settings {
	for _, e := range form.With(append([]string{"select", "exclude", "benchtime"}, own...)...) {
		switch e.Key {
		case "select":
			s.Select = e.Regexp("Parse")
		case "exclude":
			s.Exclude = e.Regexp("Huge")
		case "benchtime":
			s.Benchtime = e.Duration()
		case "skip_tests":
			s.SkipTests = e.Regexp("Network")
		case "dir":
			s.Dir = e.Path("server")
		case "packages":
			s.Packages = e.Words("[./parser/...]")
		case "tags":
			s.Tags = e.Words("[purego]")
		case "tests":
			s.Tests = e.Words("[tests/unit]")
		case "features":
			s.Features = e.Words("[simd]")
		}
	}
	config.WriteWith(form.Goal, s)
	return s
}

// Defaults are a recipe's values for the keys that a goal leaves out.
type Defaults struct {
	Edit, Pinned config.Globs
	Setup        string
	// Run is how a person would run the benchmarks. Proposers are told.
	Run string
	// Metrics are those that the recipe reports, Time first.
	Metrics []string
}

// Fill completes a goal.
func Fill(form config.Form, d Defaults) {
	g := form.Goal
	for _, key := range []string{"cases", "run", "verify", "compare"} {
		if form.Has(key) {
			form.Refuse(key, fmt.Sprintf("the `%s` recipe runs the repository's own benchmarks and tests, and takes no `%s`", g.Recipe, key),
				"remove it, and choose benchmarks with `select` in `with`; or use the `command` recipe")
		}
	}
	g.Run, g.Cases, g.Verify, g.Compare = d.Run, config.Cases{}, "", config.CompareBase
	if !form.Has("edit") {
		g.Edit = d.Edit
	}
	if !form.Has("pinned") {
		g.Pinned = d.Pinned
	}
	if !form.Has("setup") {
		g.Setup = d.Setup
	}
	if !form.Has("runner timeout") {
		g.Runner.Timeout = defaultTimeout
	}
	fillMetrics(form, d.Metrics)
}

func fillMetrics(form config.Form, reported []string) {
	g := form.Goal
	for _, name := range reported {
		form.Measures(name, false)
	}
	known := append(slices.Clip(reported), Wall, "cpu", "memory")
	for _, m := range g.Metrics {
		if !slices.Contains(known, m.Name) {
			form.Refuse("metric "+m.Name, fmt.Sprintf("the `%s` recipe does not measure %q", g.Recipe, m.Name), "use one of "+strings.Join(known, ", "))
		} else if m.Name == Time && m.Deterministic {
			form.Refuse("metric "+m.Name, "`time` differs from run to run, so it cannot be deterministic", "remove `deterministic`")
		}
	}
	if !form.Has("metrics") {
		for _, name := range reported {
			g.Metrics = append(g.Metrics, form.Metric(name, name == Time))
		}
	}
	if printed, listed := take(g, Time); listed {
		// The candidate can print any time, so ork's own clock must agree: on a gain, and on no loss.
		clock, listed := take(g, Wall)
		if !listed {
			clock = form.Metric(Wall, false)
			clock.Tolerance = printed.Tolerance
		}
		if printed.Improve {
			clock.Confirms, clock.Margin = true, min(printed.Margin, clockMargin)
		}
		g.Metrics = slices.Insert(g.Metrics, 0, printed, clock)
	}
	form.JudgeEach(append(slices.Clip(reported), Wall)...)
}

// take removes a metric from a goal.
func take(g *config.Goal, name string) (config.Metric, bool) {
	i := slices.IndexFunc(g.Metrics, func(m config.Metric) bool { return m.Name == name })
	if i < 0 {
		return config.Metric{}, false
	}
	m := g.Metrics[i]
	g.Metrics = slices.Delete(g.Metrics, i, i+1)
	return m, true
}

// Within returns patterns that start at the folder Dir.
func (s Settings) Within(patterns ...string) config.Globs {
	dir := regexp.MustCompile(`[*?[\]{}\\]`).ReplaceAllString(s.Dir, `\$0`)
	for i, pattern := range patterns {
		patterns[i] = path.Join(dir, pattern)
	}
	return patterns
}
