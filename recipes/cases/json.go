package cases

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

// readJSON reads one array of objects, or objects one after another. The text
// says which, whatever the file's name.
func (t *table) readJSON(text []byte) {
	// Files that were joined end to end keep their byte-order marks.
	if mark := []byte("\n\ufeff"); bytes.Contains(text, mark) {
		text = bytes.ReplaceAll(text, mark, []byte("\n"))
	}
	dec := json.NewDecoder(bytes.NewReader(text))
	lines := lineCounter{text: text, line: 1}
	if bytes.HasPrefix(bytes.TrimLeft(text, " \t\n"), []byte("[")) {
		if !json.Valid(text) {
			t.badJSON(&lines, 0)
			return
		}
		_, _ = dec.Token() // the [ just seen
		for dec.More() && t.jsonRow(dec, &lines) {
			continue
		}
		return
	}
	for t.jsonRow(dec, &lines) {
		continue
	}
}

// jsonRow reads the next value as a case, and reports whether to go on.
func (t *table) jsonRow(dec *json.Decoder, lines *lineCounter) bool {
	start := int(dec.InputOffset())
	var raw json.RawMessage
	if err := dec.Decode(&raw); err != nil {
		if !errors.Is(err, io.EOF) {
			t.badJSON(lines, start)
		}
		return false
	}
	line := lines.at(int(dec.InputOffset()) - len(raw))
	if raw[0] != '{' {
		t.bad(line, "this value is not a case", `write each case like {"id": "one", "input": "some text", "expected": "2"}`)
		return t.room(place{t.file, line})
	}
	if cells, err := jsonCells(raw); err != nil {
		t.bad(line, err.Error(), "write the character itself, or keep binary data in a folder for each case")
	} else {
		t.row(line, cells)
	}
	return !t.full
}

// badJSON reports the syntax error in the value that starts at an offset. It
// parses that again, since a Decoder's offsets leave out what it skipped.
func (t *table) badJSON(lines *lineCounter, start int) {
	rest := bytes.TrimRight(lines.text[start:], " \t\n")
	at, cause := len(rest), "it ends too soon"
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(rest, new(json.RawMessage)), &syntax) {
		at, cause = int(syntax.Offset), syntax.Error()
	}
	t.bad(lines.at(start+max(at-1, 0)), "this is not valid JSON ("+cause+")",
		"correct it here or just above: JSON has double quotes, no comments, no NaN and no comma after a last item")
}

// jsonCells takes apart an object that is known to be valid.
func jsonCells(object []byte) ([]cell, error) {
	dec := json.NewDecoder(bytes.NewReader(object))
	if _, err := dec.Token(); err != nil {
		return nil, err
	}
	var cells []cell
	for dec.More() && len(cells) <= maxCells {
		key, err := dec.Token()
		if err != nil {
			return nil, err
		}
		var raw json.RawMessage
		if err := dec.Decode(&raw); err != nil {
			return nil, err
		}
		value, err := jsonValue(raw)
		if err != nil {
			return nil, err
		}
		column, _ := key.(string)
		cells = append(cells, cell{column: column, value: value, nested: raw[0] == '{' || raw[0] == '['})
	}
	return cells, nil
}

// jsonValue returns a string's content, nil for null, and the compact text of
// anything else.
func jsonValue(raw []byte) ([]byte, error) {
	switch raw[0] {
	case 'n':
		return nil, nil
	case '"':
		var s string
		if err := json.Unmarshal(raw, &s); err != nil {
			return nil, err
		}
		// Unmarshal puts U+FFFD in place of what it cannot decode.
		const replacement = string(utf8.RuneError)
		if n := strings.Count(s, replacement); n > 0 && n > bytes.Count(raw, []byte(replacement))+bytes.Count(bytes.ToLower(raw), []byte(`\ufffd`)) {
			return nil, errors.New(`a \u escape here is half of a surrogate pair`)
		}
		return []byte(s), nil
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, raw)
	return compact.Bytes(), err
}

// lineCounter finds the lines of offsets that never go back.
type lineCounter struct {
	text         []byte
	offset, line int
}

func (c *lineCounter) at(offset int) int {
	c.line += bytes.Count(c.text[c.offset:offset], []byte("\n"))
	c.offset = offset
	return c.line
}
