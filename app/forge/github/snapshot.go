package github

import (
	"strings"
	"sync"
)

// snapshot is all of a repository's branches, as of a Look and ork's own writes.
type snapshot struct {
	mu   sync.Mutex
	tips map[string]string // nil if there is no snapshot
	// writes tells a Look whether it was overtaken.
	writes int
}

// begin ends the last snapshot, and returns the function that stores the next.
func (s *snapshot) begin() (store func(tips map[string]string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tips = nil
	before := s.writes
	return func(tips map[string]string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.writes == before {
			s.tips = tips
		}
	}
}

// under returns the branches that start with a prefix, or nil without a snapshot.
func (s *snapshot) under(prefix string) map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tips == nil {
		return nil
	}
	return withPrefix(s.tips, prefix)
}

func (s *snapshot) set(branch, commit string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writes++
	if s.tips != nil {
		s.tips[branch] = commit
	}
}

func (s *snapshot) drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writes++
	s.tips = nil
}

func withPrefix(tips map[string]string, prefix string) map[string]string {
	some := map[string]string{}
	for branch, commit := range tips {
		if strings.HasPrefix(branch, prefix) {
			some[branch] = commit
		}
	}
	return some
}
