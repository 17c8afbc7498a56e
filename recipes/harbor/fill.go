package harbor

import (
	"cmp"
	"slices"
	"time"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/solver"
	"ork/recipes/textfile"
)

// What becomes of the processes that an agent leaves.
const (
	keepServers = "servers"
	keepAll     = "keep"
	stopAll     = "stop"
)

// settings is all of `with` that trials depend on, with the preset's defaults filled in.
type settings struct {
	solver.Settings
	Preset    string            `json:"preset,omitempty"`
	Reward    []string          `json:"reward,omitempty"`
	MaxReward float64           `json:"max_reward"`
	Survivors string            `json:"survivors"`
	Grants    []string          `json:"grants,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	// Fixed names the limits that the goal sets, in place of each task's own.
	Fixed []string `json:"fixed,omitempty"`
}

func settingsOf(goal *config.Goal) settings { return config.ReadWith[settings](goal) }

// preset is the defaults that suit a benchmark. None raises a cap on dollars.
type preset struct {
	reward, grants []string
	survivors      string
	timeout        time.Duration // for a task that sets none
	hours          float64       // of an attempt
	// byRepository keeps tasks that are set in one repository in one split.
	byRepository bool
}

const (
	terminalBench = "terminal-bench"
	deepSWE       = "deepswe"
)

func presetOf(name string) preset {
	switch name {
	case terminalBench:
		// Its tests install their own tools, and many tasks ask for a daemon.
		return preset{reward: []string{usualKey}, grants: []string{plan.Internet}, survivors: keepAll, timeout: 15 * time.Minute, hours: 48}
	case deepSWE:
		// Its images are pulled, and all that is graded is the repository's files.
		return preset{reward: []string{usualKey}, survivors: stopAll, timeout: 90 * time.Minute, hours: 168, byRepository: true}
	}
	return preset{survivors: keepServers, timeout: 10 * time.Minute}
}

// Describe words the recipe for the config's schema.
func (Recipe) Describe() (about string, with map[string]string) {
	with = solver.Describe(map[string]string{
		"preset":     "Defaults that suit a public benchmark.",
		"reward":     "The keys of reward.json whose mean is the score. The default is `reward`, or else the only key.",
		"max_reward": "The reward that scores 1. The default is 1.",
		"survivors":  "What becomes of processes that the agent leaves. The default, `servers`, stops them unless one listens on a socket.",
		"grants":     "What tasks may ask of Docker, such as `internet`. The runner must offer each with --grant. The default is nothing.",
		"env":        "Values for the tasks' ${NAME} templates, which cannot read the host's variables.",
	})
	return "Measures an agent on tasks in Harbor's format, in Docker.", with
}

// Fill reads `with`, and completes the goal.
func (Recipe) Fill(form config.Form) {
	g, with := form.Goal, form.With(solver.Keys("preset", "reward", "max_reward", "survivors", "grants", "env")...)
	s := settings{Settings: solver.Fill(form, with), MaxReward: 1}
	for _, e := range with {
		switch e.Key {
		case "preset":
			s.Preset = e.Choice(terminalBench, deepSWE)
		case "reward":
			s.Reward = e.Words("[correctness, style]")
		case "max_reward":
			s.MaxReward = e.Amount()
		case "survivors":
			s.Survivors = e.Choice(keepServers, keepAll, stopAll)
		case "grants":
			s.Grants = readGrants(form, e)
		case "env":
			s.Env = e.Texts("{REGION: test}")
		}
	}
	p := presetOf(s.Preset)
	if s.Survivors = cmp.Or(s.Survivors, p.survivors); !form.Has("with grants") {
		s.Grants = p.grants
	}
	if s.Reward == nil {
		s.Reward = p.reward
	}
	s.Fixed = slices.DeleteFunc([]string{"cpus", "memory", "disk", "timeout", "build_timeout"}, func(key string) bool { return !form.Has("runner " + key) })
	g.Runner.Containers, g.Runner.Grants = true, plan.Implied(s.Grants)
	config.WriteWith(g, s)
	p.complete(form)
}

func readGrants(form config.Form, e config.Setting) []string {
	var grants []string
	for _, text := range e.Words("[internet]") {
		grant, ok := plan.ParseGrant(text)
		if grants = append(grants, grant); !ok && text != "" {
			form.Refuse("with grants", textfile.Quote(text)+" is not a grant", "use "+plan.GrantForms)
		}
	}
	return grants
}

// complete gives defaults to the goal's own keys.
func (p preset) complete(form config.Form) {
	const usualFolder = "tasks"
	g := form.Goal
	switch {
	case form.Has("cases"):
	case g.Run == plan.Reference: // with no agent, there is no one to hold tasks back from
		g.Cases.Heldout = usualFolder
	default:
		g.Cases.All = usualFolder
	}
	if !form.Has("runner timeout") {
		g.Runner.Timeout = p.timeout
	}
	if !form.Has("runner disk") {
		g.Runner.Disk = 10 << 30
	}
	if !form.Has("runner processes") {
		g.Runner.Processes = 4096
	}
	if !form.Has("budget hours") {
		g.Budget.Hours = cmp.Or(p.hours, g.Budget.Hours)
	}
}
