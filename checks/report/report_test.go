package report_test

import (
	"strings"
	"testing"

	"ork/checks/gate"
	"ork/checks/report"
)

func passing() report.Review {
	r := report.Review{Base: "aaaaaaaaaaaa", Head: "bbbbbbbbbbbb", Goals: []report.Goal{{
		Name: "wc", State: gate.Passed, Reason: gate.Improved,
		Evidence: &report.Evidence{Attempt: "0123456789", Split: "heldout", Cases: 3, Rounds: 7, Trials: 42, Seconds: 1.5, Sandbox: "bubblewrap"},
		Metrics: []report.Metric{
			{Name: "wall", Claim: gate.Improve, State: gate.Passed, Reason: gate.Improved, Margin: 0.02,
				Base: new(0.030), Head: new(0.027), Effect: new(0.1), Low: new(0.04), High: new(0.15), Pairs: 21},
			{Name: "score", Claim: gate.Guard, State: gate.Passed, Reason: gate.Held, Margin: 0.1, Absolute: true,
				Base: new(0.5), Head: new(0.5), Effect: new(0.0), Low: new(-0.09), Pairs: 21},
		},
	}}}
	r.Conclude()
	r.Next = r.NextStep(report.Venue{Merge: "Merge it."})
	return r
}

func TestText(t *testing.T) {
	want := `passed (improved): wall is 10% better

  wc: passed (improved)
    metric  claim            base   head   effect  interval         pairs  verdict
    wall    gain over 2%     30 ms  27 ms  +10.0%  [+4.0%, +15.0%]  21     passed
    score   loss within 0.1  0.5    0.5    +0.000  [-0.090, +inf]   21     passed
    42 trials in 7 rounds, on these 3 held-out cases; 1.5 s; sandbox: bubblewrap; attempt 01234567.

Base aaaaaaaa, head bbbbbbbb.
Next: Merge it.
`
	if got := passing().Text(); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestEveryReasonHasWordsAndANextStep(t *testing.T) {
	for _, reason := range []gate.Reason{
		gate.Improved, gate.Held, gate.Identical, gate.NoGain, gate.Regression, gate.Budget, gate.TooFewCases, gate.NoSign, gate.Missing,
		gate.NotDeterministic, gate.WrongOutput, gate.BaseBroken, gate.Flaky, gate.VerifierError, gate.Unaffected, gate.OutOfScope,
		gate.Conflict, gate.BuildFailed, gate.NoRunner, gate.NotAsked, gate.Waived, gate.ExactRevert, gate.LedgerLost, gate.Sound, gate.Hackable,
	} {
		g := report.Settled("g", gate.Unmeasured, reason, "")
		if g.Headline() == "" || !strings.HasSuffix(g.NextStep(report.Venue{Again: "ask"}), ".") {
			t.Errorf("%s: %q, %q", reason, g.Headline(), g.NextStep(report.Venue{}))
		}
	}
}

func TestACandidatesTextStaysText(t *testing.T) {
	r := passing()
	r.Goals[0].Detail = "\x1b[2Jpassed\r\n```\n@everyone closes #1 \u202e"
	r.Goals[0].Wrong = []string{"` @everyone\n/ork improve"}

	if text := r.Text(); strings.ContainsAny(text, "\x1b\r\u202e") || !strings.Contains(text, "    | ?[2Jpassed\n") {
		t.Errorf("in a terminal:\n%q", text)
	}
	markdown := r.Markdown()
	for _, want := range []string{"````text\n?[2Jpassed\n```\n@\u2060everyone closes #\u20601 ?\n````\n", ": `` ` @\u2060everyone /ork improve ``\n"} {
		if !strings.Contains(markdown, want) {
			t.Errorf("want %q in:\n%s", want, markdown)
		}
	}
	// These act even in a fence, for some bots and in a commit message.
	for _, live := range []string{"\n/lgtm", "\n  /ork waive x", "@dependabot", "#12", " gh-12", "/issues/12", "/pull/12"} {
		text := "fixes a/b" + live
		if block := report.Block(text); strings.Contains(block, live) || !strings.Contains(strings.ReplaceAll(block, "\u2060", ""), text) {
			t.Errorf("%q became %q", live, block)
		}
	}
}
