package criterion

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ork/recipes/bench"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

const manifestName = "Cargo.toml"

// manifest is what Cargo.toml says of benchmarks.
type manifest struct {
	Package  struct{ Name string }
	Features struct{ Default []string }
	Bench    []struct {
		Name, Path string
		Harness    *bool
		Required   []string `toml:"required-features"`
	}
}

// Find makes a case of each bench target that uses Criterion.
func (Recipe) Find(goal *config.Goal, repo tree.Tree, _ string, found *cases.Found) error {
	all, err := targets(repo, bench.SettingsOf(goal), goal.Pinned)
	bench.Add(goal, all, found)
	return err
}

// Detect suggests a goal for each crate or workspace that has such targets.
func (Recipe) Detect(files tree.Tree) []plan.Suggestion {
	var all []plan.Suggestion
	var covered []string
	for _, dir := range bench.Roots(files, manifestName) {
		if slices.ContainsFunc(covered, func(top string) bool { return within(dir, top) }) {
			continue
		}
		s := bench.Settings{Dir: dir}
		if found, _ := targets(files, s, s.Within(pinned()...)); len(found) > 0 { // what can't be read is not suggested
			all, covered = append(all, s.Suggest(found, "Criterion bench target", 5*benchtime, nil)), append(covered, dir)
		}
	}
	return all
}

func within(folder, top string) bool {
	return top == "." || folder == top || strings.HasPrefix(folder, top+"/")
}

func targets(repo tree.Tree, s bench.Settings, pinned config.Globs) ([]bench.Benchmark, error) {
	var all []bench.Benchmark
	for _, f := range repo {
		where := path.Dir(f.Path)
		if path.Base(f.Path) != manifestName || !within(where, s.Dir) || bench.Foreign(strings.TrimPrefix(f.Path, s.Dir+"/")) {
			continue
		}
		text, err := bench.Source(f)
		if err != nil {
			return nil, err
		}
		var m manifest
		if !bytes.Contains(text, []byte("criterion")) || toml.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &m) != nil {
			continue // Cargo will say what is wrong with it
		}
		features := slices.Concat(s.Features, m.Features.Default)
		for _, b := range m.Bench {
			lacking := slices.ContainsFunc(b.Required, func(name string) bool { return !slices.Contains(features, name) })
			source := path.Join(where, cmp.Or(b.Path, "benches/"+b.Name+".rs"))
			if b.Harness == nil || *b.Harness || lacking || !pinned.Match(source) || b.Name == "" || strings.ContainsAny(b.Name, "/\n") {
				continue
			}
			id := b.Name
			if where != s.Dir {
				id = m.Package.Name + "." + id
			}
			all = append(all, bench.Benchmark{ID: id, Where: where, Name: b.Name})
		}
	}
	return all, nil
}
