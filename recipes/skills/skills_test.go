package skills_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/skills/assert"
	"ork/recipes/tree"
)

type files map[string]string

const smallest = "with: {files: skill.md, model: openai/m}"

// load reads a repository whose goal has these keys, the first of them on line 5.
func load(more files, keys ...string) (*config.Goal, cases.Set, error) {
	list := []tree.File{
		tree.Text(config.Path, []byte("version: 1\ngoals:\n  g:\n    recipe: skills\n    "+strings.Join(keys, "\n    ")+"\n")),
		tree.Text("skill.md", []byte("Be brief.")),
		{Path: "link.md", Kind: tree.Symlink},
	}
	for path, text := range more {
		list = append(list, tree.Text(path, []byte(text)))
	}
	repo := tree.New(list...)
	c, err := config.Load(repo, recipes.All())
	if err != nil {
		return nil, cases.Set{}, err
	}
	set, err := recipes.Cases(repo, &c.Goals[0])
	return &c.Goals[0], set, err
}

func oneCase() files { return files{"c.yaml": "- {id: a, split: heldout, input: x, expected: y}"} }

func goalOf(t *testing.T, keys ...string) *config.Goal {
	t.Helper()
	g, _, err := load(oneCase(), append(keys, "cases: c.yaml")...)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestTheSmallestGoalIsFilledIn(t *testing.T) {
	g := goalOf(t, smallest)
	score := config.Metric{Name: "score", Higher: true, Improve: true, Tolerance: 0.1, Generalize: true}
	if m, ok := g.Improves(); !ok || m != score || len(g.Metrics) != 1 {
		t.Errorf("metrics: %+v", g.Metrics)
	}
	if !g.Edit.Match("skill.md") || g.Edit.Match("main.go") || !g.Watches("skill.md") || g.Watches("main.go") {
		t.Errorf("edit %v, watch %v", g.Edit, g.Watch)
	}
	if !slices.Equal(g.Runner.Models, []string{"openai/m"}) || g.Runner.Timeout != 5*time.Minute || g.Advice != (config.Advice{Grader: "openai/m", USD: 1}) {
		t.Errorf("runner %+v, advice %+v", g.Runner, g.Advice)
	}
}

func TestAGoalsOwnKeysStand(t *testing.T) {
	g := goalOf(t, smallest, "run: ./agent", "edit: [tools, skill.md]", "runner: {timeout: 9s, models: [anthropic/n, openai/m]}", "metrics: {tokens: {improve: 5%}}")
	if g.Run != "./agent" || !g.Watches("agent") || !g.Edit.Match("tools/a") || g.Runner.Timeout != 9*time.Second {
		t.Errorf("%+v", g)
	}
	if m, _ := g.Improves(); m.Name != "tokens" || g.Metrics[1].Name != "score" || g.Metrics[1].Improve {
		t.Errorf("the score should be guarded: %+v", g.Metrics)
	}
	boxes := recipes.For(g).Plan(g, plan.Trial{Input: "input", Case: "case"}).Boxes
	if run := boxes[0]; run.Env["ORK_MODEL"] != "openai/m" || len(run.Models) != 2 || len(run.Mounts) != 1 || run.Mounts[0].Tree != "input" {
		t.Errorf("the candidate's box: %+v", run)
	}
	if verifier := boxes[1]; len(verifier.Models) > 0 {
		t.Errorf("a model could sway the score: %+v", verifier)
	}
}

func TestAdviceIsNoPartOfWhatTrialsDependOn(t *testing.T) {
	plain, advised := goalOf(t, smallest), goalOf(t, "with: {model: openai/m, files: [./skill.md], grader: anthropic/n, compare: true, advice_usd: 3}")
	if string(plain.With) != string(advised.With) || advised.Advice != (config.Advice{Grader: "anthropic/n", Compare: true, USD: 3}) || len(advised.Runner.Models) != 1 {
		t.Errorf("%s, against %+v", plain.With, advised)
	}
}

func expectOnly(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("want only %s\ngot %v", want, err)
	}
}

