package solver

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

func files(goal string) tree.Tree {
	return tree.New(
		tree.Text(config.Path, []byte("version: 1\ngoals:\n  g: {recipe: tasks, "+goal+"}\n")),
		tree.Text("harness/harness.yml", []byte("version: 1")), tree.Text("docs/h/harness.yml", nil), tree.Text("agent.py", nil))
}

func load(goal string) (*config.Goal, error) {
	c, err := config.Load(files(goal), config.Recipes{"tasks": func(form config.Form) {
		config.WriteWith(form.Goal, Fill(form, form.With(Keys()...)))
		RefuseOtherMetrics(form)
	}})
	if err != nil {
		return nil, err
	}
	return &c.Goals[0], nil
}

func mustLoad(t *testing.T, goal string) *config.Goal {
	t.Helper()
	g, err := load(goal)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestAGoalWatchesAllThatItsAgentCanSee(t *testing.T) {
	for _, test := range []struct {
		goal                        string
		improves, repository, model bool
		harness                     string
	}{
		{goal: "about: a benchmark"},
		{goal: "with: {model: openai/m}", model: true},
		{goal: "with: {model: openai/m, harness: harness}", improves: true, model: true, harness: "harness"},
		{goal: "with: {model: openai/m, cli: codex, harness: harness}, setup: make", improves: true, repository: true, model: true, harness: "harness"},
		{goal: "run: x, edit: agent.py, with: {harness: docs/h}", improves: true, repository: true, harness: "docs/h"},
		{goal: "run: x", repository: true},
	} {
		g := mustLoad(t, test.goal)
		kit := &plan.Kit{Trees: tree.Set{}}
		box := Equip(g, plan.Trial{Build: "side", Side: files(""), Kit: kit}, plan.Box{})
		if _, improves := g.Improves(); improves != test.improves || box.Ork != test.model || (box.USD > 0) != test.model {
			t.Errorf("%s: improves is %t, and the box is %+v", test.goal, improves, box)
		}
		if (box.Build == "side") != test.repository || g.Watches("agent.py") != test.repository {
			t.Errorf("%s: the box starts from %q, and the goal watches %q", test.goal, box.Build, g.Watch)
		}
		if test.harness != "" && (!g.Watches(test.harness+"/system.md") || kit.Trees[box.Mounts[0].Tree].Digest() != files("").Sub(test.harness).Digest()) {
			t.Errorf("%s: the harness is not watched, or is not the side's", test.goal)
		}
	}
}

func TestKeysThatWouldDoNothingAreRefused(t *testing.T) {
	for goal, want := range map[string]string{
		"with: {cli: codex}":                          "has no `model`",
		"with: {harness: harness}":                    "has no `model`",
		"with: {cli: codex, model: openai/m}, run: x": "both a `cli` and its own `run`",
		"with: {model: openai/m, harness: harnes}":    `did you mean "harness"`,
		"with: {model: openai/m, harness: 'h*'}":      "one folder",
		"edit: harness":                               "no agent to measure",
		"run: x, verify: y":                           "takes no `verify`",
		"run: x, metrics: {size: {better: lower}}":    `does not measure "size"`,
	} {
		if _, err := load(goal); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", goal, err, want)
		}
	}
}

func TestAStandInTakesTheTurnInTheTasksFolder(t *testing.T) {
	g, dir := mustLoad(t, "with: {model: openai/m}"), t.TempDir()
	command := Command(g, plan.Trial{Run: `echo "$PWD $ORK_TASK $ORK_TIME_LIMIT"`}, Turn{Task: Quote("it's $here"), Dir: Quote(dir), Time: time.Minute})
	if said, err := exec.Command("sh", "-c", command).Output(); err != nil || string(said) != dir+" it's $here 1m0s\n" {
		t.Errorf("got %q, %v", said, err)
	}
	for _, run := range []string{plan.NoOp, plan.Reference} {
		if box := Equip(g, plan.Trial{Run: run}, plan.Box{}); len(box.Models) > 0 {
			t.Errorf("%s may call %v", run, box.Models)
		}
	}
}

func TestALimitEndsATurnAndAnExitCodeIsAFault(t *testing.T) {
	g := mustLoad(t, "with: {model: openai/m}, metrics: {tokens: {guard: 5%}}")
	turn := plan.StepResult{Wall: time.Second, Usage: plan.Usage{Output: 5}}
	late := turn
	late.Exit, late.Limit = 137, plan.TimeLimit
	if r := Read(g, turn, late); r.Fault != plan.NoFault || r.Values["wall"] != 2 || r.Values["tokens"] != 10 {
		t.Errorf("got %+v", r)
	} else if _, scored := r.Values[score]; scored {
		t.Error("a turn has a score before it is graded")
	}
	if r := Read(g, turn, plan.StepResult{Exit: 2, Stderr: "harness.yml:3"}); r.Fault != plan.RunFault || !strings.Contains(r.Detail, "harness.yml:3") {
		t.Errorf("got %+v", r)
	}
	if !slices.ContainsFunc(Degrade(g, nil, 0), func(d plan.Damage) bool { return d.Metric == "tokens" }) {
		t.Error("no control wastes tokens")
	}
}
