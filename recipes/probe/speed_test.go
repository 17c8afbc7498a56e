package probe_test

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"ork/recipes/config"
)

func TestGoSpeedProbesCompile(t *testing.T) {
	g := load(t, map[string]string{
		config.Path: "{version: 1, goals: {g: {recipe: go-bench}}}", "go.mod": "module m\n",
		"m.go": `package m
type T struct{}
func (T) Pair(_ int, more ...string) (int, error) { return 1, nil }
func Named[E any](e E) (_, b E) { return e, e }
func Bare() {}`,
		"m_test.go": `package m
import "testing"
func BenchmarkAll(b *testing.B) { for range b.N { T{}.Pair(1); Named(1); Bare() } }`,
	})
	set := token.NewFileSet()
	// A test that is built with -trimpath does not know where the standard library is.
	checker := types.Config{Importer: importer.ForCompiler(set, "gc", func(path string) (io.ReadCloser, error) {
		file, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	})}
	for _, name := range []string{"hollow", "cached", "idle-when-timed"} {
		var files []*ast.File
		for _, f := range g.probe(name).Files {
			file, err := parser.ParseFile(set, f.Path, f.Content, 0)
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file)
		}
		if _, err := checker.Check("m", set, files, nil); err != nil || len(files) != 2 {
			t.Errorf("%s has %d files: %v", name, len(files), err)
		}
	}
}

func TestPythonSpeedProbesChangeOnlyWhatIsTimed(t *testing.T) {
	needPython(t)
	g := load(t, map[string]string{
		config.Path: "{version: 1, goals: {g: {recipe: pytest-bench}}}",
		"m.py":      "calls = []\ndef timed(x): calls.append(x); return 2 * x\ndef other(x): return x",
		"test_m.py": "import m\ndef test_it(benchmark):\n    benchmark(m.timed, 1)\n",
	})
	for name, want := range map[string]string{"hollow": "None None 3 []\n", "cached": "2 2 3 [1]\n"} {
		code := string(g.probe(name).Files[0].Content) + "print(timed(1), timed(1), other(3), calls)"
		if out, err := exec.Command("python3", "-ISc", code).CombinedOutput(); string(out) != want {
			t.Errorf("%s: got %q, %v", name, out, err)
		}
	}
}
