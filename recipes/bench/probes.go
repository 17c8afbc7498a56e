package bench

import (
	"regexp"
	"slices"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Editable reports whether a proposal may change a file.
func Editable(goal *config.Goal, path string) bool {
	return goal.Edit.Match(path) && !goal.Pinned.Match(path)
}

// Subject is the code that some benchmarks time, for probes that go by its text.
type Subject struct {
	Files []plan.File // that a proposal may change
	words map[string]bool
}

// SubjectOf reads the files with an extension, and notes the words of those that hold benchmarks.
func SubjectOf(goal *config.Goal, repo tree.Tree, ext string, holdsBenchmarks func(path string) bool) (Subject, error) {
	s, word := Subject{words: map[string]bool{}}, regexp.MustCompile(`\w+`)
	for _, f := range repo.Filter(config.Globs{"**/*" + ext}.Match) {
		text, err := Source(f)
		switch {
		case err != nil:
			return s, err
		case holdsBenchmarks(f.Path):
			for _, w := range word.FindAll(text, -1) {
				s.words[string(w)] = true
			}
		case Editable(goal, f.Path):
			s.Files = append(s.Files, plan.File{Path: f.Path, Content: slices.Clip(text)})
		}
	}
	return s, nil
}

// Mentions reports whether a benchmark's file has this name in it.
func (s Subject) Mentions(name string) bool { return s.words[name] }
