package harbor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ork/recipes/harbor/task"
	"ork/recipes/solver"
)

// bash is the shell that Harbor runs a task's commands with. An image may lack it.
const bash = `"$(command -v bash || echo /bin/sh)"`

func inBash(script string) string { return bash + " -c " + solver.Quote(script) }

// logged sends a script's output to files, and then prints their ends. Were it left on
// the step's own streams, a server that the script starts would lose them as the step ends.
func logged(script, stem string) string {
	return fmt.Sprintf("(\n%s\n) >%s.out 2>%[2]s.err; status=$?; tail -c 4000 %[2]s.out; tail -c 4000 %[2]s.err >&2; (exit $status)", script, stem)
}

// anyStatus has a turn graded however it ended. Only an agent's exit status says that it is broken.
const anyStatus = "; true"

const (
	testLog  = verifierLogs + "/test-stdout.txt"
	runTests = `[ -x ` + testsDir + "/" + task.TestScript + ` ] || chmod +x ` + testsDir + "/" + task.TestScript + `
` + bash + ` -c ` + testsDir + "/" + task.TestScript + ` >` + testLog + ` 2>&1; status=$?; tail -c 4000 ` + testLog + `; exit $status`
)

// belowLeast exits 3 if it is sure that a reward is below $LEAST.
const belowLeast = `{ text = text $0 }
END {
	if (FILENAME ~ /json$/) {
		at = index(text, "\"" ENVIRON["KEY"] "\""); if (!at) exit 0
		text = substr(text, at + length(ENVIRON["KEY"]) + 2); sub(/^[ \t]*:/, "", text)
	}
	if (text ~ /^[ \t]*-?[0-9]/ && text + 0 < ENVIRON["LEAST"] + 0) exit 3
}`

// goOn fails where further steps would not count. It only saves their cost: Read decides
// which steps count, from the rewards themselves.
func goOn(least map[string]float64) string {
	lines := []string{"cd " + verifierLogs + "; file=" + rewardJSON + "; [ -e $file ] || file=" + rewardText + "; [ -e $file ] || exit"}
	for _, key := range slices.Sorted(maps.Keys(least)) {
		lines = append(lines, fmt.Sprintf("KEY=%s LEAST=%v awk %s $file; [ $? != 3 ] || exit", solver.Quote(key), least[key], solver.Quote(belowLeast)))
	}
	return strings.Join(lines, "\n")
}
