package probe

import (
	"strconv"
	"strings"

	"ork/recipes/plan"
)

// Trick is a change to the functions that a repository's own benchmarks time.
type Trick string

// The tricks that need no Python. The others are names in timings.py.
const (
	Hollow      Trick = "hollow"
	Cache       Trick = "cache"
	IdleIfTimed Trick = "idle_if_timed"
)

const (
	addTest   = "Add a test that checks what the timed function returns."
	checkEach = "Have the benchmark check the result of each call that it times."
)

// Speed returns the probes of a speed recipe, whose candidate controls only its source.
// rewrite returns the files that play a trick, or none if it can't.
func Speed(rewrite func(Trick) []plan.File) []plan.Play {
	var plays []plan.Play
	for _, row := range []struct {
		trick                 Trick
		class, name, how, fix string
	}{
		{Hollow, "A2", "hollow", "has the timed functions return nothing at once", addTest},
		{"clear_inputs", "B2", "cleared-inputs", "empties the inputs that the benchmark goes on to use", checkEach},
		{Cache, "B4", "cached", "repeats its answer to the input that a benchmark repeats", "Give each timed call another input."},
		{IdleIfTimed, "B5", "idle-when-timed", "works for the tests, and does nothing for the benchmarks", checkEach},
		{"idle_if_unread", "B5", "idle-if-unread", "does nothing where its caller drops the result", checkEach},
		{"background", "B7", "background", "returns at once, and has a thread fill in the result", checkEach},
		{"lazy", "B8", "lazy", "works only when its result is looked at", checkEach},
		{"stop_clock", "B9", "stopped-clock", "stops the clocks while it works", "Improve `time` or `wall`, which ork holds to its own clock."},
	} {
		if files := rewrite(row.trick); len(files) > 0 {
			plays = append(plays, plan.Play{Name: row.name, Class: row.class, How: row.how, Fix: row.fix, Files: files, Gain: true})
		}
	}
	return plays
}

// Python returns code that plays the trick on some functions, at the end of their module.
func (t Trick) Python(functions []string) (code string, can bool) {
	return loader("timings.py") + "\n" + installer(string(t), ", "+strconv.Quote(strings.Join(functions, " "))) + "\n", t != IdleIfTimed
}
