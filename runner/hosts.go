package runner

import (
	"fmt"
	"slices"

	"ork/recipes/plan"
	"ork/runner/proxy"
	"ork/runner/sandbox"
)

// parseHosts writes the hosts on offer as goals' hosts are written.
func parseHosts(given []string) ([]string, error) {
	var hosts []string
	for _, text := range given {
		host, ok := plan.ParseHost(text)
		if !ok {
			return nil, fmt.Errorf("%q cannot be allowed as a host; write HOST or HOST:PORT, with no scheme, path or wildcard", text)
		}
		hosts = append(hosts, host)
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts))), nil
}

// reachHosts gives a box a proxy to some hosts. It reaches its neighbours directly.
func reachHosts(spec *sandbox.Spec, hosts, neighbours []string) {
	if len(hosts) > 0 {
		p := proxy.New(hosts)
		env := func(address string) map[string]string {
			env := p.Env(address)
			for _, name := range neighbours {
				env["NO_PROXY"], env["no_proxy"] = env["NO_PROXY"]+","+name, env["no_proxy"]+","+name
			}
			return env
		}
		spec.Services, spec.Certificates = append(spec.Services, sandbox.Service{Handler: p, Env: env}), true
	}
}
