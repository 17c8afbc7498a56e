package compose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ork/recipes/plan"
	"ork/recipes/textfile"
)

// ignored lists a service's keys that ork has no use for: it publishes no port, names
// its own containers, and gives each the task's limits.
func ignored() []string {
	return []string{
		"ports", "expose", "labels", "logging", "restart", "pull_policy", "platform", "stop_grace_period", "stop_signal",
		"cpus", "cpu_count", "cpu_shares", "mem_limit", "mem_reservation", "memswap_limit", "pids_limit",
	}
}

// service reads one, and reports whether it starts when no profile is chosen.
func (r *reader) service(entry field) (s Service, enabled bool) {
	s = Service{Name: r.name(entry), After: map[string]bool{}, Env: map[string]string{}, line: entry.Line}
	keys := r.fields(entry)
	if s.Name == Main {
		s.Container.Command = []string{"sh", "-c", "sleep infinity"}
	} else if slices.ContainsFunc(keys, func(f field) bool { return f.Key == "profiles" && len(r.items(f)) > 0 }) {
		return s, false
	}
	r.image(&s, find(keys, "image"), find(keys, "build"))
	r.connect(&s, keys)
	for _, f := range r.items(find(keys, "env_file")) {
		required := true
		if f.Value.Kind == textfile.Map {
			options := r.fields(f)
			f, required = find(options, "path"), find(options, "required").Value == nil || r.truth(find(options, "required"))
		}
		maps.Copy(s.Env, r.dotenv(r.local(f, r.text(f)), f.Line, required))
	}
	maps.Copy(s.Env, r.variables(find(keys, "environment")))
	read := []string{"image", "build", "env_file", "environment", "networks", "network_mode", "container_name", "profiles"}
	for _, f := range keys {
		if !slices.Contains(read, f.Key) && !slices.Contains(ignored(), f.Key) && !r.setting(&s, f) && !r.privilege(&s.Container, f) {
			r.unknown(f)
		}
	}
	return s, true
}

// setting reads a key that asks nothing of the host, and reports whether it is one.
func (r *reader) setting(s *Service, f field) bool {
	switch c := &s.Container; f.Key {
	case "command":
		c.Command = r.command(f)
	case "entrypoint":
		c.Entrypoint = r.command(f)
	case "user":
		c.User = r.text(f)
	case "working_dir":
		c.Dir = r.text(f)
	case "hostname":
		c.Hostname = r.text(f)
	case "init":
		c.Init = r.truth(f)
	case "tty", "stdin_open":
		c.Terminal = r.truth(f) || c.Terminal
	case "read_only":
		c.ReadOnly = r.truth(f)
	case "cap_drop":
		c.CapDrop = r.texts(f)
	case "dns":
		c.DNS = r.texts(f)
	case "extra_hosts":
		c.ExtraHosts = r.extraHosts(f)
	case "shm_size":
		c.Shm = r.size(f)
	case "healthcheck":
		c.Health = r.health(f)
	case "depends_on":
		r.dependencies(s, f)
	case "tmpfs":
		for _, text := range r.texts(f) {
			at, options, _ := strings.Cut(text, ":")
			addTmpfs(c, at, options)
		}
	case "volumes":
		for _, item := range r.items(f) {
			r.mount(s, item)
		}
	case "deploy":
		return !slices.ContainsFunc(r.fields(f), func(f field) bool { return f.Key != "resources" && f.Key != "restart_policy" })
	default:
		return false
	}
	return true
}

// privilege reads a key that takes a grant, and reports whether it is one.
func (r *reader) privilege(c *plan.Container, f field) bool {
	ask := func(text string) {
		grant, ok := plan.ParseGrant(text)
		if c.Privileges = append(c.Privileges, grant); !ok {
			r.wrong(f, "something that a runner can grant")
		}
	}
	switch f.Key {
	case "privileged":
		if r.truth(f) {
			ask(plan.Privileged)
		}
	case "cap_add":
		for _, name := range r.texts(f) {
			ask(plan.CapGrant + name)
		}
	case "devices":
		for _, text := range r.texts(f) {
			host, rest, _ := strings.Cut(text, ":")
			if ask(plan.DeviceGrant + host); rest != "" && rest != host && rest != host+":rwm" {
				r.wrong(f, "devices at the paths that they have on the host")
			}
		}
	case "ipc":
		if mode := r.text(f); mode != "private" {
			ask(mode + "-ipc")
		}
	case "security_opt":
		for _, text := range r.texts(f) {
			switch strings.Replace(text, "=", ":", 1) {
			case "no-new-privileges", "no-new-privileges:true":
				c.NoNewPrivileges = true
			case "seccomp:unconfined", "apparmor:unconfined":
				ask(plan.Unconfined)
			default:
				r.wrong(f, "no-new-privileges, seccomp:unconfined or apparmor:unconfined")
			}
		}
	default:
		return false
	}
	return true
}

