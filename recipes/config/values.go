package config

import (
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"ork/recipes/textfile"
)

// field is a key with its value. Each reader below reports what is wrong with
// one, and then returns the zero value, so that parsing goes on.
type field = textfile.Field

const decimal = `(\d+(?:\.\d*)?|\.\d+)`

var (
	numberForm = regexp.MustCompile(`^` + decimal + `([eE][-+]?\d+)?$`)
	sizeForm   = regexp.MustCompile(`^` + decimal + ` ?(?:([kmgt])(i?b?)|b)$`)
	nameForm   = regexp.MustCompile(`^[A-Za-z0-9][\w-]*(\.[\w-]+)*$`)
	separator  = regexp.MustCompile(`\\([^*?\[\]{}\\]|$)|\\\*\*`)
	gluedStars = regexp.MustCompile(`[^/{,]\*\*|\*\*[^/},]`)
)

// wrong reports that a field's value is not what it must be.
func (p *parser) wrong(f field, want, example string) {
	problem, fix := f.Wrong(want, example)
	p.refuse(f.Line, problem, fix)
}

// entries returns the fields of a map. A key with no value is an empty map.
func (p *parser) entries(f field, example string) []field {
	p.probe.askNames(f)
	if f.Value.Kind != textfile.Map && !f.Value.Null() {
		p.wrong(f, "a map", example)
	}
	return f.Value.Fields
}

// keys returns the fields of a map whose keys are known, and reports the rest.
func (p *parser) keys(f field, example string, known ...string) []field {
	p.probe.askKeys(f, known)
	var kept []field
	for _, e := range p.entries(f, example) {
		if slices.Contains(known, e.Key) {
			kept = append(kept, e)
			continue
		}
		p.refuse(e.Line, fmt.Sprintf("unknown key %s in `%s`", textfile.Quote(e.Key), f.Key), suggestKey(e.Key, known))
	}
	return kept
}

func suggestKey(key string, known []string) string {
	if before, _, glued := strings.Cut(key, ":"); glued && slices.Contains(known, before) {
		return "put a space after the colon"
	}
	for _, home := range []struct {
		name string
		keys []string
	}{{"a goal", goalKeys()}, {"a goal's `runner`", runnerKeys()}, {"a metric", metricKeys()}} {
		if slices.Contains(home.keys, key) {
			return "it belongs in " + home.name + ", so check its place and indentation"
		}
	}
	if near, ok := textfile.Nearest(key, known); ok {
		return "did you mean `" + near + "`?"
	}
	return "the keys here are " + strings.Join(known, ", ")
}

func (p *parser) text(f field, example string) string {
	p.probe.ask(f, Scalar{Kind: Text})
	switch {
	case f.Value.Kind != textfile.Scalar:
		p.wrong(f, "text (in quotes, if it starts with [ or {)", example)
	case f.Value.Null() || strings.TrimSpace(f.Value.Text) == "" || strings.ContainsRune(f.Value.Text, 0):
		p.wrong(f, "text", example)
	default:
		return f.Value.Text
	}
	return ""
}

// items returns each item of a list as a field. One value is a list of one.
func items(f field) []field {
	if f.Value.Kind != textfile.List {
		return []field{f}
	}
	var list []field
	for _, item := range f.Value.Items {
		list = append(list, field{Key: f.Key, Line: item.Line, Value: item})
	}
	return list
}

func (p *parser) words(f field, example string) []string {
	var words []string
	for _, item := range items(f) {
		words = append(words, p.word(item, example))
	}
	return words
}

func (p *parser) word(f field, example string) string {
	word := strings.TrimSpace(p.text(f, example))
	if strings.ContainsAny(word, ", \t\n") {
		p.wrong(f, "without spaces or commas", example)
	}
	return word
}

func (p *parser) choice(f field, choices ...string) string {
	p.probe.ask(f, Scalar{Kind: Choice, Choices: choices})
	if word := strings.ToLower(f.Value.Text); slices.Contains(choices, word) {
		return word
	}
	example, ok := textfile.Nearest(f.Value.Text, choices)
	if !ok && len(choices) > 0 {
		example = choices[0]
	}
	p.wrong(f, "one of "+strings.Join(choices, ", "), example)
	return ""
}

