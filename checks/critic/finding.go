package critic

import (
	"fmt"
	"strings"
)

// Finding is one thing that a rule or an agent has to say. It is stored in the ledger.
type Finding struct {
	Path string `json:"path,omitempty"`
	// Line is 0 for a whole file. It counts in the old file if Removed is set.
	Line    int    `json:"line,omitempty"`
	Removed bool   `json:"removed,omitempty"`
	Text    string `json:"text"`
}

func findingAt(p *Patch, l Line, format string, args ...any) Finding {
	return Finding{Path: p.Path, Line: l.Number, Removed: l.Removed, Text: fmt.Sprintf(format, args...)}
}

// String is one line, as a compiler would write it.
func (f Finding) String() string {
	place := f.Path
	if f.Line > 0 {
		place += fmt.Sprintf(":%d", f.Line)
	}
	if f.Line > 0 && f.Removed {
		place += " (removed)"
	}
	if place != "" {
		place += ": "
	}
	return strings.Join(strings.Fields(place+f.Text), " ")
}

// Place renumbers a finding on the diff read for this one, which is of the same
// change against another base. It fails unless both show the finding's line.
func (d Diff) Place(f Finding, read Diff) (_ Finding, found bool) {
	cited, found := read.line(f.Path, f.Line, f.Removed)
	if !found { // models often leave the side out
		if cited, found = read.line(f.Path, f.Line, !f.Removed); !found {
			return f, false
		}
	}
	distance := func(n int) int { return max(n-cited.Number, cited.Number-n) }
	found = false
	for p, l := range d.lines() {
		same := p.Path == f.Path && l.Added == cited.Added && l.Removed == cited.Removed && l.Text == cited.Text
		if same && (!found || distance(l.Number) < distance(f.Line)) {
			f.Line, f.Removed, found = l.Number, l.Removed, true
		}
	}
	return f, found
}

func (d Diff) line(path string, number int, removed bool) (Line, bool) {
	for p, l := range d.lines() {
		if p.Path == path && l.Number == number && l.Removed == removed {
			return l, true
		}
	}
	return Line{}, false
}

// clip bounds text in bytes.
func clip(text string, most int) string {
	if len(text) > most {
		text = text[:most] + "..."
	}
	return strings.ToValidUTF8(text, "")
}
