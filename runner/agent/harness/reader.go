package harness

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"ork/recipes/textfile"
	"ork/recipes/tree"
)

type (
	field = textfile.Field
	// keys holds the reader of each key that a map may have.
	keys = map[string]func(field)
)

// reader reads one file. It goes on after a mistake, so that all are reported at once.
type reader struct {
	file     string
	mistakes *textfile.Mistakes
}

func (r reader) refuse(line int, problem, fix string) {
	r.mistakes.Add(&textfile.Error{File: r.file, Line: line, Problem: problem, Fix: fix})
}

// decode returns a file's text, or nil after a mistake.
func (r reader) decode(f tree.File) []byte {
	if f.Size > maxText {
		r.refuse(0, "it is "+textfile.Size(f.Size)+", over the limit of "+textfile.Size(maxText), "move long material into a file that a tool shows")
		return nil
	}
	data, err := f.Read()
	if err != nil {
		r.refuse(0, "it can't be read ("+err.Error()+")", "try again")
		return nil
	}
	text, mistake := textfile.Decode(r.file, data)
	if mistake != nil {
		r.mistakes.Add(mistake)
		return nil
	}
	return append([]byte{}, text...)
}

func (r reader) wrong(f field, want, example string) {
	problem, fix := f.Wrong(want, example)
	r.refuse(f.Line, problem, fix)
}

// entries returns the fields of a map. A key with no value is an empty map.
func (r reader) entries(f field) []field {
	if f.Value.Kind != textfile.Map && !f.Value.Null() {
		r.wrong(f, "a map", "{KEY: VALUE}")
	}
	return f.Value.Fields
}

func (r reader) keys(f field, readers keys) {
	known := slices.Sorted(maps.Keys(readers))
	for _, e := range r.entries(f) {
		if read := readers[e.Key]; read != nil {
			read(e)
			continue
		}
		fix := "use one of " + strings.Join(known, ", ")
		if near, ok := textfile.Nearest(e.Key, known); ok {
			fix = "did you mean `" + near + "`?"
		}
		r.refuse(e.Line, "unknown key "+textfile.Quote(e.Key)+" in `"+f.Key+"`", fix)
	}
}

// number returns -1, which no setting allows, for what is not a number.
func number(f field) float64 {
	x, err := strconv.ParseFloat(f.Value.Text, 64)
	if err != nil || math.IsNaN(x) {
		return -1
	}
	return x
}

// count returns a reader that sets n, whose present value serves as the example.
func (r reader) count(n *int, least, most int) func(field) {
	return func(f field) {
		if x := number(f); x != math.Trunc(x) || x < float64(least) || x > float64(most) {
			r.wrong(f, fmt.Sprintf("a whole number from %d to %d", least, most), strconv.Itoa(*n))
		} else {
			*n = int(x)
		}
	}
}
