// Package journal reads a log of an agent's failures, whatever wrote it.
package journal

import (
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"ork/recipes/cases"
	"ork/recipes/textfile"
)

// Entry is one row. All but its line may be empty.
type Entry struct {
	Line                                        int
	ID, Skill, Input, Output, Expected, Failure string
	Time                                        time.Time
	// Succeeded is set where the journal also logs runs that went well.
	Succeeded bool
}

// Journal is a file of entries.
type Journal struct {
	Name    string
	Entries []Entry
	// Columns says which column played each role.
	Columns map[Role]string
	// Untimed explains the first time that could not be read, if any.
	Untimed *textfile.Error
}

// Options say what a journal does not say for itself.
type Options struct {
	// Columns names the column of a role, or "" for none, in place of the usual names.
	Columns map[Role]string
	Dates   DateOrder
}

// Read reads a journal. Its mistakes come back as joined *textfile.Error values.
func Read(name string, r io.Reader, opts Options) (Journal, error) {
	const nameIt = "name the one that holds what the agent was asked, with --column input=NAME"
	rows, err := cases.Rows(name, r, cases.Header{
		Is:    func(columns []string) bool { return opts.choose(columns)[Input] != "" },
		Needs: "a column for the input", Fix: nameIt,
	})
	if err != nil {
		return Journal{}, err
	}
	values, columns := flatten(rows)
	j := Journal{Name: name, Columns: opts.choose(columns)}
	if len(rows) == 0 {
		return j, nil
	}
	among := "; its columns are " + textfile.Quote(strings.Join(columns[:min(len(columns), 30)], ", "))
	for _, role := range Roles() {
		if named := opts.Columns[role]; named != "" && j.Columns[role] == "" {
			return j, &textfile.Error{File: name, Problem: "there is no column " + textfile.Quote(named) + among, Fix: "correct --column " + string(role)}
		}
	}
	if j.Columns[Input] == "" {
		return j, &textfile.Error{File: name, Problem: "no column looks like the input" + among, Fix: nameIt}
	}
	times := make([]string, len(rows))
	for i, row := range rows {
		get := func(role Role) string {
			if column, found := j.Columns[role]; found {
				return values[i][column]
			}
			return ""
		}
		word := func(role Role) string { return strings.TrimSpace(get(role)) }
		times[i] = word(Time)
		j.Entries = append(j.Entries, Entry{
			Line: row.Line, Input: get(Input), ID: word(ID), Output: word(Output), Expected: word(Expected), Failure: word(Failure),
			Skill: norm.NFKC.String(word(Skill)), Succeeded: succeeded(j.Columns[Status], word(Status)),
		})
	}
	j.readTimes(times, opts.Dates)
	return j, nil
}

// succeeded reads a status. A bare 1 is success under `passed`, but failure as an exit status.
func succeeded(column, status string) bool {
	return slices.Contains([]string{"ok", "success", "successful", "succeeded", "pass", "passed", "done", "complete", "completed", "true", "yes"}, bare(status)) ||
		status == "1" && slices.Contains([]string{"success", "passed", "ok"}, bare(column))
}

// flatten gives each row's values by column, with those inside maps as outer.inner,
// and lists the columns in the order that they first come.
func flatten(rows []cases.Row) (values []map[string]string, columns []string) {
	seen := map[string]bool{}
	var add func(row map[string]string, column, text string, n *textfile.Node)
	add = func(row map[string]string, column, text string, n *textfile.Node) {
		if row[column] = text; !seen[column] {
			seen[column], columns = true, append(columns, column)
		}
		const deepest = 3
		if n == nil || strings.Count(column, ".") >= deepest {
			return
		}
		for _, f := range n.Fields {
			if inner := f.Value; inner.Kind != textfile.Scalar {
				add(row, column+"."+f.Key, string(inner.JSON()), inner)
			} else if !inner.Null() {
				add(row, column+"."+f.Key, inner.Text, nil)
			}
		}
	}
	for _, r := range rows {
		row := map[string]string{}
		for _, c := range r.Cells {
			var n *textfile.Node
			if c.Nested { // what is too deep to take apart can still be taken whole
				n = textfile.Value("", 1, []byte(c.Text), len(c.Text), &textfile.Mistakes{})
			}
			add(row, c.Column, c.Text, n)
		}
		values = append(values, row)
	}
	return values, columns
}
