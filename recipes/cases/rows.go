package cases

import (
	"bytes"
	"io"
	"path"
	"strings"

	"ork/recipes/textfile"
)

// Row is one row of a table that is not of cases.
type Row struct {
	Line  int
	Cells []Cell
}

// Cell is a value, under its column's name as a case's file would have it.
type Cell struct {
	Column, Text string
	Nested       bool // Text is a list or a map, as JSON
}

// Header says how to know the header of CSV or TSV.
type Header struct {
	Is func(columns []string) bool
	// Needs and Fix word the mistake if there is none.
	Needs, Fix string
}

// Rows reads any table in the ways that one of cases may be saved. Unless its name
// says YAML, its text says whether it is JSON, since logs go by many names.
func Rows(name string, r io.Reader, header Header) ([]Row, error) {
	ext, limit := strings.ToLower(path.Ext(name)), int64(maxTable)
	isYAML := ext == ".yaml" || ext == ".yml"
	if isYAML {
		limit = maxYAMLTable
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	} else if int64(len(data)) > limit {
		return nil, &textfile.Error{File: name, Problem: "the table is over the limit of " + textfile.Size(limit), Fix: "split it into several files"}
	}
	text, mistake := textfile.Decode(name, data)
	if mistake != nil {
		return nil, mistake
	}
	var rows []Row
	t := &table{loader: &loader{}, file: name, isHeader: header.Is, headerNeeds: header.Needs, headerFix: header.Fix}
	t.take = func(line int, cells []cell) {
		row := Row{Line: line}
		for _, c := range cells {
			column, _ := columnName(c.column)
			row.Cells = append(row.Cells, Cell{column, string(c.value), c.nested || c.node != nil && c.node.Kind != textfile.Scalar})
		}
		rows = append(rows, row)
	}
	switch start := bytes.TrimSpace(text); {
	case isYAML:
		t.readYAML(text)
	case ext != ".csv" && ext != ".tsv" && (bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("["))), strings.Contains(ext, "json"):
		t.readJSON(text)
	default:
		t.readDelimited(text)
	}
	return rows, t.mistakes.Err()
}
