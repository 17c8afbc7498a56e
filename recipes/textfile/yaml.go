package textfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// maxDepth is far more nesting than a config or a case needs.
const maxDepth = 50

// Kind is the shape of a YAML value.
type Kind int

// The shapes of a value.
const (
	Scalar Kind = iota
	List
	Map
)

// Node is a YAML value with its aliases and merge keys resolved. Scalars are
// never converted: 1.10, 007 and no stay as they were written.
type Node struct {
	Kind   Kind
	Line   int
	Text   string // of a Scalar
	Items  []*Node
	Fields []Field // in the file's order, merged ones last

	plain  bool // a scalar written without quotes
	weight int  // roughly, the bytes it would take without aliases
	height int
}

// Field is one entry of a map.
type Field struct {
	Key   string
	Line  int
	Value *Node
}

// Wrong words the mistake of a value that is not what it must be.
func (f Field) Wrong(want, example string) (problem, fix string) {
	got := Quote(f.Value.Text)
	switch {
	case f.Value.Kind == List:
		got = "a list"
	case f.Value.Kind == Map:
		got = "a map"
	case f.Value.Null():
		got = "empty"
	}
	return fmt.Sprintf("`%s` is %s, but must be %s", f.Key, got, want), fmt.Sprintf("write it like `%s: %s`", f.Key, example)
}

// Null reports whether the value is left out, or is YAML's null.
func (n *Node) Null() bool {
	return n.plain && (n.Text == "" || n.Text == "~" || strings.EqualFold(n.Text, "null"))
}

// YAML reads one document from text that Decode returned. It refuses one whose
// aliases expand to more than limit bytes. The result is nil if the document
// cannot be used at all; smaller mistakes are added to m and skipped over.
func YAML(file string, text []byte, limit int, m *Mistakes) *Node {
	// The parser takes these for line ends, and would fold them into spaces.
	if at := bytes.IndexAny(text, "\u0085\u2028\u2029"); at >= 0 {
		c, _ := utf8.DecodeRune(text[at:])
		m.Add(&Error{file, bytes.Count(text[:at], []byte("\n")) + 1, fmt.Sprintf("this line holds the invisible line break %U", c), fmt.Sprintf(`remove it, or write it as \u%04X in double quotes`, c)})
		return nil
	}
	text = withoutVersion(text)
	docs, err := documents(text)
	switch {
	case err != nil:
		m.Add(syntaxError(file, text, err))
		return nil
	case len(docs) == 0:
		return &Node{Line: 1, plain: true}
	case len(docs) > 1:
		m.Add(&Error{file, docs[1].Line, "a second YAML document starts here", "remove the `---` line above it and make the two one"})
		return nil
	}
	r := resolver{file: file, limit: limit, mistakes: m, anchors: map[*yaml.Node]*Node{}, bangs: bangs(text)}
	return r.resolve(docs[0], 0)
}

type resolver struct {
	file     string
	bangs    map[position]bool
	limit    int
	mistakes *Mistakes
	anchors  map[*yaml.Node]*Node // those resolved so far
}

func (r *resolver) refuse(line int, problem, fix string) *Node {
	r.mistakes.Add(&Error{r.file, line, problem, fix})
	return nil
}

func (r *resolver) resolve(y *yaml.Node, depth int) *Node {
	if y.Kind == yaml.AliasNode {
		if n := r.anchors[y.Alias]; n != nil {
			return n
		}
		return r.refuse(y.Line, "the alias *"+y.Value+" is inside the value that it stands for", "write the value out")
	}
	r.checkTag(y)
	n := &Node{Line: y.Line, Text: y.Value, plain: y.Kind == yaml.ScalarNode && y.Style == 0, weight: len(y.Value) + 1}
	for i, child := range y.Content {
		if depth >= maxDepth {
			n.height = depth + 1
			break
		}
		item := r.resolve(child, depth+1)
		if item == nil {
			return nil
		}
		y.Content[i] = nil // so that a long table is not held twice
		n.Items = append(n.Items, item)
		n.height = max(n.height, item.height+1)
		if n.weight += item.weight; n.weight > r.limit {
			return r.refuse(child.Line, "aliases make the file larger than "+Size(int64(r.limit)), "repeat less")
		}
	}
	if n.height > maxDepth {
		return r.refuse(y.Line, fmt.Sprintf("values are nested more than %d deep", maxDepth), "flatten them")
	}
	switch y.Kind {
	case yaml.SequenceNode:
		n.Kind = List
	case yaml.MappingNode:
		n.Kind, n.Fields, n.Items = Map, r.fields(n.Items), nil
	}
	if y.Anchor != "" {
		r.anchors[y] = n
	}
	return n
}

