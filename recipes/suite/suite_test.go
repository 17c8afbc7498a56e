package suite_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/suite"
	"ork/recipes/tree"
)

func repository(goal string) tree.Tree {
	var files []tree.File
	for path, content := range map[string]string{
		config.Path:     "version: 1\ngoals:\n  g: {recipe: suite, " + goal + "}",
		"agent/run.sh":  "",
		"docs/skill.md": "",
		"eval/check.sh": "",
		"eval/a.csv":    "id,input,expected\none,1,1\ntwo,2,2\n",
		"eval/b.csv":    "id,input,expected\nthree,3,3\n",
		"eval/ask.yaml": "- {id: polite, input: hello, assert: [{contains: hi}]}\n",
		"eval/why.yaml": "- {id: kind, input: hello, rubric: is kind}\n",
	} {
		files = append(files, tree.Text(path, []byte(content)))
	}
	return tree.New(files...)
}

func load(goal string) (*config.Config, cases.Set, error) {
	repo := repository(goal)
	c, err := config.Load(repo, recipes.All())
	if err != nil {
		return nil, cases.Set{}, err
	}
	set, err := suite.Cases(&c.Goals[0], func(part *config.Goal) (cases.Set, error) { return recipes.Cases(repo, part) })
	return c, set, err
}

const mixed = `runner: {memory: 1GiB}, with: {model: a/b, harness: agent, parts: {
	sums: {weight: 3, cases: {heldout: eval/a.csv, train: eval/b.csv}, run: sh agent/run.sh, verify: sh eval/check.sh, verifier: eval/check.sh, runner: {labels: big, usd: 2}},
	ask: {recipe: skills, cases: {heldout: eval/ask.yaml}, with: {files: docs/skill.md}}}}`

func loadMixed(t *testing.T, old, now string) (*config.Config, cases.Set) {
	t.Helper()
	c, set, err := load(strings.NewReplacer("\n\t", " ", old, now).Replace(mixed))
	if err != nil {
		t.Fatal(err)
	}
	return c, set
}

func TestPartsKeepTheirOwnRecipesAndShareTheAgent(t *testing.T) {
	c, set := loadMixed(t, "a/b", "a/b")
	goal := &c.Goals[0]
	var got []string
	for _, one := range set.Heldout {
		p := recipes.For(goal).Plan(goal, plan.Trial{ID: one.ID, Run: plan.Reference})
		box := p.Boxes[0]
		got = append(got, fmt.Sprintln(one.ID, strings.Fields(p.Steps[0].Command)[:2], box.Models, box.USD, box.Limits.Time, box.Limits.Memory>>30))
	}
	want := []string{
		"ask:polite [\"$ORK_PROGRAM\" skills] [a/b] 1 5m0s 1\n",
		"sums:one [sh agent/run.sh] [a/b] 2 1m0s 1\n",
		"sums:two [sh agent/run.sh] [a/b] 2 1m0s 1\n",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the trials are:\n%s", got)
	}
	if runs := suite.Runs(goal, set.Heldout); len(runs) != 2 || runs[1].Part.Weight != 3 || runs[1].Cases != 2 || len(suite.Runs(goal, set.Train)) != 1 {
		t.Errorf("the parts are %+v", runs)
	}
	if m, improves := goal.Improves(); !improves || m.Name != "score" || !slices.Equal(goal.Edit, config.Globs{"agent", "docs/skill.md"}) || !goal.Watches("docs/skill.md") {
		t.Errorf("it improves %q by editing %v", m.Name, goal.Edit)
	}
	if r := goal.Runner; !slices.Equal(r.Labels, []string{"big"}) || r.TrialUSD() != 2 {
		t.Errorf("it asks for %+v", r)
	}
}

func TestPartsAreHidden(t *testing.T) {
	c, _ := loadMixed(t, "a/b", "a/b")
	var hidden []string
	for _, f := range repository("").Filter(c.Hidden) {
		hidden = append(hidden, f.Path)
	}
	if want := []string{config.Path, "eval/a.csv", "eval/ask.yaml", "eval/b.csv", "eval/check.sh"}; !slices.Equal(hidden, want) {
		t.Errorf("it hides %v", hidden)
	}
	if c, _ = loadMixed(t, "verifier: eval/check.sh,", ""); !c.Grades("eval/check.sh") {
		t.Error("a file that a part's `verify` names does not count as its verifier")
	}
}

func TestEvidenceIsBoundToWhatThePartsRun(t *testing.T) {
	c, _ := loadMixed(t, "a/b", "a/b")
	for old, now := range map[string]string{"a/b": "a/c", "sh eval": "bash eval", "sh agent": "bash agent", "usd: 2": "usd: 3", "skill.md}": "skill.md, max_tokens: 9}"} {
		if other, _ := loadMixed(t, old, now); string(other.Goals[0].With) == string(c.Goals[0].With) {
			t.Errorf("%q and %q share evidence", old, now)
		}
	}
}

func TestMistakes(t *testing.T) {
	const a = "a: {cases: {heldout: eval/a.csv}"
	for goal, want := range map[string]string{
		"run: x":                    "has no `parts` in `with`",
		"run: x, with: {parts: {}}": "there are 0 parts",
		"run: x, with: {parts: {a: {weight: 2}}}":                                                                         `the part "a" has no ` + "`cases`",
		"with: {parts: {" + a + "}}}":                                                                                     `the goal "g/a" has no ` + "`run`",
		"run: x, cases: eval/a.csv, with: {parts: {" + a + "}}}":                                                          "takes no `cases`",
		"run: x, with: {parts: {" + a + ", weight: 0}}}":                                                                  "`weight` is \"0\"",
		"run: x, with: {parts: {" + a + ", recipe: suite}}}":                                                              "`recipe` is \"suite\"",
		"run: x, with: {parts: {" + a + ", build: make}}}":                                                                `unknown key "build"`,
		"run: x, with: {parts: {" + a + ", runner: {image: b}}}}":                                                         "has an `image` of its own",
		"run: x, with: {parts: {" + a + ", verify: v, verifier: eval/chek.sh}}}":                                          `did you mean "eval/check.sh"`,
		"run: x, edit: eval, with: {parts: {" + a + "}}}":                                                                 `in the cases of the goal "g/a"`,
		"run: x, metrics: {size: {better: lower}}, with: {parts: {" + a + "}}}":                                           `does not measure "size"`,
		"run: x, with: {parts: {'a:b': {cases: eval/a.csv}}}":                                                             `"a:b"`,
		"run: x, edit: agent, with: {parts: {" + a + "}, b: {cases: eval/a.csv}}}":                                        `the goal "g/a" holds out cases in eval/a.csv that the goal "g/b" trains on`,
		"run: x, with: {parts: {a: {recipe: skills, cases: {heldout: eval/why.yaml}, with: {files: agent, model: a/b}}}}": "no held-out case that can be scored",
	} {
		if _, _, err := load(goal); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v\nwant %s", goal, err, want)
		}
	}
}
