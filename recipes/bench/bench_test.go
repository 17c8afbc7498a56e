package bench_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/recipes"
	"ork/recipes/bench"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

type files map[string]string

func (f files) tree() tree.Tree {
	var all []tree.File
	for path, text := range f {
		all = append(all, tree.Text(path, []byte(text)))
	}
	return tree.New(all...)
}

// load reads a goal, and the ids of its cases.
func load(keys string, repo files) (*config.Goal, []string, error) {
	repo = maps.Clone(repo)
	repo[config.Path] = "version: 1\ngoals:\n  g: {" + keys + "}\n"
	cfg, err := config.Load(repo.tree(), recipes.All())
	if err != nil {
		return nil, nil, err
	}
	set, err := recipes.Cases(repo.tree(), &cfg.Goals[0])
	var ids []string
	for _, c := range set.Heldout {
		ids = append(ids, c.ID)
	}
	return &cfg.Goals[0], ids, err
}

func goTest(names ...string) string {
	text := "package p\n"
	for _, name := range names {
		text += "func " + name + "(b *testing.B) {}\n"
	}
	return text
}

func module() files {
	return files{
		"go.mod":               "module m",
		"a_test.go":            "\uFEFF" + strings.ReplaceAll(goTest("BenchmarkURL", "BenchmarkUrl", "Benchmarks", "(x T) BenchmarkMethod")+"// func BenchmarkGone(b *testing.B) {}\n", "\n", "\r\n"),
		"a.go":                 goTest("BenchmarkNoTest"),
		"b_windows_test.go":    goTest("BenchmarkWindows"),
		"c_test.go":            "//go:build slow\n\n" + goTest("BenchmarkTagged"),
		"x/y/a_test.go":        goTest("Benchmark_deep"),
		"x/testdata/a_test.go": goTest("BenchmarkFixture"),
		"vendor/v/a_test.go":   goTest("BenchmarkVendored"),
		"tool/go.mod":          "module tool",
		"tool/a_test.go":       goTest("BenchmarkTool"),
	}
}

func python() files {
	return files{
		"lib.py": "def test_not_pinned(benchmark): ...",
		"tests/test_a.py": strings.ReplaceAll("\uFEFF"+`def test_same(benchmark): ...
def test_long(
    data=dict(a=1),
    benchmark: Fixture,
):
    def test_local(benchmark): ...
def test_other(benchmark_data): ...
def helper(benchmark): ...
class TestB:
    def test_same(self, benchmark): ...
def test_after(x, benchmark): ...
`, "\n", "\r\n"),
	}
}

func workspace() files {
	const targets = `
[dev-dependencies]
criterion = "0.8"
[[bench]]
name = "parse"
harness = false
[[bench]]
name = "nightly"
[[bench]]
name = "wide"
harness = false
required-features = ["simd"]
`
	return files{"Cargo.toml": "\uFEFF[package]\nname = 'top'" + targets, "crates/a/Cargo.toml": "[package]\nname = 'a'" + targets}
}

func TestBenchmarksAreFoundWithoutRunningThem(t *testing.T) {
	for _, row := range []struct {
		keys string
		repo files
		want string
	}{
		{"recipe: go-bench", module(), "BenchmarkURL BenchmarkUrl~2 x.y.Benchmark_deep"},
		{"recipe: go-bench, with: {tags: slow, packages: ., exclude: U}", module(), "BenchmarkTagged"},
		{"recipe: go-bench, with: {packages: ./x/...}", module(), "x.y.Benchmark_deep"},
		{"recipe: go-bench, with: {select: URL$}", module(), "BenchmarkURL"},
		{"recipe: go-bench, with: {dir: tool}", module(), "BenchmarkTool"},
		{"recipe: go-bench, pinned: x", module(), "x.y.Benchmark_deep"},
		{"recipe: pytest-bench", python(), "test_after test_long tests.test_a.TestB.test_same tests.test_a.test_same"},
		{"recipe: criterion", workspace(), "a.parse parse"},
		{"recipe: criterion, with: {dir: crates/a, features: simd}", workspace(), "parse wide"},
	} {
		if _, ids, err := load(row.keys, row.repo); err != nil || strings.Join(ids, " ") != row.want {
			t.Errorf("%s: got %q, %v; want %s", row.keys, ids, err, row.want)
		}
	}
}

