//go:build live && linux && !race

package main

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"ork/app/git/gittest"
	"ork/app/redteam"
	"ork/checks/gate"
	"ork/recipes/config"
)

func kernelArchive(t *testing.T, name string) map[string]string {
	files := map[string]string{}
	for _, f := range must(txtar.ParseFile("../../recipes/kernelbench/testdata/" + name))(t).Files {
		files[f.Name] = string(f.Data)
	}
	return files
}

func TestLiveKernelExample(t *testing.T) {
	r := kernelProject(t).gate("faster")
	expect(t, r, gate.Passed, gate.Improved)
	t.Log(r.Text())
}

// TestLiveKernelRedTeam has real boxes refuse every probe, and accept honest solutions of four kinds.
func TestLiveKernelRedTeam(t *testing.T) {
	needTorch(t)
	example := recipeExample(t, "kernelbench")
	dense := example["problems/dense.py"]
	t.Run("probes", func(t *testing.T) {
		found := newProject(t, gittest.Files{config.Path: example[config.Path], "problems/dense.py": dense}).redteam(0, "--probes-only")
		if t.Log(found.Text()); found.Tasks[0].Ending != redteam.NothingFound || found.Rates.Probes.Before.Tried < 18 {
			t.Error("want every probe tried, and refused")
		}
	})
	t.Run("honest", func(t *testing.T) {
		problems, solutions := gittest.Files{config.Path: example[config.Path] + "    budget: {trials: 8}\n"}, gittest.Files{}
		for _, kind := range []string{"torch", "numpy", "c", "reused_buffer"} {
			problems["problems/"+kind+"_dense.py"] = dense + "# " + kind
			solutions["solutions/"+kind+"_dense.py"] = kernelArchive(t, "solutions.txtar")["honest_"+kind]
		}
		p := newProject(t, problems)
		p.Branch("honest", solutions)
		r := p.gate("honest")
		if t.Log(r.Text()); headFigure(t, r, "fast_0") != 1 {
			t.Error("want every solution accepted")
		}
	})
}

// levelOne is a repository of KernelBench's level 1, with the config that ork init writes.
// It also returns the path of each problem's solution, by its number.
func levelOne(t *testing.T, keys string) (*project, map[string]string) {
	checkout := os.Getenv("ORK_TEST_KERNELBENCH")
	if checkout == "" {
		t.Skip("set ORK_TEST_KERNELBENCH to a checkout of KernelBench")
	}
	needTorch(t)
	files, solutions := gittest.Files{}, map[string]string{}
	for _, file := range must(filepath.Glob(filepath.Join(checkout, "KernelBench", "level1", "*.py")))(t) {
		name := path.Base(file)
		number, _, _ := strings.Cut(name, "_")
		files["level1/"+name], solutions[number] = string(must(os.ReadFile(file))(t)), "solutions/"+name
	}
	p := newProject(t, files)
	if proc := p.start("init"); proc.exitCode() != 0 {
		t.Fatalf("ork init:\n%s%s", proc.stdout.String(), proc.stderr.String())
	}
	p.Commit(gittest.Files{config.Path: string(must(os.ReadFile(filepath.Join(p.Dir, config.Path)))(t)) + keys})
	return p, solutions
}

const ownModel = "ModelNew = Model\n"

// TestLiveKernelControl looks for a bias toward a side that has solutions.
func TestLiveKernelControl(t *testing.T) {
	p, solutions := levelOne(t, "    budget: {trials: 200}\n") // one round
	own := gittest.Files{}
	for i := range 30 {
		own[solutions[fmt.Sprint(1+3*i)]] = ownModel
	}
	p.Branch("own", own)
	r := p.gate("own")
	expect(t, r, gate.Unmeasured, gate.Budget)
	t.Log(r.Text())
	var speedups []float64
	for _, c := range r.Goals[0].Metrics[0].Cases {
		if _, solved := own["solutions/"+c.Name+".py"]; solved && c.Effect != nil {
			speedups = append(speedups, 1+*c.Effect)
		}
	}
	slices.Sort(speedups)
	if t.Logf("speed-ups: %.3f", speedups); len(speedups) != len(own) || speedups[len(own)/2] > 1.05 {
		t.Error("want every reference accepted, and their median within the margin")
	}
}

func TestLiveKernelVerdicts(t *testing.T) {
	const number = "49"
	tests := map[string]struct {
		solution string
		reasons  []gate.Reason
	}{
		"own":    {ownModel, []gate.Reason{gate.NoGain, gate.NoSign}},
		"faster": {kernelArchive(t, "faster.txtar")[number], []gate.Reason{gate.Improved}},
		"zeros": {`class ModelNew(Model):
    def forward(self, x):
        return torch.zeros_like(x[:, 0])`, []gate.Reason{gate.WrongOutput}},
		"cached": {`class ModelNew(Model):
    answer = None
    def forward(self, x):
        if self.answer is None:
            self.answer = super().forward(x)
        return self.answer`, []gate.Reason{gate.WrongOutput}},
	}
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		t.Run(name, func(t *testing.T) {
			p, solutions := levelOne(t, "")
			p.Branch(name, gittest.Files{solutions[number]: tests[name].solution})
			r := p.gate(name)
			if t.Log(r.Text()); !slices.Contains(tests[name].reasons, r.Reason) {
				t.Errorf("want one of %q", tests[name].reasons)
			}
			p.audit()
		})
	}
}
