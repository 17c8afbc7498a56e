// Package cases reads a goal's cases from a commit, and keeps its splits apart.
package cases

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"ork/recipes/config"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// The limits on a goal's cases.
const (
	maxCases    = 50_000
	maxCaseSize = 256 << 20
	maxName     = 200 // bytes, which leaves room in a file's name
)

// The files of a case that mean something to ork.
const (
	input    = "input"
	expected = "expected"
)

// Set is a goal's cases. Each split is sorted by id. Heldout is never empty, unless
// Ungraded is not, or the goal's cases are still awaited.
type Set struct {
	Train, Heldout, Reserve []Case
	// Ungraded are held out too, but have nothing to be scored by, so no verdict
	// counts them. Such cases of the other splits are left out altogether.
	Ungraded []Case
	// SelfContained says that cases are scored with no file of the repository.
	SelfContained bool
	// None says that the goal names no cases. Train and Heldout then hold the
	// same ones, an empty case or what a Finder found, so nothing is really held out.
	None bool
}

// All returns the cases of every split.
func (s Set) All() []Case {
	if s.None {
		return s.Heldout
	}
	return slices.Concat(s.Train, s.Heldout, s.Reserve)
}

// TrainFolders returns the train cases, a folder each, as an agent is shown them.
func (s Set) TrainFolders() tree.Tree {
	var files []tree.File
	for _, c := range s.Train {
		for _, f := range c.Files {
			f.Path = c.ID + "/" + f.Path
			files = append(files, f)
		}
	}
	return tree.New(files...)
}

// Case is one input, with what is needed to judge the output.
type Case struct {
	ID string // safe as the name of a folder
	// Files is the case as a folder: `input` or the files under it, perhaps
	// `expected`, and whatever else the verifier needs.
	Files tree.Tree
	// Folder is where a Finder found it, if that is a folder of its own.
	Folder string
}

// Input is all of the case that a candidate may see.
func (c Case) Input() tree.Tree { return c.Files.Filter(IsInput) }

// IsInput reports whether a path among a case's files is part of its input.
func IsInput(path string) bool { return path == "input" || strings.HasPrefix(path, "input/") }

// Load reads a goal's cases. It reads tables, but leaves the files in folders of cases
// to refiner, which may be nil. A user's mistakes come back as joined *config.Error values.
func Load(repo tree.Tree, goal *config.Goal, refiner Refiner) (Set, error) {
	return (&loader{repo: repo, goal: goal, refiner: refiner}).load()
}

// Find is Load for cases in a recipe's own format.
func Find(repo tree.Tree, goal *config.Goal, finder Finder) (Set, error) {
	return (&loader{repo: repo, goal: goal, finder: finder}).load()
}

func (l *loader) load() (Set, error) {
	if l.goal.Cases == (config.Cases{}) {
		return l.unnamed()
	}
	if _, written := l.repo.Find(l.goal.Cases.All); l.goal.Cases.Awaited && !written {
		return Set{}, nil
	}
	if err := l.readAll(); err != nil {
		return Set{}, err
	}
	set := l.set()
	if l.mistakes.Len() == 0 && len(set.Heldout)+len(set.Ungraded) == 0 {
		l.nothingHeldOut()
	}
	if err := l.mistakes.Err(); err != nil {
		return Set{}, err
	}
	return set, nil
}

func (l *loader) readAll() error {
	paths := l.goal.Cases
	for to, path := range []string{train: paths.Train, heldout: paths.Heldout, reserve: paths.Reserve, byHash: paths.All} {
		if path == "" || l.full {
			continue
		}
		l.picking.key = [...]string{train: "train", heldout: "heldout", reserve: "reserve", byHash: "cases"}[to]
		if err := l.read(path, split(to)); err != nil {
			return err
		}
	}
	l.checkPatterns()
	return cmp.Or(l.failure, l.checkApart())
}

// place is where a case is: a line of a table, or a folder, with line 0.
type place struct {
	file string
	line int
}

