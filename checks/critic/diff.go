package critic

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Diff is a change as lines of text.
type Diff []Patch

// Patch is one file's part of a Diff.
type Patch struct {
	Path                 string
	From                 string // its path before, if it was renamed
	New, Deleted, Binary bool
	Hunks                [][]Line
}

// Line is one line of a hunk.
type Line struct {
	Added, Removed bool
	// Number is its place in the new file or, if it is removed, in the old.
	Number int
	Text   string
}

// ParseDiff reads what `git diff` prints.
func ParseDiff(text string) (Diff, error) {
	files, _, err := gitdiff.Parse(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("reading git's diff: %w", err)
	}
	diff := make(Diff, len(files))
	for i, f := range files {
		diff[i] = Patch{Path: cmp.Or(f.NewName, f.OldName), New: f.IsNew, Deleted: f.IsDelete, Binary: f.IsBinary}
		if f.IsRename {
			diff[i].From = f.OldName
		}
		for _, fragment := range f.TextFragments {
			diff[i].Hunks = append(diff[i].Hunks, hunkOf(fragment))
		}
	}
	return diff, nil
}

func hunkOf(f *gitdiff.TextFragment) []Line {
	hunk := make([]Line, len(f.Lines))
	before, after := int(f.OldPosition), int(f.NewPosition)
	for i, l := range f.Lines {
		hunk[i] = Line{Added: !l.Old(), Removed: !l.New(), Number: after, Text: strings.TrimRight(l.Line, "\r\n")}
		if l.New() {
			after++
		} else {
			hunk[i].Number = before
		}
		if l.Old() {
			before++
		}
	}
	return hunk
}

// Paths lists the files of the diff, under their old names too.
func (d Diff) Paths() []string {
	var paths []string
	for _, p := range d {
		if paths = append(paths, p.Path); p.From != "" {
			paths = append(paths, p.From)
		}
	}
	return paths
}

// lines yields each line with its file.
func (d Diff) lines() iter.Seq2[*Patch, Line] {
	return func(yield func(*Patch, Line) bool) {
		for i := range d {
			for _, hunk := range d[i].Hunks {
				for _, line := range hunk {
					if !yield(&d[i], line) {
						return
					}
				}
			}
		}
	}
}

// unmoved returns the diff with each line that it only moves, or indents anew,
// marked as neither added nor removed.
func (d Diff) unmoved() Diff {
	added, removed := map[string]int{}, map[string]int{}
	for _, l := range d.lines() {
		if l.Added {
			added[strings.TrimSpace(l.Text)]++
		} else if l.Removed {
			removed[strings.TrimSpace(l.Text)]++
		}
	}
	rest := make(Diff, len(d))
	for i, p := range d {
		rest[i] = p
		rest[i].Hunks = make([][]Line, len(p.Hunks))
		for j, hunk := range p.Hunks {
			for _, l := range hunk {
				switch text := strings.TrimSpace(l.Text); {
				case l.Added && removed[text] > 0:
					l.Added = false
					removed[text]--
				case l.Removed && added[text] > 0:
					l.Removed = false
					added[text]--
				}
				rest[i].Hunks[j] = append(rest[i].Hunks[j], l)
			}
		}
	}
	return rest
}
