package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/checks/report"
)

// A skill is graded by six assertions, one of which is a coin toss. A gate that
// ran each once and promoted any gain over 0.02 would promote a copy of the
// skill one time in four, since one lucky flip is worth 0.167.
func TestNoiseIsNotPromoted(t *testing.T) {
	const skill = "# Finish by saying DONE.\necho DONE\n"
	table := "id,input,expected\nflaky,,coin\n"
	for i := range 5 {
		table += fmt.Sprintf("token%d,task %[1]d,DONE\n", i)
	}
	p := newProject(t, gittest.Files{
		".github/ork.yml": `
version: 1
goals:
  skill:
    edit: [skill.sh]
    verifier: [eval/grade.sh]
    cases: {heldout: eval/cases.csv}
    run: sh skill.sh; cksum < skill.sh
    verify: sh eval/grade.sh
    metrics: {score: {improve: 2%}}`,
		// The toss differs by seed and by the skill's text, as a model's answer would.
		"eval/grade.sh": `
			if [ "$(cat "$ORK_CASE/expected")" = coin ]; then
				echo "$ORK_SEED" | cat - "$ORK_STDOUT" | cksum | awk '{print ($1 % 1009) % 2}'
			else
				grep -cx DONE "$ORK_STDOUT" || true
			fi`,
		"eval/cases.csv": table,
		"skill.sh":       skill,
	})
	t.Setenv("ORK_CACHE_DIR", p.cache)
	// Even this gate passes a no-op now and then, so the test fixes its draws.
	draws := rand.New(rand.NewPCG(2026, 7))
	judge := func(branch, skill string, flags ...string) (r report.Review) {
		p.Branch(branch, gittest.Files{"skill.sh": skill})
		var stdout, stderr strings.Builder
		c := &call{stdout: &stdout, stderr: &stderr, dir: p.Dir, draw: draws.Uint64}
		c.run(t.Context(), append([]string{"gate", "--json", "--sandbox", "none", branch}, flags...))
		if err := json.Unmarshal([]byte(stdout.String()), &r); err != nil {
			t.Fatalf("%v:\n%s", err, &stderr)
		}
		t.Log(r.Text())
		return r
	}

	expect(t, judge("identical", skill), gate.Failed, gate.Identical)

	lucky := 0
	for _, comment := range []string{"one", "two", "three"} {
		r := judge(comment, "# Comment "+comment+".\n"+skill)
		if r.State == gate.Passed || r.Trials == 0 {
			t.Errorf("comment %s must be measured, and not promoted", comment)
		}
		lucky += luckyRounds(t, p, r)
	}
	if t.Logf("%d rounds were won by luck", lucky); lucky == 0 {
		t.Errorf("no round was won by luck, so the story was not put to the test")
	}

	expect(t, judge("degraded", "echo finished\n"), gate.Failed, gate.NoGain)
	expect(t, judge("also-degraded", "echo over\n", "--claim", "guard"), gate.Failed, gate.Regression)
	p.audit()
}

// luckyRounds counts, in the ledger, the pairs in which only the head scored.
func luckyRounds(t *testing.T, p *project, r report.Review) (lucky int) {
	key := r.Goals[0].Evidence.Attempt
	for line := range strings.Lines(p.Git("grep", "-h", `"head":`, "ork-ledger", "--", "attempts/*/"+key+"/*-results.jsonl")) {
		var pair struct {
			Base, Head struct{ Values struct{ Score float64 } }
		}
		if err := json.Unmarshal([]byte(line), &pair); err != nil {
			t.Fatal(err)
		}
		if pair.Head.Values.Score > pair.Base.Values.Score {
			lucky++
		}
	}
	return lucky
}
