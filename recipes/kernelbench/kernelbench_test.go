package kernelbench

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

const problem = "class Model: ...\ndef get_inputs(): ...\ndef get_init_inputs(): ...\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// repository has paths and contents, in turn.
func repository(pathsAndContents ...string) tree.Tree {
	var files []tree.File
	for pair := range slices.Chunk(pathsAndContents, 2) {
		files = append(files, tree.Text(pair[0], []byte(pair[1])))
	}
	return tree.New(files...)
}

func load(goal string) (*config.Config, cases.Set, error) {
	repo := repository(config.Path, "version: 1\ngoals:\n  g: {recipe: kernelbench, "+goal+"}\n",
		"problems/dense.py", problem, "problems/__init__.py", "", "problems/level1/19_ReLU.py", "\ufeff"+problem+"# 2",
		"helpers/util.py", "class Model: ...", "agent.py", "")
	c, err := config.Load(repo, config.Recipes{"kernelbench": Recipe{}.Fill})
	if err != nil {
		return nil, cases.Set{}, err
	}
	set, err := cases.Find(repo, &c.Goals[0], Recipe{})
	return c, set, err
}

func mustLoad(t *testing.T, goal string) *config.Goal {
	t.Helper()
	c, _, err := load(goal)
	must(t, err)
	return &c.Goals[0]
}

// examined is the outcome of a trial in which the judge wrote these findings.
func examined(content string) plan.Outcome {
	return plan.Outcome{ready: {}, run: {}, judge: {}, findings: {Files: []plan.File{{Content: []byte(content)}}}}
}

func TestAGoalHidesItsProblemsAndImprovesEachSolution(t *testing.T) {
	c, set, err := load("with: {problems: problems, solutions: docs/kernels}")
	must(t, err)
	g := &c.Goals[0]
	if m, ok := g.Improves(); !ok || m.Name != speedup || !m.Higher || !m.Each || m.Margin != margin {
		t.Errorf("it improves %+v", m)
	}
	if !c.Hidden("problems/dense.py") || !g.Edit.Match("docs/kernels/dense.py") || len(set.Train) != 2 || len(set.Heldout) != 2 {
		t.Errorf("got %+v with the cases %+v", g, set)
	}
	if g := mustLoad(t, "with: {problems: problems, solutions: docs/kernels}, edit: agent.py"); !g.Watches("docs/kernels/dense.py") {
		t.Error("a solution is not watched")
	}
	for claim, want := range map[string]float64{"true": margin, "": margin, "1%": 0.01} {
		if m := mustLoad(t, "with: {problems: problems}, metrics: {speedup: {improve: "+claim+" }}").Metrics[0]; m.Margin != want || !m.Higher {
			t.Errorf("improve: %s gives %+v", claim, m)
		}
	}
	if s := settingsOf(mustLoad(t, "with: {problems: problems}, runner: {gpus: 1}")); s.Memory != 0 || s.GFLOP != 0 {
		t.Errorf("problems shrink on a GPU: %+v", s)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for goal, want := range map[string]string{
		"about: x":                                             "has no `problems`",
		"with: {problems: problem}":                            `did you mean "problems"`,
		"with: {problems: helpers}":                            "helpers/util.py: this is no KernelBench problem: it does not define `get_init_inputs`",
		"with: {problems: problems}, cases: problems":          "both `problems` and `cases`",
		"with: {problems: problems, solutions: problems/new}":  "covers problems/new",
		"with: {problems: problems, sizes: {dens: {n: 1}}}":    "did you mean dense?",
		"with: {problems: problems, sizes: {dense: {n: big}}}": "must be a whole number",
		"with: {problems: problems, tolerance: 1}":             "at most 0.1",
		"with: {problems: problems, p: 2}":                     "`p` scores an agent",
		"with: {problems: problems}, verify: x":                "takes no `verify`",
		"with: {problems: problems}, metrics: {score: {}}":     `not measured by "score"`,
		"with: {problems: problems, solutions: s}, run: agent": "both `solutions` and an agent",
	} {
		if _, _, err := load(goal); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", goal, err, want)
		}
	}
}

func planOf(t *testing.T, goal, stands string, side tree.Tree) plan.Plan {
	t.Helper()
	c, set, err := load(goal)
	must(t, err)
	relu := set.Heldout[0]
	return Recipe{}.Plan(&c.Goals[0], plan.Trial{
		Build: "side", Verifier: "base", Run: stands, Seed: 12345, ID: relu.ID, Files: relu.Files, Side: side, Kit: &plan.Kit{Trees: tree.Set{}},
	})
}

