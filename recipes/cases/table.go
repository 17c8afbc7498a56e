package cases

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// A table is held in memory, and YAML takes many times its size to parse.
const (
	maxTable     = 16 << 20
	maxYAMLTable = 4 << 20
	maxColumns   = 1000
	maxCells     = 500_000
)

const idColumn = "id"

// cell is one value of a row, under its column's name as written.
type cell struct {
	column string
	value  []byte // nil for no value at all, which is not an empty one
	// Where a list or a map must be told from text that looks like one, YAML keeps
	// its node, and JSON sets nested.
	node   *textfile.Node
	nested bool
}

// table turns one file's rows into cases. Each format has a method that finds
// the rows and hands them to row.
type table struct {
	*loader
	file  string
	to    split
	cells int // so far
	// isHeader knows the header of CSV by its columns, and take is given each row.
	isHeader func(columns []string) bool
	take     func(line int, cells []cell)
	// These say what a header needs, and what to do if there is none.
	headerNeeds, headerFix string
}

func (l *loader) readTable(file tree.File, to split) error {
	if !l.checkKind(file) {
		return nil
	}
	t := &table{loader: l, file: file.Path, to: to}
	t.headerNeeds, t.headerFix = "the columns `id` and `input`", "name the columns in a row above the cases, such as `id,input,expected`"
	t.isHeader = func(columns []string) bool {
		return slices.Contains(columns, idColumn) && slices.Contains(columns, input)
	}
	t.take = t.addCase
	read, limit := t.readJSON, int64(maxTable)
	switch strings.ToLower(path.Ext(file.Path)) {
	case ".json", ".jsonl", ".ndjson":
	case ".csv", ".tsv":
		read = t.readDelimited
	case ".yaml", ".yml":
		read, limit = t.readYAML, maxYAMLTable
	default:
		t.bad(0, "this is not a table that ork reads", "save it as .jsonl, .json, .yaml, .csv or .tsv, or name a folder of cases")
		return nil
	}
	if file.Size > limit {
		t.bad(0, "the table is "+textfile.Size(file.Size)+", over the limit of "+textfile.Size(limit), "keep a sample of its rows, or use a folder for each case")
		return nil
	}
	data, err := file.Read()
	if err != nil {
		return err
	}
	if tree.IsLFSPointer(data) {
		l.refusePointer(file.Path)
	} else if text, mistake := textfile.Decode(file.Path, data); mistake != nil {
		l.mistakes.Add(mistake)
	} else {
		read(text)
	}
	return nil
}

func (t *table) bad(line int, problem, fix string) { t.refuse(place{t.file, line}, problem, fix) }

// columnName is the file that a column becomes: " Max Tokens" is max_tokens.
func columnName(written string) (string, bool) {
	return fileName(strings.Join(strings.FieldsFunc(strings.ToLower(written), invisible), "_"))
}

// row takes one row. The caller stops once t.full is set.
func (t *table) row(line int, cells []cell) {
	if t.room(place{t.file, line}) && t.roomForCells(line, len(cells)) {
		t.take(line, cells)
	}
}

func (t *table) addCase(line int, cells []cell) {
	var id string
	files := make([]tree.File, 0, len(cells))
	names := make(map[string]bool, len(cells))
	for _, c := range cells {
		name, ok := columnName(c.column)
		switch {
		case !ok:
			t.bad(line, textfile.Quote(c.column)+" cannot name a file of the case", "rename it")
			return
		case names[name]:
			t.bad(line, "this case has `"+name+"` twice", "keep one of them")
			return
		case name == idColumn:
			id = string(c.value)
		case c.value != nil:
			files = append(files, tree.Text(name, c.value))
		}
		names[name] = true
	}
	own := tree.New(files...)
	switch _, ok := own.Find(input); {
	case !ok && id == "":
		t.bad(line, "this has no `id` and no `input`", "make the table a plain list of cases, each with both")
	case !ok:
		t.bad(line, "the case "+textfile.Quote(id)+" has no `input`", `give it one, or "" for an empty one; remove the row if it is not a case`)
	case strings.TrimFunc(id, invisible) == "":
		t.bad(line, "this case has no `id`", "give it a name that no other case has")
	default:
		t.add(place{t.file, line}, id, own, cells, t.to)
	}
}

func (t *table) roomForCells(line, n int) bool {
	if t.cells += n; t.cells > maxCells {
		t.bad(line, fmt.Sprintf("the table has more than the limit of %d cells", maxCells), "remove the columns that the verifier does not read")
		t.full = true
	}
	return !t.full
}

func (t *table) readYAML(text []byte) {
	const example = "write each case like `- {id: one, input: some text, expected: 2}`"
	// The parser builds every value before any can be counted.
	signs := 0
	for _, sign := range []string{",", ": ", "- ", "[", "{"} {
		signs += bytes.Count(text, []byte(sign))
	}
	if signs > maxCells {
		t.bad(0, fmt.Sprintf("the table has over %d commas, colons, dashes and brackets, which is too many for YAML", maxCells), "save it as .jsonl")
		return
	}
	root := textfile.YAML(t.file, text, maxTable, &t.mistakes)
	if root == nil || root.Null() {
		return
	}
	if root.Kind != textfile.List {
		t.bad(root.Line, "the table is not a list", example)
		return
	}
	for _, item := range root.Items {
		switch {
		case t.full:
			return
		case item.Kind == textfile.Map:
			t.row(item.Line, yamlCells(item))
		case !item.Null():
			t.bad(item.Line, "this item is not a case", example)
		}
	}
}

func yamlCells(item *textfile.Node) []cell {
	cells := make([]cell, len(item.Fields))
	for i, f := range item.Fields {
		cells[i].column, cells[i].node = f.Key, f.Value
		if f.Value.Kind != textfile.Scalar {
			cells[i].value = f.Value.JSON()
		} else if !f.Value.Null() {
			cells[i].value = []byte(f.Value.Text)
		}
	}
	return cells
}