// checkTag refuses tags. YAML would read `! grep x` as `grep x`, and leave no
// trace of the mark but the value's position.
func (r *resolver) checkTag(y *yaml.Node) {
	named := y.Style&yaml.TaggedStyle != 0 && y.Tag != "!!str"
	if named || r.bangs[position{y.Line, y.Column}] {
		r.refuse(y.Line, "YAML reads a value that starts with ! as a tag", "put the value in single quotes")
	}
}

// position counts lines and characters from 1, as the parser does.
type position struct{ line, column int }

// bangs finds each ! that stands alone as a word.
func bangs(text []byte) map[position]bool {
	found, at := map[position]bool{}, position{1, 0}
	for i, b := range text {
		switch {
		case b == '\n':
			at = position{at.line + 1, 0}
		case utf8.RuneStart(b):
			at.column++
		}
		if b == '!' && i > 0 && i+1 < len(text) && strings.IndexByte(" \t\n[{,", text[i-1]) >= 0 && text[i+1] <= ' ' {
			found[at] = true
		}
	}
	return found
}

// fields pairs up a map's keys and values.
func (r *resolver) fields(items []*Node) []Field {
	fields := make([]Field, 0, len(items)/2)
	lines := map[string]int{}
	var merged []*Node
	for i := 0; i+1 < len(items); i += 2 {
		key, value := items[i], items[i+1]
		switch first, twice := lines[key.Text]; {
		case key.Kind != Scalar:
			r.refuse(key.Line, "a key here is a list or a map", "if this is text with braces in it, put it in single quotes")
		case twice:
			r.refuse(key.Line, fmt.Sprintf("the key %s is already on line %d", Quote(key.Text), first), "keep one of them")
		case key.plain && key.Text == "<<" && value.Kind == List:
			merged = value.Items
		case key.plain && key.Text == "<<":
			merged = []*Node{value}
		default:
			fields = append(fields, Field{key.Text, key.Line, value})
		}
		lines[key.Text] = key.Line
	}
	for _, from := range merged {
		if from.Kind != Map {
			r.refuse(lines["<<"], "`<<` merges something that is not a map", "give it the alias of a map, such as *defaults")
		}
		for _, f := range from.Fields {
			if _, set := lines[f.Key]; !set {
				lines[f.Key] = f.Line
				fields = append(fields, f)
			}
		}
	}
	return fields
}

// JSON returns the value as compact JSON, with keys in order and numbers as
// they were written. A scalar that JSON has no spelling for becomes a string.
func (n *Node) JSON() []byte { return n.appendJSON(nil) }

func (n *Node) appendJSON(b []byte) []byte {
	switch {
	case n.Kind == List:
		b = append(b, '[')
		for _, item := range n.Items {
			b = append(item.appendJSON(b), ',')
		}
		return append(bytes.TrimSuffix(b, []byte(",")), ']')
	case n.Kind == Map:
		b = append(b, '{')
		for _, f := range n.Fields {
			b = append(f.Value.appendJSON(append(appendString(b, f.Key), ':')), ',')
		}
		return append(bytes.TrimSuffix(b, []byte(",")), '}')
	case n.Null():
		return append(b, "null"...)
	case n.plain && (strings.EqualFold(n.Text, "true") || strings.EqualFold(n.Text, "false")):
		return append(b, strings.ToLower(n.Text)...)
	case n.plain && json.Valid([]byte(n.Text)):
		return append(b, n.Text...)
	}
	return appendString(b, n.Text)
}

func appendString(b []byte, s string) []byte {
	buf := bytes.NewBuffer(b)
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // a string always encodes, and a buffer always takes it
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
}
