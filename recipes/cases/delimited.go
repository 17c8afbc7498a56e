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
	columns []string // "" for one with no name
	padded  bool     // the header has a space after each separator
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
		// A header comes again where files were joined end to end.
		if filled(fields) > 0 && !s.isHeader(fields) {
			s.addRow(line, fields)
		}
	}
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

func (s *sheet) isHeader(fields []field) bool {
	id := slices.Index(s.columns, idColumn)
	return id < len(fields) && columnNames(fields[id : id+1])[0] == idColumn && slices.Equal(columnNames(fields), s.columns)
}

// findHeader looks for the first line that has the columns id and input. That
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
				s := &sheet{table: t, records: records{rest, line, sep}}
				fields, _ := s.next() // a title need not be valid CSV
				if s.columns = columnNames(fields); slices.Contains(s.columns, idColumn) && slices.Contains(s.columns, input) {
					return s.checkHeader(line, fields, title)
				}
			}
			title = append(title, records{rest: this, line: line})
		}
		rest = after
	}
	if i := slices.IndexFunc(title, func(r records) bool { return len(r.rest) > 0 }); i >= 0 {
		t.bad(title[i].line, "no header with the columns `id` and `input` was found, and the table starts with "+textfile.Quote(string(title[i].rest)),
			"name the columns in a row above the cases, such as `id,input,expected`")
	}
	return nil
}

// checkHeader returns s, or nil if its header cannot be used.
func (s *sheet) checkHeader(line int, fields []field, title []records) *sheet {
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
	return s
}

// spaced reports whether there is a space after every separator of a row.
func spaced(fields []field) bool {
	rest := fields[1:]
	return filled(rest) > 0 && !slices.ContainsFunc(rest, func(f field) bool {
		return len(f.text) > 0 && (f.quoted || f.text[0] != ' ')
	})
}

func (s *sheet) addRow(line int, fields []field) {
	refuse := func(problem, fix string) {
		s.bad(line, problem, fix)
		s.room(place{s.file, line})
	}
	if s.padded && spaced(fields) {
		refuse("a space follows each separator, and may be layout or part of the cell", "remove the spaces, or put quotes around cells that do start with one")
		return
	}
	var cells []cell
	for i, f := range fields {
		switch {
		case i < len(s.columns) && s.columns[i] != "":
			cells = append(cells, cell{s.columns[i], cellValue(s.columns[i], f, fields)})
		case i > 0 && !f.blank(): // an unnamed first column holds row numbers
			refuse(fmt.Sprintf("cell %d, %s, is in no named column", i+1, textfile.Quote(string(f.text))),
				fmt.Sprintf("put quotes around a cell that holds %q, or name the column", s.sep))
			return
		}
	}
	// Editors and exporters drop the empty cells at the end of a row.
	for _, column := range s.columns[min(len(fields), len(s.columns)):] {
		if column != "" && column != input && column != expected {
			cells = append(cells, cell{column, []byte{}})
		}
	}
	s.row(line, cells)
}

// cellValue decides what an empty cell means, since CSV has no null. An empty
// answer is one that nobody has filled in. An empty input is a real one, unless
// the row holds nothing else but its id, as a heading or a footer would.
func cellValue(column string, f field, row []field) []byte {
	if len(f.text) == 0 && (column == expected || column == input && !f.quoted && filled(row) == 1) {
		return nil
	}
	return f.text
}
