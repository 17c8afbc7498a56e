package kernelbench

import (
	"fmt"
	"slices"
	"time"

	"ork/recipes/config"
	"ork/recipes/solver"
)

const (
	score   = "score"
	speedup = "speedup"

	// margin covers the worker's own part of a call of some milliseconds, which a solution could trim.
	margin = 0.05
	// A solution may compile itself as it loads.
	defaultTimeout = 5 * time.Minute
	// On one core, these make a call take some milliseconds to some tens.
	cpuMemory, cpuGFLOP = 32 << 20, 1
	gpuHostMemory       = 16 << 30
)

// settings is `with`, with its defaults.
type settings struct {
	solver.Settings
	Agent     bool         `json:"agent,omitempty"`
	P         float64      `json:"p"`
	Problems  config.Globs `json:"problems,omitempty"`
	Solutions string       `json:"solutions"`
	Python    string       `json:"python"`
	Calls     int          `json:"calls"`
	Tolerance float64      `json:"tolerance"`
	Widen     bool         `json:"widen"`
	// Memory and GFLOP are 0 for no bound.
	Memory int64                       `json:"memory,omitempty"`
	GFLOP  float64                     `json:"gflop,omitempty"`
	Sizes  map[string]map[string][]int `json:"sizes,omitempty"` // by problem and global
}

func settingsOf(goal *config.Goal) settings { return config.ReadWith[settings](goal) }

// Describe has a sentence for the recipe and for each key of its `with`.
func (Recipe) Describe() (about string, with map[string]string) {
	with = solver.Describe(map[string]string{
		"problems":  "Patterns for the problems' files. Give this or `cases`.",
		"solutions": "The folder of solutions, each named as its problem is. Default: solutions.",
		"python":    "The Python that has torch. Default: python3.",
		"memory":    "Shrink a problem until its tensors fit in this. Default: 32MiB, or no bound with a GPU.",
		"gflop":     "Shrink a problem until a call takes at most so many billion operations. Default: 1, or no bound with a GPU.",
		"sizes":     "For a problem, values of its size globals to use in place of shrinking it.",
		"calls":     "How many calls a trial times, after two that warm up. Default: 8.",
		"tolerance": "The error allowed, as a share of an element's size plus the answer's mean size. Default: 0.0001.",
		"widen":     "Give inputs random signs and a wider range, where the problem allows. Default: true.",
		"p":         "For an agent: a right solution scores 1 if it is more than this many times as fast as the reference. Default: 1.",
	})
	with["model"] = "The model of an agent that is to write the solutions, as PROVIDER/NAME."
	return "KernelBench problems, with the repository's solutions or an agent's.", with
}

// Fill reads `with`, and completes the goal.
func (Recipe) Fill(form config.Form) {
	g := form.Goal
	with := form.With(solver.Keys("problems", "solutions", "python", "memory", "gflop", "sizes", "calls", "tolerance", "widen", "p")...)
	s := settings{P: 1, Solutions: "solutions", Python: "python3", Calls: 8, Tolerance: 1e-4, Widen: true}
	if g.Runner.GPUs == 0 {
		s.Memory, s.GFLOP = cpuMemory, cpuGFLOP
	} else if !form.Has("runner memory") {
		g.Runner.Memory = gpuHostMemory
	}
	for _, e := range with {
		s.read(e)
	}
	if s.Tolerance == 0 || s.Tolerance > 0.1 {
		form.Refuse("with tolerance", "`tolerance` must be above 0, and at most 0.1", "use 0.0001 for float32, or 0.01 to allow half precision")
	}
	if !form.Has("cases") {
		form.Require("problems", "[KernelBench/level1]")
	} else if form.Has("with problems") {
		form.Refuse("with problems", "the goal has both `problems` and `cases`", "keep `problems` to work on them all, or `cases` to hold some out")
	}
	if s.Agent = slices.ContainsFunc([]string{"run", "with model", "with cli", "with harness"}, form.Has); s.Agent {
		s.Settings = solver.Fill(form, with)
		solver.RefuseOtherMetrics(form)
		if form.Has("with solutions") {
			form.Refuse("with solutions", "the goal has both `solutions` and an agent to write them", "keep one of them")
		}
	} else {
		s.fillForFiles(form)
	}
	config.WriteWith(g, s)
}

func (s *settings) read(e config.Setting) {
	switch e.Key {
	case "problems":
		s.Problems = e.Hidden()
	case "solutions":
		s.Solutions = e.Place("solutions")
	case "python":
		s.Python = e.Word(".venv/bin/python")
	case "memory":
		s.Memory = e.Bytes(1 << 10)
	case "gflop":
		s.GFLOP = e.Amount()
	case "calls":
		s.Calls = e.Count(1, 1000)
	case "tolerance":
		s.Tolerance = e.Number("0.0001")
	case "widen":
		s.Widen = e.Bool()
	case "p":
		s.P = e.Number("1")
	case "sizes":
		s.Sizes = map[string]map[string][]int{}
		for _, problem := range e.Named("{19_ReLU: {dim: 4096}}") {
			sizes := map[string][]int{}
			for _, global := range problem.Named("{dim: 4096}") {
				for _, n := range global.Items() {
					sizes[global.Key] = append(sizes[global.Key], n.Count(0, 1<<31-1))
				}
			}
			s.Sizes[problem.Key] = sizes
		}
	}
}

// fillForFiles completes a goal whose solutions the repository keeps.
func (s *settings) fillForFiles(form config.Form) {
	g := form.Goal
	g.Run, g.Verify = s.program("worker"), s.program("judge")
	if !form.Has("edit") && s.Solutions != "" {
		g.Edit = config.Globs{s.Solutions}
	}
	if g.Watch != nil {
		g.Watch = append(g.Watch, s.Solutions)
	} else if !g.Watches(s.Solutions + "/solution.py") {
		g.Watch = config.Globs{"."}
	}
	if !form.Has("runner timeout") {
		g.Runner.Timeout = defaultTimeout
	}
	if form.Measures(speedup, true); !form.Has("metric " + speedup) {
		m := form.Metric(speedup, true)
		m.Higher = true
		g.Metrics = append(g.Metrics, m)
	}
	form.JudgeEach(speedup)
	form.DefaultMargin(margin)
	for _, m := range g.Metrics {
		if m.Name != speedup {
			form.Refuse("metric "+m.Name, fmt.Sprintf("a repository's solutions are not measured by %q", m.Name), "use `speedup`; every answer is checked without being asked")
		} else if m.Deterministic {
			form.Refuse("metric "+m.Name, "`speedup` differs from run to run, so it cannot be deterministic", "remove `deterministic`")
		}
	}
	for _, key := range []string{"verify", "compare"} {
		if form.Has(key) {
			form.Refuse(key, "the `kernelbench` recipe checks answers against each problem's Model, and takes no `"+key+"`", "remove it")
		}
	}
	if form.Has("with p") {
		form.Refuse("with p", "`p` scores an agent, and the goal has none", "remove it, or add `model: PROVIDER/NAME`")
	}
}

// program runs one half of the harness.
func (s settings) program(half string) string {
	return solver.Quote(s.Python) + ` "$ORK_KERNEL" ` + half
}