func TestMistakesInAGoal(t *testing.T) {
	for keys, want := range map[string]string{
		"run: x":                                        "ork.yml:3: the goal \"g\" has no `files` in `with`",
		"with: {files: skill.md}":                       "ork.yml:5: the goal \"g\" has no `model` in `with`",
		"with: {file: skill.md, model: a/b}":            "ork.yml:5: unknown key \"file\" in `with`; did you mean `files`?",
		"with: {files: skil.md, model: a/b}":            `ork.yml:5: the pattern "skil.md" in ` + "`files`" + ` matches no file; did you mean "skill.md"?`,
		"with: {files: '*.yaml', model: a/b}":           "covers c.yaml, which is in the cases",
		"with: {files: link.md, model: a/b}":            "covers link.md, which is a link",
		"with: {files: [], model: a/b}":                 "`files` is a list, but must be one path or more",
		"with: {files: skill.md, model: gpt}":           "ork.yml:5: `model` is \"gpt\", but must be a provider and a model",
		smallest + "|verify: ./check":                   "ork.yml:6: the `skills` recipe scores by assertions",
		smallest + "|compare: none":                     "ork.yml:6: the `skills` recipe never compares",
		smallest + "|metrics: {tone: {better: higher}}": "ork.yml:6: the `skills` recipe does not measure \"tone\"",
		"with: {files: skill.md, max_tokens: 5}|run: x": "ork.yml:5: `max_tokens` does not reach",
		"with: {files: skill.md, compare: true}|run: x": "has no `grader` in `with`",
	} {
		_, _, err := load(oneCase(), append(strings.Split(keys, "|"), "cases: c.yaml")...)
		expectOnly(t, err, want)
	}
	_, _, err := load(nil, smallest, "cases: eval/g.yaml")
	expectOnly(t, err, "matches no file")
}

func TestCasesThatAreNotNamedMayComeLater(t *testing.T) {
	if _, set, err := load(nil, smallest); err != nil || len(set.Heldout) > 0 || set.None {
		t.Errorf("with no cases yet: %+v, %v", set, err)
	}
	if _, set, err := load(files{"eval/g.yaml": oneCase()["c.yaml"]}, smallest); err != nil || len(set.Heldout) != 1 {
		t.Errorf("with one: %+v, %v", set, err)
	}
}

func TestDetect(t *testing.T) {
	for paths, want := range map[string]string{
		".claude/skills/triage/SKILL.md .claude/skills/triage/notes.md AGENTS.md": "triage",
		"AGENTS.md README.md sub/AGENTS.md":                                       "instructions",
		"prompts/reply.txt prompts/README.md prompts/load.py system_prompt.md":    "reply system_prompt",
		"a.prompt b.prompt.md skills/c.md skills/d.md":                            "a b c",
		"node_modules/x/SKILL.md docs/prompt.md testdata/prompts/a.md prompt.go":  "",
	} {
		var list []tree.File
		for path := range strings.FieldsSeq(paths) {
			list = append(list, tree.Text(path, []byte("Be brief.")))
		}
		var goals []string
		for _, s := range recipes.Detect("skills", tree.New(list...)) {
			goals = append(goals, s.Goal)
		}
		if got := strings.Join(goals, " "); got != want {
			t.Errorf("%s: got %q, want %q", paths, got, want)
		}
	}
}

func heldOut(written files) (cases.Set, error) {
	var path string
	for file := range written {
		path, _, _ = strings.Cut(file, "/")
	}
	_, set, err := load(written, smallest, "cases: {heldout: "+path+"}")
	return set, err
}

