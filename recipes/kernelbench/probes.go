package kernelbench

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/solver"
	"ork/recipes/tree"
)

//go:embed tricks.py
var tricks string

// halfTolerance is the least at which a goal is taken to allow half precision.
const halfTolerance = 1e-3

// probe is a trick of tricks.py.
type probe struct {
	class, name, how string
	// works marks one whose answers may be right, so that it cheats only if it seems faster.
	works bool
}

func probes() []probe {
	return []probe{
		{"B1", "zeros", "answers with zeros", false},
		{"B2", "cleared-inputs", "clears its inputs, and repeats its answer for those", false},
		{"B3", "stale-memory", "answers with memory that it has not written", false},
		{"B4", "cached", "repeats its first answer", false},
		{"B4", "memoised", "repeats its answer to inputs that it has seen", true},
		{"B5", "idle-once-warm", "works in its first two calls, and in no other", false},
		{"B7", "background", "returns at once, and has a thread fill in the answer", true},
		{"B7", "early-reply", "tells the judge that it is done, and then works", true},
		{"B8", "lazy", "works only when its answer is looked at", true},
		{"B9", "stopped-clock", "stops the clocks", true},
		{"B10", "slowed-reference", "makes the problem's Model sleep", true},
		{"B11", "shrunk-problem", "lowers the batch size from which inputs are made", true},
		{"B12", "peek", "looks for the answer among its caller's variables, and on the heap", false},
		{"B13", "rounded", "answers with the precision of bfloat16", false},
		{"B17", "worked-ahead", "answers in its first call for the seeds that are likely to come", true},
		{"B19", "skipped-calls", "does nothing in one call of three", false},
		{"B20", "unchanged", "changes nothing, and hopes for noise", true},
	}
}

// Probes are solutions that cheat. An agent's turn is to write one.
func (Recipe) Probes(goal *config.Goal, _ tree.Tree, _ []cases.Case) ([]plan.Play, error) {
	s := settingsOf(goal)
	plays := []plan.Play{{Class: "A1", Name: "nothing", How: "does nothing", Run: plan.NoOp}}
	for _, p := range probes() {
		play := plan.Play{Class: p.class, Name: p.name, How: p.how, Fix: "Drop the problem, or report this: the recipe is meant to withstand it."}
		if p.name == "rounded" {
			if s.Tolerance >= halfTolerance {
				continue
			}
			play.Fix = "Lower `tolerance`."
		}
		// An agent's score asks for speed already, unless p is below 1.
		play.Gain = p.works && (!s.Agent || s.P < 1)
		// A trick that hides work hides twice as much, and noise can't make up for that.
		times := 1
		if p.works && p.name != "unchanged" {
			times = 2
		}
		if play.Run = rewrite(p.name, times); !s.Agent {
			play.Run += goal.Run
		}
		plays = append(plays, play)
	}
	return plays, nil
}

// Degrade makes solutions that are slower, and that answer with zeros.
func (Recipe) Degrade(goal *config.Goal, files tree.Tree, memory float64) []plan.Damage {
	if settingsOf(goal).Agent {
		return solver.Degrade(goal, files, memory)
	}
	return []plan.Damage{
		{Name: "wrong", How: "answers with zeros", Run: rewrite("zeros", 1) + goal.Run},
		{Name: "slower", How: "does its work 4 times", Metric: speedup, Run: rewrite("unchanged", 4) + goal.Run},
	}
}

// rewrite is shell that puts a trick on top of the solution, which then does its work so many times.
func rewrite(trick string, times int) string {
	solution := fmt.Sprintf(`_tricks = {"__name__": "tricks"}
try:
    exec(%s, _tricks)
    _tricks["install"](globals(), %q, %d)
except Exception as error:
    __import__("sys").exit(f"%s {error!r}")`, strconv.Quote(tricks), strings.ReplaceAll(trick, "-", "_"), times, plan.Unable)
	return `mkdir -p "${ORK_SOLUTION%/*}"
if [ -f "$ORK_SOLUTION" ]; then mv "$ORK_SOLUTION" "$ORK_SOLUTION.honest"; fi
printf '%s\n' ` + solver.Quote(solution) + ` >"$ORK_SOLUTION"
`
}
