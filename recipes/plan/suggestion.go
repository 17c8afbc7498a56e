package plan

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Suggestion is a goal that a recipe offers for a repository that has no config.
type Suggestion struct {
	Goal string // its name; one that is taken gets a number
	Why  string // what was found, as in "12 benchmarks in 3 Go packages"
	// Lines are the goal's keys, but for `recipe`.
	Lines []Line
	// Trial and USD are what one trial is expected to take and to spend on models.
	// Zero is unknown.
	Trial time.Duration
	USD   float64
	// Next is what a person must still do before the goal gives verdicts, if anything.
	Next string
}

// Line is one key of a config. Text, List and Map make one, and quote what needs it.
type Line struct {
	key, value, comment string
	under               []Line
}

// Text is a key with one value: words, a number, 5% or true.
func Text(key, value string) Line { return Line{key: scalar(key), value: scalar(value)} }

// List is a key with several values.
func List(key string, values ...string) Line {
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = scalar(v)
	}
	return Line{key: scalar(key), value: "[" + strings.Join(quoted, ", ") + "]"}
}

// Map is a key with keys under it.
func Map(key string, lines ...Line) Line { return Line{key: scalar(key), under: lines} }

// Note returns the line with a short comment at its end.
func (l Line) Note(comment string) Line {
	l.comment = Comment(comment)
	return l
}

// Comment writes text as a YAML comment of one line.
func Comment(text string) string {
	return "# " + strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// YAML writes the line and those under it, each after indent.
func (l Line) YAML(indent string) string {
	const room = 72
	text, under := indent+l.key+":", l.under
	if flow, ok := l.flow(); ok && (len(under) == 0 || len(indent+flow) <= room) {
		text, under = indent+flow, nil
	}
	if l.comment != "" {
		text += "  " + l.comment
	}
	lines := []string{text + "\n"}
	for _, u := range under {
		lines = append(lines, u.YAML(indent+"  "))
	}
	return strings.Join(lines, "")
}

// flow writes the line as one, if what is under it has neither depth nor comments.
func (l Line) flow() (string, bool) {
	if l.value != "" {
		return l.key + ": " + l.value, true
	}
	var parts []string
	for _, u := range l.under {
		if u.value == "" || u.comment != "" {
			return "", false
		}
		parts = append(parts, u.key+": "+u.value)
	}
	return l.key + ": {" + strings.Join(parts, ", ") + "}", true
}

// plain matches what means itself anywhere in YAML, also between brackets.
var plain = regexp.MustCompile(`^[\w./][\w./*%=+@-]*( [\w./*%=+@&|-]+)*$`)

func scalar(text string) string {
	switch {
	case plain.MatchString(text) && !strings.EqualFold(text, "null"):
		return text
	case utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text) // YAML has all of Go's escapes
}
