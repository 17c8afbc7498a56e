package plan

import (
	"slices"

	"ork/recipes/tree"
)

// Kit gathers the trees and builds that a job's plans name.
type Kit struct {
	Trees  tree.Set
	Builds []Build // parents first
}

// Tree adds a tree, and returns the digest to mount it by.
func (k *Kit) Tree(t tree.Tree) tree.Digest { return k.Trees.Add(t) }

// Build adds a build that a case needs whatever the side, and returns its key. So
// if it fails, that is never the head's fault.
func (k *Kit) Build(b Build) string {
	if !slices.Contains(k.Builds, b) {
		k.Builds = append(k.Builds, b)
	}
	return b.Key()
}
