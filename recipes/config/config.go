// Package config reads .github/ork.yml.
package config

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"ork/recipes/textfile"
)

// Path is where a repository keeps its config.
const Path = ".github/ork.yml"

// Error is a mistake in the config or in a goal's cases, with its file, line
// and fix. Several may be joined. A failure to read is never an Error.
type Error = textfile.Error

// Config is a valid ork.yml, with defaults filled in.
type Config struct {
	Goals  []Goal           // in the file's order
	Agents map[string]Agent // by role: critic, hacker, fixer, solver, judge, evaluator
	Budget DailyBudget
	Trust  []string // bots' logins, in lower case
}

// Goal returns the goal with that name.
func (c *Config) Goal(name string) (*Goal, error) {
	names := make([]string, len(c.Goals))
	for i := range c.Goals {
		if c.Goals[i].Name == name {
			return &c.Goals[i], nil
		}
		names[i] = c.Goals[i].Name
	}
	return nil, &Error{File: Path, Problem: "there is no goal " + textfile.Quote(name), Fix: "the goals are " + strings.Join(names, ", ")}
}

// ProposerDir is where a repository may keep its own harness for proposers.
const ProposerDir = ".github/ork-proposer"

// Hidden reports whether candidates and proposers must not see a path: it is
// the config itself, the proposer's harness, or part of any goal's verifier or cases.
func (c *Config) Hidden(path string) bool {
	for i := range c.Goals {
		if c.Goals[i].hides(path) {
			return true
		}
	}
	return path == Path || strings.HasPrefix(path+"/", ProposerDir+"/")
}

// Grades reports whether a path decides verdicts: it is hidden, or some goal's
// `verify` names it, though the goal does not list it as its verifier.
func (c *Config) Grades(path string) bool {
	return c.Hidden(path) || slices.ContainsFunc(c.Goals, func(g Goal) bool { return g.Verifies(path) })
}

// Pins reports whether some goal takes a path from the base, so that no proposal may change it.
func (c *Config) Pins(path string) bool {
	return slices.ContainsFunc(c.Goals, func(g Goal) bool { return g.Pinned.Match(path) })
}

// Goal is something that a repository wants better.
type Goal struct {
	Name   string
	Line   int // where the goal starts in the file
	About  string
	Recipe string
	With   json.RawMessage `json:",omitempty"` // the recipe's own keys, as an object

	Edit     Globs
	Verifier Globs
	Pinned   Globs `json:",omitempty"` // taken from the base like the verifier, but not hidden
	Watch    Globs // nil for the default; use Watches
	Cases    Cases

	Setup, Build, Run, Verify string
	Compare                   Compare

	Metrics  []Metric // in the file's order; may be empty
	Runner   Runner
	Proposer Agent
	Schedule Schedule
	Merge    Merge
	People   People
	Budget   Budget
	Advice   Advice `json:",omitzero"`
	Parts    []Part `json:",omitempty"` // of a suite
}

// Advice says how a model comments on a goal's answers. A recipe fills it in, and
// no verdict depends on it.
type Advice struct {
	Grader  string  // PROVIDER/NAME, or empty for no advice
	Compare bool    // whether it also picks between the base's answer and the head's
	USD     float64 // for all of the advice on one change
}

// Watches reports whether a change to path may affect the goal.
func (g *Goal) Watches(path string) bool {
	if len(g.Parts) > 0 {
		return g.Edit.Match(path) || g.somePart(func(part *Goal) bool { return part.Watches(path) })
	}
	return g.Watch == nil && !isDoc(path) || g.Watch.Match(path) || g.Edit.Match(path) || g.Pinned.Match(path)
}

// Verifies reports whether the goal lists a file as its verifier or, if it lists
// none, names the file in `verify`.
func (g *Goal) Verifies(path string) bool {
	if len(g.Parts) > 0 {
		return g.somePart(func(part *Goal) bool { return part.Verifies(path) })
	}
	if len(g.Verifier) > 0 {
		return g.Verifier.Match(path)
	}
	words := strings.FieldsFunc(g.Verify, func(r rune) bool { return strings.ContainsRune(" \t\n;&|<>()'\"=`", r) })
	return slices.Contains(words, path) || slices.Contains(words, "./"+path)
}