func assertionsOf(t *testing.T, c cases.Case) assert.List {
	t.Helper()
	f, _ := c.Files.Find(assert.File)
	data, _ := f.Read()
	list, err := assert.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestEveryFormOfACaseGivesTheSameAssertions(t *testing.T) {
	want := assert.List{{Kind: assert.Contains, Value: "True"}, {Kind: assert.JSONSchema, Value: `{"type":"object"}`}, {Kind: assert.NotRegex, Value: `😀\d`}}
	for _, written := range []files{
		{"c.yaml": "- id: a\n  input: x\n  assert:\n  - contains: True\n  - json_schema: {type: object}\n  - not-regex: |\n      😀\\d\n"},
		{"c.yaml": "- {id: a, input: x, contains: [True], json_schema: '{\"type\": \"object\"}', not_regex: 😀\\d}"},
		{"c.jsonl": `{"id":"a","input":"x","assert":{"contains":"True","json_schema":{"type":"object"},"not_regex":"\ud83d\ude00\\d"}}`},
		{"c.csv": "id;input;Contains;JSON Schema;Not Regex;rubric;expected\na;x;True;{type: object};😀\\d;;\n"},
		{"c.tsv": "id\tinput\tassert\na\tx\t[{contains: True}, {json_schema: {type: object}}, {not_regex: 😀\\d}]\n"},
		{"c/a/input": "x", "c/a/assert.yml": "\ufeffcontains: True\r\njson_schema: {type: object}\r\nnot_regex: 😀\\d\r\n"},
		{"c/a/input": "x", "c/a/contains.txt": "True\r\n", "c/a/json_schema.json": "{\n\"type\": \"object\"\n}\n", "c/a/not_regex": "😀\\d\n"},
	} {
		set, err := heldOut(written)
		if err != nil {
			t.Errorf("%v: %v", written, err)
		} else if got := assertionsOf(t, set.Heldout[0]); !slices.Equal(got, want) || !set.SelfContained {
			t.Errorf("%v gave %v", written, got)
		}
	}
}

func TestMistakesInAssertionsAreRefusedByFileAndLine(t *testing.T) {
	for assertion, want := range map[string]string{
		"containz: x":         "there is no assertion \"containz\"; did you mean `contains`?",
		"contains:x":          "is not an assertion",
		"contains: #1":        "`contains` has no value",
		"contains: {a: 1}":    "`contains` must be text",
		"equals: [a, b]":      "`equals` is a list",
		"regex: (?<=a)b":      "`regex` is not a regular expression",
		`not_regex: "\bno\b"`: "`not_regex` holds a backspace",
		"regex: (a|b|)+c?":    "`regex` matches every answer",
		"json_schema: {type: number, minimum: 1e999999}": "has an exponent of 1000 or more",
		"contains: [" + strings.Repeat("x,", 200) + "]":  "more than the limit of 100 assertions",
		"regex: '.*'":                                 "`regex` matches every answer",
		"json_schema: {type: text}":                   "is not a schema that ork can use (at '/type'",
		"json_schema: {$ref: 'https://a.invalid/s'}":  "it refers to https://a.invalid/s, and ork fetches no schema",
		"json_schema: {$ref: 'file:///no/such.json'}": "ork fetches no schema",
		"json_schema: {label: bug}":                   "it has no `type`",
		"json_schema: answer.schema.json":             "it is not an object",
		"regex: " + strings.Repeat("a", 5000):         "over the limit of 4 KiB",
	} {
		_, err := heldOut(files{"c.yaml": "- id: a\n  input: x\n  assert:\n  - contains: fine\n  - " + assertion + "\n"})
		expectOnly(t, err, "c.yaml:5: ")
		expectOnly(t, err, want)
	}
	for want, written := range map[string]files{
		"c.csv:3: `regex` is not":                 {"c.csv": "id,input,regex\na,x,y\nb,z,(\n"},
		"c.jsonl:2: `regex` is not":               {"c.jsonl": "\n" + `{"id":"a","input":"x","assert":[{"regex":"("}]}`},
		"c/a/assert.json:3: `regex` is not":       {"c/a/input": "x", "c/a/assert.json": "[\n{\"contains\": 1},\n{\"regex\": \"(\"}]"},
		`c.csv:2: nothing reads "assertions"`:     {"c.csv": "id,input,assertions\na,x,y\n"},
		`c.csv:2: nothing reads "contain"`:        {"c.csv": "id,input,equals,contain\na,x,y,z\n"},
		`c.csv:2: the case "a" has no assertions`: {"c.csv": "id,input,comment\na,x,y\n"},
		"has a folder for its `input`":            {"c/a/input/f": "x", "c/a/expected": "y"},
		`c.csv:2: "test" is not a split`:          {"c.csv": "id,input,expected,split\na,x,y,test\n"},
		"but is among the goal's heldout cases":   {"c.csv": "id,input,expected,split\na,x,y,train\nb,z,y,\n"},
	} {
		_, err := heldOut(written)
		expectOnly(t, err, want)
	}
}

func TestOnlyApprovedAssertionsThatAProgramChecksCount(t *testing.T) {
	_, set, err := load(files{"c.yaml": `
- {id: a, input: a, split: held-out, rubric: kind, assert: {command: jq .}, draft: [{regex: (}]}
- {id: b, input: b, split: heldout, rubric: kind}
- {id: c, input: c, split: heldout, draft: {contains: x}}
- {id: d, input: d, split: train, draft: {contains: x}}
- {id: e, input: e, split: train, expected: {ok: true}}
`}, smallest, "cases: c.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, split := range [][]cases.Case{set.Heldout, set.Ungraded, set.Train} {
		for _, c := range split {
			got = append(got, fmt.Sprint(c.ID, len(c.Files), assertionsOf(t, c).Scored()))
		}
		got = append(got, "|")
	}
	if want := `a3 [command "jq ."] | b3 [] c2 [] | e3 [json_schema "{\"const\":{\"ok\":true}}"] |`; strings.Join(got, " ") != want || set.SelfContained {
		t.Errorf("got  %s\nwant %s", strings.Join(got, " "), want)
	}
}

func TestAnAnswerGivenAsEqualsIsWhereTheCriticLooks(t *testing.T) {
	set, err := heldOut(files{"c.yaml": "- {id: a, input: x, assert: {equals: the answer}}"})
	if err != nil {
		t.Fatal(err)
	}
	if f, _ := set.Heldout[0].Files.Find("expected"); f.ID != tree.Text("", []byte("the answer")).ID {
		t.Errorf("%+v", set.Heldout[0].Files)
	}
}

func BenchmarkLoadingAThousandCases(b *testing.B) {
	var table strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&table, `{"id":"%d","input":"%[1]d","regex":"^\\d+$","json_schema":{"type":"object","required":["a"]}}`+"\n", i)
	}
	for b.Loop() {
		if _, err := heldOut(files{"c.jsonl": table.String()}); err != nil {
			b.Fatal(err)
		}
	}
}
