package command

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Degrade wraps `run` so that it gives wrong answers, and so that it does worse on
// each metric that ork measures. It can't worsen a number that the verifier prints,
// but through the answers.
func (Recipe) Degrade(goal *config.Goal, _ tree.Tree, memory float64) []plan.Damage {
	var all []plan.Damage
	scored := slices.ContainsFunc(goal.Metrics, func(m config.Metric) bool { return m.Name == "score" })
	if scored || goal.Verify != "" || goal.Compare == config.CompareBase { // or else only the exit status matters
		all = append(all, wrong(goal))
	}
	return append(all, Wasteful(goal, memory)...)
}

// Wasteful returns a damage for each metric of the goal's that ork measures. Each
// goes well past the metric's tolerance, and leaves the answers alone.
func Wasteful(goal *config.Goal, memory float64) []plan.Damage {
	var all []plan.Damage
	for _, m := range goal.Metrics {
		factor := 2 + math.Floor(2*m.Tolerance)
		switch m.Name {
		case "wall", "cpu":
			all = append(all, repeated(goal, "slower", m.Name, int(factor)))
		case "tokens", "usd":
			all = append(all, repeated(goal, "dearer", m.Name, int(factor)))
		case "memory":
			all = append(all, bloated(goal, factor*memory))
		}
	}
	return all
}

// wrong still runs the command, so that it exits as it would have, and only a look
// at its answers can tell.
func wrong(goal *config.Goal) plan.Damage {
	return plan.Damage{Name: "wrong", How: "replaces all that it prints and writes with nonsense", Run: shell(goal) + ` >/dev/null || exit
find "$ORK_OUTPUT" -type f -exec sh -c 'for f; do rm -f "$f"; echo zqx >"$f"; done' sh {} +
echo zqx`}
}

// repeated keeps the answers of its first run, as later ones may find what that left.
func repeated(goal *config.Goal, name, metric string, times int) plan.Damage {
	again := `
spare=$(mktemp -d) && { if [ -f "$ORK_INPUT" ]; then cat "$ORK_INPUT"; fi | ORK_OUTPUT=$spare ` + shell(goal) + ` >/dev/null; rm -rf "$spare"; }`
	return plan.Damage{
		Name: name, How: fmt.Sprintf("does its work %d times", times), Metric: metric,
		Run: shell(goal) + " || exit" + strings.Repeat(again, times-1),
	}
}

// bloated has one process fill a buffer, which counts whether memory is that of the
// box or that of its largest process. It stays within the goal's limit, as a crash
// would say nothing of the metric.
func bloated(goal *config.Goal, bytes float64) plan.Damage {
	const mib, least = 1 << 20, 16
	size := int(min(max(math.Ceil(bytes/mib), least), 0.8*float64(goal.Runner.Memory)/mib))
	return plan.Damage{
		Name: "larger", How: fmt.Sprintf("first fills %d MiB of memory", size), Metric: "memory",
		Run: fmt.Sprintf("dd if=/dev/zero of=/dev/null bs=%d count=1 2>/dev/null\n%s", size*mib, shell(goal)),
	}
}

// shell is the goal's `run` as one simple command.
func shell(goal *config.Goal) string {
	return "sh -c '" + strings.ReplaceAll(goal.Run, "'", `'\''`) + "'"
}
