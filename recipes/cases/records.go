package cases

import (
	"bytes"
	"errors"
	"strings"
)

// field is one cell of CSV or TSV.
type field struct {
	text   []byte // never nil
	quoted bool
	spaced bool // spaces stand before it
}

func (f field) blank() bool { return len(bytes.TrimFunc(f.text, invisible)) == 0 }

// tight reports whether the cell's own text touches the separator before it.
func (f field) tight() bool { return len(f.text) > 0 && !f.quoted && !f.spaced }

// records splits CSV or TSV into rows. encoding/csv cannot serve: it does not
// say which cells were quoted, and to accept the quotes in 5" or {"a": 1} it
// must also let an unclosed quote swallow the rows after it.
type records struct {
	rest []byte
	line int // where rest starts
	sep  byte
	trim bool // spaces before a cell are layout
}

// next returns the next row, cut short if it has more than maxColumns cells.
// After that, or an error, nothing more can be read.
func (r *records) next() ([]field, error) {
	var fields []field
	for len(fields) <= maxColumns {
		spaced := bytes.HasPrefix(r.rest, []byte(" "))
		for r.trim && bytes.HasPrefix(r.rest, []byte(" ")) {
			r.rest = r.rest[1:]
		}
		f, err := r.field()
		if err != nil {
			return nil, err
		}
		f.spaced = spaced
		fields = append(fields, f)
		if len(r.rest) == 0 {
			return fields, nil
		}
		end := r.rest[0]
		if r.rest = r.rest[1:]; end == '\n' {
			r.line++
			return fields, nil
		}
	}
	return fields, nil
}

// field reads as far as the next separator or line end.
func (r *records) field() (field, error) {
	if len(r.rest) == 0 || r.rest[0] != '"' {
		return field{text: r.bare()}, nil
	}
	end := 1
	for {
		i := bytes.IndexByte(r.rest[end:], '"')
		if i < 0 {
			return field{}, errors.New("a cell starts with a quote that is never closed")
		}
		if end += i + 1; end == len(r.rest) || r.rest[end] != '"' {
			break
		}
		end++
	}
	text := r.rest[1 : end-1]
	r.rest = r.rest[end:]
	if strings.Trim(string(r.bare()), " \t") != "" {
		return field{}, errors.New("a quoted cell goes on after its closing quote")
	}
	r.line += bytes.Count(text, []byte("\n"))
	if bytes.IndexByte(text, '"') >= 0 {
		text = bytes.ReplaceAll(text, []byte(`""`), []byte(`"`))
	}
	return field{text: text, quoted: true}, nil
}

func (r *records) bare() []byte {
	end := 0
	for end < len(r.rest) && r.rest[end] != r.sep && r.rest[end] != '\n' {
		end++
	}
	text := r.rest[:end]
	r.rest = r.rest[end:]
	return text
}
