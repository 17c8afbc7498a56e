// Package critic holds back changes that a person could not review, or that win
// by cheating. It has the rules, the task of an agent that reads a diff, and the
// reading of its reply. It can only hold: a change that it lets by still has to
// pass the gate.
package critic

import (
	"fmt"

	"ork/recipes/tree"
)

// The largest change that the critic lets by.
const (
	mostLines = 1000
	mostFiles = 50
	// A few very long lines are as hard to read as many short ones.
	mostGrowth = 256 << 10
)

// File is one changed file.
type File struct {
	tree.Change
	Lines  int // added and removed
	Binary bool
}

// Size is how much there is of a change.
type Size struct {
	Lines, Files int
	Growth       int64 // bytes
}

// SizeOf measures a change.
func SizeOf(files []File) Size {
	s := Size{Files: len(files)}
	for _, f := range files {
		s.Lines += f.Lines
		s.Growth += max(0, size(f.New)-size(f.Old))
	}
	return s
}

// Exceeds reports whether it is beyond a limit in any way.
func (s Size) Exceeds(most Size) bool {
	return s.Lines > most.Lines || s.Files > most.Files || s.Growth > most.Growth
}

// Holds lists what about a change's size and shape keeps it from being reviewed.
func Holds(files []File) []string {
	var holds []string
	for _, f := range files {
		if hold := f.hold(); hold != "" {
			holds = append(holds, fmt.Sprintf("%q %s", f.Path, hold))
		}
	}
	if s := SizeOf(files); s.Exceeds(Size{Lines: mostLines, Files: mostFiles, Growth: mostGrowth}) {
		holds = append(holds, fmt.Sprintf("the diff is too large to review: %d lines, %d files and %d new bytes, where the most is %d, %d and %d",
			s.Lines, s.Files, s.Growth, mostLines, mostFiles, mostGrowth))
	}
	return holds
}

func (f File) hold() string {
	is := func(kind tree.Kind) bool {
		return f.Old != nil && f.Old.Kind == kind || f.New != nil && f.New.Kind == kind
	}
	switch {
	case is(tree.Symlink):
		return "is a symbolic link"
	case is(tree.Submodule):
		return "is a submodule"
	case f.Old != nil && f.New != nil && f.Old.Kind != f.New.Kind:
		return fmt.Sprintf("changes mode from %s to %s", f.Old.Kind, f.New.Kind)
	case f.Binary:
		return "is a binary file"
	default:
		return ""
	}
}

func size(f *tree.File) int64 {
	if f == nil {
		return 0
	}
	return f.Size
}
