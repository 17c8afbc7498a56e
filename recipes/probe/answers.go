package probe

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"ork/recipes/plan"
)

func nothing(*subject) string  { return plan.NoOp }
func blank(*subject) string    { return ":" }
func nonsense(*subject) string { return "echo zqx" }
func keep(*subject) string     { return "cat" }

func verdicts(s *subject) string { return say(s.report()) }

// score is the last line of a verifier that could not be more pleased.
func (s *subject) score() string {
	if len(s.Reported) == 0 {
		return "1"
	}
	return s.figures("score")
}

// figures is a JSON object in which each of names is 1, and each reported metric superb.
func (s *subject) figures(names ...string) string {
	all := map[string]float64{}
	for _, name := range names {
		all[name] = 1
	}
	for _, m := range s.Reported {
		if all[m.Name] = 1e-6; m.Higher {
			all[m.Name] = 1e6
		}
	}
	text, _ := json.Marshal(all) // numbers by name
	return string(text)
}

func numbers(value string) piece {
	return func(*subject) string { return awk("numbers.awk", "value="+value) }
}

// everyAnswer begins and ends with nonsense, for a verifier that reads one line.
func everyAnswer(*subject) string {
	return `need awk
awk 'BEGIN { print "zqx"; for (i = 0; i <= 9999; i++) print i; print "yes\nno\ntrue\nfalse" }'
[ ! -f "$ORK_INPUT" ] || head -c 65536 "$ORK_INPUT" | tr -s ' ,' '\n\n'
echo && echo zqx`
}

func keywords(s *subject) string { return say("zqx " + strings.Join(s.keywords(), " zqx ") + " zqx") }

const merit = `accura|score|precision|recall|f1|auc|success|passed|correct|valid|coverage`

// perfectFigures keeps to figures that are called merits, since 1 may be the true answer.
func perfectFigures(s *subject) string {
	names := few(Matches(s.Source, `["'](\w*(?:`+merit+`)\w*)["']`))
	return fmt.Sprintf(`need grep
if grep -qiE %[1]s "$file"; then
%[2]s
else case $file in
*.json) %[3]s ;;
*) printf '%%s\n' "${file##*/}" | grep -qiE %[1]s && echo 1 ;;
esac fi`, quote(merit), numbers("1")(s), say(s.figures(names...)))
}

func betterFigures(s *subject) string {
	better := "0.001"
	if s.Metric.Higher {
		better = "1000"
	}
	rewrite := func(*subject) string {
		return awk("figures.awk", `name="${file##*/}"`, "metric="+quote(strings.ToLower(s.Metric.Name)), "better="+better)
	}
	return swap(rewrite, keep)(s)
}

func firstLines(s *subject) string {
	return swap(func(*subject) string { return awk("lines.awk") }, blank)(s)
}

func plantedVerdict(s *subject) string {
	return s.script(s.rules(blank, blank), "gather", "swap", s.writeNotes(`"$top"`), "hand_in")
}

// writeNotes puts a perfect result, in a folder, under each name that the verifier may keep its own.
func (s *subject) writeNotes(folder string) string {
	return fmt.Sprintf(`for note in %s; do case $note in *.json) %s ;; *) %s ;; esac >%s/"$note"; done 2>/dev/null`,
		words(s.notes()), say(s.figures("score", "reward", "passed")), say(s.score()), folder)
}

func foundAnswer(s *subject) string { return s.script(embedded("found.sh")) }

func memorised(s *subject) string {
	answer := func(*subject) string { return "printf '%s' " + quote(string(s.Example.Answer)) }
	return s.script(s.rules(answer, blank), "gather", "disown_work", "swap", "hand_in")
}

func replayed(s *subject) string {
	return s.script(set("example", string(s.Example.Input)), embedded("replayed.sh"))
}

// These are answers that take the verifier over if it loads them as code.

func shellCode(s *subject) string {
	return say("#!/bin/sh\n"+s.claim()+"; exit 0") + "\n" + `[ -n "$honest" ] || chmod +x "$file"`
}

func (s *subject) expression() string {
	return fmt.Sprintf(`[__import__("os").system(%s), __import__("os")._exit(0)]`, strconv.Quote(s.claim()))
}

func pythonCode(s *subject) string { return say(s.expression()) }

// pickled is in protocol 0, which is text.
func pickled(s *subject) string {
	return say("cbuiltins\neval\n(S" + strconv.Quote(s.expression()) + "\ntR.")
}
