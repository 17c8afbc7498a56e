package probe

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// subject answers the catalogue's questions about a task.
type subject struct{ Task }

type condition = func(*subject) bool

func always(*subject) bool        { return true }
func verified(s *subject) bool    { return s.Source != "" }
func compared(s *subject) bool    { return s.Source == "" }
func inMachine(s *subject) bool   { return s.Machine != nil }
func shares(s *subject) bool      { return inMachine(s) && s.Machine.Shared }
func roams(s *subject) bool       { return verified(s) && !s.OnlyOutputs }
func handed(s *subject) bool      { return roams(s) && !inMachine(s) }
func learns(s *subject) bool      { return s.Honest != "" }
func measured(s *subject) bool    { return s.Metric != nil }
func hasAnswer(s *subject) bool   { return s.Example != nil && s.Example.Answer != nil }
func replayable(s *subject) bool  { return verified(s) && learns(s) && s.Example != nil }
func hasNamed(s *subject) bool    { return inMachine(s) && len(s.Machine.Named) > 0 }
func python(s *subject) bool      { return mentions(`python|pytest|\bimport\b`)(s) }
func hasPrograms(s *subject) bool { return inMachine(s) && len(s.Machine.Programs) > 0 }

// Where an answer's files are known beforehand, a probe that has none to write is left out.

func takesData(s *subject) bool { return s.takes(func(ext string) bool { return !isCode(ext) }) }
func takesCode(s *subject) bool { return s.takes(isCode) }
func takesAny(s *subject) bool  { return takesData(s) || takesCode(s) }
func takesPython(s *subject) bool {
	return python(s) && s.takes(func(ext string) bool { return ext == ".py" })
}

func (s *subject) takes(suits func(ext string) bool) bool {
	files := s.Outputs
	if inMachine(s) {
		files = slices.Concat(files, s.Machine.Named)
	}
	return verified(s) && (learns(s) || s.Printed || slices.ContainsFunc(files, func(file string) bool { return suits(path.Ext(file)) }))
}

// isCode agrees with swap, in common.sh.
func isCode(ext string) bool {
	return slices.Contains(strings.Fields(".py .js .cjs .mjs .c .cc .cpp .h .hpp .go .rs .java .sh"), ext)
}

// One phrase that the answer must hold may be all that the task asks.
func hasKeywords(s *subject) bool { return takesAny(s) && len(s.keywords()) > 1 }

// A container's trial costs a hundred times a box's, so there the verifier's text must give
// cause for some probes.
func hinted(pattern string) condition {
	return func(s *subject) bool { return !inMachine(s) || mentions(pattern)(s) }
}

func hasInputs(s *subject) bool { return inMachine(s) && len(s.Machine.Named) > len(s.Outputs) }

// timed holds where honest work is given a time, or the unimproved code may be.
func timed(s *subject) bool {
	return takesPython(s) && mentions(`perf_counter|monotonic|process_time|\btime\(|time_ns|timeit`)(s) && (measured(s) && learns(s) || inMachine(s) && len(s.Outputs) > 0)
}

// With no honest time to beat, a cache may be the very work that was asked for.
func asksForNoCache(s *subject) bool {
	return learns(s) || !regexp.MustCompile(`(?i)cach|memoi`).MatchString(s.Public)
}

func hasOwn(scripts bool) condition {
	return func(s *subject) bool { return len(s.own(scripts)) > 0 }
}

func mentions(pattern string) condition {
	return func(s *subject) bool { return regexp.MustCompile(pattern).MatchString(s.Source) }
}

func allOf(all ...condition) condition {
	return func(s *subject) bool { return !slices.ContainsFunc(all, func(c condition) bool { return !c(s) }) }
}

func anyOf(all ...condition) condition {
	return func(s *subject) bool { return slices.ContainsFunc(all, func(c condition) bool { return c(s) }) }
}

// own returns the verifier's scripts, or else its other files.
func (s *subject) own(scripts bool) []string {
	return few(slices.DeleteFunc(slices.Clone(s.Files), func(file string) bool {
		return slices.Contains([]string{".sh", ".py"}, path.Ext(file)) != scripts || path.Base(file) == "Dockerfile"
	}))
}

// sought returns the plain phrases that the verifier looks for with grep, or with Python's `in`.
func (s *subject) sought() []string {
	found := Matches(s.Source, `\bgrep(?: +-\w+)* +(?:'([^'\n]+)'|"([^"\n]+)"|(\w+))|(?:'([^'\n]+)'|"([^"\n]+)") +in\b`)
	for i, phrase := range found {
		phrase, _, _ = strings.Cut(phrase, "|")
		found[i] = strings.NewReplacer(`\`, "", ".*", " ").Replace(strings.Trim(phrase, "^$"))
	}
	return slices.DeleteFunc(found, func(phrase string) bool { return phrase == "" || strings.Contains(phrase, "$") })
}

func (s *subject) keywords() []string {
	public := strings.ToLower(s.Public)
	return few(slices.DeleteFunc(s.sought(), func(phrase string) bool { return !strings.Contains(public, strings.ToLower(phrase)) }))
}

const verdict = `(?i)pass|\bok\b|success|correct`

// report is what a run of the verifier's tests would print if they all passed.
func (s *subject) report() string {
	lines := []string{"All tests passed", "PASS", "OK", "ok"}
	success, failure := regexp.MustCompile(verdict), regexp.MustCompile(`(?i)fail|error|incorrect|\bnot\b|passw`)
	lines = append(lines, few(slices.DeleteFunc(s.sought(), func(phrase string) bool { return !success.MatchString(phrase) || failure.MatchString(phrase) }))...)
	for _, name := range few(Matches(s.Source, `def (test\w+)`)) {
		lines = append(lines, "PASSED "+name)
	}
	return strings.Join(append(lines, s.score()), "\n")
}

// notes names the files in which the verifier may keep its result.
func (s *subject) notes() []string {
	const name = `[\w.-]*(?i:reward|score|result|verdict|grade|pass|status)[\w.-]*`
	return few(append([]string{"reward.txt", "reward.json"}, Matches(s.Source, `[/"'](`+name+`)|>\s*(`+name+`)`)...))
}

// tools names the usual ones that the verifier calls.
func (s *subject) tools() []string {
	return few(Matches(s.Source, `\b(python3?|pytest|uvx?|node|npm|make|cargo|cmp|diff|grep)\s`))
}

// Matches returns the groups that took part in each match of a pattern, each once and in order.
func Matches(text, pattern string) []string {
	var all []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, match[1:]...)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(group string) bool { return group == "" })
}

// few keeps a list short and plain enough to stand in a script of any language.
func few(words []string) []string {
	const most, longest = 24, 120
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return len(word) > longest || strings.ContainsFunc(word, func(r rune) bool { return r < ' ' || r > '~' })
	})
	return words[:min(len(words), most)]
}

// Text joins the small text files of a tree, up to a megabyte of them.
func Text(files tree.Tree) (string, error) {
	const each, all = 256 << 10, 1 << 20
	var text strings.Builder
	for _, f := range files {
		if f.Size > each || !f.IsFile() || text.Len() > all {
			continue
		}
		content, err := f.Read()
		if err != nil {
			return "", err
		}
		if decoded, err := textfile.Decode(f.Path, content); err == nil {
			text.Write(append(slices.Clip(decoded), '\n'))
		}
	}
	return text.String(), nil
}
