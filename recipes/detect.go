package recipes

import (
	"maps"
	"slices"

	"ork/recipes/plan"
	"ork/recipes/tree"
)

// detector is a Recipe that knows its kind of work when it sees a repository.
type detector interface {
	// Detect reads only small files, and skips any that it can't read.
	Detect(files tree.Tree) []plan.Suggestion
}

// Names lists the recipes.
func Names() []string { return slices.Sorted(maps.Keys(table())) }

// Detect returns the goals that a recipe suggests for a repository.
func Detect(recipe string, files tree.Tree) []plan.Suggestion {
	if d, ok := table()[recipe].(detector); ok {
		return d.Detect(files)
	}
	return nil
}
