package skillbox

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"ork/recipes/plan"
	"ork/recipes/skills/assert"
	"ork/runner/model/chat"
	"ork/runner/model/modeltest"
)

func TestSkillJoinsTextFilesInOrder(t *testing.T) {
	files := fstest.MapFS{
		"AGENTS.md": {Data: []byte("\ufeffrules\r\n")}, "s/[x]/SKILL.md": {Data: []byte("skill\n")}, "s/[x]/more/a.md": {Data: []byte("more")},
		"s/[x]/logo.png": {Data: []byte("\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")}, "s/y.md": {Data: []byte("y")}, "s/y.txt": {Data: []byte("no")},
	}
	if got, err := Skill(files, []string{"s/[x]", "gone.md", "s/*.md", "AGENTS.md", "s/y.md"}); err != nil || got != "skill\n\nmore\n\ny\n\nrules" {
		t.Errorf("%q, %v", got, err)
	}
	if got, err := Skill(files, []string{"not/yet/**"}); err != nil || got != "" {
		t.Errorf("a base with no skill gave %q, %v", got, err)
	}
	if got, err := Skill(files, []string{"s/[x]/logo.png"}); err == nil {
		t.Errorf("a picture that was named gave %q", got)
	}
}

// folder holds a case with these assertions, and the answers 0 and 1.
func folder(t *testing.T, list assert.List, base, head string) (dir string, answers [2]string) {
	dir = t.TempDir()
	for name, content := range map[string]string{assert.File: string(list.Encode()), "input": "hello", "0": base, "1": head} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir, [2]string{filepath.Join(dir, "0"), filepath.Join(dir, "1")}
}

func TestGradeNeedsEveryAssertionAndQuotesNoCommandsOutput(t *testing.T) {
	dir, answers := folder(t, assert.List{{Kind: assert.Command, Value: "echo $((6*7)); grep -q yes"}, {Kind: assert.NotContains, Value: "sorry"}}, "no\n1", "yes")
	for side, want := range []string{"failed command \"echo $((6*7)); grep -q yes\"\n0\n", "1\n"} {
		var out, log strings.Builder
		if err := Grade(t.Context(), dir, answers[side], &out, &log); err != nil || out.String() != want || log.String() != "42\n" {
			t.Errorf("%q, %q, %v", out.String(), log.String(), err)
		}
	}
	dir, answers = folder(t, assert.List{{Kind: assert.Command, Value: "./no-such-checker"}}, "", "")
	if err := Grade(t.Context(), dir, answers[0], io.Discard, io.Discard); err == nil {
		t.Error("a checker that is not there gave a score")
	}
}

func TestAdvise(t *testing.T) {
	fair := func(q question) string {
		switch {
		case q.Answer != nil && *q.Answer == "kind":
			return "It would not fail.\n\n**Verdict: Pass**"
		case q.Answer != nil:
			return "FAIL"
		case *q.First == "kind":
			return "FIRST"
		}
		return "SECOND."
	}
	for name, c := range map[string]struct {
		base   string
		grader func(question) string
		want   plan.Opinion
		calls  int
	}{
		"fair":           {"rude", fair, plan.Opinion{Rubrics: 1, Met: [2]int{0, 1}, Compared: true, Preferred: [2]bool{false, true}}, 4},
		"the same twice": {"kind\n", fair, plan.Opinion{Rubrics: 1, Met: [2]int{1, 1}, Compared: true}, 1},
		"favours a place": {"rude", func(q question) string { return map[bool]string{true: "FIRST", false: "FAIL"}[q.Answer == nil] },
			plan.Opinion{Rubrics: 1, Compared: true}, 4},
		"unreadable": {"rude", func(question) string { return "This does not pass" }, plan.Opinion{}, 1},
	} {
		server := modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
			var q question
			if err := json.Unmarshal([]byte(r.Last().Text), &q); err != nil || q.Input != "hello" {
				t.Errorf("%s: the grader was sent %s", name, r.Last().Text)
			}
			return modeltest.Reply{Text: c.grader(q)}
		})
		grader, err := chat.Open("openai/judge", server.Getenv)
		if err != nil {
			t.Fatal(err)
		}
		dir, answers := folder(t, assert.List{{Kind: assert.Rubric, Value: "is kind"}}, c.base, "kind")
		got, err := Advise(t.Context(), grader, dir, answers, true)
		if wantErr := c.want == (plan.Opinion{}); (err != nil) != wantErr || !wantErr && got != c.want || len(server.Requests()) != c.calls {
			t.Errorf("%s: %+v, %v, in %d calls", name, got, err, len(server.Requests()))
		}
	}
}
