package config

import "ork/recipes/plan"

// Equip gives a box the GPUs, data sets and hosts that the goal asks for.
func (r Runner) Equip(box plan.Box) plan.Box {
	box.GPUs, box.Data, box.Hosts = r.GPUs, r.Data, r.Network
	return box
}
