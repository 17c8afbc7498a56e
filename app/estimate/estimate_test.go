package estimate_test

import (
	"fmt"
	"strings"
	"testing"

	"ork/app/estimate"
	"ork/app/git"
	"ork/app/git/gittest"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/recipes/tree"
)

// of estimates a goal with ten held-out cases, whose last pair took pace.
func of(t *testing.T, goal string, pace ledger.Spend) estimate.Verdict {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var table strings.Builder
	for i := range 10 {
		fmt.Fprintf(&table, `{"id": "c%d", "input": "%[1]d", "expected": "ok"}`+"\n", i)
	}
	files := tree.New(
		tree.Text(".github/ork.yml", []byte("version: 1\ngoals:\n  g: {edit: src, run: x, cases: {heldout: c.jsonl}, metrics: {score: {improve: true}}, "+goal+"}\n")),
		tree.Text("c.jsonl", []byte(table.String())), tree.Text("src/a", nil))
	rules, err := measure.LoadRules(files)
	check(err)
	repo := gittest.New(t, nil).Open().Repo
	l := ledger.New(repo, repo, git.Identity{Name: "ork", Email: "ork@localhost"})
	check(l.Append(t.Context(), func(tx *ledger.Tx) error {
		tx.PutPace("g", pace)
		return nil
	}))
	view, err := l.Read(t.Context())
	check(err)
	side := measure.Side{Files: files}
	v, err := estimate.Of(t.Context(), measure.New(l, nil, measure.Options{}), view,
		&measure.Experiment{Rules: rules, Goal: &rules.Config.Goals[0], Base: side, Head: side, Aim: gate.Improve, Purpose: ledger.ForGate})
	check(err)
	return v
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

const model = "runner: {models: [openai/small]}"

func TestTenCasesAtTwentyCents(t *testing.T) {
	pace := ledger.Spend{Seconds: 20, USD: 0.40}
	v := of(t, model, pace)
	if v.Fewest != (estimate.Cost{Trials: 20, Seconds: 200, USD: 4}) || v.Most != (estimate.Cost{Trials: 24, Seconds: 240, USD: 4.8}) || !v.Possible || v.Smallest != nil {
		t.Fatalf("got %+v", v)
	}
	says(t, v.Text(), "`budget.usd` ($5.00) stops it at 24 trials", "can show next to nothing", "no more cases", "raise `budget.usd`")

	help := v.Help[0]
	more := of(t, fmt.Sprintf("%s, budget: {usd: %v}", model, help.USD), pace)
	if more.Smallest == nil || *more.Smallest > 1.05*help.Effect || more.Most.USD > help.USD {
		t.Errorf("after taking the advice %+v:\n%s", help, more.Text())
	}
}

func TestUnknownIsNeverZero(t *testing.T) {
	v := of(t, model+", budget: {trials: 100}", ledger.Spend{})
	if v.USD.Source != estimate.Bound || v.Most.USD != 5 || v.Most.Seconds != 6000 || v.Stop.Key != "budget.trials" {
		t.Errorf("got %+v", v)
	}
	says(t, v.Text(), "unknown, at most $5.00", "unknown, at most 1.67 h", "if a trial costs more than $0.05", "If the money lasts")
	says(t, v.Line(), "an unknown sum", "at most $5.00")
	says(t, of(t, model, ledger.Spend{Seconds: 1, USD: 1, Unpriced: true}).Text(), "an unknown sum, counted as $5.00", "No change can pass")
}

func TestAGoalWithNoModelShowsNoDollars(t *testing.T) {
	v := of(t, "budget: {hours: 1}", ledger.Spend{Seconds: 120})
	if text := v.Text(); strings.Contains(text, "$") || v.Most.Trials != 60 {
		t.Errorf("got:\n%s", text)
	}
	says(t, v.Text(), "`budget.hours` (1) stops it at 60 trials")
}