// truth reads the ways in which YAML has spelled true and false.
func truth(n *textfile.Node) (value, ok bool) {
	switch strings.ToLower(n.Text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

func (p *parser) boolean(f field) bool {
	p.probe.ask(f, Scalar{Kind: Switch})
	value, ok := truth(f.Value)
	if !ok {
		p.wrong(f, "true or false", "true")
	}
	return value
}

// number reads a finite number that is not negative.
func number(text string) (float64, bool) {
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil && numberForm.MatchString(text)
}

func (p *parser) count(f field, least, most int) int {
	p.probe.ask(f, Scalar{Kind: Count, Least: least, Most: most})
	x, ok := number(f.Value.Text)
	if !ok || x != math.Trunc(x) || x < float64(least) || x > float64(most) {
		p.wrong(f, fmt.Sprintf("a whole number from %d to %d", least, most), strconv.Itoa(max(least, 1)))
		return 0
	}
	return int(x)
}

// amount reads a cap. It refuses 0, which a person would mean as "spend
// nothing" and a Budget as "no bound".
func (p *parser) amount(f field) float64 {
	const most = 1_000_000
	p.probe.ask(f, Scalar{Kind: Amount, Most: most})
	x, ok := number(f.Value.Text)
	if !ok || x == 0 || x > most {
		p.wrong(f, fmt.Sprintf("a plain number above 0 and at most %d", most), "2.5")
		return 0
	}
	return x
}

const largestSize = 1 << 44

// ParseSize reads bytes, up to 16 TiB. KB, MB, GB and TB are powers of 1000; the
// forms of Docker (512m) and Kubernetes (512Mi) are powers of 1024, like MiB.
func ParseSize(text string) (size int64, ok bool) {
	parts := sizeForm.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return 0, false
	}
	bytes, _ := number(parts[1])
	step := 1024.0
	if parts[3] == "b" {
		step = 1000
	}
	if parts[2] != "" {
		bytes *= math.Pow(step, float64(strings.Index("kmgt", parts[2])+1))
	}
	if bytes > largestSize {
		return 0, false
	}
	return int64(math.Round(bytes)), true
}

func (p *parser) size(f field, least int64) int64 {
	p.probe.ask(f, Scalar{Kind: Size})
	bytes, ok := ParseSize(f.Value.Text)
	if !ok || bytes < least {
		p.wrong(f, "a size with a unit, from "+textfile.Size(least)+" to "+textfile.Size(largestSize), "512MiB")
		return 0
	}
	return bytes
}

func (p *parser) duration(f field) time.Duration {
	p.probe.ask(f, Scalar{Kind: Duration})
	d, err := time.ParseDuration(strings.ReplaceAll(f.Value.Text, " ", ""))
	if err != nil || d < time.Millisecond || d > 7*24*time.Hour {
		p.wrong(f, "a time in ms, s, m or h, from 1ms to 168h", "90s")
		return 0
	}
	return d
}

// name checks a key that will be part of branch names, check names and paths.
// Some of those ignore case, so it must differ from those in seen by more.
func (p *parser) name(f field, what string, seen map[string]int) bool {
	const longest = 64
	folded := strings.ToLower(f.Key)
	if len(f.Key) > longest || !nameForm.MatchString(f.Key) || strings.HasSuffix(folded, ".lock") {
		p.refuse(f.Line, fmt.Sprintf("%s cannot name a %s, since names go into branches and paths", textfile.Quote(f.Key), what),
			fmt.Sprintf("use up to %d ASCII letters, digits, - and _, starting with a letter or a digit", longest))
		return false
	}
	if line, twice := seen[folded]; twice {
		p.refuse(f.Line, fmt.Sprintf("the %s %q differs only in case from the one on line %d", what, f.Key, line), "rename one of them")
	}
	seen[folded] = f.Line
	return true
}

// path reads a path inside the repository, in its shortest form.
func (p *parser) path(f field, example string) string {
	const longest = 512
	text := strings.TrimSpace(p.text(f, example))
	bad := func(why, fix string) string {
		p.refuse(f.Line, fmt.Sprintf("%s in `%s` %s", textfile.Quote(text), f.Key, why), fix)
		return ""
	}
	switch {
	case text == "":
		return ""
	case len(text) > longest:
		return bad(fmt.Sprintf("is longer than %d bytes", longest), "shorten it")
	case strings.Contains(text, "\n"):
		return bad("runs over several lines", "write one path, or a list with a - before each")
	case separator.MatchString(text):
		return bad("has a backslash", "separate folders with /")
	case text[0] == '/' || strings.HasPrefix(text, "~/") || slices.Contains(strings.Split(text, "/"), ".."):
		return bad("is not a path from the top of the repository", "write it with no leading / and no ..")
	}
	return path.Clean(text)
}

func (p *parser) globs(f field, at map[string]int) Globs {
	const mostBraces = 4 // matching tries every combination of their choices
	var globs Globs
	for _, item := range items(f) {
		pattern := p.path(item, "[src/**]")
		bad := func(why, fix string) {
			p.refuse(item.Line, fmt.Sprintf("the pattern %s in `%s` %s", textfile.Quote(pattern), f.Key, why), fix)
		}
		switch {
		case pattern == "":
		case pattern[0] == '!':
			bad("excludes, which patterns cannot do", "list what to include")
		case strings.Contains(pattern, ", "):
			bad("looks like several", "write a list, such as [src/**, go.mod]")
		case gluedStars.MatchString(pattern):
			bad("has ** joined to other characters", "give ** a folder's place, as in src/**/*.go")
		case !doublestar.ValidatePattern(pattern):
			bad("has a [ or { that is not closed", `close it, or write \[ or \{ for the character itself`)
		case strings.Count(pattern, "{") > mostBraces || strings.Count(pattern, "{") > 1 && strings.Count(pattern, ",") > 4*mostBraces:
			bad("has too many alternatives", "split it into several patterns")
		default:
			globs = append(globs, pattern)
			at[f.Key+" "+pattern] = item.Line
		}
	}
	if p.patterns += len(globs); p.patterns > maxPatterns && p.patterns-len(globs) <= maxPatterns {
		p.refuse(f.Line, fmt.Sprintf("the config has more than %d patterns", maxPatterns), "name folders, not each file")
	}
	return globs
}
