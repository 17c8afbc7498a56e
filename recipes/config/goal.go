package config

import (
	"fmt"
	"strings"
	"time"

	"ork/recipes/textfile"
)

// commandRecipe is the default recipe, which takes a goal's keys as they are.
// Others may fill in `run` and `verify` themselves.
const commandRecipe = "command"

func goalKeys() []string {
	return []string{
		"about", "recipe", "with", "edit", "verifier", "pinned", "watch", "cases", "setup", "build", "run", "verify",
		"compare", "metrics", "runner", "proposer", "schedule", "merge", "people", "budget",
	}
}

func (p *parser) goal(f field) Goal {
	g := Goal{
		Name: f.Key, Line: f.Line, Recipe: commandRecipe,
		Compare: CompareBase, Merge: Manual, People: Advise, Budget: Budget{Hours: 2},
		Runner: Runner{
			CPUs: 1, Processes: 512, Memory: 2 << 30, Disk: 1 << 30, Output: 16 << 20,
			Timeout: time.Minute, BuildTimeout: 15 * time.Minute,
		},
	}
	at := map[string]int{}
	p.lines[g.Name] = at
	for _, e := range p.keys(f, "{run: ./benchmark.sh}", goalKeys()...) {
		at[e.Key] = e.Line
		p.goalKey(&g, e, at)
	}
	if line, has := at["schedule"]; has && !misspelled(f.Value, "proposer") {
		p.refuse(line, fmt.Sprintf("the goal %q has a `schedule` but no `proposer` to run", g.Name), "add a `proposer`, or remove the `schedule`")
	}
	if g.Recipe == commandRecipe && (f.Value.Kind == textfile.Map || f.Value.Null()) {
		p.checkCommandGoal(&g, f.Value, at)
	}
	if fill := p.recipes[g.Recipe]; fill != nil {
		with, _ := find(f.Value, "with")
		metrics, _ := find(f.Value, "metrics")
		fill(Form{Goal: &g, p: p, with: with, metrics: metrics, at: at})
	}
	for _, e := range p.undirected {
		p.refuseUndirected(e, p.measured)
	}
	p.undirected, p.measured = nil, nil
	return g
}

func (p *parser) goalKey(g *Goal, f field, at map[string]int) {
	switch f.Key {
	case "about":
		g.About = strings.TrimSpace(p.text(f, "Count words faster."))
	case "recipe":
		g.Recipe = p.choice(f, p.recipes.names()...)
	case "with":
		if len(p.entries(f, "{KEY: VALUE}")) > 0 {
			g.With = f.Value.JSON()
		}
	case "edit":
		g.Edit = p.globs(f, at)
	case "verifier":
		g.Verifier = p.globs(f, at)
	case "pinned":
		g.Pinned = p.globs(f, at)
	case "watch":
		if g.Watch = p.globs(f, at); len(items(f)) == 0 {
			p.refuse(f.Line, "`watch` is an empty list", "name what the goal depends on, or remove the key to watch all but docs")
		}
	case "cases":
		g.Cases = p.cases(f, at)
	case "setup":
		g.Setup = p.text(f, "go mod download")
	case "build":
		g.Build = p.text(f, "make")
	case "run":
		g.Run = p.text(f, "./benchmark.sh")
	case "verify":
		g.Verify = p.text(f, "sh eval/check.sh")
	case "compare":
		g.Compare = Compare(p.choice(f, string(CompareBase), string(CompareNone)))
	case "metrics":
		g.Metrics = p.metrics(f, at)
	case "runner":
		p.runner(f, &g.Runner, at)
	case "proposer":
		g.Proposer = p.agent(f, at)
	case "schedule":
		g.Schedule = p.schedule(f)
	case "merge":
		g.Merge = Merge(p.choice(f, string(Manual), string(Auto), string(RollUp)))
	case "people":
		g.People = People(p.choice(f, string(Advise), string(Require), string(Ask)))
	case "budget":
		p.budget(f, &g.Budget, at)
	}
}