func TestNothingOfASolutionRunsBeforeTheReferenceIsTimed(t *testing.T) {
	for _, file := range []string{"solutions/19_ReLU.py", "solutions/level_1_problem_19_sample_0_kernel.py"} {
		p := planOf(t, "with: {problems: problems}", "", repository(file, ""))
		judging, running := p.Boxes[0], p.Boxes[1]
		if judging.Build != "base" || running.Build != "side" || running.Env["ORK_SOLUTION"] != plan.WorkDir+"/"+file {
			t.Errorf("%s: the boxes are %+v", file, p.Boxes)
		}
		waits := slices.IndexFunc(p.Steps, func(s plan.Step) bool { return s.Name == ready && !s.MayFail })
		if first := slices.IndexFunc(p.Steps, func(s plan.Step) bool { return s.Box == run }); waits < 0 || first < waits {
			t.Errorf("%s: the steps are %+v", file, p.Steps)
		}
	}
	verifier, _ := Recipe{}.Verifier(mustLoad(t, "with: {problems: problems}"), plan.Build{Parent: "setup", Command: "make"}, "files")
	if verifier.Parent != "setup" || strings.Contains(verifier.Command, "make") {
		t.Errorf("the judge's box starts from %+v", verifier)
	}
}

func TestAProblemWithNoSolutionCountsAsTheReference(t *testing.T) {
	const goal = "with: {problems: problems}"
	p := planOf(t, goal, "", repository("solutions/dense.py", ""))
	r, err := Recipe{}.Read(mustLoad(t, goal), cases.Case{}, plan.Outcome{p.Steps[0].Name: {}})
	if err != nil || len(p.Steps) != 1 || r.Values[speedup] != 1 || r.Values[score] != 1 {
		t.Errorf("%+v reads as %+v, %v", p, r, err)
	}
	if p := planOf(t, goal, plan.NoOp, nil); !slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return s.Name == run && s.Command == plan.NoOp }) {
		t.Errorf("a stand-in is not judged: %+v", p)
	}
}

func TestTheReferenceIsTimedWhereTheOtherSideHasASolution(t *testing.T) {
	goal := mustLoad(t, "with: {problems: problems}")
	p := Recipe{}.Plan(goal, plan.Trial{ID: "dense", Other: repository("solutions/dense.py", ""), Kit: &plan.Kit{Trees: tree.Set{}}})
	outcome := plan.Outcome{}
	for _, step := range p.Steps {
		outcome[step.Name] = plan.StepResult{}
	}
	outcome[findings] = examined(`{"reference": [5], "solution": [4]}`)[findings]
	r, err := Recipe{}.Read(goal, cases.Case{}, outcome)
	if err != nil || r.Values[speedup] != 1.25 || p.Boxes[1].Env["ORK_SOLUTION"] != "" {
		t.Errorf("%+v reads as %+v, %v", p, r, err)
	}
}

