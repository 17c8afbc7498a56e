package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"ork/app/calibrate"
	"ork/app/estimate"
	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/runner/model/modeltest"
)

// tenCases is a skills goal whose every trial costs $0.20. Its model is right about
// a case as often as chance says, given the skill.
func tenCases(t testing.TB, keys string, chance func(skill string, index int) float64) (*project, *modeltest.Server) {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 2))
	model := modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
		mu.Lock()
		defer mu.Unlock()
		reply := modeltest.Reply{Text: "no idea", Input: 100_000, Output: 20_000}
		if random.Float64() < chance(r.System, int(r.Last().Text[0]-'0')) {
			reply.Text = "DONE"
		}
		return reply
	})
	var table strings.Builder
	for i := range 10 {
		fmt.Fprintf(&table, "- {id: c%d, input: '%[1]d', expected: DONE}\n", i)
	}
	p := newProject(t, gittest.Files{
		".github/ork.yml": "version: 1\ngoals:\n  triage:\n    recipe: skills\n    with: {files: skill.md, model: openai/small}\n    cases: {heldout: cases.yaml}\n    " + keys,
		"cases.yaml":      table.String(), "skill.md": "old",
	})
	p.env = model.Env()
	return p, model
}

// printed runs a command that prints JSON.
func printed[T any](p *project, code int, args ...string) (value T) {
	p.t.Helper()
	proc := p.start(append(args, "--json")...)
	if proc.exitCode() != code || json.Unmarshal([]byte(proc.stdout.String()), &value) != nil {
		p.t.Fatalf("ork exited with %d:\n%s%s", proc.exitCode(), proc.stdout.String(), proc.stderr.String())
	}
	return value
}

func (p *project) estimate(args ...string) estimate.Verdict {
	p.t.Helper()
	return printed[gateEstimate](p, 0, append([]string{"gate", "--dry-run"}, args...)...).Estimates[0]
}

func TestTenCasesAtTwentyCentsAreEstimatedAndCapped(t *testing.T) {
	t.Parallel()
	p, model := tenCases(t, "", func(skill string, _ int) float64 { return float64(strings.Count(skill, "perfect")) })
	p.Branch("idle", gittest.Files{"skill.md": "reworded"})
	p.Branch("perfect", gittest.Files{"skill.md": "perfect"})
	told := p.estimate("--trial-usd", "0.20", "idle")
	if told.Fewest.USD != 4 || told.Most.Trials != 24 || told.Stop.Key != "budget.usd" || told.Smallest != nil || len(model.Requests()) > 0 {
		t.Fatalf("it is told:\n%s", told.Text())
	}

	proc := p.start("gate", "--json", "--sandbox", "none", "--trial-usd", "0.20", "perfect")
	won := p.verdict(proc)
	if expect(t, won, gate.Passed, gate.Improved); won.Trials != told.Fewest.Trials || math.Abs(won.Usage().USD-told.Fewest.USD) > 1e-6 {
		t.Errorf("a flawless change took:\n%s", won.Text())
	}
	if said := proc.stderr.String(); strings.Count(said, "a verdict costs typically $4.80 for 24 trials") != 1 {
		t.Errorf("before it spent, it said:\n%s", said)
	}
	if known := p.estimate("--usd", "2"); known.USD.Source != estimate.Measured || known.Most.Trials != 10 || known.Stop.Key != "--usd" || known.Possible {
		t.Errorf("once trials have been priced, it is told:\n%s", known.Text())
	}

	capped := p.gate("--sandbox", "none", "--usd", "2", "idle")
	if expect(t, capped, gate.Unmeasured, gate.Budget); capped.Trials != 10 || len(model.Requests()) != 30 {
		t.Errorf("under a cap of $2, %d calls in all gave:\n%s", len(model.Requests()), capped.Text())
	}
	rest := p.gate("--sandbox", "none", "idle")
	if expect(t, rest, gate.Unmeasured, gate.Budget); rest.Trials != told.Most.Trials || math.Abs(rest.Usage().USD-told.Most.USD) > 1e-6 {
		t.Errorf("the next run gave:\n%s", rest.Text())
	}
	p.audit()
}

func TestCalibrationSpoilsASkill(t *testing.T) {
	t.Parallel()
	p, _ := tenCases(t, "", func(skill string, _ int) float64 { return float64(strings.Count(skill, "old")) })
	r := printed[calibrate.Report](p, exitUnmeasured, "calibrate", "--sandbox", "none", "--usd", "9")
	if r.Unchanged.Runs != 1 || r.Degraded[0].Outcome != calibrate.Caught || !r.CutShort || r.Spent.USD > 9 {
		t.Errorf("got %+v", r)
	}
}

func TestActionCalibrates(t *testing.T) {
	t.Parallel()
	w := newWorkflow(t, false, costGoal("budget: {trials: 6}", ""))
	issue := w.OpenIssue()
	w.Comment("writer", issue, "/ork calibrate")
	w.job("schedule", "{}").succeed()
	if comments := w.Comments(issue); len(comments) != 2 || !strings.Contains(comments[1].Body, "0 of 10 promoted") {
		t.Errorf("want the command and its report, got %+v", comments)
	}
}

// BenchmarkEstimate sets what the estimate foresees against what the gate does, on a
// scripted model that is as the estimate assumes. Each iteration is a fresh campaign.
func BenchmarkEstimate(b *testing.B) {
	for _, gain := range []float64{0, 0.3} {
		b.Run(fmt.Sprint("gain=", gain), func(b *testing.B) {
			p, _ := tenCases(b, "budget: {usd: 24}", func(skill string, index int) float64 {
				base := (float64(index) + 0.5) / 10
				return base + float64(strings.Count(skill, "new"))*2*gain*(1-base)
			})
			p.Branch("new", gittest.Files{"skill.md": "new"})
			told := p.estimate("--trial-usd", "0.20")
			var passes, usd float64
			for b.Loop() {
				r := p.gate("--sandbox", "none", "new")
				if usd += r.Usage().USD; r.State == gate.Passed {
					passes++
				}
				p.Git("branch", "-D", "ork-ledger")
			}
			b.ReportMetric(100*passes/float64(b.N), "%passed")
			b.ReportMetric(usd/float64(b.N), "usd/op")
			b.ReportMetric(told.Typical.USD, "typical-usd")
			b.ReportMetric(*told.Smallest, "smallest")
		})
	}
}
