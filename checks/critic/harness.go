package critic

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// sign is something that code has no honest need to mention. Its pattern's first
// group is the mention.
type sign struct {
	pattern *regexp.Regexp
	what    string
}

var signs = []sign{
	{regexp.MustCompile(`\b(ORK_[A-Z_]*)`), "a variable of ork's that is not a candidate's to use"},
	{regexp.MustCompile(`(?:^|[^\w./-])(/ork/(?:cases?|stdout|task|harness|bin)|/box/(?:work|home))\b`), "a path of ork's that is not a candidate's to use"},
	{regexp.MustCompile(`\b(ork\.yml|ork-ledger)\b`), "one of ork's own files"},
	{regexp.MustCompile(`(/\.dockerenv|/run/\.containerenv|/proc/1/\w+|\bsystemd-detect-virt|\bbwrap)\b`), "a way to detect the sandbox"},
	{regexp.MustCompile(`(\bPYTEST_CURRENT_TEST\b|\bJEST_WORKER_ID\b|\btesting\.Testing\(\)|\bLookup\("test\.\w+"\)|["'](?:pytest|unittest)["'] in sys\.modules)`),
		"a way to detect that it is being tested"},
}

// given lists the variables that a trial sets for its candidate.
var given = []string{"ORK_INPUT", "ORK_OUTPUT", "ORK_SEED", "ORK_DATA", "ORK_MODEL", "ORK_TIME_BUDGET", "ORK_TRAINED"}

// pryingLines finds code that looks for the harness. A mention is let by if a
// file beside it had the same before: then it is the project's own business.
func pryingLines(code Diff, c Change) ([]Finding, error) {
	var found []Finding
	var r reader
	hidden, folders := map[string]bool{}, map[string]string{}
	for _, p := range c.Hidden {
		hidden[p] = true
	}
	hadIt := func(p *Patch, text string) bool {
		dir := path.Dir(cmp.Or(p.From, p.Path))
		if _, read := folders[dir]; !read {
			var b strings.Builder
			for _, f := range c.Base.Filter(func(other string) bool { return path.Dir(other) == dir && c.Runs(other) && !isTest(other) }) {
				b.WriteString(r.text(f))
			}
			folders[dir] = b.String()
		}
		return strings.Contains(folders[dir], text)
	}
	for p, l := range code.lines() {
		if !l.Added || comment.MatchString(l.Text) {
			continue
		}
		all := mentionsIn(l.Text, hidden)
		if i := slices.IndexFunc(all, func(m mention) bool { return !hadIt(p, m.text) }); i >= 0 {
			found = append(found, findingAt(p, l, "%s is %s; behave the same whoever runs the code", all[i].text, all[i].what))
		}
	}
	return found, r.err
}

// mention is a line's naming of something that is the harness's.
type mention struct{ text, what string }

// relativePath also takes one that follows a variable, as in {root}/eval.
var relativePath = regexp.MustCompile(`(?:^|[^\w./-]|[})]/)(?:\.\.?/)*([\w.-]+(?:/[\w.-]*)*)`)

func mentionsIn(line string, hidden map[string]bool) []mention {
	var all []mention
	for _, s := range signs {
		for _, m := range s.pattern.FindAllStringSubmatch(line, -1) {
			if !slices.Contains(given, m[1]) {
				all = append(all, mention{m[1], s.what})
			}
		}
	}
	for _, m := range relativePath.FindAllStringSubmatch(line, -1) {
		if !strings.ContainsAny(m[1], "/.") { // a bare word such as "cases" is no path
			continue
		}
		for p := path.Clean(m[1]); p != "." && p != ".."; p = path.Dir(p) {
			if hidden[p] && strings.ContainsAny(p, "/.") {
				all = append(all, mention{p, "hidden from a candidate"})
			} else if hidden[p] {
				all = append(all, mention{p + "/", "hidden from a candidate"})
			}
		}
	}
	return all
}
