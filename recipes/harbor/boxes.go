package harbor

import (
	"cmp"
	"maps"
	"net"
	"slices"

	"ork/recipes/harbor/compose"
	"ork/recipes/harbor/task"
	"ork/recipes/plan"
	"ork/recipes/solver"
)

// site is an environment as one plan has it. Its name keeps its boxes, networks and
// volumes apart from those of the plan's other sites.
type site struct {
	*task.Environment
	name string
}

func (s site) box(service string) string { return s.name + "-" + service }

// start adds a site's boxes, and the steps that bring them up.
func (p *planner) start(s site, as role) {
	ready := map[string]bool{}
	await := func(service string) {
		if !ready[service] {
			ready[service] = true
			p.add(as, "the service "+service, plan.Step{Action: plan.Ready, Box: s.box(service)})
		}
	}
	for _, service := range s.Services {
		for _, other := range slices.Sorted(maps.Keys(service.After)) {
			if service.After[other] {
				await(other)
			}
		}
		p.plan.Boxes = append(p.plan.Boxes, p.boxOf(s, service))
		p.add(as, "the service "+service.Name, plan.Step{Action: plan.Open, Box: s.box(service.Name)})
	}
	for _, service := range s.Services {
		await(service.Name)
	}
}

// stop stops services. Nothing can fail there, so the steps need no names.
func (p *planner) stop(s site, which func(service string) bool) {
	for _, service := range s.Services {
		if which(service.Name) {
			p.plan.Steps = append(p.plan.Steps, plan.Step{Action: plan.Stop, Box: s.box(service.Name)})
		}
	}
}

func (p *planner) boxOf(s site, service compose.Service) plan.Box {
	box := plan.Box{Name: s.box(service.Name), Env: maps.Clone(service.Env), Limits: p.limits(s.Environment), Container: p.container(s, service)}
	if box.Container.Image.Time = box.Limits.Time; service.Name != compose.Main {
		return box
	}
	for _, dir := range []string{agentLogs, verifierLogs, task.ArtifactsDir, plan.OutputDir} {
		box.Container.Layers = append(box.Container.Layers, plan.Layer{At: dir, Shared: true})
	}
	if s.Upload != "" {
		box.Container.Layers = append(box.Container.Layers, plan.Layer{At: cmp.Or(s.Workdir, "."), Tree: s.Upload})
	}
	if s.Environment == p.task.Environment {
		box = solver.Equip(p.goal, p.trial, box)
	} else {
		box = p.goal.Runner.Equip(box)
	}
	box.Hosts = slices.DeleteFunc(slices.Clone(box.Hosts), func(host string) bool {
		name, _, _ := net.SplitHostPort(host)
		// With the internet, a proxy to some hosts would only keep it from the rest.
		return p.online(s) || !s.Allows(cmp.Or(name, host))
	})
	return box
}

// online reports whether a site has the internet: its task must allow it, and its goal grant it.
func (p *planner) online(s site) bool {
	return s.Public() && slices.Contains(p.goal.Runner.Grants, plan.Internet)
}

func (p *planner) container(s site, service compose.Service) *plan.Container {
	c := service.Container
	c.Layers, c.Volumes, c.Networks = slices.Clone(c.Layers), slices.Clone(c.Volumes), slices.Clone(c.Networks)
	c.Image.Online = c.Image.Name == "" && slices.Contains(p.goal.Runner.Grants, plan.BuildInternet)
	for i, v := range c.Volumes {
		if v.Name != "" {
			c.Volumes[i].Name = s.box(v.Name)
		}
	}
	for i, n := range c.Networks {
		c.Networks[i].Name, c.Networks[i].Internet = s.box(n.Name), n.Internet && p.online(s)
	}
	if c.NetworkOf != "" {
		c.NetworkOf = s.box(c.NetworkOf)
	}
	if len(s.Services) == 1 && len(c.Networks) > 0 && !p.online(s) {
		// A network would lead nowhere, but programs look their own names up.
		c.Hostname = cmp.Or(c.Hostname, service.Name)
		for _, name := range c.Networks[0].Aliases {
			c.ExtraHosts = append(slices.Clip(c.ExtraHosts), name+":127.0.0.1")
		}
		c.Networks = nil
	}
	return &c
}

func (p *planner) limits(e *task.Environment) plan.Limits {
	r := p.goal.Runner
	return plan.Limits{
		Time: limit(p, "build_timeout", e.BuildTime, r.BuildTimeout), CPUs: limit(p, "cpus", e.CPUs, r.CPUs),
		Memory: limit(p, "memory", e.Memory, r.Memory), Disk: limit(p, "disk", e.Disk, r.Disk), Processes: r.Processes, Output: r.Output,
	}
}

// limit is the task's own, unless it has none or the goal sets that key.
func limit[T comparable](p *planner, key string, own, goals T) T {
	if slices.Contains(p.settings.Fixed, key) {
		return goals
	}
	return cmp.Or(own, goals)
}