// Improves returns the metric that ork's proposals must better. A goal without
// one, or without `edit`, only guards.
func (g *Goal) Improves() (Metric, bool) {
	if i := slices.IndexFunc(g.Metrics, func(m Metric) bool { return m.Improve }); i >= 0 && len(g.Edit) > 0 {
		return g.Metrics[i], true
	}
	return Metric{}, false
}

// Prized returns the number that a cheat would go for, where that is not the score: the
// one to improve, or else the first that is guarded.
func (g *Goal) Prized() (Metric, bool) {
	i := max(0, slices.IndexFunc(g.Metrics, func(m Metric) bool { return m.Improve }))
	if len(g.Metrics) == 0 || g.Metrics[i].Name == score {
		return Metric{}, false
	}
	return g.Metrics[i], true
}

// Compare says what a case with no verifier and no answer is held to.
type Compare string

// The values of `compare`.
const (
	CompareBase Compare = "base"
	CompareNone Compare = "none"
)

// Merge says who merges one of ork's passing pull requests.
type Merge string

// The values of `merge`.
const (
	Manual Merge = "manual"
	Auto   Merge = "auto"
	// RollUp has ork merge into ork/GOAL/best, and a person merge that.
	RollUp Merge = "rollup"
)

// People says what a goal does with other authors' pull requests.
type People string

// The values of `people`.
const (
	Advise  People = "advise"
	Require People = "require"
	Ask     People = "ask"
)

// Metric is a number that a goal improves or guards.
type Metric struct {
	Name   string
	Higher bool // whether more is better
	// Improve marks the one metric that proposals must better by more than
	// Margin. Margin and Tolerance are fractions: 2% is 0.02.
	Improve bool
	Margin  float64
	// Tolerance is how much worse the metric may get when it is guarded. Every
	// metric has one, since people's changes are guarded on all of them.
	Tolerance     float64
	Deterministic bool
	Generalize    bool // true unless the file says otherwise
	// Each judges the number on every case, and not only on their mean.
	Each bool `json:",omitempty"`
	// Confirms marks a figure of ork's own that must improve whenever the metric to
	// improve must, by Margin, since the candidate could forge that one.
	Confirms bool `json:",omitempty"`
}

// Runner is what a goal's trials need, and their limits.
type Runner struct {
	Labels, Data, Network []string
	Image                 string
	GPUs, CPUs, Processes int
	Memory, Disk, Output  int64
	Timeout               time.Duration // for run, and for verify
	BuildTimeout          time.Duration // for setup, for build, and for an agent
	// Models are those that `run` may call. USD is 0 for the default; use TrialUSD.
	Models []string
	USD    float64
	// A recipe sets these where its boxes are containers, which may ask for Grants.
	Containers bool
	Grants     []string
}

// What models may cost where the config does not say. Nothing is without a cap.
const (
	defaultTrialUSD = 1
	defaultUSD      = 5
)

// TrialUSD is what one trial may spend on models.
func (r Runner) TrialUSD() float64 {
	if len(r.Models) == 0 {
		return 0
	}
	return cmp.Or(r.USD, defaultTrialUSD)
}

// AttemptUSD is what one attempt may spend on models.
func (g *Goal) AttemptUSD() float64 {
	if len(g.Runner.Models) == 0 {
		return 0
	}
	return cmp.Or(g.Budget.USD, defaultUSD)
}

// Agent is who fills a role. At most one of Command, Tune and Model is set;
// CLI goes with Model.
type Agent struct {
	Command    string
	Tune       []Knob
	Model, CLI string
	// USD is 0 for the default; use Cap.
	USD float64
	// Steps and Drafts shape a proposer's search. Zero leaves them to the harness.
	Steps, Drafts int
	// Advisory makes what a critic says advice only.
	Advisory bool
}

// Cap is what the agent may spend on models: a proposer in one search, its trials
// included, and a critic in one review.
func (a Agent) Cap() float64 { return cmp.Or(a.USD, defaultUSD) }

// Knob is one value that the tune proposer may set.
type Knob struct {
	Name string
	File string
	// Match is a regular expression with one group, which must match File
	// exactly once. The group is the text to replace.
	Match  string
	Values []string // as written in the file
}

// Budget bounds one attempt. Zero means no bound.
type Budget struct {
	Trials int
	USD    float64
	Hours  float64
}

// DailyBudget bounds a repository's spending in a UTC day. Zero means no bound.
type DailyBudget struct {
	USD   float64
	Hours float64
}
