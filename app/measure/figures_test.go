package measure_test

import (
	"strings"
	"testing"
	"time"

	"ork/app/git/gittest"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/recipes/tree"
	"ork/runner"
)

func TestEachCaseIsJudgedReportedAndAudited(t *testing.T) {
	b := newBench(t)
	// The head is a tenth faster, but 15% slower on the case whose input is "b".
	slow := tree.New(tree.Text("input", []byte("b"))).Digest()
	b.pool.after = func(job runner.Job, result *runner.Result) {
		for i, pair := range job.Pairs {
			for side, trial := range pair {
				if ran := result.Pairs[i].Outcomes[side]["run"]; trial.Boxes[0].Mounts[0].Tree == slow && trial.Steps[0].Command == "90 1" {
					ran.Wall += 25 * time.Millisecond
					result.Pairs[i].Outcomes[side]["run"] = ran
				}
			}
		}
	}
	with := func(each string) trial {
		return trial{
			goal: "cases: {heldout: cases.csv}, metrics: {wall: {guard: 5%, each: " + each + "}}", head: "90 1", aim: gate.Guard,
			files: gittest.Files{"cases.csv": "id,input\none,a\ntwo,b\nthree,c\n"}, subject: each,
		}
	}
	b.expect(b.finish(b.experiment(with("false"))), gate.Passed, gate.Held)
	g := b.finish(b.experiment(with("true")))
	b.expect(g, gate.Failed, gate.Regression)
	cases := g.Metrics[0].Cases
	if len(cases) != 3 || cases[0].Name != "two" || *cases[0].High > -0.05 || cases[1].Reason != gate.Held || cases[1].Pairs >= cases[0].Pairs {
		t.Errorf("got:\n%s", g.Text())
	}
	_, again, err := measure.Read(b.view(), g.Evidence.Attempt)
	if b.check(err); again.Text() != g.Text() || len(b.audit()) > 0 {
		t.Errorf("the audit says %v, and the ledger:\n%s", b.audit(), again.Text())
	}
	exported, err := measure.Export(b.view(), g.Evidence.Attempt)
	if b.check(err); strings.Count(exported, "\nBenchmark") != g.Evidence.Trials {
		t.Errorf("%d trials gave:\n%s", g.Evidence.Trials, exported)
	}
}
