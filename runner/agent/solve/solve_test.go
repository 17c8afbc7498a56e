package solve

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ork/runner/agent/harness"
	"ork/runner/agent/trajectory"
)

func TestSearch(t *testing.T) {
	const scoring = `case $(cat answer) in *bad) echo it is bad; exit 1;; *done) ;; *) echo score $(tail -c 1 answer);; esac`
	for name, c := range map[string]struct {
		check, policy, env string
		adds               []string // to the answer, by each attempt
		want, told, fails  string
	}{
		"no feedback":           {adds: []string{"bad"}, want: "bad"},
		"the task's tests":      {env: "ORK_TEST=test.sh", adds: []string{"bad", "done"}, want: "baddone", told: "    it is bad"},
		"the best is kept":      {check: scoring, adds: []string{"1", "5", "3"}, want: "15", told: "The workspace is try 2's"},
		"a worse one is left":   {check: scoring, adds: []string{"5", "1", "7"}, want: "57"},
		"nothing works":         {check: scoring, adds: []string{"bad", "bad", "bad"}, want: "badbadbad"},
		"a cap ends it":         {check: scoring, adds: []string{"5", "capped bad"}, want: "5"},
		"a capped try can win":  {check: scoring, adds: []string{"2", "capped 9"}, want: "2capped 9"},
		"but is no fallback":    {check: scoring, adds: []string{"bad", "capped bad"}, want: "bad"},
		"a policy of drafts":    {check: scoring, policy: "grep -q nodes && echo draft", adds: []string{"1", "3", "2"}, want: "3"},
		"a policy that is lost": {check: scoring, policy: "echo improve 1", fails: "search.policy"},
	} {
		t.Run(name, func(t *testing.T) {
			h, dir, tasks := harness.Default(), t.TempDir(), []string{}
			h.Solve.Check, h.Search.Policy, h.Search.DebugChance = c.check, c.policy, 1
			answer := filepath.Join(dir, "answer")
			if err := os.WriteFile(filepath.Join(dir, "test.sh"), []byte(scoring), 0o644); err != nil {
				t.Fatal(err)
			}
			s := &Search{Harness: h, Dir: dir, Env: []string{"PATH=" + os.Getenv("PATH"), c.env}, Log: trajectory.New(io.Discard)}
			s.Work = func(_ context.Context, task string) (string, trajectory.Stop, error) {
				before, _ := os.ReadFile(answer)
				add, stop := c.adds[len(tasks)], trajectory.Finished
				if tasks = append(tasks, task); strings.HasPrefix(add, "capped") {
					stop = trajectory.Capped
				}
				return string(before) + add, stop, os.WriteFile(answer, append(before, add...), 0o644)
			}

			said, _, err := s.Run(t.Context(), "The task.")

			left, _ := os.ReadFile(answer)
			if (err != nil) != (c.fails != "") || err != nil && !strings.Contains(err.Error(), c.fails) {
				t.Fatalf("got the error %v", err)
			}
			if string(left) != c.want || said != c.want || len(tasks) != len(c.adds) || !strings.Contains(strings.Join(tasks, ""), c.told) {
				t.Errorf("it said %q and left %q, after %q", said, left, tasks)
			}
		})
	}
}
