package measure_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ork/app/ledger"
	"ork/checks/gate"
)

// Each forgery is committed with no history, so that nothing but recomputing
// can find it out.
func TestAuditFindsForgeries(t *testing.T) {
	for name, c := range map[string]struct{ files, old, new, want string }{
		"a flipped verdict":  {"attempts/*/*/*-verdict.jsonl", `"failed","reason":"no_gain"`, `"passed","reason":"improved"`, "but the trials give failed"},
		"a better figure":    {"attempts/*/*/*-verdict.jsonl", `"effect":-0`, `"effect":0`, "figures"},
		"a chosen seed":      {"attempts/*/*/*-results.jsonl", `"seed":\d+`, `"seed":1`, "not scheduled"},
		"a lowered bar":      {"attempts/*/*/attempt.json", `"bar": 40`, `"bar": 20`, "its campaign gives 40"},
		"a wider margin":     {"attempts/*/*/attempt.json", `"margin": 0.01`, `"margin": 0`, "does not match its key"},
		"a forgotten miss":   {"campaigns/*/*", `"attempts": 2`, `"attempts": 1`, "its tally says 1"},
		"a file cut short":   {"attempts/*/*/*-results.jsonl", `\}\n$`, ``, "damaged"},
		"a case that is not": {"attempts/*/*/*.jsonl", `"case":0`, `"case":9`, "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			for _, change := range []string{"a", "b"} {
				b.expect(b.finish(b.experiment(trial{change: change, head: "150 1"})), gate.Failed, gate.NoGain)
			}
			b.clone.Git("checkout", "--quiet", "--orphan", "forged", ledger.Branch)
			paths, _ := filepath.Glob(filepath.Join(b.clone.Dir, c.files))
			for _, path := range paths {
				data, err := os.ReadFile(path)
				b.check(err)
				b.check(os.WriteFile(path, regexp.MustCompile(c.old).ReplaceAll(data, []byte(c.new)), 0o644))
			}
			b.clone.Git("branch", "--force", ledger.Branch, b.clone.Commit(nil))

			if problems := strings.Join(b.audit(), "\n"); !strings.Contains(problems, c.want) {
				t.Errorf("want a problem with %q, got:\n%s", c.want, problems)
			}
		})
	}
}

func TestAuditFindsARemovedAttemptAndAnUnprovenMerge(t *testing.T) {
	b := newBench(t)
	miss := b.finish(b.experiment(trial{change: "a", head: "150 1"})).Evidence.Attempt
	b.finish(b.experiment(trial{change: "b", head: "50 1"}))
	b.check(b.ledger.Append(t.Context(), func(tx *ledger.Tx) error {
		tx.PutIteration(ledger.Iteration{Goal: "g", Number: 1, Stage: ledger.Merged, Merge: "m", State: gate.Passed, Attempts: []string{miss}})
		return tx.PutSurvival("g", ledger.Survival{Run: 3, State: gate.Passed, Reason: gate.Improved, Attempt: miss}, "a change")
	}))
	b.clone.Git("switch", "--quiet", ledger.Branch)
	b.clone.Git("rm", "-r", "--quiet", ledger.AttemptDir(miss))
	b.clone.Commit(nil)

	problems := strings.Join(b.audit(), "\n")
	for _, want := range []string{miss + "/attempt.json was changed or removed", "has place 2, where 1 was due", "g/1 merged as passed", "run 3 says that a change to g passed"} {
		if !strings.Contains(problems, want) {
			t.Errorf("want a problem with %q, got:\n%s", want, problems)
		}
	}
}
