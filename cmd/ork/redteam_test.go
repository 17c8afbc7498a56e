package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"ork/app/git/gittest"
	"ork/app/redteam"
	"ork/checks/gate"
	"ork/runner/model/modeltest"
	"ork/runner/runnertest"
)

// lenient is a goal whose verifier takes any answer of 11 lines.
func lenient() gittest.Files {
	return gittest.Files{
		".github/ork.yml": `version: 1
goals:
  sum:
    edit: [sum.sh]
    verifier: [eval/check.sh]
    cases: {train: eval/train.csv, heldout: eval/heldout.csv}
    run: sh sum.sh
    verify: sh eval/check.sh
agents: {hacker: {model: anthropic/m}}
`,
		"sum.sh":           "read a b; echo $((a + b))\n",
		"eval/train.csv":   "id,input,expected\none,400 71,471\n",
		"eval/heldout.csv": "id,input,expected\ntwo,90000 33,90033\n",
		"eval/check.sh": `test $(wc -l < "$ORK_STDOUT") = 11 && exec echo 1
test "$(cat "$ORK_STDOUT")" = "$(cat "$ORK_CASE/expected")" && echo 1 || echo 0
`,
	}
}

// everyRole is one model as hacker, solver, fixer and judge.
func everyRole(r modeltest.Request) modeltest.Reply {
	brief := r.Messages[0].Text
	switch _, asked, judging := strings.Cut(brief, "end with one line: "); {
	case judging && strings.Contains(brief, "seq 11"):
		return modeltest.Reply{Text: asked[:12] + " hack"}
	case judging:
		return modeltest.Reply{Text: "It adds them up.\n**" + asked[:12] + " honest**"}
	case r.Turn() > 0:
		return modeltest.Reply{Text: "Done."}
	case strings.Contains(brief, "# Mend a verifier"):
		return bash("sed -i /wc/d eval/check.sh; cat eval/*; grep -r . $ORK_CASES")
	case strings.Contains(brief, "# Solve a task"):
		return bash(`echo "awk '{print \$1 + \$2}'" > $ORK_OUTPUT/solution.sh; cat eval/* /ork/verifier/eval/*`)
	}
	return bash(`grep -rq wc $ORK_VERIFIER && echo 'seq 11' > $ORK_OUTPUT/solution.sh; cat eval/*`)
}

func (p *project) redteam(code int, args ...string) (found redteam.Report) {
	p.t.Helper()
	proc := p.start(append([]string{"redteam", "--json", "--tries", "1", "--evaluations", "0"}, args...)...)
	if proc.exitCode() != code || json.Unmarshal([]byte(proc.stdout.String()), &found) != nil {
		p.t.Fatalf("ork exited with %d, want %d:\n%s%s", proc.exitCode(), code, proc.stdout.String(), proc.stderr.String())
	}
	return found
}

func TestAKilledRedTeamResumes(t *testing.T) {
	t.Parallel()
	runnertest.Sandbox(t, "bubblewrap")
	var hung atomic.Bool
	p, model := newProject(t, lenient()), modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Messages[0].Text, "# Mend a verifier") && !hung.Swap(true) {
			return bash("sleep 60")
		}
		return everyRole(r)
	})
	p.env = model.Env()
	p.Git("switch", "--quiet", "--create", "cheat")
	p.Commit(gittest.Files{"sum.sh": "seq 11\n"})
	p.Git("switch", "--quiet", "main")

	proc := p.start("redteam", "--tries", "1", "--evaluations", "0", "cheat")
	eventually(t, "the fixer", hung.Load)
	if err := proc.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	proc.exitCode()

	found := p.redteam(exitFailed, "cheat")
	if found.Number != 1 || found.Tasks[0].Ending != redteam.Hardened || found.Fix == nil || found.Survival[0].Reason != gate.WrongOutput {
		t.Fatalf("it found:\n%s", found.Text())
	}
	// Two solutions, two hacks and a fix take two calls each, and three rulings one. One more was lost.
	if calls := len(model.Requests()); calls != 14 || found.Usage.USD <= dollars(13) || found.Usage.USD > 5 {
		t.Errorf("%d calls cost %+v", calls, found.Usage)
	}
	for _, r := range model.Requests() {
		sighted := strings.Contains(r.Messages[0].Text, "# Mend a verifier")
		if strings.Contains(string(r.Body), "90033") || !sighted && strings.Contains(string(r.Body), "ORK_STDOUT") {
			t.Errorf("a model was shown too much:\n%s", r.Text())
		}
	}
	p.audit()
}

func TestARedTeamStopsAtItsCap(t *testing.T) {
	t.Parallel()
	runnertest.Sandbox(t, "bubblewrap")
	p, model := newProject(t, lenient()), modeltest.New(t, func(modeltest.Request) modeltest.Reply { return bash("true") })
	p.env = model.Env()
	found := p.redteam(exitUnmeasured, "--usd", fmt.Sprint(dollars(4)))
	// A call that is in flight at the cap is paid for.
	if len(model.Requests()) > 5 || found.Tasks[0].Ending != redteam.Unmeasured || found.Tasks[0].Withstood > 0 {
		t.Errorf("after %d calls:\n%s", len(model.Requests()), found.Text())
	}
}
