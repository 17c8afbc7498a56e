package bench

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/tree"
)

const (
	// maxBenchmarks also keeps the survey within what one command may hold.
	maxBenchmarks = 500
	maxSource     = 1 << 20
)

// Benchmark is one that a recipe has found in a tree.
type Benchmark struct {
	ID string
	// Where is a path from the top of the repository, and Name is the benchmark's there.
	Where, Name string
}

func (b Benchmark) input() tree.Tree {
	return tree.New(tree.Text("input", []byte(b.Where+"\n"+b.Name+"\n")))
}

// Of returns the benchmark that Add made a case of.
func Of(c cases.Case) Benchmark {
	text, _ := c.Files[0].Read() // input put it in memory
	where, name, _ := strings.Cut(strings.TrimSuffix(string(text), "\n"), "\n")
	return Benchmark{c.ID, where, name}
}

// Source returns the text of a file that may declare benchmarks, or none if it is a link
// or is too large to have been written by hand.
func Source(f tree.File) ([]byte, error) {
	if !f.IsFile() || f.Size > maxSource || strings.Contains(f.Path, "\n") {
		return nil, nil
	}
	return f.Read()
}

// Add makes a case of each benchmark that the goal selects.
func Add(goal *config.Goal, all []Benchmark, found *cases.Found) {
	s := SettingsOf(goal)
	selected, excluded := regexp.MustCompile(s.Select), regexp.MustCompile(s.Exclude) // Fill has checked both
	all = slices.DeleteFunc(all, func(b Benchmark) bool {
		return !selected.MatchString(b.ID) || s.Exclude != "" && excluded.MatchString(b.ID)
	})
	if len(all) > maxBenchmarks {
		found.Refuse(config.Path, goal.Line, fmt.Sprintf("the goal %q has %d benchmarks, over the limit of %d", goal.Name, len(all), maxBenchmarks),
			"narrow it with `select` or `exclude` in `with`")
		return
	}
	taken := map[string]int{} // ids must differ by more than case, and names need not
	for _, b := range all {
		folded := strings.ToLower(b.ID)
		if taken[folded]++; taken[folded] > 1 {
			b.ID += fmt.Sprint("~", taken[folded])
		}
		found.Add(b.Where, 0, cases.Case{ID: b.ID, Files: b.input()}, "")
	}
}
