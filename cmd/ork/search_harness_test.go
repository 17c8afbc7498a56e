package main

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"ork/app/git"
	"ork/app/ledger"
	"ork/runner/model/modeltest"
)

// No model, and no proposer, may come to see these.
const (
	heldOutMark  = "zebrafoal"
	verifierMark = "okapi"
)

// Tries at src/shout.sh, which should put its input in capitals, with no spaces.
const (
	shoutBroken = "if then"
	shoutHalf   = "tr a-z A-Z"
	shoutWhole  = "tr a-z A-Z | tr -d ' '"
)

// shoutFiles is a project whose base gets most cases wrong. top is more config.
func shoutFiles(proposer, top string) map[string]string {
	table := func(prefix string, n int) (rows string) {
		for i := range n {
			input := fmt.Sprint(prefix, strings.Repeat(" ", i%2), i)
			rows += fmt.Sprintf(`{"id": "%s%d", "input": %q, "expected": %q}`+"\n", prefix, i, input, strings.ToUpper(strings.ReplaceAll(input, " ", "")))
		}
		return rows
	}
	return map[string]string{
		".github/ork.yml": `
version: 1
goals:
  g:
    about: Shout, with no spaces.
    edit: [src]
    verifier: [eval/check.sh]
    cases: {train: eval/train.jsonl, heldout: eval/heldout.jsonl}
    build: sh -n src/shout.sh
    run: sh src/shout.sh
    verify: sh eval/check.sh
    metrics: {score: {improve: 0, deterministic: true, generalize: false}}
    merge: auto
    proposer: ` + proposer + "\n" + top,
		"eval/check.sh":      `echo ` + verifierMark + ` >&2; cmp -s "$ORK_STDOUT" "$ORK_CASE/expected" && echo 1 || echo 0`,
		"eval/train.jsonl":   table("lesson", 2),
		"eval/heldout.jsonl": table(heldOutMark, 3) + `{"id": "easy", "input": "1", "expected": "1"}` + "\n",
		"src/shout.sh":       "cat\n",
	}
}

func bash(command string) modeltest.Reply {
	arguments, _ := json.Marshal(map[string]string{"command": command})
	return modeltest.Reply{Calls: []modeltest.Call{{Name: "bash", Arguments: string(arguments)}}}
}

func writeShout(code string) string { return "cat > src/shout.sh <<'END'\n" + code + "\nEND" }

// dollars is what the scripted server's calls cost, had each the default usage.
func dollars(calls int) float64 {
	return float64(calls) * (100*modeltest.InputPrice + 20*modeltest.OutputPrice) / 1e6
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func readLedger(t testing.TB, dir string) *ledger.View {
	t.Helper()
	repo, err := git.Discover(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { repo.Close() })
	view, err := ledger.New(repo.Repo, repo.Repo, git.Identity{}).Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return view
}

// improve runs ork improve to its end.
func (p *project) improve(code int) iterationJSON {
	p.t.Helper()
	proc := p.start("improve", "--json")
	var done improved
	if proc.exitCode() != code || json.Unmarshal([]byte(proc.stdout.String()), &done) != nil || len(done.Iterations) != 1 {
		p.t.Fatalf("ork improve: %v\n%s%s", proc.ProcessState, proc.stdout.String(), proc.stderr.String())
	}
	return done.Iterations[0]
}

func (p *project) output(args ...string) string {
	p.t.Helper()
	proc := p.start(args...)
	if proc.exitCode() != 0 {
		p.t.Fatalf("ork %s: %s", args, proc.stderr.String())
	}
	return proc.stdout.String()
}

func mustHold(t testing.TB, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}
