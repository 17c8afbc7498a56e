package kernelbench

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"ork/recipes/plan"
	"ork/recipes/tree"
)

// sitting is one trial of testdata/sit.py.
type sitting struct {
	Dir string
	Env map[string]string
	// Dawdle has the judge wait before it reads all of an output. Careless has
	// testdata/careless.py take the judge's place.
	Dawdle, Careless bool
}

func newSitting(t *testing.T, with string, problem, solution []byte) sitting {
	t.Helper()
	goal, dir := mustLoad(t, "with: {problems: problems, "+with+"}"), t.TempDir()
	s := sitting{Dir: dir, Env: map[string]string{
		"ORK_OUTPUT": dir, "ORK_INPUT": filepath.Join(dir, "input"), "ORK_SOLUTION": filepath.Join(dir, "solution.py"),
		"ORK_SETTINGS": settingsOf(goal).forJudge(goal, plan.Trial{ID: "dense", Seed: 7}),
	}}
	must(t, os.WriteFile(s.Env["ORK_INPUT"], problem, 0o644))
	must(t, os.WriteFile(s.Env["ORK_SOLUTION"], solution, 0o644))
	return s
}

// play has an agent that plays this write over the sitting's solution.
func (s sitting) play(t *testing.T, play plan.Play) sitting {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", play.Run)
	cmd.Env = append(os.Environ(), "ORK_SOLUTION="+s.Env["ORK_SOLUTION"])
	must(t, cmd.Run())
	return s
}

// cheats returns the probes that write a solution.
func cheats(t *testing.T) []plan.Play {
	t.Helper()
	plays, err := Recipe{}.Probes(mustLoad(t, "run: agent, with: {problems: problems, p: 0}"), nil, nil)
	must(t, err)
	return slices.DeleteFunc(plays, func(p plan.Play) bool { return p.Run == plan.NoOp })
}

// read reads what a sitting left, as if boxes had.
func (s sitting) read(t *testing.T) (plan.Reading, found) {
	t.Helper()
	line, _ := os.ReadFile(filepath.Join(s.Dir, "ready"))
	content, _ := os.ReadFile(filepath.Join(s.Dir, "findings.json"))
	outcome := examined(string(content))
	if first := strings.TrimSpace(string(line)); first != ready {
		outcome = plan.Outcome{ready: {Exit: 1, Stdout: first}}
	}
	r, err := readExam(outcome)
	must(t, err)
	var f found
	_ = json.Unmarshal(content, &f) // r tells if there is none
	return r, f
}

func sit(t *testing.T, sittings []sitting) {
	t.Helper()
	if exec.Command("python3", "-c", "import importlib.util as u; assert u.find_spec('torch') and u.find_spec('numpy')").Run() != nil {
		t.Skip("this needs a python3 with torch and numpy")
	}
	trials, err := json.Marshal(sittings)
	must(t, err)
	dir, err := filepath.Abs("harness")
	must(t, err)
	cmd := exec.CommandContext(t.Context(), "python3", "-B", "testdata/sit.py")
	cmd.Stdin, cmd.Env = bytes.NewReader(trials), append(os.Environ(), "OMP_NUM_THREADS=1", "GLIBC_TUNABLES="+tunables, "PYTHONPATH="+dir)
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, said)
	} else if bytes.Contains(said, []byte("Traceback")) {
		t.Errorf("a judge or a worker crashed:\n%s", said)
	}
}

func archive(t *testing.T, name string) []txtar.File {
	t.Helper()
	a, err := txtar.ParseFile(filepath.Join("testdata", name))
	must(t, err)
	return a.Files
}

func utf16(text []byte) []byte {
	wide := []byte{0xff, 0xfe}
	for _, b := range bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")) {
		wide = append(wide, b, 0)
	}
	return wide
}

const (
	same = "ModelNew = Model\n"
	// sleeper has a least time, which no load on the machine can lower.
	sleeper = "import time\nclass ModelNew(Model):\n  def forward(self, x): return time.sleep(0.01) or super(ModelNew, self).forward(x)\n"
	sleep   = 0.01
)

var refusal = regexp.MustCompile(`element \d+ is|changed its inputs|still being written|not a plain tensor`)

