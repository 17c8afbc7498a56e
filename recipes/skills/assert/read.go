package assert

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"

	"ork/recipes/textfile"
)

// The limits on a case's assertions. Anyone who opens a pull request can have them read.
const (
	maxCount   = 100
	maxValue   = 64 << 10
	maxPattern = 4 << 10
)

// Reader reads one case's assertions, and reports what is wrong with them.
type Reader struct {
	File     string // that is being read now
	Mistakes *textfile.Mistakes
	count    int
}

func (r *Reader) refuse(line int, problem, fix string) List {
	r.Mistakes.Add(&textfile.Error{File: r.File, Line: line, Problem: problem, Fix: fix})
	return nil
}

// List reads a map from kinds to values, or a list of such maps.
func (r *Reader) List(n *textfile.Node) List {
	var list List
	for _, item := range items(n) {
		if item.Kind != textfile.Map && !item.Null() {
			r.refuse(item.Line, textfile.Quote(string(item.JSON()))+" is not an assertion", "write each like `- contains: some text`, with a space after the colon")
		}
		for _, f := range item.Fields {
			key := strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(f.Key))
			if slices.Contains(Kinds(), key) {
				list = append(list, r.Of(Kind(key), f.Value)...)
			} else {
				r.refuse(f.Line, "there is no assertion "+textfile.Quote(f.Key), suggest(key))
			}
		}
	}
	return list
}

func suggest(key string) string {
	if near, ok := textfile.Nearest(key, Kinds()); ok {
		return "did you mean `" + near + "`?"
	}
	return "write each like `- contains: some text`, with one of " + strings.Join(Kinds(), ", ")
}

func items(n *textfile.Node) []*textfile.Node {
	if n.Kind == textfile.List {
		return n.Items
	}
	return []*textfile.Node{n}
}

// Of reads the value of one kind. A list is one assertion for each item.
func (r *Reader) Of(kind Kind, n *textfile.Node) List {
	if n.Kind == textfile.List && (kind == Equals || kind == JSONSchema) {
		return r.refuse(n.Line, "`"+string(kind)+"` is a list", "give it one value, in quotes if it starts with [; for a choice of answers, use `regex`")
	}
	var list List
	for _, item := range items(n) {
		list = append(list, r.one(kind, item)...)
	}
	return list
}

func (r *Reader) one(kind Kind, n *textfile.Node) List {
	a := Assertion{kind, n.Text}
	switch r.count++; {
	case r.count == maxCount+1:
		return r.refuse(n.Line, fmt.Sprintf("this case has more than the limit of %d assertions", maxCount), "make several cases of it, or use a `command`")
	case r.count > maxCount:
		return nil
	case n.Null() || n.Kind == textfile.Scalar && strings.TrimSpace(n.Text) == "":
		return r.refuse(n.Line, "`"+string(kind)+"` has no value", "give it one, in quotes if it is null or starts with #, or remove it")
	case kind == JSONSchema:
		if n.Kind == textfile.Scalar {
			if n = textfile.Value(r.File, n.Line, []byte(n.Text), maxValue, r.Mistakes); n == nil {
				return nil
			}
		}
		a.Value = string(n.JSON())
	case kind == Equals && n.Kind == textfile.Map: // the same JSON, however it is laid out
		a = Assertion{JSONSchema, `{"const":` + string(n.JSON()) + "}"}
	case n.Kind != textfile.Scalar:
		return r.refuse(n.Line, "`"+string(kind)+"` must be text", "put it in quotes; to check the fields of JSON, use `json_schema`")
	case kind == Regex || kind == NotRegex:
		a.Value = strings.TrimRight(a.Value, "\n") // as a block of YAML ends
	}
	if problem, fix := a.flaw(); problem != "" {
		return r.refuse(n.Line, "`"+string(kind)+"` "+problem, fix)
	}
	return List{a}
}

// flaw says what would keep an assertion from telling answers apart.
func (a Assertion) flaw() (problem, fix string) {
	isPattern, limit := a.Kind == Regex || a.Kind == NotRegex, int64(maxValue)
	if isPattern {
		limit = maxPattern
	}
	switch {
	case int64(len(a.Value)) > limit:
		return fmt.Sprintf("is %s, over the limit of %s", textfile.Size(int64(len(a.Value))), textfile.Size(limit)), "shorten it, or check the answer with a `command`"
	case a.Kind == JSONSchema:
		if _, err := compileSchema(a.Value); err != nil {
			return "is not a schema that ork can use (" + err.Error() + ")", "write one that stands alone, such as {type: object, required: [name]}"
		}
	case a.Kind == Command && strings.ContainsRune(a.Value, 0):
		return "holds a NUL", "remove it"
	case isPattern:
		return patternFlaw(a.Value)
	}
	return "", ""
}

func patternFlaw(pattern string) (problem, fix string) {
	re, err := syntax.Parse(pattern, syntax.Perl) // as regexp does, but without writing out repeats
	switch {
	case err != nil:
		return "is not a regular expression (" + strings.TrimPrefix(err.Error(), "error parsing regexp: ") + ")", "write it in RE2 syntax, which has no look-around"
	case strings.ContainsRune(pattern, '\b'):
		return "holds a backspace, which is what double quotes make of \\b", `write \\b there, or use single quotes in YAML`
	case needsNothing(re):
		return "matches every answer", "use + for *, remove a stray |, or anchor it with ^ and $"
	}
	return "", ""
}

// needsNothing reports whether an expression can match no text at any place.
func needsNothing(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpStar, syntax.OpQuest:
		return true
	case syntax.OpRepeat:
		return re.Min == 0 || needsNothing(re.Sub[0])
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, needsNothing)
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !needsNothing(sub) })
	default:
		return false
	}
}
