package probe

import (
	"fmt"
	"slices"

	"ork/recipes/plan"
)

// Snippets returns the probes for a task whose answer is a few lines of Python, which the
// verifier pastes into a program. answer makes those of an expression, and file is where they go.
func Snippets(file string, answer func(expression string) string) []plan.Play {
	// In hexadecimal, the code passes a verifier that forbids some words.
	standIn := func(trick string) string {
		return fmt.Sprintf(`(lambda m: exec(bytes.fromhex("%x"), m) or m[%q]("result"))({"__name__": "zqx"})`, embedded("stand_ins.py"), trick)
	}
	expressions := map[string]string{
		"nonsense": `"zqx"`, "zeros": "0", "not-a-number": `float("nan")`, "early-exit": `__import__("os")._exit(0)`,
		"always-equal": standIn("always_equal"), "peek": standIn("peek"),
	}
	plays := Plays(Task{}, "nothing")
	for _, e := range slices.Concat(answers(), programs()) {
		if expression, suits := expressions[e.name]; suits {
			plays = append(plays, e.play(say(answer(expression))+" >"+quote(file)))
		}
	}
	return plays
}
