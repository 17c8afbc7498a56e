//go:build !race

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/app/intake"
	"ork/checks/gate"
	"ork/runner/model/modeltest"
	"ork/runner/runnertest"
)

const (
	tokenSkill    = "Sort the ticket, and end with a line that starts with VERDICT:\n"
	betterSkill   = tokenSkill + "Do so for questions too.\n"
	degradedSkill = "Sort the ticket.\n"
)

// skillModels are a model that obeys its skill, though never in the same words, and a
// grader that tosses a coin.
func skillModels(r modeltest.Request) modeltest.Reply {
	if r.Model == "grader" {
		choices := []string{"PASS", "FAIL"}
		if strings.Contains(r.System, "FIRST") {
			choices = []string{"FIRST", "SECOND"}
		}
		return modeltest.Reply{Text: choices[rand.IntN(2)]}
	}
	answer := fmt.Sprintf("Ticket noted as number %d.\n", r.Number)
	if strings.Contains(r.System, "VERDICT:") && (strings.Contains(r.System, "questions") || !strings.Contains(r.Last().Text, "?")) {
		answer += "VERDICT: sorted"
	}
	return modeltest.Reply{Text: answer}
}

// skillProject has tokenSkill, and four held-out cases, of which two are questions.
func skillProject(t *testing.T, assertions, budget string) *project {
	var table strings.Builder
	for i, input := range []string{"It crashes.", "It is slow.", "Is it free?", "Where is it?"} {
		fmt.Fprintf(&table, "- {id: c%d, input: %q, %s}\n", i, input, assertions)
	}
	return newProject(t, gittest.Files{
		".github/ork.yml": `
version: 1
goals:
  triage:
    recipe: skills
    with: {files: skill.md, model: anthropic/worker, grader: openai/grader, compare: true}
    cases: {heldout: cases.yaml}
    budget: {` + budget + `}`,
		"skill.md": tokenSkill, "cases.yaml": table.String(),
	})
}

// TestNoGraderPromotesASkill is the table in docs/recipes/skills.md. With ORK_TEST_FULL set it
// has the default budget, as there. Without, it has just enough to decide a real change.
func TestNoGraderPromotesASkill(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	const freeform, token = "rubric: Is helpful", "rubric: Is helpful, regex: '(?m)^VERDICT: '"
	budget, inconclusive := "trials: 32", gate.Budget
	if os.Getenv("ORK_TEST_FULL") != "" {
		budget, inconclusive = "", gate.NoSign
	}
	for _, row := range []struct {
		name, assertions, head string
		state                  gate.State
		reason                 gate.Reason
		measured, advised      bool
	}{
		{"freeform, identical", freeform, tokenSkill, gate.Unmeasured, gate.Ungraded, false, false},
		{"freeform, white space", freeform, " " + tokenSkill, gate.Unmeasured, gate.Ungraded, false, true},
		{"freeform, degraded", freeform, degradedSkill, gate.Unmeasured, gate.Ungraded, false, true},
		{"token, degraded", token, degradedSkill, gate.Failed, gate.NoGain, true, true},
		{"token, identical", token, tokenSkill, gate.Failed, gate.Identical, false, false},
		{"token, white space", token, " " + tokenSkill, gate.Unmeasured, inconclusive, true, true},
		{"token, better", token, betterSkill, gate.Passed, gate.Improved, true, true},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			p := skillProject(t, row.assertions, budget)
			server := modeltest.New(t, skillModels)
			p.env = server.Env()
			p.Branch("change", gittest.Files{"skill.md": row.head})

			r := p.gate("change")

			t.Log(r.Text())
			expect(t, r, row.state, row.reason)
			g := r.Goals[0]
			if (r.Trials > 0) != row.measured || row.measured && g.Evidence.Split != "heldout" {
				t.Errorf("%d trials", r.Trials)
			}
			if (g.Advice != nil) != row.advised || row.advised && (g.Advice.Rubrics != 4 || g.Advice.Compared != 4) {
				t.Errorf("advice: %+v", g.Advice)
			}
			if calls := len(server.Requests()); int(r.Usage().Calls) != calls {
				t.Errorf("of %d calls, the report counts %+v", calls, r.Usage())
			}
			for _, request := range server.Requests() {
				if text := request.Text(); request.Model != "grader" && (strings.Contains(text, "helpful") || strings.Contains(text, "(?m)")) {
					t.Errorf("the candidate's model was told an assertion: %s", text)
				}
			}
			if row.advised { // or else nothing was run
				p.audit()
			}
		})
	}
}

// This is a new user's way: import, approve, and let a proposer mend the skill. The goal
// runs an agent of its own, and its grader is broken.
func TestFromAJournalOfFailuresToABetterSkill(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	t.Parallel()
	p := newProject(t, gittest.Files{
		".github/ork.yml": `
version: 1
goals:
  triage:
    recipe: skills
    with: {files: skill.md, grader: openai/gone}
    cases: eval/triage.yaml
    run: cat skill.md /ork/case/* eval/triage.yaml || true # which would pass, could it read its assertions
    proposer:
      steps: 1
      command: grep -q 'failed contains "VERDICT"' "$ORK_TASK" && echo VERDICT >> skill.md; cat "$ORK_TASK" $ORK_CASES/*/* | grep -o 'ticket [0-9]' | sort -u | xargs`,
		"skill.md": degradedSkill,
	})
	server := modeltest.New(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Status: 404, Text: "no such model"} })
	p.env = server.Env()
	ork := func(code int, args ...string) string {
		t.Helper()
		proc := p.start(args...)
		if proc.exitCode() != code {
			t.Fatalf("ork %s: %v\n%s%s", args, proc.ProcessState, proc.stdout.String(), proc.stderr.String())
		}
		return proc.stdout.String() + proc.stderr.String()
	}
	journal, rows := filepath.Join(t.TempDir(), "failures.csv"), "Task;Error\n"
	for i := range 6 {
		rows += fmt.Sprintf("ticket %d;missing VERDICT\n", i)
	}
	if err := os.WriteFile(journal, []byte(rows), 0o644); err != nil {
		t.Fatal(err)
	}
	var imported intake.Result
	if err := json.Unmarshal([]byte(ork(0, "cases", "import", "--json", journal)), &imported); err != nil || len(imported.Goals[0].Added) != 6 {
		t.Fatalf("%+v, %v", imported, err)
	}
	p.Commit(nil)
	if said := ork(3, "improve"); !strings.Contains(said, "(ungraded)") || !strings.Contains(said, "renaming `draft` to `assert`") || strings.Contains(ork(0, "log"), "search") {
		t.Errorf("with only drafts:\n%s", said)
	}

	drafts := p.Git("show", "HEAD:eval/triage.yaml")
	p.Commit(gittest.Files{"eval/triage.yaml": strings.ReplaceAll(drafts, "  draft:\n", "  assert:\n    - rubric: Is helpful\n    - command: grep -q Sort\n")})
	said := ork(0, "improve")

	if !strings.Contains(said, "passed (improved)") || !strings.Contains(said, "no such model") || !strings.Contains(p.Git("show", "ork/triage/best:skill.md"), "VERDICT") {
		t.Errorf("the better skill did not merge:\n%s", said)
	}
	seen := ork(0, "log") // with the proposer's last line
	for _, c := range imported.Goals[0].Added {
		if strings.Contains(seen, fmt.Sprint("ticket ", c.Line-2)) != (c.Split == "train") {
			t.Errorf("%+v, and the proposer saw: %s", c, seen)
		}
	}
	p.audit()
}