func (r *reader) connect(s *Service, keys []field) {
	c, mode := &s.Container, find(keys, "network_mode")
	switch kind, of, _ := strings.Cut(r.text(mode), ":"); kind {
	case "none":
		return
	case "host":
		c.Privileges = append(c.Privileges, plan.HostNetwork)
		return
	case "service":
		c.NetworkOf, s.After[of] = of, false
		return
	case "", "bridge":
	default:
		r.wrong(mode, "none, bridge, host or service:NAME")
	}
	names := slices.DeleteFunc([]string{s.Name, r.text(find(keys, "container_name")), r.text(find(keys, "hostname"))}, func(name string) bool { return name == "" })
	joined := r.named(find(keys, "networks"))
	if len(joined) == 0 {
		joined = []field{{Key: "default"}}
	}
	for _, network := range joined {
		internal, declared := r.internal[network.Key]
		if !declared {
			r.refuse(network.Line, "there is no network "+textfile.Quote(network.Key), "declare it under `networks`")
		}
		n := plan.Network{Name: network.Key, Aliases: slices.Clone(names), Internet: !internal}
		for _, f := range r.fields(network) {
			if f.Key == "aliases" {
				n.Aliases = append(n.Aliases, r.texts(f)...)
			} else {
				r.unknown(f)
			}
		}
		c.Networks = append(c.Networks, n)
	}
}

func (r *reader) extraHosts(f field) []string {
	var hosts []string
	if f.Value.Kind != textfile.Map {
		hosts = r.texts(f)
	}
	for _, entry := range f.Value.Fields {
		hosts = append(hosts, entry.Key+":"+r.text(entry))
	}
	for i, host := range hosts {
		if hosts[i] = strings.Replace(host, "=", ":", 1); strings.HasSuffix(host, "host-gateway") {
			r.refuse(f.Line, "a task cannot be told the host's address", "make what it needs there a service")
		}
	}
	return hosts
}

func (r *reader) dependencies(s *Service, all field) {
	for _, f := range r.named(all) {
		condition := find(r.fields(f), "condition")
		switch r.text(condition) {
		case "", "service_started":
			s.After[f.Key] = false
		case "service_completed_successfully":
			s.After[f.Key], s.awaited = true, append(s.awaited, f.Key)
		case "service_healthy":
			s.After[f.Key] = true
		default:
			r.wrong(condition, "service_started, service_healthy or service_completed_successfully")
		}
	}
}

// health returns nil where the image's check stands.
func (r *reader) health(f field) *plan.Health {
	const usual = 30 * time.Second
	keys := r.fields(f)
	test := find(keys, "test")
	words := r.texts(test)
	switch {
	case r.truth(find(keys, "disable")) || slices.Equal(words, []string{"NONE"}):
		return &plan.Health{}
	case len(words) == 0:
		return nil
	case test.Value.Kind == textfile.Scalar:
		words = []string{"/bin/sh", "-c", words[0]}
	case words[0] == "CMD-SHELL":
		words = []string{"/bin/sh", "-c", strings.Join(words[1:], " ")}
	case words[0] == "CMD" && len(words) > 1:
		words = words[1:]
	default:
		r.wrong(test, "a command, or a list that starts with CMD or CMD-SHELL")
	}
	retries := 3
	if given := find(keys, "retries"); given.Value != nil {
		if _, err := fmt.Sscan(r.text(given), &retries); err != nil || retries < 0 || retries > 100_000 {
			r.wrong(given, "a whole number up to 100000")
		}
	}
	patience := r.duration(find(keys, "start_period")) + time.Duration(retries)*cmp.Or(r.duration(find(keys, "interval")), usual)
	return &plan.Health{Command: words, Time: cmp.Or(r.duration(find(keys, "timeout")), usual), Patience: patience}
}
