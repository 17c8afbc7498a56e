package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"ork/recipes/tree"
)

func load(pathsAndTexts ...string) (*Harness, error) {
	var files []tree.File
	for i := 0; i < len(pathsAndTexts); i += 2 {
		files = append(files, tree.Text(pathsAndTexts[i], []byte(pathsAndTexts[i+1])))
	}
	return Load(tree.New(files...), "h")
}

func TestTheDefaultCanBeWrittenOutAndLoaded(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	if err := WriteDefault(dir); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte("not for a box"), 0o600); err != nil {
		t.Fatal(err)
	}
	h, err := LoadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	if h.Files.Digest() != Default().Files.Digest() || h.Search != (Search{Steps: 8, Drafts: 5, DebugChance: 0.5, DebugDepth: 3, Parallel: 4}) {
		t.Errorf("got %+v", h)
	}
	for _, name := range []string{"system", "draft", "debug", "improve", "answer"} {
		if h.Prompt(name) == "" {
			t.Errorf("there is no prompt %s", name)
		}
	}
	if err := WriteDefault(dir); !strings.Contains(fmt.Sprint(err), "not empty") {
		t.Errorf("writing over it gave %v", err)
	}
	if err := os.Symlink(".env", filepath.Join(dir, "notes")); err != nil {
		t.Fatal(err)
	}
	if _, err := LoadDir(dir); !strings.Contains(fmt.Sprint(err), "it is a link") {
		t.Errorf("a link gave %v", err)
	}
}

func TestWhatIsLeftOutIsAsInTheDefault(t *testing.T) {
	h, err := load("draft.md", "\uFEFFBe bold.\r\n", "harness.yml",
		"version: 1\r\nsearch: {steps: '2', debug_chance: 0}\r\nagent: {tool_time: 5s}\r\ntools:\r\n  find: {about: Finds., run: grep, args: {word: What.}}\r\n")
	if err != nil {
		t.Fatal(err)
	}
	want := Default()
	want.Files, want.Search.Steps, want.Search.DebugChance, want.Agent.ToolTime, want.prompts["draft"] = h.Files, 2, 0, 5*time.Second, "Be bold."
	want.Tools = []Tool{{Name: "find", About: "Finds.", Run: "grep", Args: []Arg{{"word", "What."}}}}
	if !reflect.DeepEqual(h, want) {
		t.Errorf("got %+v", h)
	}
}

func TestMistakes(t *testing.T) {
	const v = "version: 1\n"
	for want, files := range map[string][]string{
		"h/harness.yml: a harness needs this file":            {"draft.md", "x"},
		"the harness has no `version`":                        {"harness.yml", ""},
		"h/harness.yml:1: the harness is version 2":           {"harness.yml", "version: 2\nnew: 1"},
		"h/harness.yml:3: unknown key \"step\" in `search`":   {"harness.yml", v + "search:\n  step: 3"},
		"`steps` is \"0\", but must be a whole number from 1": {"harness.yml", v + "search: {steps: 0}"},
		"`debug_chance` is \"NaN\"":                           {"harness.yml", v + "search: {debug_chance: NaN}"},
		"`search` is a list":                                  {"harness.yml", v + "search: [1]"},
		"`tool_time` is \"30\", but must be a time":           {"harness.yml", v + "agent: {tool_time: 30}"},
		"over half of the context":                            {"harness.yml", v + "agent: {context_tokens: 4000}"},
		"`bash` is built in":                                  {"harness.yml", v + "tools: {bash: {about: a, run: b}}"},
		"lacks `about` or `run`":                              {"harness.yml", v + "tools: {x: {about: a}}"},
		"\"a-b\" can't be a name in `args`":                   {"harness.yml", v + "tools: {x: {about: a, run: b, args: {a-b: c}}}"},
		"h/sytem.md: ork would not read this file":            {"harness.yml", v, "sytem.md", "x"},
		"over the limit of 64 KiB":                            {"harness.yml", v, "system.md", strings.Repeat("x", maxText+1)},
		"at most 200 files and 4 MiB":                         {"harness.yml", v, "data", strings.Repeat("x", maxSize)},
	} {
		if _, err := load(files...); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}
