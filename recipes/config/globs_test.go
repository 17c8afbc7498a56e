package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"pgregory.net/rapid"

	"ork/recipes/config"
)

// check holds f to two lists of paths, separated by spaces.
func check(t *testing.T, name string, f func(string) bool, yes, no string) {
	t.Helper()
	for list, want := range map[string]bool{yes: true, no: false} {
		for path := range strings.FieldsSeq(list) {
			if f(path) != want {
				t.Errorf("%s(%s) = %v", name, path, !want)
			}
		}
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct{ pattern, yes, no string }{
		{"src", "src src/a src/a/b", "src2/a src.go lib/src/a"},
		{"./src/", "src/a", "src2/a"},
		{"src/**", "src/a src/.hidden/b", "src2/a"},
		{"*.go", "a.go", "src/a.go"},
		{"**/*.go", "a.go src/a/b.go", "a.gox"},
		{"**/testdata/", "testdata/a x/testdata/a/b", "x/testdata2/a"},
		{"cmd/{a,b}", "cmd/a/main.go cmd/b", "cmd/c/main.go"},
		{"app/[id]", "app/[id]/page.js app/i", "app/x"},
		{"./", "a a/b", ""},
		{"", "", "a"},
	} {
		check(t, c.pattern, config.Globs{c.pattern}.Match, c.yes, c.no)
	}
}

// Match takes short cuts, which must not change its answer.
func TestMatchAgreesWithDoublestar(t *testing.T) {
	const part = `(a|b|ab|\*|\*\*|a\*|\?|\[ab\]|\{a,b/a\})`
	patterns, paths := rapid.StringMatching(part+`(/`+part+`){0,2}`), rapid.StringMatching(`[ab]{1,2}(/[ab]{1,2}){0,3}`)
	for seed := range 2000 {
		pattern, path := patterns.Example(seed), paths.Example(seed+1e6)
		want, names := false, strings.Split(path, "/")
		for i := range names {
			want = want || doublestar.MatchUnvalidated(pattern, strings.Join(names[:i+1], "/"))
		}
		if got := (config.Globs{pattern}).Match(path); got != want {
			t.Fatalf("%s on %s: got %v", pattern, path, got)
		}
	}
}

func TestHidden(t *testing.T) {
	c := parse(t, goal("verifier: eval/*.sh", "cases: {train: t, heldout: 'h[1].csv', reserve: r}")+"  other: {run: x, cases: all}")
	check(t, "Hidden", c.Hidden, config.Path+" eval/a.sh t/a/input h[1].csv r/a/input all/a/input", "eval/a.py t2/a h1.csv .github/workflows/ci.yml")
}

func TestWatches(t *testing.T) {
	check(t, "default", parse(t, goal("edit: docs/prompt.md")).Goals[0].Watches,
		"main.go go.mod requirements.txt license.go readme_parser.py README.py bin/license docs src/docs/a.go docs2/a docs/prompt.md "+
			"prompts/system.md skills/a/SKILL.md AGENTS.md prompt.md testdata/README.md data/authors.txt license-keys.txt",
		"README README.md readme.txt src/README.md src/README.fr.md LICENSE LICENSE-MIT LICENSE.txt CHANGELOG.md NOTICE notes.md guide.rst "+
			"docs/a.png doc/a/b.html .github/pull_request_template.md")
	check(t, "listed", parse(t, goal("edit: src", "watch: [go.mod, README.md]")).Goals[0].Watches, "go.mod README.md src/a.go", "main.go")
}

func TestImproves(t *testing.T) {
	const metrics = "metrics: {memory: {}, wall: {improve: 2%}}"
	for text, want := range map[string]string{goal("edit: src", metrics): "wall", goal(metrics): "", goal("edit: src", "metrics: {wall: {}}"): ""} {
		if m, ok := parse(t, text).Goals[0].Improves(); m.Name != want || ok != (want != "") {
			t.Errorf("%s: got %+v, %v", text, m, ok)
		}
	}
}

func BenchmarkMatch20000Paths(b *testing.B) {
	globs := config.Globs{"eval/**", "go.mod", "**/*_test.go"}
	paths := make([]string, 20_000)
	for i := range paths {
		paths[i] = fmt.Sprintf("src/pkg%d/sub/file%d.go", i/100, i)
	}
	for b.Loop() {
		for _, path := range paths {
			globs.Match(path)
		}
	}
}
