package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Value reads text that is JSON or YAML, and that starts on a line of file. It is
// nil after a mistake. YAML alone would not do: it refuses some of JSON's escapes.
func Value(file string, line int, text []byte, limit int, m *Mistakes) *Node {
	if json.Valid(text) {
		r := jsonReader{dec: json.NewDecoder(bytes.NewReader(text)), file: file, text: text, line: line, mistakes: m}
		r.dec.UseNumber()
		return r.value(0)
	}
	var own Mistakes
	n := YAML(file, text, limit, &own)
	for _, e := range own.shown {
		e.Line = max(e.Line, 1) + line - 1
		m.Add(e)
	}
	if own.Len() > 0 {
		return nil
	}
	n.shift(line-1, map[*Node]bool{})
	return n
}

// RepeatsKey reports whether an object in JSON text has a key twice. Most readers take the
// last, so a script that pastes a candidate's text into its result would let it set the score.
func RepeatsKey(text string) bool {
	_, err := jsontext.NewDecoder(bytes.NewBufferString(text), jsontext.AllowInvalidUTF8(true)).ReadValue()
	return errors.Is(err, jsontext.ErrDuplicateName)
}

// shift moves a value down its file. An alias is the same node as its anchor.
func (n *Node) shift(by int, done map[*Node]bool) {
	if by == 0 || done[n] {
		return
	}
	n.Line, done[n] = n.Line+by, true
	for _, item := range n.Items {
		item.shift(by, done)
	}
	for i := range n.Fields {
		n.Fields[i].Line += by
		n.Fields[i].Value.shift(by, done)
	}
}

// jsonReader turns JSON that is known to be valid into nodes.
type jsonReader struct {
	dec          *json.Decoder
	file         string
	text         []byte
	offset, line int
	mistakes     *Mistakes
}

func (r *jsonReader) token() json.Token {
	token, _ := r.dec.Token()
	end := int(r.dec.InputOffset())
	r.line += bytes.Count(r.text[r.offset:end], []byte("\n"))
	r.offset = end
	return token
}

func (r *jsonReader) value(depth int) *Node {
	switch token := r.token().(type) {
	case json.Delim:
		return r.nested(token, depth)
	case string:
		return &Node{Line: r.line, Text: token}
	case nil:
		return &Node{Line: r.line, plain: true}
	default:
		return &Node{Line: r.line, Text: fmt.Sprint(token), plain: true}
	}
}

func (r *jsonReader) nested(opening json.Delim, depth int) *Node {
	n := &Node{Kind: List, Line: r.line}
	if depth >= maxDepth {
		r.mistakes.Add(&Error{r.file, r.line, fmt.Sprintf("values are nested more than %d deep", maxDepth), "flatten them"})
		return nil
	}
	for r.dec.More() {
		item := r.value(depth + 1)
		if item == nil {
			return nil
		}
		n.Items = append(n.Items, item)
	}
	r.token() // the closing one
	if opening == '{' {
		pairing := resolver{file: r.file, mistakes: r.mistakes}
		n.Kind, n.Fields, n.Items = Map, pairing.fields(n.Items), nil
	}
	return n
}
