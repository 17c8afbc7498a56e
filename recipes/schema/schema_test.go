package schema

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"ork/recipes"
	"ork/recipes/config"
	"ork/recipes/textfile"
)

var update = flag.Bool("update", false, "rewrite the committed schema")

func TestTheCommittedCopyIsCurrent(t *testing.T) {
	const copied = "ork.schema.json"
	if *update {
		if err := os.WriteFile(copied, JSON(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if kept, err := os.ReadFile(copied); err != nil || !bytes.Equal(kept, JSON()) {
		t.Errorf("%s is out of date (%v); run: go test ./recipes/schema -update", copied, err)
	}
}

// validator checks the schema against its draft, and returns what checks a config.
func validator(t *testing.T) func(yaml string) error {
	compiler := jsonschema.NewCompiler()
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(JSON()))
	if err == nil {
		err = compiler.AddResource("ork.schema.json", doc)
	}
	if err != nil {
		t.Fatal(err)
	}
	compiled := compiler.MustCompile("ork.schema.json")
	return func(yaml string) error {
		var mistakes textfile.Mistakes
		root := textfile.YAML(config.Path, []byte(yaml), 1<<20, &mistakes)
		if root == nil {
			t.Fatal(mistakes.Err())
		}
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(root.JSON()))
		if err != nil {
			t.Fatal(err)
		}
		return compiled.Validate(value)
	}
}

func TestEveryExampleFits(t *testing.T) {
	validate, project, found := validator(t), os.DirFS("../.."), 0
	inText := regexp.MustCompile("(?s)(?:```ya?ml|-- \\S*ork\\.yml --)\n((?:#[^\n]*\n)*version: 1\ngoals:.*?)\n(?:```|-- )")
	err := fs.WalkDir(project, ".", func(path string, _ fs.DirEntry, err error) error {
		whole := strings.HasSuffix(path, config.Path)
		if err != nil || strings.Contains(path, "testdata") || !whole && !strings.HasSuffix(path, ".md") && !strings.HasSuffix(path, ".txtar") {
			return err
		}
		text, err := fs.ReadFile(project, path)
		configs := inText.FindAllSubmatch(text, -1)
		if whole {
			configs = [][][]byte{{nil, text}}
		}
		for _, c := range configs {
			found++
			if _, err := config.Parse(c[1], recipes.All()); err != nil {
				t.Errorf("%s has a config that ork refuses: %v", path, err)
			} else if err := validate(string(c[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		return err
	})
	if err != nil || found < 5 {
		t.Errorf("found %d configs: %v", found, err)
	}
}

func goal(keys string) string { return "version: 1\ngoals: {g: {" + keys + "}}" }

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	const skills = "recipe: skills, with: "
	validate := validator(t)
	for _, text := range []string{
		"x-base: &base {run: a}\n" + goal("<<: *base") + "\ntrust: []\nbudget: {hours_per_day: 0.5}\nagents: {critic: {model: a/b, advisory: true}}",
		goal("run: true, edit: src, cases: [c.csv], runner: {memory: 512m, timeout: 1h30m, labels: [a, 7]}"),
		goal("run: a, metrics: {wall: , cpu: {improve: , guard: 0.1}, memory: {guard: 200%}}"),
		goal("run: a, metrics: {wall: {improve: false}}, proposer: {tune: {k: {file: f, match: (a), values: [1, a, null]}}}"),
		goal(skills + "{files: a.md}, run: ./agent"),
	} {
		if _, err := config.Parse([]byte(text), recipes.All()); err != nil {
			t.Errorf("%s\nork refuses it: %v", text, err)
		} else if err := validate(text); err != nil {
			t.Errorf("%s\nthe schema refuses it: %v", text, err)
		}
	}
	for _, text := range []string{
		"goals: {g: {run: a}}", "version: 2\ngoals: {g: {run: a}}", "version: 1\ngoals: {}", goal("run: a") + "\nbudget: {hours: 1}",
		goal("run: a") + "\nagents: {hacker: {model: a/b, advisory: true}}",
		goal(""), goal("run: a, biuld: b"), goal("run: [a, b]"), goal("run: a, timeout: 5s"), goal("run: a, merge: automatic"),
		goal("run: a, with: {files: a}"), goal("recipe: skill"), goal("run: a, cases: {train: t}"), goal("run: a, proposer: {model: gpt}"),
		goal("run: a, metrics: [wall]"), goal("run: a, metrics: {wall: 5%}"), goal("run: a, metrics: {wall: {guard: 5}}"),
		goal("run: a, metrics: {wall: {improve: -2%}}"), goal("run: a, metrics: {n: {better: more}}"), goal("run: a, budget: {usd: 0}"),
		goal("run: a, runner: {memory: 512}"), goal("run: a, runner: {timeout: 60}"), goal("run: a, runner: {cpus: 0.5}"), goal("run: a, runner: {gpus: 65}"),
		goal("recipe: skills"), goal(skills + "{model: a/b}"), goal(skills + "{files: a, model: a/b, tokens: 1}"), goal(skills + "{files: a, model: a/b, compare: base}"),
	} {
		if _, err := config.Parse([]byte(text), recipes.All()); err == nil {
			t.Errorf("%s\nork takes it", text)
		} else if validate(text) == nil {
			t.Errorf("%s\nthe schema takes it, and ork says: %v", text, err)
		}
	}
}

// walk visits each map of known keys, with a config that puts some text in its place.
func walk(n *node, path string, within func(string) string, visit func(n *node, path string, within func(string) string)) {
	under := func(key string) func(string) string {
		return func(text string) string { return within("{" + key + ": " + text + "}") }
	}
	if n.Others != nil {
		visit(n, path, within)
		for key, inner := range n.Properties {
			walk(inner, path+key+".", under(key), visit)
		}
	} else if inner := n.Patterns[anyKey]; inner != nil {
		walk(inner, path+anyName+".", under("wall"), visit)
	}
	if n.Items != nil {
		walk(n.Items, path, func(text string) string { return within("[" + text + "]") }, visit)
	}
}

// The parser lists a map's keys when it meets one that is like none of them.
func TestEveryKeyOfTheParserIsThereWithItsMeaning(t *testing.T) {
	listed := regexp.MustCompile(`"zzzzzzzzzzzz".*the keys here are (.*)`)
	var seen []string
	check := func(n *node, path string, within func(string) string) {
		_, err := config.Parse([]byte(within("{zzzzzzzzzzzz: 1}")), recipes.All())
		var keys []string
		if known := listed.FindStringSubmatch(err.Error()); known != nil {
			keys = strings.FieldsFunc(known[1], func(r rune) bool { return r == ',' || r == ' ' })
		}
		if len(keys) != len(n.Properties) {
			t.Errorf("at %q, the schema has %d keys, and the parser says: %v", path, len(n.Properties), err)
		}
		for _, key := range keys {
			if seen = append(seen, path+key); n.Properties[key] == nil || n.Properties[key].Description == "" {
				t.Errorf("%s%s has no description; add one in words.go, or in its recipe's Describe", path, key)
			}
		}
	}
	root := whole()
	walk(root, "", func(text string) string { return text }, check)
	if !slices.Contains(seen, "goals.*.proposer.tune.*.match") {
		t.Errorf("the walk stopped short: %q", seen)
	}
	g := root.Properties["goals"].Patterns[anyKey]
	for i, recipe := range recipes.Names() {
		if g.Properties["recipe"].Meaning[i] == "" {
			t.Errorf("the recipe %s has no Describe", recipe)
		}
		if with := g.AllOf[i].Then.Properties["with"]; with != nil {
			walk(with, recipe+": ", func(text string) string { return goal("recipe: " + recipe + ", with: " + text) }, check)
		}
		_, described := recipes.Describe(recipe)
		for key := range described {
			if !slices.Contains(seen, recipe+": "+key) {
				t.Errorf("the recipe %s describes %q, which it does not read", recipe, key)
			}
		}
	}
}
