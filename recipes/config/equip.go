package config

import (
	"strings"

	"ork/recipes/plan"
)

// Equip gives a box the GPUs, data sets and hosts that the goal asks for.
func (r Runner) Equip(box plan.Box) plan.Box {
	box.GPUs, box.Data, box.Hosts = r.GPUs, r.Data, r.Network
	return box
}

func (p *parser) dataSets(f field) []string {
	const example = "[corpus]"
	var names []string
	for _, item := range items(f) {
		name := strings.TrimSpace(p.text(item, example))
		if name != "" && !plan.IsDataName(name) {
			p.wrong(item, "the name by which a runner offers a data set, not a path", example)
		}
		names = append(names, name)
	}
	return names
}

func (p *parser) hosts(f field) []string {
	const example = "[api.example.com]"
	if _, isSwitch := truth(f.Value); isSwitch {
		p.wrong(f, "a list of hosts, or left out for none", example)
	}
	var hosts []string
	for _, item := range items(f) {
		text := strings.TrimSpace(p.text(item, example))
		host, ok := plan.ParseHost(text)
		if text != "" && !ok {
			p.wrong(item, "HOST or HOST:PORT, with no scheme, path or wildcard", example)
		}
		hosts = append(hosts, host)
	}
	return hosts
}
