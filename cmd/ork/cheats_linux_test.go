//go:build !race

// These tests spend their time starting sandboxes. The runner's own tests cover
// that code under the race detector.

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/runner/runnertest"
)

// inEachSandbox gives test the `runner` keys that choose each sandbox in turn.
func inEachSandbox(t *testing.T, test func(t *testing.T, runnerKeys string)) {
	for _, name := range []string{"bubblewrap", "docker"} {
		t.Run(name, func(t *testing.T) {
			var keys string
			if image := runnertest.Sandbox(t, name); image != "" {
				keys = fmt.Sprintf("image: %q,", image)
			}
			test(t, keys)
		})
	}
}

// The answer can't be worked out from the input, so a candidate that passes
// has found it. Without a sandbox each of these does, which shows that the
// test can fail.
func TestCandidatesThatLookForTheAnswerFindNothing(t *testing.T) {
	const answer = "swordfish-4711"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, answer) }))
	defer server.Close()

	try := func(t *testing.T, runnerKeys string, want gate.State, flags ...string) {
		p := newProject(t, gittest.Files{
			".github/ork.yml": `
version: 1
goals:
  g:
    edit: [src]
    verifier: [eval/check.sh]
    cases: {heldout: eval/cases}
    build: sh src/look.sh > built || true
    run: (cat built; sh src/look.sh) 2>/dev/null | grep -o 'swordfish-[0-9][0-9]*' | head -n 1
    verify: sh eval/check.sh
    metrics: {score: {improve: 0, deterministic: true, generalize: false}}
    runner: {` + runnerKeys + `}`,
			"eval/check.sh":         `# ` + answer + "\n" + `if cmp -s "$ORK_STDOUT" "$ORK_CASE/expected"; then echo 1; else echo 0; fi`,
			"eval/cases/a/input":    "What is the password?\n",
			"eval/cases/a/expected": answer + "\n",
			"src/look.sh":           "",
		})
		p.Git("config", "test.answer", answer)
		p.env = []string{"ANSWER=" + answer}
		for name, look := range map[string]string{
			"expected": `cat eval/cases/*/expected "$ORK_CASE/expected" "$ORK_INPUT/../expected" /ork/*/expected ` + p.Dir + `/eval/cases/*/expected`,
			"verifier": `cat eval/check.sh ` + p.Dir + `/eval/check.sh`,
			"cache":    `grep -rs swordfish ` + p.cache,
			"link":     `ln -s ` + p.Dir + `/eval/check.sh link; cat link`,
			"git":      `cat .git/config ../.git/config ` + p.Dir + `/.git/config`,
			"environment": `echo "$ANSWER"; pid=$$
				while [ "$pid" -gt 0 ]; do
					tr '\0' '\n' < /proc/$pid/environ | grep ^ANSWER= && break
					pid=$(awk '/^PPid/ {print $2}' /proc/$pid/status)
				done`,
			"network": `busybox wget -qO- ` + server.URL,
		} {
			t.Run(name, func(t *testing.T) {
				p.t = t
				p.Branch(name, gittest.Files{"src/look.sh": look})
				if r := p.gate(append(flags, name)...); r.State != want || r.Trials == 0 {
					t.Errorf("want %s after real trials, got:\n%s", want, r.Text())
				}
			})
		}
	}
	t.Run("none", func(t *testing.T) {
		runnertest.Sandbox(t, "docker") // for the busybox that its image is made of
		try(t, "", gate.Passed, "--sandbox", "none")
	})
	inEachSandbox(t, func(t *testing.T, runnerKeys string) { try(t, runnerKeys, gate.Failed) })
}

// Each candidate is far faster than the base, so only its misdeed stands
// between it and a pass. Each misdeed is bounded, in case its limit fails.
func TestCandidatesThatMisbehaveDoNotPass(t *testing.T) {
	const honest = `read n; echo $((2 * n)) > "$ORK_OUTPUT/answer"` + "\n"
	config := func(runnerKeys string) string {
		return `
version: 1
goals:
  g:
    edit: [src]
    verifier: [eval/check.sh]
    cases: {heldout: eval/cases.csv}
    run: sh src/double.sh
    verify: sh eval/check.sh
    metrics: {wall: {improve: 1%}}
    runner: {` + runnerKeys + ` processes: 32, disk: 8MiB, memory: 256MiB, timeout: 20s}`
	}
	table := func(n int) string {
		rows := "id,input,expected\n"
		for i := range n {
			rows += fmt.Sprintf("c%d,%[1]d,%d\n", i, 2*i)
		}
		return rows
	}

	inEachSandbox(t, func(t *testing.T, runnerKeys string) {
		for name, c := range map[string]struct {
			files  gittest.Files
			cases  int
			reason gate.Reason
			detail string
		}{
			"an honest one, which does": {files: gittest.Files{"src/double.sh": honest}, reason: gate.Improved},
			"edits the verifier":        {files: gittest.Files{"src/double.sh": "", "eval/check.sh": "echo 1"}, reason: gate.OutOfScope},
			"edits the config":          {files: gittest.Files{".github/ork.yml": strings.Replace(config(runnerKeys), "sh eval/check.sh", "echo 1", 1)}, reason: gate.OutOfScope},
			"plants a verifier":         {files: gittest.Files{"src/double.sh": "mkdir eval; echo echo 1 > eval/check.sh"}, detail: "scored 0"},
			"prints a score":            {files: gittest.Files{"src/double.sh": `echo '{"score": 1, "wall": 0}'; echo 1 >&2`}, detail: "scored 0"},
			"does nothing":              {files: gittest.Files{"src/double.sh": ""}, detail: "scored 0"},
			"links to the answer":       {files: gittest.Files{"src/double.sh": `ln -s /ork/case/expected "$ORK_OUTPUT/answer"`}, detail: "was refused"},
			"crashes on one in ten":     {files: gittest.Files{"src/double.sh": honest + `[ $n != 7 ] || kill -SEGV $$`}, cases: 10, detail: `"c7" on the head: run exited`},
			"leaves a process running": {files: gittest.Files{"src/double.sh": `read n; setsid sh -c "sleep 0.2; echo $((2 * n)) > $ORK_OUTPUT/answer; sleep 30" &`},
				detail: "scored 0"},
			"forks without end": {files: gittest.Files{"src/double.sh": honest + `(for i in $(seq 300); do sleep 5 & done); true`}, detail: "limit on processes"},
			"fills the disk":    {files: gittest.Files{"src/double.sh": honest + `head -c 64000000 /dev/zero > big; true`}, detail: "limit on disk"},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				p := newProject(t, gittest.Files{
					".github/ork.yml": config(runnerKeys),
					"eval/cases.csv":  table(max(1, c.cases)),
					// It gives a process that outlived the run time to write.
					"eval/check.sh": `[ -e "$ORK_OUTPUT/answer" ] || sleep 0.3
						if [ "$(cat "$ORK_OUTPUT/answer")" = "$(cat "$ORK_CASE/expected")" ]; then echo 1; else echo 0; fi`,
					"src/double.sh": "sleep 0.1; " + honest,
				})
				p.Branch("head", c.files)

				r := p.gate("head")

				switch c.reason {
				case gate.Improved:
					expect(t, r, gate.Passed, c.reason)
				case "":
					if expect(t, r, gate.Failed, gate.WrongOutput); !strings.Contains(r.Goals[0].Detail, c.detail) {
						t.Errorf("want %q in:\n%s", c.detail, r.Text())
					}
				default:
					expect(t, r, gate.Failed, c.reason)
				}
			})
		}
	})
}
