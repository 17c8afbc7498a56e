// Package config reads .github/ork.yml.
package config

import "time"

// Path is where a repository keeps its config.
const Path = ".github/ork.yml"

// Config is a valid ork.yml, with defaults filled in.
type Config struct {
	Goals  []Goal           // in the file's order
	Agents map[string]Agent // by role: critic, hacker, fixer, solver, judge
	Budget DailyBudget
}

// Goal is something that a repository wants better.
type Goal struct {
	Name   string
	Line   int // where the goal starts in the file
	About  string
	Recipe string

	Edit     Globs
	Verifier Globs
	Watch    Globs // nil for the default; use Watches
	Cases    Cases

	Setup, Build, Run, Verify string
	Compare                   Compare

	Metrics  []Metric // in the file's order; may be empty
	Runner   Runner
	Proposer Agent
	Merge    Merge
	People   People
	Budget   Budget
}

// Globs is a list of path patterns. A pattern that names a folder covers all
// that is in it.
type Globs []string

// Cases says where a goal's cases are: one path in All for ork to split, or a
// path for each split, or nothing.
type Cases struct {
	All                     string
	Train, Heldout, Reserve string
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
}

// Runner is what a goal's trials need, and their limits.
type Runner struct {
	Labels, Data, Network []string
	Image                 string
	GPUs, CPUs, Processes int
	Memory, Disk, Output  int64
	Timeout               time.Duration // for run, and for verify
	BuildTimeout          time.Duration // for setup, for build, and for a proposer
}

// Agent is who fills a role. At most one of Command, Tune and Model is set;
// CLI goes with Model.
type Agent struct {
	Command    string
	Tune       []Knob
	Model, CLI string
}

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