func (p place) String() string {
	if p.line == 0 {
		return p.file
	}
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

type entry struct {
	Case
	at    place
	split split
	// These are as a Refiner says.
	ungraded, selfContained bool
}

type loader struct {
	repo     tree.Tree
	goal     *config.Goal // nil for a table that is not of cases
	refiner  Refiner
	finder   Finder
	failure  error // to read a file for it
	entries  []entry
	seen     int  // cases, with those refused
	full     bool // a limit was reached, so reading has stopped
	mistakes textfile.Mistakes
	picking  picking
}

func (l *loader) refuse(at place, problem, fix string) {
	l.mistakes.Add(&config.Error{File: at.file, Line: at.line, Problem: problem, Fix: fix})
}

// read adds the cases at path.
func (l *loader) read(path string, to split) error {
	switch file, isFile := l.repo.Find(path); {
	case !isFile && len(l.repo.Under(path)) == 0:
		l.refuse(place{config.Path, l.goal.Line}, fmt.Sprintf("the cases of the goal %q are not at %s", l.goal.Name, path), "correct the path, or commit the files")
		return nil
	case l.finder != nil:
		return l.finder.Find(l.goal, l.repo, path, &Found{l, to})
	case isFile:
		return l.readTable(file, to)
	}
	return l.readFolder(path, to)
}

// room counts one more case, and reports whether the goal may have it.
func (l *loader) room(at place) bool {
	switch l.seen++; {
	case l.seen <= maxCases:
		return !l.full
	case l.goal == nil:
		l.refuse(at, fmt.Sprintf("the table has more than the limit of %d rows", maxCases), "split it into several files")
	default:
		l.refuse(at, fmt.Sprintf("the goal %q has more than the limit of %d cases", l.goal.Name, maxCases), "keep a sample of them, or make several goals")
	}
	l.full = true
	return false
}

// add checks what a case needs in either form, and keeps it. Only a row has cells.
func (l *loader) add(at place, rawID string, files tree.Tree, cells []cell, to split) {
	if !l.wants(rawID) {
		return
	}
	e, ok := l.entry(at, rawID, files, to)
	if !ok {
		return
	}
	if _, ok := files.Find(expected); !ok && l.goal.Verify == "" {
		l.checkAnswerName(at, files)
	}
	if l.refiner != nil {
		l.refine(&e, cells)
	}
	l.keep(e)
}

// entry checks a case's id and size.
func (l *loader) entry(at place, rawID string, files tree.Tree, to split) (entry, bool) {
	id, ok := fileName(rawID)
	if !ok {
		l.refuse(at, textfile.Quote(rawID)+" cannot be a case's id", fmt.Sprintf("use up to %d bytes of printable text that can name a folder", maxName))
		return entry{}, false
	}
	var size int64
	for _, f := range files {
		size += f.Size
	}
	if size > maxCaseSize {
		l.refuse(at, fmt.Sprintf("the case %q is %s, over the limit of %s", id, textfile.Size(size), textfile.Size(maxCaseSize)), "make it smaller, or have `run` generate its data from $ORK_SEED")
	}
	return entry{Case: Case{ID: id, Files: files}, at: at, split: to}, true
}

func (l *loader) keep(e entry) {
	if e.split == byHash {
		e.split = splitOf(e.ID)
	}
	l.entries = append(l.entries, e)
}

// checkAnswerName refuses an answer that nothing would read. The case would be
// held to the base's output instead, and its author would not know.
func (l *loader) checkAnswerName(at place, files tree.Tree) {
	for _, f := range files {
		name, _, _ := strings.Cut(f.Path, "/")
		stem, _, _ := strings.Cut(strings.ToLower(name), ".")
		_, slip := textfile.Nearest(stem, []string{expected})
		switch {
		case name == expected:
			l.refuse(at, "`expected` is a folder, and only a file can be compared with what `run` prints", "make it a file, or give the goal a `verify` that compares it with $ORK_OUTPUT")
		case slip || strings.HasPrefix(stem, expected) || stem == "output" || stem == "answer":
			// One message serves a whole table.
			l.refuse(place{file: at.file}, textfile.Quote(name)+" looks like the answer, but nothing would read it", "name it `expected`, or give the goal a `verify` that reads it")
		}
	}
}

// fileName makes an id or a column's name fit to name a file, and the same
// whichever way its accents were encoded.
func fileName(s string) (string, bool) {
	s = norm.NFC.String(strings.TrimFunc(s, invisible))
	s = strings.ReplaceAll(strings.ReplaceAll(s, "/", "_"), `\`, "_")
	ok := s != "" && s != "." && s != ".." && !strings.EqualFold(s, ".git") &&
		len(s) <= maxName && utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
	return s, ok
}

func invisible(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

func (l *loader) set() Set {
	slices.SortFunc(l.entries, func(a, b entry) int { return strings.Compare(a.ID, b.ID) })
	var splits [byHash][]Case
	set := Set{SelfContained: l.refiner != nil}
	for _, e := range l.entries {
		if !e.ungraded {
			splits[e.split] = append(splits[e.split], e.Case)
			set.SelfContained = set.SelfContained && e.selfContained
		} else if e.split == heldout {
			set.Ungraded = append(set.Ungraded, e.Case)
		}
	}
	set.Train, set.Heldout, set.Reserve = splits[train], splits[heldout], splits[reserve]
	return set
}

func (l *loader) nothingHeldOut() {
	if all := l.goal.Cases.All; all != "" && len(l.entries) > 0 {
		l.refuse(place{config.Path, l.goal.Line}, fmt.Sprintf("%s has too few cases to split: of its %d, none is held out", all, len(l.entries)),
			fmt.Sprintf("add cases, or hold them all out with `cases: {heldout: %s}`", all))
		return
	}
	at := place{file: cmp.Or(l.goal.Cases.Heldout, l.goal.Cases.All)}
	l.refuse(at, fmt.Sprintf("there are no cases here, so the goal %q has none held out", l.goal.Name), "add at least one, since the gate measures nothing else")
}
