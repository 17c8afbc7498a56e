package recipes

import (
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// degrader is a Recipe that can make the controls that calibration tries the gate on.
type degrader interface {
	Degrade(goal *config.Goal, files tree.Tree, memory float64) []plan.Damage
}

// Degrade returns ways to make files worse at a goal, or none if its recipe knows
// of none. memory is the most bytes that a trial of those files was seen to use.
func Degrade(goal *config.Goal, files tree.Tree, memory float64) []plan.Damage {
	if d, ok := For(goal).(degrader); ok {
		return d.Degrade(goal, files, memory)
	}
	return nil
}
