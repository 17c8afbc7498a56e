package cases

import (
	"bytes"
	"cmp"
	"path"
	"strings"

	"ork/recipes/config"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// Refiner is a recipe that reads part of each case itself, as the cases load.
type Refiner interface {
	Refine(goal *config.Goal, c *Written) Refined
}

// Refined is what a Refiner makes of a case.
type Refined struct {
	Files tree.Tree
	// Ungraded and SelfContained are as in Set.
	Ungraded, SelfContained bool
}

// splitColumn lets a refined case choose its split. Other cases can't: for them it
// has always been a file like any other.
const splitColumn = "split"

// maxPart bounds a part that a Refiner reads, since it is held in memory.
const maxPart = 1 << 20

// Written is a case as its author wrote it.
type Written struct {
	Case
	loader *loader
	at     place
	cells  map[string]*cell // of a row, by the files that they became
}

// Part is a cell of a row, or a file at the top of a case's folder.
type Part struct {
	// Name is in lower case, with _ between words and no extension.
	Name string
	Path string // in Case.Files
	File string // of the repository, and the line in it
	Line int

	c    *Written
	file tree.File
	cell *cell
}

// Refuse reports a mistake in the case as a whole.
func (c *Written) Refuse(problem, fix string) { c.loader.refuse(c.at, problem, fix) }

// Mistakes takes those that are found in its parts.
func (c *Written) Mistakes() *textfile.Mistakes { return &c.loader.mistakes }

// Parts lists the case's parts, but for its input.
func (c *Written) Parts() []Part {
	var parts []Part
	for _, f := range c.Files {
		if f.Path == input || strings.Contains(f.Path, "/") {
			continue
		}
		p := Part{Name: f.Path, Path: f.Path, File: c.at.file, Line: c.at.line, c: c, file: f}
		if p.cell = c.cells[f.Path]; p.cell == nil {
			p.Name, _ = columnName(strings.TrimSuffix(f.Path, path.Ext(f.Path)))
			p.File, p.Line = c.at.file+"/"+f.Path, 1
		} else if p.cell.node != nil {
			p.Line = p.cell.node.Line
		}
		p.Name = strings.ReplaceAll(p.Name, "-", "_")
		parts = append(parts, p)
	}
	return parts
}

// Refuse reports a mistake in the part.
func (p Part) Refuse(problem, fix string) { p.c.loader.refuse(place{p.File, p.Line}, problem, fix) }

// Value returns the part: a list or a map where a table has one, and otherwise text,
// less the line end that closes a file. It is nil if that is blank, or after a mistake.
func (p Part) Value() *textfile.Node {
	if p.file.Size > maxPart {
		p.Refuse("`"+p.Name+"` is "+textfile.Size(p.file.Size)+", over the limit of "+textfile.Size(maxPart), "make it smaller")
		return nil
	}
	text, err := p.file.Read()
	if err != nil {
		p.c.loader.failure = cmp.Or(p.c.loader.failure, err)
		return nil
	}
	switch {
	case p.cell == nil:
		var mistake *textfile.Error
		if text, mistake = textfile.Decode(p.File, text); mistake != nil {
			p.c.loader.mistakes.Add(mistake)
		}
		text = bytes.TrimRight(text, "\n")
	case p.cell.nested:
		return textfile.Value(p.File, p.Line, text, maxPart, p.c.Mistakes())
	case p.cell.node != nil && p.cell.node.Kind != textfile.Scalar:
		return p.cell.node
	}
	if len(bytes.TrimFunc(text, invisible)) == 0 {
		return nil
	}
	return &textfile.Node{Line: p.Line, Text: string(text)}
}

// Document is Value for a part in which text, too, is JSON or YAML.
func (p Part) Document() *textfile.Node {
	n := p.Value()
	if n != nil && n.Kind == textfile.Scalar {
		return textfile.Value(p.File, p.Line, []byte(n.Text), maxPart, p.c.Mistakes())
	}
	return n
}

func (l *loader) refine(e *entry, cells []cell) {
	written := &Written{Case: e.Case, loader: l, at: e.at, cells: map[string]*cell{}}
	for i, c := range cells {
		name, _ := columnName(c.column)
		written.cells[name] = &cells[i]
	}
	for _, p := range written.Parts() {
		if p.Name == splitColumn {
			e.split = chosenSplit(p, e.split)
			written.Files = written.Files.Filter(func(path string) bool { return path != p.Path })
		}
	}
	refined := l.refiner.Refine(l.goal, written)
	e.Files, e.ungraded, e.selfContained = refined.Files, refined.Ungraded, refined.SelfContained
}

// chosenSplit reads a case's own word on its split, where its path gives it otherwise.
func chosenSplit(p Part, otherwise split) split {
	n := p.Value()
	if n == nil {
		return otherwise
	}
	word := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(strings.TrimSpace(n.Text)))
	for s := range byHash {
		if word != s.String() {
			continue
		}
		if otherwise != byHash && otherwise != s {
			p.Refuse("this case says `split: "+word+"`, but is among the goal's "+otherwise.String()+" cases", "move the case, or remove its `split`")
		}
		return s
	}
	p.Refuse(textfile.Quote(n.Text)+" is not a split", "write train, heldout or reserve, or nothing to let the id decide")
	return otherwise
}
