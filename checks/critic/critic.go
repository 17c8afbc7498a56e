// Package critic holds back changes that a person could not review. It can
// only hold: a change that it lets by still has to pass the gate.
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

// Holds lists the reasons to hold a change back. With none, it may merge.
func Holds(files []File) []string {
	var holds []string
	var lines int
	var growth int64
	for _, f := range files {
		lines += f.Lines
		growth += max(0, size(f.New)-size(f.Old))
		if hold := f.hold(); hold != "" {
			holds = append(holds, fmt.Sprintf("%q %s", f.Path, hold))
		}
	}
	if lines > mostLines || len(files) > mostFiles || growth > mostGrowth {
		holds = append(holds, fmt.Sprintf("the diff is too large to review: %d lines, %d files and %d new bytes, where the most is %d, %d and %d",
			lines, len(files), growth, mostLines, mostFiles, mostGrowth))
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
