package gobench

import (
	"bytes"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ork/recipes/bench"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Find makes a case of each benchmark in the goal's packages.
func (Recipe) Find(goal *config.Goal, repo tree.Tree, _ string, found *cases.Found) error {
	all, err := benchmarks(repo, bench.SettingsOf(goal), goal.Pinned.Match)
	bench.Add(goal, all, found)
	return err
}

// Detect suggests a goal for each module that has benchmarks.
func (Recipe) Detect(files tree.Tree) []plan.Suggestion {
	var all []plan.Suggestion
	for _, dir := range bench.Roots(files, "go.mod") {
		s := defaults()
		s.Dir = dir
		if found, _ := benchmarks(files, s, func(string) bool { return true }); len(found) > 0 { // what can't be read is not suggested
			all = append(all, s.Suggest(found, "Go benchmark", 2*benchtime, []string{bench.Bytes, bench.Allocs}))
		}
	}
	return all
}

func benchmarks(repo tree.Tree, s bench.Settings, pinned func(string) bool) ([]bench.Benchmark, error) {
	var all []bench.Benchmark
	for _, f := range repo {
		if !strings.HasSuffix(f.Path, "_test.go") || !pinned(f.Path) {
			continue
		}
		where := path.Dir(f.Path)
		pkg, inside := packageOf(repo, s, where)
		if !inside {
			continue
		}
		text, err := bench.Source(f)
		if err != nil {
			return nil, err
		}
		for _, name := range declared(path.Base(f.Path), text, s.Tags) {
			b := bench.Benchmark{ID: name, Where: where, Name: name}
			if pkg != "." {
				b.ID = strings.ReplaceAll(pkg, "/", ".") + "." + name
			}
			if !slices.Contains(all, b) { // a package and its external tests may share a name
				all = append(all, b)
			}
		}
	}
	return all, nil
}

// packageOf returns a folder's path in the module, and whether `go test` would take it.
func packageOf(repo tree.Tree, s bench.Settings, folder string) (string, bool) {
	pkg := "."
	for at := folder; at != s.Dir; at = path.Dir(at) {
		name := path.Base(at)
		if _, nested := repo.Find(at + "/go.mod"); nested || name[0] == '.' || name[0] == '_' || name == "testdata" || name == "vendor" {
			return "", false // as is the top folder, where that is not the module's
		}
		pkg = path.Join(name, pkg)
	}
	return pkg, slices.ContainsFunc(s.Packages, func(pattern string) bool {
		root, below := strings.CutSuffix(pattern, "/...")
		root = path.Clean(root)
		return pkg == root || below && (root == "." || strings.HasPrefix(pkg, root+"/"))
	})
}

// declared lists a file's benchmarks. It takes the file as Linux on amd64 would, since
// cases must not depend on where ork runs. What does not parse is left to the compiler.
func declared(name string, text []byte, tags []string) []string {
	if !bytes.Contains(text, []byte("Benchmark")) {
		return nil
	}
	platform := build.Context{
		GOOS: "linux", GOARCH: "amd64", Compiler: "gc", CgoEnabled: true, BuildTags: tags, ReleaseTags: build.Default.ReleaseTags,
		OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil },
	}
	if built, _ := platform.MatchFile(".", name); !built {
		return nil
	}
	file, _ := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
	var names []string
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil {
			rest, is := strings.CutPrefix(f.Name.Name, "Benchmark")
			if first, _ := utf8.DecodeRuneInString(rest); is && !unicode.IsLower(first) {
				names = append(names, f.Name.Name)
			}
		}
	}
	return names
}