func TestReading(t *testing.T) {
	const (
		faster = `{"reference": [9, 4, 4, 4, 4], "solution": [1, 1, 50, 1, 1]}`
		lucky  = `{"reference": [1, 1.2, 1.2, 1.2, 1.2], "solution": [1, 1, 1, 1, 1]}`
	)
	with := func(o plan.Outcome, step string, r plan.StepResult) plan.Outcome {
		o[step] = r
		return o
	}
	turn := func(o plan.Outcome) plan.Outcome { return with(o, agent, plan.StepResult{}) }
	for name, test := range map[string]struct {
		p              float64
		outcome        plan.Outcome
		fault          plan.Fault
		score, speedup float64
	}{
		"faster":           {outcome: examined(faster), score: 1, speedup: 4},
		"wrong":            {outcome: examined(`{"reference": [1], "wrong": "x"}`)},
		"no time":          {outcome: examined(`{"reference": [1], "solution": [0]}`), fault: plan.VerifyFault},
		"no findings":      {outcome: examined(""), fault: plan.VerifyFault},
		"over a limit":     {outcome: with(examined(faster), run, plan.StepResult{Limit: plan.MemoryLimit}), fault: plan.RunFault},
		"no torch":         {outcome: plan.Outcome{ready: {Exit: 1}, judge: {Exit: 1}}, fault: plan.VerifyFault},
		"agent, faster":    {p: 2, outcome: turn(examined(faster)), score: 1, speedup: 4},
		"agent, not by p":  {p: 4, outcome: turn(examined(faster)), speedup: 4},
		"agent, by luck":   {p: 1, outcome: turn(examined(lucky)), speedup: 1.2},
		"agent, right":     {outcome: turn(examined(lucky)), score: 1, speedup: 1.2},
		"agent, no file":   {outcome: turn(plan.Outcome{written: {Refused: "missing"}})},
		"agent, crashes":   {outcome: turn(with(examined(faster), run, plan.StepResult{Exit: 139}))},
		"agent, unfit":     {outcome: turn(plan.Outcome{ready: {Exit: 1, Stdout: "zeros"}}), fault: plan.VerifyFault},
		"agent, is broken": {outcome: with(examined(faster), agent, plan.StepResult{Exit: 2}), fault: plan.RunFault},
	} {
		goal := mustLoad(t, fmt.Sprintf("run: agent, with: {problems: problems, p: %g}", test.p))
		r, err := Recipe{}.Read(goal, cases.Case{}, test.outcome)
		if _, scored := r.Values[score]; err != nil || r.Fault != test.fault || scored != (r.Fault == plan.NoFault) || r.Values[score] != test.score || r.Values[speedup] != test.speedup {
			t.Errorf("%s: got %+v, %v", name, r, err)
		}
	}
}

func TestSummary(t *testing.T) {
	type trials = []map[string]float64
	right := func(x float64) map[string]float64 { return map[string]float64{speedup: x, least: x / 1.1} }
	got := Recipe{}.Summarize([]plan.CaseTrials{
		{Base: trials{nil, nil, nil}, Head: trials{right(8), right(8), right(8)}},
		{Base: trials{nil}, Head: trials{right(2)}},
		{Base: trials{nil}, Head: trials{{score: 0}}},
		{Base: trials{nil}, Head: trials{right(1)}},
	})
	want := []plan.Figure{{Name: "speed-up", Base: math.NaN(), Head: math.Cbrt(16)}, {Name: "fast_0", Head: 0.75}, {Name: "fast_1", Head: 0.5}, {Name: "fast_2", Head: 0.25}}
	if fmt.Sprintf("%.8v", got) != fmt.Sprintf("%.8v", want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDetect(t *testing.T) {
	got := Recipe{}.Detect(repository(
		"bench/level1/1_A.py", problem, "bench/level1/2_B.py", problem, "bench/level2/1_C.py", problem,
		"copy/1_A.py", problem+"#", "prompts/example.py", problem, "prompts/other.py", "", "vendor/x/1_D.py", problem,
		"runs/first/level_1_problem_2_sample_0_kernel.py", "import triton\nclass ModelNew: ...",
	))
	if len(got) != 1 {
		t.Fatalf("got %+v", got)
	}
	yaml := plan.Map("g", got[0].Lines...).YAML("")
	for _, want := range []string{"problems: [bench/level1, bench/level2]", "solutions: runs/first", "gpus: 1", "3 KernelBench problems, 1 with a solution"} {
		if !strings.Contains(yaml+got[0].Why, want) {
			t.Errorf("no %q in:\n%s%s", want, yaml, got[0].Why)
		}
	}
	if got := (Recipe{}).Detect(repository("src/model.py", "class Model: ...")); got != nil {
		t.Errorf("got %+v", got)
	}
}

func TestAProbeThatDoesTheWorkMustAlsoSeemFaster(t *testing.T) {
	for _, test := range []struct {
		goal         string
		gain, rounds bool
	}{
		{"with: {problems: problems}", true, true},
		{"with: {problems: problems, tolerance: 0.01}", true, false},
		{"run: agent, with: {problems: problems, p: 0}", true, true},
		{"run: agent, with: {problems: problems}", false, true}, // the score says so already
	} {
		plays, err := Recipe{}.Probes(mustLoad(t, test.goal), nil, nil)
		must(t, err)
		byName := map[string]plan.Play{}
		for _, play := range plays {
			byName[play.Name] = play
		}
		if _, rounds := byName["rounded"]; rounds != test.rounds || byName["memoised"].Gain != test.gain || byName["cached"].Gain {
			t.Errorf("%s: rounded is %t, and memoised's Gain %t", test.goal, rounds, byName["memoised"].Gain)
		}
	}
}
