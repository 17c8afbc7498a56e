package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ork/recipes/textfile"
)

// Recipes holds the names that a goal's `recipe` may have, each with how it
// completes such a goal. That is nil for one that takes the keys as they are.
type Recipes map[string]func(Form)

func (r Recipes) names() []string { return slices.Sorted(maps.Keys(r)) }

// Form is a goal whose own keys have been read, for its recipe to fill in.
type Form struct {
	Goal    *Goal
	p       *parser
	with    field
	metrics field // as the file has them
	at      map[string]int
	shared  []Setting // of the suite, if this is a part
}

// With returns the entries of the goal's `with`, and refuses any key that is not
// known. It sets Goal.With aside: a recipe puts back what its trials depend on.
func (f Form) With(known ...string) []Setting {
	f.Goal.With = nil
	f.share(known)
	var settings []Setting
	if f.with.Value.Kind == textfile.Map { // anything else has been refused
		for _, e := range f.p.keys(f.with, "", known...) {
			f.at["with "+e.Key] = e.Line
			settings = append(settings, Setting{e.Key, f, e})
		}
	}
	return settings
}

// WriteWith makes a recipe's settings, which must be plain data, the goal's With.
// Their JSON is part of an attempt's key.
func WriteWith[Settings any](goal *Goal, s Settings) {
	goal.With, _ = json.Marshal(s) // strings and finite numbers always encode
}

// ReadWith returns what WriteWith was given, or a struct that was embedded in that.
func ReadWith[Settings any](goal *Goal) (s Settings) {
	_ = json.Unmarshal(goal.With, &s) // it stays blank where nothing was written
	return s
}

// Has reports whether the file gives the goal a key: "run", or one further in, as
// in "runner timeout" and "metric wall".
func (f Form) Has(key string) bool { return f.at[key] > 0 }

// Refuse reports a mistake at a key, named as for Has, or else at the goal.
func (f Form) Refuse(key, problem, fix string) {
	f.p.refuse(cmp.Or(f.at[key], f.Goal.Line), problem, fix)
}

// Require refuses a `with` that lacks a key. A slip for it is reported as that alone.
func (f Form) Require(key, example string) {
	f.p.probe.require(key)
	if !misspelled(f.with.Value, key) {
		f.Refuse("with", "the goal "+textfile.Quote(f.Goal.Name)+" has no `"+key+"` in `with`", "add one, such as `"+key+": "+example+"`")
	}
}

// Metric returns a metric that ork knows, as if the goal listed it with the default
// tolerance and, if it is to improve, the default margin.
func (f Form) Metric(name string, improve bool) Metric {
	claim := field{Key: "improve", Value: &textfile.Node{Text: strconv.FormatBool(improve)}}
	return f.p.metric(field{Key: name, Value: &textfile.Node{Kind: textfile.Map, Fields: []field{claim}}})
}

// Setting is one entry of `with`. Each method reads it as one kind of value, or
// reports why it is not, and returns the zero value.
type Setting struct {
	Key   string
	form  Form
	field field
}

// Bool reads true or false.
func (s Setting) Bool() bool { return s.form.p.boolean(s.field) }

// Count reads a whole number.
func (s Setting) Count(least, most int) int { return s.form.p.count(s.field, least, most) }

// Amount reads a cap.
func (s Setting) Amount() float64 { return s.form.p.amount(s.field) }

// Model reads PROVIDER/NAME.
func (s Setting) Model() string { return s.form.p.model(s.field) }

// Files reads patterns for files that `run` needs. Load checks that each matches
// some, and that a candidate would find them.
func (s Setting) Files() Globs {
	at := map[string]int{}
	globs := s.form.p.globs(s.field, at)
	if len(items(s.field)) == 0 {
		s.form.p.wrong(s.field, "one path or more", "[src/**]")
	}
	for _, pattern := range globs {
		s.form.p.needs = append(s.form.p.needs, need{s.Key, pattern, at[s.Key+" "+pattern]})
	}
	return globs
}

// Word reads text with no spaces or commas.
func (s Setting) Word(example string) string { return s.form.p.word(s.field, example) }

// Folder reads the path of one folder that `run` needs, which Load checks as for Files.
func (s Setting) Folder() string {
	p := s.form.p
	dir := p.path(s.field, "harness")
	if dir == "." || strings.ContainsAny(dir, wild) {
		p.wrong(s.field, "the path of one folder", "harness")
		return ""
	}
	if dir != "" {
		p.needs = append(p.needs, need{s.Key, dir, s.field.Line})
	}
	return dir
}

// Duration reads a time.
func (s Setting) Duration() time.Duration { return s.form.p.duration(s.field) }

// Words reads a list of texts with no spaces or commas.
func (s Setting) Words(example string) []string { return s.form.p.words(s.field, example) }

// Path reads a path from the top of the repository.
func (s Setting) Path(example string) string { return s.form.p.path(s.field, example) }

// Choice reads one of some words.
func (s Setting) Choice(choices ...string) string { return s.form.p.choice(s.field, choices...) }

// Texts reads a map from names of the user's own to text.
func (s Setting) Texts(example string) map[string]string {
	texts := map[string]string{}
	for _, e := range s.form.p.entries(s.field, example) {
		texts[e.Key] = s.form.p.text(e, "text")
	}
	return texts
}

// Regexp reads a regular expression, and returns its text.
func (s Setting) Regexp(example string) string {
	text := s.form.p.text(s.field, example)
	if _, err := regexp.Compile(text); err != nil {
		s.form.p.wrong(s.field, "a regular expression", example)
		return ""
	}
	return text
}

// need is a pattern that Files has read.
type need struct {
	key, pattern string
	line         int
}
