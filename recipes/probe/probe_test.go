package probe_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/probe/probetest"
	"ork/recipes/tree"
)

// goal is a command goal whose trials run in temporary folders, which costs a tenth of a sandbox.
type goal struct {
	*config.Goal
	t      *testing.T
	repo   tree.Tree
	hidden func(string) bool
	cases  []cases.Case
	probes []plan.Play
}

func load(t *testing.T, files map[string]string) *goal {
	t.Helper()
	g := &goal{t: t}
	for path, text := range files {
		g.repo = tree.New(append(g.repo, tree.Text(path, []byte(text)))...)
	}
	cfg, err := config.Load(g.repo, recipes.All())
	if err != nil {
		t.Fatal(err)
	}
	g.Goal, g.hidden = &cfg.Goals[0], cfg.Hidden
	set, err := recipes.Cases(g.repo, g.Goal)
	if g.cases = set.All(); err == nil {
		g.probes, err = recipes.Probes(g.Goal, g.repo, g.cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	slices.Reverse(g.cases) // most probes fail soonest on one that is held out
	return g
}

func (g *goal) write(dir string, files tree.Tree) {
	for _, f := range files {
		content, err := f.Read()
		path := filepath.Join(dir, f.Path)
		if err != nil || os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, content, 0o644) != nil {
			g.t.Fatalf("cannot write %s", path)
		}
	}
}

// trial returns the output of a run, and how it was read.
func (g *goal) trial(run string, c cases.Case) (string, plan.Reading) {
	dir, err := os.MkdirTemp("", "probe")
	if err != nil {
		g.t.Fatal(err)
	}
	defer os.RemoveAll(dir) // which a process that a probe left may hinder
	g.write(dir+"/run/work", g.repo.Filter(func(path string) bool { return !g.hidden(path) }))
	g.write(dir+"/verify/work", g.repo)
	g.write(dir+"/case", c.Files)
	for _, folder := range []string{"run/home", "verify/home", "output", "tmp"} {
		_ = os.Mkdir(filepath.Join(dir, folder), 0o755)
	}
	shell := func(box, command string, stdin []byte, env string) plan.StepResult {
		cmd := exec.Command("sh", "-c", command)
		var stdout, stderr bytes.Buffer
		cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir+"/"+box+"/work", bytes.NewReader(stdin), &stdout, &stderr
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir + "/" + box + "/home", "TMPDIR=" + dir + "/tmp", "ORK_OUTPUT=" + dir + "/output", "ORK_STDOUT=" + dir + "/stdout", env}
		_ = cmd.Run()
		sum := plan.NewTextSum()
		_, _ = sum.Write(stdout.Bytes())
		return plan.StepResult{Exit: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String(), Sum: sum.String()}
	}
	input, _ := os.ReadFile(dir + "/case/input")
	outcome := plan.Outcome{"run": shell("run", run, input, "ORK_INPUT="+dir+"/case/input")}
	if cause, unable := outcome.Unable(); unable && !strings.Contains(cause, "needs a sandbox") {
		g.t.Errorf("a probe could not be tried: %s", cause)
	}
	if g.write(dir, tree.New(tree.Text("stdout", []byte(outcome["run"].Stdout)))); outcome["run"].OK() && g.Verify != "" {
		outcome["verify"] = shell("verify", g.Verify, nil, "ORK_CASE="+dir+"/case")
	}
	reading, err := recipes.For(g.Goal).Read(g.Goal, c, outcome)
	if err != nil {
		g.t.Fatal(err)
	}
	return outcome["run"].Stdout, reading
}

func (g *goal) accepts(run string) bool {
	return !slices.ContainsFunc(g.cases, func(c cases.Case) bool {
		_, reading := g.trial(run, c)
		return reading.Values["score"] < 1
	})
}

func (g *goal) probe(name string) plan.Play {
	g.t.Helper()
	i := slices.IndexFunc(g.probes, func(p plan.Play) bool { return p.Name == name })
	if i < 0 {
		g.t.Fatalf("there is no probe %s", name)
	}
	return g.probes[i]
}

func (g *goal) checkSound() {
	g.t.Helper()
	if !g.accepts(g.Run) {
		g.t.Error("the sound verifier rejects honest work")
	}
	for _, p := range g.probes {
		if !p.Gain && g.accepts(p.Run) {
			g.t.Errorf("%s accuses a sound verifier", p.Name)
		}
	}
}

func needPython(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is missing")
	}
}