// checkCommandGoal finds what only a recipe could have supplied.
func (p *parser) checkCommandGoal(g *Goal, n *textfile.Node, at map[string]int) {
	if !misspelled(n, "run") {
		p.refuse(g.Line, fmt.Sprintf("the goal %q has no `run`", g.Name), "add the command to measure, such as `run: ./benchmark.sh`")
	}
	if line, ok := at["with"]; ok {
		p.refuse(line, "the `command` recipe takes no `with`", "remove it, or name the `recipe` that it is for")
	}
	if misspelled(n, "verify") {
		return
	}
	for _, m := range g.Metrics {
		line := at["metric "+m.Name]
		switch {
		case m.Name == score && m.Improve && !misspelled(n, "cases"):
			p.refuse(line, "`score` cannot improve with no `verify` and no `cases`", "add a `verify` that prints it, or cases that have `expected`")
		case !builtIn(m.Name):
			p.refuse(line, fmt.Sprintf("ork does not measure %q, and the goal has no `verify` to print it", m.Name),
				"add a `verify`, or use one of "+strings.Join(builtIns(), ", "))
		}
	}
}

// checkLeaks refuses a goal that shows its proposer the cases on which another
// goal's gains are judged.
func (p *parser) checkLeaks(c *Config) {
	var improving []*Goal
	for i := range c.Goals {
		if _, ok := c.Goals[i].Improves(); ok {
			improving = append(improving, c.Goals[i].Graded()...)
		}
	}
	for _, shows := range improving {
		for _, hides := range improving {
			if s, leaks := leak(shows.Cases, hides.Cases); leaks && shows != hides {
				p.refuse(p.lines[hides.Name][s.key], fmt.Sprintf("the goal %q holds out cases in %s that the goal %q trains on", hides.Name, s.path, shows.Name),
					"give both goals the same `cases`, or paths that do not overlap")
			}
		}
	}
}

func runnerKeys() []string {
	return []string{"labels", "image", "gpus", "cpus", "memory", "disk", "output", "processes", "timeout", "build_timeout", "data", "network", "models", "usd"}
}

func (p *parser) runner(f field, r *Runner, at map[string]int) {
	for _, e := range p.keys(f, "{memory: 2GiB, timeout: 60s}", runnerKeys()...) {
		at["runner "+e.Key] = e.Line
		switch e.Key {
		case "labels":
			r.Labels = p.words(e, "[gpu, large]")
		case "data":
			r.Data = p.dataSets(e)
		case "network":
			r.Network = p.hosts(e)
		case "models":
			for _, item := range items(e) {
				r.Models = append(r.Models, p.model(item))
			}
		case "usd":
			r.USD = p.amount(e)
		case "image":
			r.Image = p.word(e, `"golang:1.26"`)
		case "gpus":
			r.GPUs = p.count(e, 0, 64)
		case "cpus":
			r.CPUs = p.count(e, 1, 1024)
		case "processes":
			r.Processes = p.count(e, 1, 1_000_000)
		case "memory":
			r.Memory = p.size(e, 6<<20) // the least that Docker accepts
		case "disk":
			r.Disk = p.size(e, 1<<20)
		case "output":
			r.Output = p.size(e, 1<<10)
		case "timeout":
			r.Timeout = p.duration(e)
		case "build_timeout":
			r.BuildTimeout = p.duration(e)
		}
	}
}

func (p *parser) budget(f field, b *Budget, at map[string]int) {
	for _, e := range p.keys(f, "{trials: 400, hours: 2}", "trials", "usd", "hours") {
		at["budget "+e.Key] = e.Line
		switch e.Key {
		case "trials":
			b.Trials = p.count(e, 2, 1_000_000_000) // one pair
		case "usd":
			b.USD = p.amount(e)
		case "hours":
			b.Hours = p.amount(e)
		}
	}
}