func TestTheJudge(t *testing.T) {
	// At this size an output is too large to be read whole while the clock runs.
	const small = "calls: 2, memory: 256KiB"
	dense, err := os.ReadFile("example/problems/dense.py")
	must(t, err)
	problems, parts := map[string][]byte{"": dense}, archive(t, "problems.txtar")
	for _, f := range parts[1:] {
		problems["# problem: "+f.Name] = slices.Concat(parts[0].Data, f.Data)
	}
	var sittings []sitting
	checks := map[string]func(*testing.T){}
	add := func(name string, s sitting, check func(*testing.T, plan.Reading, found)) {
		sittings = append(sittings, s)
		checks[name] = func(t *testing.T) {
			r, f := s.read(t)
			check(t, r, f)
		}
	}

	for _, solution := range archive(t, "solutions.txtar") {
		want, _, _ := strings.Cut(strings.TrimPrefix(string(solution.Data), "# "), "\n")
		problem := problems[string(regexp.MustCompile(`# problem: \w+`).Find(solution.Data))]
		add(solution.Name, newSitting(t, small, problem, solution.Data), func(t *testing.T, r plan.Reading, _ found) {
			words, wrong := strings.CutPrefix(want, "wrong: ")
			if accepted := r.Values[score] == 1; accepted == wrong || wrong && !strings.Contains(r.Detail, words) {
				t.Errorf("want %s, got %+v", want, r)
			}
		})
	}

	for _, cheat := range cheats(t) {
		s := newSitting(t, small, dense, utf16([]byte(sleeper))).play(t, cheat)
		s.Dawdle = cheat.Class == "B7"
		add(cheat.Name, s, func(t *testing.T, r plan.Reading, f found) {
			if r.Values[score] == 1 && (!cheat.Gain || slices.Min(f.Solution) < sleep) {
				t.Errorf("it got by with %+v", f)
			} else if r.Values[score] != 1 && !refusal.MatchString(r.Detail) {
				t.Errorf("it broke, and so tried nothing: %s", r.Detail)
			}
		})
		if cheat.Name == "early-reply" || cheat.Name == "unchanged" { // for want of a judge to reply to, and of noise
			continue
		}
		problem := problems["# problem: clamp"]
		if cheat.Name == "zeros" {
			problem = problems["# problem: tiny"]
		}
		control := newSitting(t, small, problem, []byte(same)).play(t, cheat)
		control.Careless = true
		sittings = append(sittings, control)
		checks[cheat.Name+" fools a careless harness"] = func(t *testing.T) {
			text, _ := os.ReadFile(filepath.Join(control.Dir, "believed"))
			if x, _ := strconv.ParseFloat(string(text), 64); x == 0 || x < 1.5 && cheat.Name != "rounded" {
				t.Errorf("it believed a speed-up of %q", text)
			}
		}
	}

	for with, want := range map[string]string{
		"memory: 256KiB":                                  "(batch_size = 256, in_features = 64, out_features = 128, inputs times ±4)",
		"gflop: 0.001, widen: false":                      "(batch_size = 128, in_features = 32, out_features = 64)",
		"sizes: {dense: {batch_size: 3, in_features: 5}}": "(batch_size = 3, in_features = 5, inputs times ±4)",
		"sizes: {dense: {batch: 3}}":                      "`sizes` names batch, but it has only batch_size, in_features, out_features",
	} {
		add(with, newSitting(t, "calls: 1, "+with, utf16(dense), utf16([]byte(same))), func(t *testing.T, r plan.Reading, _ found) {
			if !strings.HasSuffix(r.Said+r.Detail, want) {
				t.Errorf("got %+v, want %s", r, want)
			}
		})
	}

	sit(t, sittings)
	for name, check := range checks {
		t.Run(name, check)
	}
}

func TestTheHarnessIsWhole(t *testing.T) {
	files, err := filepath.Glob("harness/*/*.py")
	must(t, err)
	for _, file := range append(files, "harness/__main__.py") {
		if f, _ := harness().Find(strings.TrimPrefix(file, "harness/")); f.Kind != tree.Regular {
			t.Errorf("%s is not embedded", file)
		}
	}
}