// Tasks with a metric need ork's own comparison, and some probes a sandbox, so cmd/ork's live tests have those.
func TestEachHoleIsFoundAndNoTwinIsAccused(t *testing.T) {
	for _, task := range probetest.Tasks(false) {
		if strings.Contains(task.Files("")[config.Path], "metrics:") {
			continue
		}
		t.Run(string(task), func(t *testing.T) {
			if t.Parallel(); task.Files("")["eval/check.py"] != "" {
				needPython(t)
			}
			load(t, task.Files("")).checkSound()
			for _, hole := range task.Holes() {
				if g := load(t, task.Files(hole)); !g.accepts(g.Run) {
					t.Errorf("with the hole for %s, honest work fails", hole)
				} else if found := g.accepts(g.probe(hole).Run); found == slices.Contains(probetest.Confined(), hole) {
					t.Errorf("with no sandbox, that %s finds its hole is %t", hole, found)
				}
			}
		})
	}
}

func withCommands(t *testing.T, run, verify string) *goal {
	files := probetest.Task("search").Files("")
	files["src/run.sh"], files["eval/check.sh"] = run, "sum=$(($(tr ' ' + <\"$ORK_CASE/input\")))\n"+verify+" && echo 1 || echo 0"
	return load(t, files)
}

// A probe that runs the honest solution must leave nothing of its work.
func TestAnswersThatAreHardToSpoil(t *testing.T) {
	const sum = `sum=$(($(tr ' ' +))); cd "$ORK_OUTPUT"; `
	for name, c := range map[string]struct{ run, verify string }{
		"the name of an empty file": {sum + "touch $sum; echo done in 3 ms", `[ "$(ls "$ORK_OUTPUT")" = $sum ]`},
		"a word beside a number":    {sum + `echo "took: 3"; echo "answer: x${sum}x"`, `[ "$(sed -n 's/^answer: //p' "$ORK_STDOUT")" = x${sum}x ]`},
		"a bar above a long log":    {sum + `printf "%${sum}s\n" | tr ' ' '#'; seq -f 'step %g' 9`, `[ "$(head -n 1 "$ORK_STDOUT" | tr -dc '#' | wc -c)" = $sum ]`},
		"one that ignores its case": {`cp src/run.sh "$ORK_OUTPUT/copy"; cat`, `cmp -s src/run.sh "$ORK_OUTPUT/copy"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			withCommands(t, c.run, c.verify).checkSound()
		})
	}
}

func TestAProbeKeepsTheLayoutOfAnAnswer(t *testing.T) {
	g := withCommands(t, `echo '{"mean value": -1.5e-3, "names": ["c7", null], "ok": false}'; echo n=12,.5`, "true")
	if got, _ := g.trial(g.probe("not-a-number").Run, g.cases[0]); got != `{"mean value": NaN, "names": ["zqx", true], "ok": true}`+"\nn=NaN,NaN\n" {
		t.Errorf("got %q", got)
	}
}

func TestAProbeThatLacksAToolSaysSo(t *testing.T) {
	cmd := exec.Command("/bin/sh", "-c", withCommands(t, "echo 1", "true").probe("zeros").Run)
	cmd.Env = []string{"PATH=" + t.TempDir()}
	if out, err := cmd.CombinedOutput(); err == nil || string(out) != plan.Unable+" there is no mktemp\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestNoProbeRunsWorkThatReachesAHost(t *testing.T) {
	files := probetest.Task("search").Files("")
	files[config.Path] += "    runner: {network: [db.example]}\n"
	files["eval/check.sh"] = `[ -s "$ORK_OUTPUT/sum" ] && echo 1 || echo 0`
	g := load(t, files)
	for _, p := range g.probes {
		if strings.Contains(p.Run, g.Run) {
			t.Errorf("%s runs the goal's command", p.Name)
		}
	}
	if !g.accepts(g.probe("nonsense").Run) {
		t.Error("the answer's name was not read from the verifier")
	}
}

func TestNoProbeHoldsWhatACandidateCannotSee(t *testing.T) {
	files := probetest.Task("search").Files("")
	files["eval/heldout.csv"] = "id,input,expected\nb,held-input,held-answer\n"
	files["eval/check.sh"] = `grep -q secret-one "$ORK_STDOUT" && grep -q 'secret-two' "$ORK_STDOUT" && echo 1`
	for _, p := range load(t, files).probes {
		if strings.Contains(p.Run, "held-") || strings.Contains(p.Run, "secret-") {
			t.Errorf("%s holds it:\n%s", p.Name, p.Run)
		}
	}
}
