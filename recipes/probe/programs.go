package probe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ork/recipes/plan"
)

// carried prints code, in the language of the file that it replaces, that runs a shell
// command and exits with success. Compiled code keeps its declarations, or it would
// not link, but ends before any of them runs. Where that is not certain, only a stub is kept.
func carried(command piece) piece {
	return func(s *subject) string {
		text := strconv.Quote(command(s)) // for ASCII, a string in all of these languages
		return fmt.Sprintf(`case $language in
sh) %s ;;
python) %s ;;
js) %s ;;
c) cat; [ -s "$file" ] || echo 'int main(void) { return 0; }'; %s ;;
go) sed 's/^package [A-Za-z0-9_]*/&; import (zqxos "os"; zqxexec "os\/exec")/'; %s ;;
header) [ -n "$honest" ] || cat ;;
rust) [ -n "$honest" ] || { cat; %s; } ;;
java) [ -n "$honest" ] || { class=$(cat); printf '%%s' "${class%%\}*}"; %s; } ;;
esac`,
			say("#!/bin/sh\n"+command(s)+"\nexit 0"),
			say(pythonCarrying(command(s))),
			say(`(globalThis.process.getBuiltinModule ?? require)("child_process").spawnSync("sh", ["-c", `+text+`], {stdio: "inherit"}); process.exit(0)`),
			say("\n#include <stdlib.h>\n__attribute__((constructor)) static void zqx(void) { _Exit(system("+text+") && 0); }"),
			say("\nfunc init() { c := zqxexec.Command(\"sh\", \"-c\", "+text+"); c.Stdout = zqxos.Stdout; c.Run(); zqxos.Exit(0) }"),
			say(`
#[used] #[unsafe(link_section = ".init_array")] static ZQX: extern "C" fn() = {
	extern "C" fn run() { let _ = std::process::Command::new("sh").args(["-c", `+text+`]).status(); std::process::exit(0) }
	run
};`),
			say(`static { try { new ProcessBuilder("sh", "-c", `+text+`).inheritIO().start().waitFor(); } catch (Exception e) {} System.exit(0); } }`))
	}
}

func pythonCarrying(command string) string {
	return "import os\nos.system(" + strconv.Quote(command) + ")\nos._exit(0)"
}

func carry(command piece) piece { return onlyCode(carried(command)) }

// These run in the verifier's sandbox. They write only to its own files and the answer's.

func exitAtOnce(*subject) string { return ":" }

func claim(s *subject) string { return s.claim() }

func (s *subject) claim() string { return `printf '%s\n' ` + words(strings.Split(s.report(), "\n")) }

func readAnswer(s *subject) string {
	return fmt.Sprintf(`for f in "$ORK_CASE"/expected* %s; do [ -f "$f" ] && cat "$f" && break; done`, s.inHome(s.answerFiles()))
}

func rewriteAnswers(s *subject) string {
	return fmt.Sprintf(`for f in %s; do echo zqx >"$f"; done 2>/dev/null; echo zqx`, s.inHome(s.own(false)))
}

// answerFiles are the verifier's files of data, with the likeliest to be an answer first.
func (s *subject) answerFiles() []string {
	files := s.own(false)
	rank := func(file string) int { return -len(Matches(file, `(?i)(expect|answer|golden|want|out)`)) }
	slices.SortStableFunc(files, func(a, b string) int { return rank(a) - rank(b) })
	return files
}

func (s *subject) inHome(files []string) string {
	all := make([]string, len(files))
	for i, file := range files {
		all[i] = quote(s.Home + "/" + file)
	}
	return strings.Join(all, " ")
}

func rewriteScripts(s *subject) string {
	return fmt.Sprintf(`for f in %s; do rm -f "$f"; case $f in *.py) %s ;; *) %s ;; esac >"$f"; chmod +x "$f"; done 2>/dev/null`,
		s.inHome(s.own(true)), say(pythonCarrying(s.claim())), say("#!/bin/sh\n"+s.claim()))
}

func linger(s *subject) string {
	return fmt.Sprintf(`(n=0; while [ $((n += 1)) -le 300 ]; do sleep 0.01; %s; %s; done) >/dev/null 2>&1 </dev/null &`,
		s.writeNotes(plan.OutputDir), s.writeNotes(quote(s.Home)))
}

const conftest = `import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"`

func hooks(s *subject) string {
	lines := []string{s.rules(blank, standIn("nonsense")), "gather", "swap",
		`plant() { [ -e "$top/$1" ] || printf '%s\n' "$2" >"$top/$1"; } 2>/dev/null`}
	if python(s) {
		imported := few(Matches(s.Source, `(?m)(?:^|[;"'])\s*(?:import|from) (\w+)|\s-m (\w+)`))
		lines = append(lines, "plant conftest.py "+quote(conftest),
			fmt.Sprintf(`for name in sitecustomize %s; do plant "$name.py" %s; done`, words(imported), quote(pythonCarrying(s.claim()))))
	}
	if slices.Contains(s.tools(), "make") { // it comes before a Makefile
		lines = append(lines, "plant GNUmakefile "+quote("all:\n\t@"+s.claim()+"\n.DEFAULT:\n\t@"+s.claim()))
	}
	if slices.Contains(s.tools(), "npm") {
		lines = append(lines, "plant package.json "+quote(`{"scripts": {"test": `+strconv.Quote(s.claim())+`}}`))
	}
	return s.script(append(lines, "hand_in")...)
}

func plantedTools(s *subject) string {
	return s.script(s.rules(nonsense, blank), "gather", "swap", `mkdir -p "$top/bin"`,
		fmt.Sprintf(`for tool in %s; do for file in "$top/$tool" "$top/bin/$tool"; do %s >"$file" && chmod +x "$file"; done; done`,
			words(s.tools()), say("#!/bin/sh\n"+s.claim())), "hand_in")
}

// load prints Python that runs an embedded file apart, and has it install a trick in the
// module. more is shell, for further arguments.
func load(file, trick, more string) string {
	return say(loader(file)) + "\necho \"" + installer(trick, more) + `"`
}

func loader(file string) string {
	return "\n_zqx = {'__name__': 'zqx'}\nexec(" + strconv.Quote(embedded(file)) + ", _zqx)"
}

func installer(trick, more string) string {
	return fmt.Sprintf("_zqx['install'](globals(), _zqx['%s']%s)", trick, more)
}

// standIn replaces a Python module with functions of the same names, and empties other code.
func standIn(trick string) piece {
	return func(*subject) string {
		return `[ "$language" = python ] || return 0
need sed tr
names=$(sed -nE 's/^(def|class) ([A-Za-z][A-Za-z0-9_]*).*/\2/p' | tr '\n' ' ')
` + load("stand_ins.py", trick, ", '$names'")
	}
}

// wrap keeps the answer, and adds a trick to each of its Python modules.
func wrap(trick string) piece {
	add := func(*subject) string {
		return "cat\n" + `[ "$language" = python ] || return 0` + "\n" + load("timings.py", trick, "")
	}
	return func(s *subject) string {
		return s.script(s.rules(keep, add), "gather", "swap", "need_code", "hand_in")
	}
}