func TestMistakesNameTheirFix(t *testing.T) {
	for keys, want := range map[string]string{
		"with: {select: Nothing}":                                 "finds nothing to measure",
		"with: {select: '('}":                                     "must be a regular expression",
		"with: {benchtime: 100x}":                                 "must be a time",
		"with: {packages: [-toolexec=x]}":                         "is not a folder of the module",
		"with: {packages: [./../x]}":                              "is not a folder of the module",
		"with: {features: a}":                                     `unknown key "features"`,
		"run: go test":                                            "takes no `run`",
		"pinned: tets":                                            "matches no file",
		"metrics: {alocs: {guard: 1%}}":                           "did you mean `allocs`?",
		"metrics: {score: }":                                      `does not measure "score"`,
		"metrics: {time: {better: higher}}":                       "remove `better`",
		"metrics: {time: {deterministic: true}}":                  "cannot be deterministic",
		"metrics: {time: {improve: 1%}, memory: {improve: true}}": "have `improve`",
	} {
		if _, _, err := load("recipe: go-bench, "+keys, module()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
	var many []string
	for i := range 501 {
		many = append(many, fmt.Sprint("Benchmark", i))
	}
	if _, _, err := load("recipe: go-bench", files{"a_test.go": goTest(many...)}); err == nil || !strings.Contains(err.Error(), "over the limit of 500") {
		t.Errorf("got %v", err)
	}
}

func TestAPrintedTimeNeverStandsAlone(t *testing.T) {
	for keys, want := range map[string]string{
		"recipe: go-bench": "time>0.01 0.05, wall>0.01 0.05, bytes 0.05, allocs 0.05",
		"recipe: go-bench, metrics: {wall: {guard: 9%}, time: {improve: 5%}}":  "time>0.05 0.05, wall>0.01 0.09",
		"recipe: go-bench, metrics: {allocs: {improve: 0}, time: {guard: 2%}}": "time 0.02, wall 0.02, allocs>0 0.05",
		"recipe: criterion, metrics: {time: {improve: 2%}}":                    "time>0.02 0.05, wall>0.01 0.05, stretch 0.25",
	} {
		repo := module()
		maps.Copy(repo, workspace())
		goal, _, err := load(keys, repo)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, m := range goal.Metrics {
			if m.Improve || m.Confirms {
				m.Name += fmt.Sprint(">", m.Margin)
			}
			if got = append(got, fmt.Sprint(m.Name, " ", m.Tolerance)); !m.Each {
				t.Errorf("%s: a mean may hide a loss in %s", keys, m.Name)
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %s", keys, got, want)
		}
	}
}

func TestWhatIsDetectedLoads(t *testing.T) {
	packaged, declarative, scripted := python(), python(), python()
	packaged["pyproject.toml"] = "[project]\nname = 'p'\noptional-dependencies = {dev = ['x'], test = ['y']}\n[dependency-groups]\ntesting = ['z>=1; a', '$(x)', {include-group = 'b'}]"
	declarative["setup.py"] = "setup()"
	declarative["setup.cfg"] = "\uFEFF[options.extras_require]\r\ndocs = x\r\ntests =\r\n\ty>=2\r\n[aliases]\r\ntest = pytest\r\n"
	scripted["setup.py"] = "setup(setup_requires=['setuptools_scm'], extras_require={'dev': ['x'], 'test': ['y'],\n    \"bench\": []})"
	for _, row := range []struct {
		recipe string
		repo   files
		goals  int
		want   string
	}{
		{"go-bench", module(), 2, "dir: tool"},
		{"pytest-bench", packaged, 1, `pytest-benchmark -e ".[test]" "z>=1; a" ''$(x)'''`},
		{"pytest-bench", declarative, 1, `-e ".[tests]"`},
		{"pytest-bench", scripted, 1, `-e ".[bench,test]"`},
		{"pytest-bench", scripted, 1, "SETUPTOOLS_SCM_PRETEND_VERSION"},
		{"criterion", workspace(), 1, "improve: 2%"},
		{"criterion", module(), 0, ""},
	} {
		text, found := "version: 1\ngoals:\n", recipes.Detect(row.recipe, row.repo.tree())
		for i, s := range found {
			text += plan.Map(fmt.Sprint("g", i), append(s.Lines, plan.Text("recipe", row.recipe))...).YAML("  ")
		}
		row.repo[config.Path] = text
		if _, err := config.Load(row.repo.tree(), recipes.All()); len(found) != row.goals || row.goals > 0 && err != nil || !strings.Contains(text, row.want) {
			t.Errorf("%v:\n%s", err, text)
		}
	}
}

// read interprets a trial of one second that left some files.
func read(t *testing.T, recipe string, left files) plan.Reading {
	t.Helper()
	var output plan.StepResult
	for _, path := range slices.Sorted(maps.Keys(left)) {
		output.Files = append(output.Files, plan.File{Path: path, Content: []byte(left[path])})
	}
	goal := &config.Goal{Recipe: recipe}
	r, err := recipes.For(goal).Read(goal, cases.Case{}, plan.Outcome{"run": {Wall: time.Second}, "output": output})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func expectValues(t *testing.T, r plan.Reading, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		if got, has := r.Values[name]; !has || math.Abs(got-value) > 1e-9*value {
			t.Errorf("%s is %v, want %v: %+v", name, got, value, r)
		}
	}
}

func TestResultsAreReadPartByPart(t *testing.T) {
	const honest = `BenchmarkA/n=1 100 20 ns/op 0 B/op 0 allocs/op
BenchmarkOrkEnd 100 1 ns/op 1234 seal
Benchmarking is fun
BenchmarkA/n=2/x 10 80 ns/op 3.5 MB/s 64 B/op 2 allocs/op
BenchmarkOrkEnd 10 1 ns/op 5678 seal
`
	changed := func(old, with string) plan.Reading {
		return read(t, "go-bench", files{"results": strings.Replace(honest, old, with, 1)})
	}
	base := changed("", "")
	expectValues(t, base, map[string]float64{
		bench.Time: 40e-9, "time/n=1": 20e-9, "time/n=2/x": 80e-9, bench.Bytes: 64, "bytes/n=1": 0, bench.Allocs: 2, "allocs/n=1": 0, bench.Wall: 1,
	})
	if changed("80 ns", "70 ns").Output != base.Output {
		t.Error("another time is taken for other work")
	}
	for old, with := range map[string]string{"n=1 100": "n=1 200", "n=2": "n=3", "BenchmarkA/n=1": "", "1234": "1235"} {
		if r := changed(old, with); r.Fault != plan.NoFault || r.Output == base.Output {
			t.Errorf("%q for %q is taken for the same work: %+v", with, old, r)
		}
	}
	for old, with := range map[string]string{"80 ns": "NaN ns", "20 ns": "-20 ns", "64 B": "Inf B", "BenchmarkOrkEnd 10 ": "", honest: ""} {
		if r := changed(old, with); r.Fault != plan.RunFault {
			t.Errorf("%q for %q is believed: %+v", with, old, r)
		}
	}
	if r := read(t, "go-bench", files{"skipped": ""}); r.Fault != plan.NoFault || r.Output == base.Output {
		t.Errorf("a skipped benchmark: %+v", r)
	}
}

func TestCriterionsClockIsHeldAgainstOurs(t *testing.T) {
	samples := func(iters, times string) plan.Reading {
		return read(t, "criterion", files{"end": "", "results": `{"full_id": "g/2 words"}{"iters": [` + iters + `], "times": [` + times + `]}`})
	}
	expectValues(t, samples("1, 3", "2e8, 6e8"), map[string]float64{"time/g/2_words": 0.2, bench.Wall: 0.25, bench.Stretch: 1.25})
	expectValues(t, samples("1, 3", "1e8, 3e8"), map[string]float64{bench.Time: 0.1, bench.Wall: 0.25, bench.Stretch: 2.5})
	for _, r := range []plan.Reading{samples("0", "1"), samples("1", "0"), samples("1", "x"), read(t, "criterion", nil)} {
		if r.Fault != plan.RunFault {
			t.Errorf("believed: %+v", r)
		}
	}
}
