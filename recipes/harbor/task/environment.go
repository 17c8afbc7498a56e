package task

import (
	"cmp"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"ork/recipes/harbor/compose"
	"ork/recipes/textfile"
)

// The network modes.
const (
	public    = "public"
	noNetwork = "no-network"
	allowlist = "allowlist"
)

var testsFolder = regexp.MustCompile(`(?m)^[^#\n]*[\s"'=>]/tests\b`)

// environment reads the one that a folder defines.
func (l *loader) environment(dir string, t environmentTable) *Environment {
	e := &Environment{
		Workdir: t.Workdir, Health: l.health(t.Health), GPUs: int(l.number("gpus", t.GPUs, 64)),
		CPUs: int(math.Ceil(l.number("cpus", t.CPUs, 1024))), Memory: l.size("memory", t.MemoryMB, t.Memory), Disk: l.size("storage", t.StorageMB, t.Storage),
		BuildTime: l.seconds("build_timeout_sec", t.BuildTimeout, 10*time.Minute),
	}
	if t.TPU != nil || t.OS != "" && !strings.EqualFold(t.OS, "linux") {
		l.refuse("this task needs a TPU, or a system other than Linux", "leave it out of the goal's cases")
	}
	if e.Workdir != "" && !path.IsAbs(e.Workdir) {
		l.refuse("`workdir` is not an absolute path", "start it with /")
	}
	if t.Mode == "" && t.Hosts == nil && t.AllowInternet != nil && !*t.AllowInternet {
		t.Mode = noNetwork
	}
	l.restrict(e, t.networkTable)

	files, env, variables := l.files.Sub(dir), l.resolve(t.Env), map[string]string{}
	maps.Copy(variables, l.variables)
	maps.Copy(variables, env)
	services, err := compose.Load(compose.Project{Dir: l.dir + "/" + dir, Files: files, Image: t.Image, Variables: variables, Trees: l.trees})
	e.Services, l.err = services, cmp.Or(l.err, err)
	for _, s := range services {
		if s.Name != compose.Main {
			continue
		}
		if maps.Copy(s.Env, env); s.Container.ReadOnly {
			l.refuse("the service `main` is read-only, so it cannot be given its task", "remove its `read_only`")
		}
	}
	if dockerfile := dir + "/" + compose.Dockerfile; l.has(dockerfile) {
		e.OwnsTests = testsFolder.MatchString(l.text(dockerfile))
	} else if len(files) > 0 && !l.has(dir+"/"+compose.File) {
		e.Upload = l.trees.Add(files)
	}
	return e
}

// restrict holds an environment to one more rule for its network.
func (l *loader) restrict(e *Environment, policy networkTable) {
	if l.oneOf("network_mode", policy.Mode, public, noNetwork, allowlist); len(policy.Hosts) > 0 && policy.Mode != allowlist {
		l.refuse("`allowed_hosts` is set where `network_mode` is not "+textfile.Quote(allowlist), "set the mode, or remove the hosts")
	}
	if policy.Mode == noNetwork || policy.Mode == allowlist {
		e.policies = append(e.policies, policy)
	}
}

// Public reports whether all that runs in the environment may use the internet.
func (e *Environment) Public() bool { return len(e.policies) == 0 }

// Allows reports whether all that runs in it may reach a host.
func (e *Environment) Allows(host string) bool {
	return !slices.ContainsFunc(e.policies, func(policy networkTable) bool {
		return !slices.ContainsFunc(policy.Hosts, func(allowed string) bool {
			suffix, wild := strings.CutPrefix(strings.TrimSuffix(strings.ToLower(allowed), "."), "*")
			return host == suffix || wild && strings.HasPrefix(suffix, ".") && strings.HasSuffix(host, suffix)
		})
	})
}

func (e *Environment) has(service string) bool {
	return slices.ContainsFunc(e.Services, func(s compose.Service) bool { return s.Name == service })
}

// health allows a check as long as Harbor's tries would take, and tries more often.
func (l *loader) health(t *healthTable) *Command {
	if t == nil {
		return nil
	}
	if t.Command == "" {
		l.refuse("a `healthcheck` has no `command`", "add one")
	}
	waits := time.Duration(max(cmp.Or(l.number("retries", t.Retries, 10_000), 3)-1, 0))
	return &Command{
		Script: t.Command, Time: l.seconds("timeout_sec", t.Timeout, 30*time.Second),
		Patience: l.seconds("start_period_sec", t.StartPeriod, 0) + waits*l.seconds("interval_sec", t.Interval, 5*time.Second),
	}
}
