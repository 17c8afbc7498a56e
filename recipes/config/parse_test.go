package config_test

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"ork/recipes/config"
)

func recipes() config.Recipes { return config.Recipes{"command": nil, "other": nil} }

func parse(t testing.TB, text string) *config.Config {
	t.Helper()
	c, err := config.Parse([]byte(text), recipes())
	if err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	return c
}

// goal returns a config whose one goal has these keys from line 5 on.
func goal(keys ...string) string {
	return "version: 1\ngoals:\n  g:\n    run: true\n    " + strings.Join(keys, "\n    ") + "\n"
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// wantMistake checks that err is one mistake, at that line, saying that.
func wantMistake(t *testing.T, err error, line int, says string) {
	t.Helper()
	var e *config.Error
	if !errors.As(err, &e) || e.File != config.Path || e.Line != line || e.Fix == "" || !strings.Contains(e.Error(), says) || err.Error() != e.Error() {
		t.Errorf("got %v\nwant only line %d: %s", err, line, says)
	}
}

func TestEveryKeyHoweverSaved(t *testing.T) {
	want := &config.Config{
		Goals: []config.Goal{{
			Name: "wordcount", Line: 3, About: "Count the café's words faster.", Recipe: "command",
			Edit: config.Globs{"src/**"}, Verifier: config.Globs{"eval/**"}, Watch: config.Globs{"src/**", "go.mod"},
			Cases: config.Cases{Train: "eval/train", Heldout: "eval/heldout", Reserve: "eval/reserve"},
			Setup: "go mod download", Build: "go generate ./src\ngo build -o wc ./src\n", Run: "./wc", Verify: "sh eval/check.sh",
			Compare: config.CompareNone,
			Metrics: []config.Metric{
				{Name: "wall", Improve: true, Margin: 0.02, Tolerance: 0.05, Generalize: true},
				{Name: "memory", Tolerance: 0.10, Generalize: true},
			},
			Runner: config.Runner{
				Labels: []string{"gpu"}, Data: []string{"corpus"}, Network: []string{"api.example.com"}, Image: "golang:1.26",
				GPUs: 1, CPUs: 2, Processes: 64, Memory: 4 << 30, Disk: 2e9, Output: 1 << 20, Timeout: 90 * time.Second, BuildTimeout: time.Hour,
			},
			Proposer: config.Agent{Model: "anthropic/NAME"}, Merge: config.Auto, People: config.Require,
			Budget: config.Budget{Trials: 400, USD: 5, Hours: 0.5},
		}},
		Agents: map[string]config.Agent{
			"critic": {Model: "openai/NAME"}, "hacker": {CLI: "coder", Model: "local/org/NAME"}, "judge": {Command: "./judge.sh"},
		},
		Budget: config.DailyBudget{USD: 20, Hours: 8},
		Trust:  []string{"dependabot[bot]"},
	}
	text := read(t, "testdata/full.yml")
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	ansi, _ := charmap.Windows1252.NewEncoder().String(windows)
	for i, saved := range []string{text, strings.TrimSpace(text), "\ufeff" + windows, wide, ansi, strings.ReplaceAll(text, "auto", "Auto")} {
		if got := parse(t, saved); !reflect.DeepEqual(got, want) {
			t.Errorf("form %d:\n got %+v\nwant %+v", i, got, want)
		}
	}
}

func TestDefaults(t *testing.T) {
	want := &config.Config{Trust: []string{"dependabot[bot]"}, Goals: []config.Goal{{
		Name: "g", Line: 3, Recipe: "command", Run: "true",
		Compare: config.CompareBase, Merge: config.Manual, People: config.Advise, Budget: config.Budget{Hours: 2},
		Runner: config.Runner{CPUs: 1, Processes: 512, Memory: 2 << 30, Disk: 1 << 30, Output: 16 << 20, Timeout: time.Minute, BuildTimeout: 15 * time.Minute},
	}}}
	for _, text := range []string{goal(), goal("runner:", "budget: {}", "metrics:")} {
		if got := parse(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestMetrics(t *testing.T) {
	for text, want := range map[string]config.Metric{
		"wall: {}":                                                {Tolerance: 0.05, Generalize: true},
		"wall: {improve: false}":                                  {Tolerance: 0.05, Generalize: true},
		"wall: {improve: true}":                                   {Improve: true, Margin: 0.01, Tolerance: 0.05, Generalize: true},
		"cpu: {improve: , guard: 0}":                              {Improve: true, Margin: 0.01, Generalize: true},
		"cpu: {improve: 1.1 %, guard: .2}":                        {Improve: true, Margin: 0.011, Tolerance: 0.2, Generalize: true},
		"memory: {guard: 200%}":                                   {Tolerance: 2, Generalize: true},
		"score: {improve: true}":                                  {Higher: true, Improve: true, Tolerance: 0.10, Generalize: true},
		"score: {deterministic: yes}":                             {Higher: true, Tolerance: 0.10, Deterministic: true, Generalize: true},
		"ops: {better: higher, improve: 150%}":                    {Higher: true, Improve: true, Margin: 1.5, Tolerance: 0.05, Generalize: true},
		"score: {deterministic: true, generalize: false}":         {Higher: true, Deterministic: true},
		"size: {improve: true, better: lower, deterministic: on}": {Improve: true, Deterministic: true, Generalize: true},
	} {
		want.Name, _, _ = strings.Cut(text, ":")
		if got := parse(t, goal("verify: ./check", "metrics: {"+text+"}")).Goals[0].Metrics[0]; got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestPercentagesEqualFractions(t *testing.T) {
	for n := range 1000 {
		m := parse(t, goal(fmt.Sprintf("metrics: {wall: {improve: %d.%d%%, guard: 0.%03d}}", n/10, n%10, n))).Goals[0].Metrics[0]
		if want := float64(n) / 1000; m.Margin != want || m.Tolerance != want {
			t.Fatalf("%v: got %+v", want, m)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{"1.5GiB": 3 << 29, "512 MiB": 512 << 20, "512Mi": 512 << 20, "2g": 2 << 30, "8.2MB": 8_200_000, "9000000B": 9e6} {
		if got := parse(t, goal("runner: {memory: "+text+"}")).Goals[0].Runner.Memory; got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}

func TestKnobsKeepOrderAndSpelling(t *testing.T) {
	got := parse(t, goal("proposer:", "  tune:",
		`    z: {file: ./a.go, match: 'z = (\S*)', values: [1.10, 007, no, null, '', "a, b", 1e3]}`,
		`    a: {file: b.go, match: '(?:a) = (.)', values: 1}`)).Goals[0].Proposer.Tune
	want := []config.Knob{
		{Name: "z", File: "a.go", Match: `z = (\S*)`, Values: []string{"1.10", "007", "no", "null", "", "a, b", "1e3"}},
		{Name: "a", File: "b.go", Match: `(?:a) = (.)`, Values: []string{"1"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAnchorsAndOtherRecipes(t *testing.T) {
	c := parse(t, `version: 1
x-common: &common {run: ./a, edit: ./src/, cases: eval/cases/, metrics: {wall: {improve: 2%}}}
goals:
  z: *common
  b: {<<: *common, run: ./b}
  c: {recipe: other, with: {count: 3}, metrics: {allocs: {better: lower}}}
`)
	var got []string
	for _, g := range c.Goals {
		got = append(got, fmt.Sprintf("%s %d %s %v %s %s", g.Name, g.Line, g.Run, g.Edit, g.Cases.All, string(g.With)))
	}
	if want := []string{"z 4 ./a [src] eval/cases ", "b 5 ./b [src] eval/cases ", `c 6  []  {"count":3}`}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
	if g, err := c.Goal("b"); err != nil || g != &c.Goals[1] {
		t.Errorf("Goal(b) = %v, %v", g, err)
	}
	_, err := c.Goal("d")
	wantMistake(t, err, 0, `there is no goal "d"; the goals are z, b, c`)
}

func TestMistakesInAGoal(t *testing.T) {
	knob := func(keys string) string { return "proposer: {tune: {k: {" + keys + "}}}" }
	for key, says := range map[string]string{
		"verfy: x":                          "unknown key \"verfy\" in `g`; did you mean `verify`?",
		"timeout: 5s":                       "it belongs in a goal's `runner`",
		"colour: red":                       "the keys here are about, recipe",
		"runner: {cpus:2}":                  "put a space after the colon",
		"run: again":                        "already on line 4",
		"build: [a, b]":                     "`build` is a list, but must be text",
		"verify:":                           "`verify` is empty",
		"recipe: comand":                    "write it like `recipe: command`",
		"with: {a: 1}":                      "takes no `with`",
		"merge: true":                       "one of manual, auto",
		"people: requier":                   "`people: require`",
		"edit: {a: b}":                      "`edit` is a map",
		"edit: ../src":                      "not a path from the top",
		"edit: /src":                        "not a path from the top",
		`edit: src\lib`:                     "separate folders with /",
		`edit: src\**`:                      "separate folders with /",
		"edit: a, b":                        "looks like several",
		"edit: '!a'":                        "excludes",
		"verifier: eval/**.py":              "** joined to other characters",
		"verifier: a[":                      "not closed",
		"verifier: '{a}{b}{c}{d}{e}'":       "too many alternatives",
		"watch: []":                         "empty list",
		"cases: [a, b]":                     "one path, or a path for each split",
		"cases: eval/*.csv":                 "one table or one folder",
		"cases: {train: a}":                 "no `heldout`",
		"cases: {held_out: a}":              "did you mean `heldout`?",
		"cases: {train: a, heldout: ./a/b}": "two splits",
		"runner: big":                       "must be a map",
		"runner: {memory: 512}":             "a size with a unit",
		"runner: {disk: 99999TiB}":          "to 16 TiB",
		"runner: {timeout: 60}":             "a time in ms, s, m or h",
		"runner: {timeout: -1s}":            "from 1ms",
		"runner: {cpus: 0.5}":               "a whole number from 1",
		"runner: {network: true}":           "a list of hosts",
		"runner: {network: ['https://a.example']}":       "HOST or HOST:PORT",
		"runner: {data: [/srv/corpus]}":                  "not a path",
		"runner: {labels: 'a, b'}":                       "without spaces or commas",
		"budget: {usd: 0}":                               "above 0",
		"budget: {hours: NaN}":                           "a plain number",
		"metrics: [wall]":                                "must be a map",
		"metrics: {wal: {}}":                             "did you mean `wall`?",
		"metrics: {Wall: {better: lower}}":               "did you mean `wall`?",
		"metrics: {size: {}}":                            "has no `better`",
		"metrics: {a/b: {}}":                             "cannot name a metric",
		"metrics: {size: {better: lower}}":               "no `verify` to print it",
		"metrics: {wall: {improve: 2}}":                  "write 2%",
		"metrics: {wall: {guard: 1}}":                    "write 1%",
		"metrics: {wall: {improve: -2%}}":                "with no sign",
		"metrics: {wall: {improve: '0,5%'}}":             "a percentage or a fraction",
		"metrics: {wall: {improve: 100%}}":               "under 100%",
		"metrics: {score: {guard: 100%}}":                "under 100%",
		"metrics: {score: {improve: 1%}}":                "no `verify` and no `cases`",
		"metrics: {wall: {guard: false}}":                "cannot be off",
		"metrics: {wall: {better: higher}}":              "never better when higher",
		"metrics: {memory: {deterministic: true}}":       "cannot be deterministic",
		"metrics: {score: {generalize: false}}":          "add `deterministic: true`",
		"metrics: {score: {generalize: maybe}}":          "true or false",
		"metrics: {wall: {improve: }, cpu: {improve: }}": `both "wall" and "cpu"`,
		"proposer:":                                   "names no agent",
		"proposer: {model: NAME}":                     "a provider and a model",
		"proposer: {cli: x}":                          "no `model`",
		"proposer: {command: x, model: a/b}":          "both `command` and `model`",
		"proposer: {tune: {}}":                        "0 knobs",
		knob("file: a, match: (x)"):                   "no `values`",
		knob("file: a, match: (x), values: []"):       "0 values",
		knob("file: a, match: (x), values: [1, '1']"): `"1" twice`,
		knob("file: a, match: (x), values: [[1]]"):    "a list or a map",
		knob("file: a, match: x, values: 1"):          "0 groups",
		knob("file: a, match: (x)(y), values: 1"):     "2 groups",
		knob("file: a, match: (x, values: 1"):         "not a regular expression",
	} {
		t.Run(key, func(t *testing.T) {
			_, err := config.Parse([]byte(goal(key)), recipes())
			wantMistake(t, err, 5, says)
		})
	}
}

func TestMistakesInAFile(t *testing.T) {
	const head, improves = "version: 1\ngoals:\n", "run: x, edit: src, metrics: {wall: {improve: 1%}}"
	many := head
	for i := range 101 {
		many += fmt.Sprintf("  g%d: {run: x}\n", i)
	}
	for _, c := range []struct {
		text string
		line int
		says string
	}{
		{"# nothing yet\n", 1, "no `version` and no `goals`"},
		{"goals: {g: {run: x}}", 1, "add `version: 1`"},
		{"x-version: 1\ngoals: {g: {run: x}}", 1, "add `version: 1`"},
		{"versiom: 1\ngoals: {g: {run: x}}", 1, "did you mean `version`?"},
		{"version: 0\ngoals: {g: {run: x}}", 1, "must be 1"},
		{"version: 2\nnovelty: 1", 1, "upgrade ork"},
		{head, 2, "no goals"},
		{head + "  g:\n", 3, "no `run`"},
		{head + "  g: {runner: {cpus: 1}}\n", 3, "no `run`"},
		{head + "  g: {rnu: x}\n", 3, "did you mean `run`?"},
		{head + "  g: ./bench\n", 3, "must be a map"},
		{head + "  run: ./bench\n", 3, "where a goal's name should"},
		{head + "  g: {run: x}\n  G: {run: x}\n", 4, "differs only in case"},
		{goal("verifier: eval", "metrics: {size: {better: lower}}"), 6, "no `verify`"},
		{goal("edit:", "  - src", "  - ../up"), 7, "not a path"},
		{goal("edit: [" + strings.Repeat("a, ", 1001) + "]"), 5, "more than 1000 patterns"},
		{goal() + "agents: {critic: {tune: {}}}", 6, `unknown key "tune"`},
		{goal() + "budget: {hours: 1}", 6, "usd_per_day, hours_per_day"},
		{head + "  a: {" + improves + ", cases: c}\n  b: {" + improves + ", cases: {heldout: c}}\n", 4, `"b" holds out cases in c that the goal "a" trains on`},
		{many, 2, "over the limit of 100"},
		{goal() + strings.Repeat("#", 256<<10), 0, "over the limit of 256 KiB"},
	} {
		_, err := config.Parse([]byte(c.text), recipes())
		wantMistake(t, err, c.line, c.says)
	}
	for _, name := range []string{"a/b", "a b", "-a", ".a", "a..b", "a.", "a.LOCK", "é", "", strings.Repeat("a", 65)} {
		_, err := config.Parse([]byte(head+"  '"+name+"': {run: x}"), recipes())
		wantMistake(t, err, 3, "cannot name a goal")
	}
}

func TestMistakesComeTogetherInOrder(t *testing.T) {
	_, err := config.Parse([]byte("version: 1\ngoals:\n  g:\n    merge: never\n    merge: auto\n    biuld: make\n"), recipes())
	want := ".github/ork.yml:3: the goal \"g\" has no `run`; add the command to measure, such as `run: ./benchmark.sh`\n" +
		".github/ork.yml:4: `merge` is \"never\", but must be one of manual, auto, rollup; write it like `merge: manual`\n" +
		".github/ork.yml:5: the key \"merge\" is already on line 4; keep one of them\n" +
		".github/ork.yml:6: unknown key \"biuld\" in `g`; did you mean `build`?"
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestTheManualsExamplesParse(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(t, "../../docs/config.md"), -1)
	if len(examples) == 0 {
		t.Fatal("no examples found")
	}
	for _, example := range examples {
		parse(t, example[1])
	}
}
