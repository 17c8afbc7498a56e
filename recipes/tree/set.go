package tree

import (
	"context"
	"fmt"
	"io"
)

// Set holds the trees that one job may ask for.
type Set map[Digest]Tree

// Add puts a tree in the set and returns its digest.
func (s Set) Add(t Tree) Digest {
	digest := t.Digest()
	s[digest] = t
	return digest
}

// WriteTar writes one of the set's trees to w.
func (s Set) WriteTar(_ context.Context, w io.Writer, digest Digest) error {
	t, ok := s[digest]
	if !ok {
		return fmt.Errorf("the tree %s is not one of this job's", digest)
	}
	return t.WriteTar(w)
}
