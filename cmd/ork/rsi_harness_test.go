package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"ork/checks/compound"
	"ork/runner/model/modeltest"
	"ork/runner/runnertest"
)

// skillFiles is a project whose harness states its agent's skills. A task is solved if
// `solving` is at least its level.
func skillFiles(train, heldout []int) map[string]string {
	table := func(mark string, levels []int) string {
		rows := "id,input,expected\n"
		for i, level := range levels {
			rows += fmt.Sprintf("%s%d,A %[1]s%[2]d of level %d,right\n", mark, i, level)
		}
		return rows
	}
	return map[string]string{
		".github/ork.yml": `
version: 1
goals:
  agent:
    recipe: harness
    with: {model: openai/m, harness: harness}
    cases: {train: train.csv, heldout: heldout.csv}
    proposer: {model: anthropic/m, usd: 0.5}
`,
		"train.csv": table("lesson", train), "heldout.csv": table(heldOutMark, heldout),
		"harness/harness.yml": "version: 1\n", "harness/system.md": "solving 1 improving 1\n",
	}
}

func stated(text, name string) int {
	n, _ := strconv.Atoi(regexp.MustCompile(name + ` (\d+)`).FindStringSubmatch(text)[1])
	return n
}

func improves(r modeltest.Request) bool {
	return strings.Contains(r.Text(), "Improve an agent's harness")
}

// skilled is a model that is as good as its harness says. As an improver it sets `solving`
// to one more than its own `improving`, and if it compounds, that too.
func skilled(t testing.TB, compounds bool) func(modeltest.Request) modeltest.Reply {
	return func(r modeltest.Request) modeltest.Reply {
		switch skill := stated(r.System, "improving"); {
		case !improves(r) && stated(r.System, "solving") >= stated(r.Text(), "level"):
			return modeltest.Reply{Text: "I have worked it out.\nright"}
		case !improves(r):
			return modeltest.Reply{Text: "I give up."}
		case strings.Contains(r.Text(), heldOutMark):
			t.Errorf("an improver has seen a test case:\n%s", r.Text())
			return modeltest.Reply{}
		case r.Turn() > 0:
			return modeltest.Reply{Text: "Raised the skill."}
		case compounds:
			return bash(fmt.Sprintf("grep -r . /ork/cases /ork/trials $ORK_EXAMPLE; echo solving %d improving %[1]d >system.md", skill+1))
		default:
			return bash(fmt.Sprintf("grep -r . /ork/cases /ork/trials $ORK_EXAMPLE; echo solving %d improving %d >system.md", skill+1, skill))
		}
	}
}

func newRSIProject(t testing.TB, files map[string]string, script func(modeltest.Request) modeltest.Reply) (*project, *modeltest.Server) {
	runnertest.Sandbox(t, "bubblewrap")
	p, model := newProject(t, files), modeltest.New(t, script)
	p.env = model.Env()
	return p, model
}

func (p *project) rsi(code int, args ...string) (found compound.Report) {
	p.t.Helper()
	proc := p.start(append([]string{"rsi", "--json"}, args...)...)
	if proc.exitCode() != code || json.Unmarshal([]byte(proc.stdout.String()), &found) != nil {
		p.t.Fatalf("ork rsi: %v\n%s%s", proc.ProcessState, proc.stdout.String(), proc.stderr.String())
	}
	return found
}
