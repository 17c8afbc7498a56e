package pytestbench

import (
	"regexp"
	"slices"
	"strings"

	"ork/recipes/bench"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/tree"
)

var (
	// definition matches a class, or a function with its parameters, which may hold one
	// level of brackets.
	definition = regexp.MustCompile(`(?m)^([ \t]*)(class|def)[ \t]+([\pL\pN_]+)[ \t]*(\((?:[^()]|\([^()]*\))*\))?`)
	fixture    = regexp.MustCompile(`[(,\s]benchmark\s*[,:)]`)
	lineEnds   = strings.NewReplacer("\uFEFF", "", "\r\n", "\n", "\r", "\n")
)

// Find makes a case of each test that takes the `benchmark` fixture.
func (Recipe) Find(goal *config.Goal, repo tree.Tree, _ string, found *cases.Found) error {
	all, err := benchmarks(repo, goal.Pinned)
	bench.Add(goal, all, found)
	return err
}

// benchmarks are named by their function alone, where that tells them apart.
func benchmarks(repo tree.Tree, pinned config.Globs) ([]bench.Benchmark, error) {
	var all []bench.Benchmark
	named := map[string]int{}
	for _, f := range repo {
		if !strings.HasSuffix(f.Path, ".py") || bench.Foreign(f.Path) || !pinned.Match(f.Path) {
			continue
		}
		text, err := bench.Source(f)
		if err != nil {
			return nil, err
		}
		for _, name := range declared(string(text)) {
			id := name[strings.LastIndexByte(name, ':')+1:]
			all = append(all, bench.Benchmark{ID: id, Where: f.Path, Name: name})
			named[id]++
		}
	}
	for i, b := range all {
		if named[b.ID] > 1 {
			all[i].ID = strings.NewReplacer("/", ".", "::", ".").Replace(strings.TrimSuffix(b.Where, ".py") + "." + b.Name)
		}
	}
	return all, nil
}

// declared lists a file's benchmarks as pytest names them: test_x, or TestY::test_x.
func declared(text string) []string {
	if !strings.Contains(text, "benchmark") {
		return nil
	}
	type block struct {
		indent int
		class  string // empty for a function
	}
	var names []string
	var open []block
	for _, m := range definition.FindAllStringSubmatch(lineEnds.Replace(text), -1) {
		b, name := block{indent: len(m[1])}, m[3]
		open = slices.DeleteFunc(open, func(o block) bool { return o.indent >= b.indent })
		local := slices.ContainsFunc(open, func(o block) bool { return o.class == "" })
		if m[2] == "class" {
			b.class = name
		} else if !local && (strings.HasPrefix(name, "test") || strings.HasPrefix(name, "bench")) && fixture.MatchString(m[4]) {
			for _, o := range slices.Backward(open) {
				name = o.class + "::" + name
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		open = append(open, b)
	}
	return names
}
