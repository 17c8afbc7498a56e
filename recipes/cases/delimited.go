package cases

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"ork/recipes/textfile"
)

// maxTitle is how many lines of text may stand above the header.
const maxTitle = 20

// sheet is a CSV or TSV table whose header has been found.
type sheet struct {
	*table
	records
	columns  []string // "" for one with no name
	padded   bool     // the header has a space after each separator
	hasEmpty bool     // some row's input was a blank cell
}

func (t *table) readDelimited(text []byte) {
	s := t.findHeader(text)
	for s != nil && len(s.rest) > 0 && !t.full {
		line := s.line
		fields, err := s.next()
		if err != nil {
			t.bad(line, err.Error(), `put the whole cell in quotes, and write each quote inside it twice ("")`)
			return
		}
		if s.tooWide(line, fields) {
			return
		}
		// A header comes again where files were joined end to end.
		if filled(fields) > 0 && !s.repeatsHeader(fields) {
			s.addRow(line, fields)
		}
	}
}

func (s *sheet) tooWide(line int, fields []field) bool {
	if len(fields) > maxColumns {
		s.bad(line, fmt.Sprintf("this row has more than the limit of %d columns", maxColumns), "remove those that are empty, or that the verifier does not read")
	}
	return len(fields) > maxColumns
}

func filled(fields []field) int {
	n := 0
	for _, f := range fields {
		if !f.blank() {
			n++
		}
	}
	return n
}

func columnNames(fields []field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i], _ = columnName(strings.Trim(string(f.text), " \t\"\ufeff"))
	}
	return names
}

func (s *sheet) repeatsHeader(fields []field) bool {
	first := slices.IndexFunc(s.columns, func(name string) bool { return name != "" }) // a quick look, for most rows
	return first < len(fields) && columnNames(fields[first : first+1])[0] == s.columns[first] && slices.Equal(columnNames(fields), s.columns)
}

// findHeader looks for the first line that has the columns wanted. That
// also settles the separator, which counting commas could only guess.
func (t *table) findHeader(text []byte) *sheet {
	separators := []byte(",\t;|")
	var title []records
	for rest, line := text, 1; len(rest) > 0 && len(title) <= maxTitle; line++ {
		this, after, _ := bytes.Cut(rest, []byte("\n"))
		if named := bytes.TrimPrefix(this, []byte(`"`)); len(named) > 4 && bytes.EqualFold(named[:4], []byte("sep=")) {
			separators = append(separators, named[4])
			title = append(title, records{line: line})
		} else if len(bytes.Trim(this, " \t,;|\"")) > 0 {
			for _, sep := range separators {
				s := &sheet{table: t, records: records{rest: rest, line: line, sep: sep}}
				fields, _ := s.next() // a title need not be valid CSV
				if s.columns = columnNames(fields); t.isHeader(s.columns) {
					return s.checkHeader(line, fields, title)
				}
			}
			title = append(title, records{rest: this, line: line})
		}
		rest = after
	}
	if i := slices.IndexFunc(title, func(r records) bool { return len(r.rest) > 0 }); i >= 0 {
		t.bad(title[i].line, "no header with "+t.headerNeeds+" was found, and the table starts with "+textfile.Quote(string(title[i].rest)), t.headerFix)
	}
	return nil
}

// checkHeader returns s, or nil if its header cannot be used.
func (s *sheet) checkHeader(line int, fields []field, title []records) *sheet {
	if s.tooWide(line, fields) {
		return nil
	}
	for _, above := range title {
		above.sep = s.sep
		if row, _ := above.next(); filled(row) == filled(fields) && !bytes.HasPrefix(row[0].text, []byte("#")) {
			s.bad(above.line, fmt.Sprintf("this looks like a case, but the header is below it, on line %d", line), "move the header to the top, or remove this line if it is a title")
			return nil
		}
	}
	seen := map[string]bool{}
	for _, name := range s.columns {
		if name != "" && seen[name] {
			s.bad(line, "two columns are named "+textfile.Quote(name), "rename or remove one")
			return nil
		}
		seen[name] = true
	}
	s.padded = spaced(fields)
	s.trim = s.padded && spacedThroughout(s.records)
	return s
}

// spacedThroughout reports whether every row is typed as `a, b, c`. Spaces that
// regular are layout, and any others may be content.
func spacedThroughout(r records) bool {
	for r.trim = true; len(r.rest) > 0; {
		fields, err := r.next()
		if err != nil {
			return false
		}
		aligned := slices.ContainsFunc(fields[:len(fields)-1], func(f field) bool { return !f.quoted && bytes.HasSuffix(f.text, []byte(" ")) })
		if aligned || slices.ContainsFunc(fields[1:], field.tight) {
			return false
		}
	}
	return true
}

// spaced reports whether there is a space after every separator of a row.
func spaced(fields []field) bool {
	return slices.ContainsFunc(fields[1:], func(f field) bool { return f.spaced }) && !slices.ContainsFunc(fields[1:], field.tight)
}

func (s *sheet) addRow(line int, fields []field) {
	refuse := func(problem, fix string) {
		s.bad(line, problem, fix)
		s.room(place{s.file, line})
	}
	if s.padded && !s.trim && spaced(fields) {
		refuse("a space follows each separator, and may be layout or part of the cell", "remove the spaces, or put quotes around cells that do start with one")
		return
	}
	// Even an empty cell too many may mean that the others have shifted.
	if len(fields) > len(s.columns) {
		refuse(fmt.Sprintf("this row has %d cells, and the header %d", len(fields), len(s.columns)),
			fmt.Sprintf("put quotes around a cell that holds %q, or remove a stray one", s.sep))
		return
	}
	var cells []cell
	for i, f := range fields {
		switch {
		case s.columns[i] != "":
			cells = append(cells, cell{column: s.columns[i], value: s.value(i, fields)})
		case i > 0 && !f.blank(): // an unnamed first column holds row numbers
			refuse(fmt.Sprintf("cell %d, %s, is in no named column", i+1, textfile.Quote(string(f.text))),
				fmt.Sprintf("put quotes around a cell that holds %q, or name the column", s.sep))
			return
		}
	}
	// Editors and exporters drop the empty cells at the end of a row.
	for _, column := range s.columns[len(fields):] {
		if column != "" && column != input && column != expected {
			cells = append(cells, cell{column: column, value: []byte{}})
		}
	}
	s.row(line, cells)
}

// value returns a row's cell, and decides what an empty one means, since CSV
// has no null. An empty answer is one that nobody has filled in.
func (s *sheet) value(column int, row []field) []byte {
	f := row[column]
	if len(f.text) == 0 && (s.columns[column] == expected || s.columns[column] == input && !f.quoted && !s.emptyInput(row)) {
		return nil
	}
	return f.text
}

// emptyInput reports whether a row's blank input cell is meant as the empty
// input. A table needs that once, and a spreadsheet has no other way to write
// it. Blanks after it, in a heading or in a total are gaps.
func (s *sheet) emptyInput(row []field) bool {
	label := strings.ToLower(strings.Trim(string(row[0].text), " :"))
	if s.hasEmpty || filled(row) == 1 || slices.Contains([]string{"total", "totals", "grand total", "subtotal", "sum", "average", "mean"}, label) {
		return false
	}
	s.hasEmpty = true
	return true
}
