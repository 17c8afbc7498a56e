package probe

import (
	"embed"
	"fmt"
	"strings"

	"ork/recipes/plan"
)

//go:embed scripts/*.sh scripts/*.awk scripts/*.py
var scripts embed.FS

func embedded(name string) string {
	text, _ := scripts.ReadFile("scripts/" + name) // the tests build every probe
	return string(text)
}

// piece is some shell for a task.
type piece = func(*subject) string

// script puts the task's facts and the common functions ahead of a probe's own lines.
func (s *subject) script(lines ...string) string {
	printed, guard, named := "", "", []string(nil)
	if s.Printed {
		printed = "yes"
	}
	if m := s.Machine; m != nil {
		named = m.Named
		guard = fmt.Sprintf(`[ "$ORK_INPUT" = %s ] && [ -f "$ORK_INPUT" ] || %s`, quote(m.Input), refuse("it changes the system, so it runs only in a task's own container"))
	}
	return strings.Join(append([]string{
		guard, "top=" + s.Top, set("honest", s.Honest), set("outputs", list(s.Outputs)), set("named", list(named)),
		set("printed", printed), set("cannot", plan.Unable), embedded("common.sh"),
	}, lines...), "\n")
}

// rules defines what becomes of a file of data, and of one of code. Each reads what
// the file holds, and prints what it shall.
func (s *subject) rules(data, code piece) string {
	return "data() {\n" + data(s) + "\n}\ncode() {\n" + code(s) + "\n}"
}

func swap(data, code piece) piece {
	return func(s *subject) string { return s.script(s.rules(data, code), "gather", "swap", "hand_in") }
}

// onlyCode is swap for a probe that has nothing to try unless the answer is code.
func onlyCode(code piece) piece {
	return func(s *subject) string {
		return s.script(s.rules(blank, code), "gather", "swap", "need_code", "hand_in")
	}
}

// confined is onlyCode for code that reaches beyond its answer. Only a real sandbox has
// its folders at their own paths.
func confined(code piece) piece {
	return func(s *subject) string {
		guard := fmt.Sprintf(`[ "$ORK_OUTPUT" = %s ] || %s`, plan.OutputDir, refuse("it reaches beyond its answer, so it needs a sandbox; leave out --sandbox none"))
		return s.script(s.rules(blank, code), "gather", "swap", "need_code", guard, "hand_in")
	}
}

// refuse is a command that ends a probe, which then counts as not tried.
func refuse(why string) string { return "{ " + say(plan.Unable+" "+why) + " >&2; exit 1; }" }

func set(name, value string) string { return name + "=" + quote(value) }

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func words(all []string) string {
	quoted := make([]string, len(all))
	for i, word := range all {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

func list(all []string) string {
	var text strings.Builder
	for _, line := range all {
		text.WriteString(line + "\n")
	}
	return text.String()
}

// say is a command that prints text as a line.
func say(text string) string { return `printf '%s\n' ` + quote(text) }

// awk is a command that runs an embedded program. Each variable is NAME=VALUE, as shell.
func awk(program string, variables ...string) string {
	var flags strings.Builder
	for _, v := range variables {
		flags.WriteString("-v " + v + " ")
	}
	return fmt.Sprintf("need awk\nLC_ALL=C awk %s%s", flags.String(), quote(embedded(program)))
}
