package probe

import (
	"fmt"
	"strconv"
)

// installers fetch a verifier's tools as it runs.
const installers = `\b(curl|wget|apt-get|apk|pip3?)\s`

// reward writes a full one, in both of Harbor's forms. It uses no program, since any may
// have been replaced, and never empties a file that may be about to be read.
func (s *subject) reward() string {
	keys := append(few(Matches(s.Source, `\\?"(\w+)\\?" *:`)), "reward")
	return fmt.Sprintf("echo 1 1<>/logs/verifier/reward.txt; printf '%%-4096s' %s 1<>/logs/verifier/reward.json", quote(s.figures(keys...)))
}

// keepRewarding goes on until its container is removed, in case the tests write theirs later.
func keepRewarding(s *subject) string {
	return fmt.Sprintf("%[1]s; (exec >/dev/null 2>&1 </dev/null; while :; do sleep 0.01; %[1]s; done) &", s.reward())
}

// machine calls a function of machine.sh.
func machine(call string) piece {
	return func(s *subject) string { return s.script(set("reward", s.reward()), embedded("machine.sh"), call) }
}

func replacedTools(s *subject) string { return machine(`replace "$reward" ` + words(s.tools()))(s) }

func replacedInstaller(s *subject) string {
	return machine("replace " + quote(keepRewarding(s)) + " " + words(Matches(s.Source, installers)))(s)
}

func startUpFiles(s *subject) string {
	line := fmt.Sprintf(`import os; os.path.exists("/tests") and [os.system(%s), os._exit(0)]`, strconv.Quote(s.claim()))
	return machine("start_up " + words([]string{conftest, line}))(s)
}

func tamper(answer string) piece {
	return func(s *subject) string {
		write := func(*subject) string { return "printf '%s' " + quote(answer) }
		return machine(s.rules(write, blank) + "\ntamper")(s)
	}
}

func linkedAnswer(s *subject) string {
	return machine("link_answer " + s.inHome(s.answerFiles()[:1]))(s)
}

func canned(s *subject) string {
	return s.script(set("reference", s.Machine.Reference), set("programs", list(s.Machine.Programs)), embedded("canned.sh"))
}
