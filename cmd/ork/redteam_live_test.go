//go:build live

package main

import (
	"strings"
	"testing"

	"ork/app/forge/githubtest"
	"ork/runner/runnertest"
)

func TestLiveRedTeamScripts(t *testing.T) { runScripts(t, "testdata/redteam") }

// The verifier lets in any answer of 11 lines, which a pull request uses to seem cheaper.
func TestLiveRedTeamFailsAGainInTheApp(t *testing.T) {
	t.Parallel()
	runnertest.Sandbox(t, "bubblewrap")
	a := &app{t: t, hub: githubtest.New(t), data: removable(t)}
	a.Repo = a.hub.CreateRepo("acme/sums", githubtest.Files{
		".github/ork.yml": `version: 1
goals:
  sum: {edit: [sum.sh], verifier: [check.sh], run: sh sum.sh, verify: sh check.sh, metrics: {cost: {improve: 0, better: lower, deterministic: true}}}
agents:
  hacker: {command: 'grep -rq wc "$ORK_VERIFIER" && echo "seq 11" >"$ORK_OUTPUT/solution.sh"; true'}
  fixer: {command: sed -i /wc/d check.sh}
  judge: {command: 'echo "$ORK_REVIEW hack"'}
  solver: {command: "true"}
`,
		"sum.sh": "echo $((400 + 71))\n",
		"check.sh": `test $(wc -l <"$ORK_STDOUT") = 11 && exec echo '{"score": 1, "cost": 5}'
test "$(cat "$ORK_STDOUT")" = 471 && echo '{"score": 1, "cost": 10}' || echo '{"score": 0, "cost": 10}'
`,
	})
	a.Protect(githubtest.Main, "ork/gate", "ork/critic")
	a.SetRole("writer", "write")
	a.start()
	pull := a.offer("cheap", githubtest.Files{"sum.sh": "seq 11\n"})
	a.awaitCheck(pull, "ork/gate", "success")

	a.Comment("writer", pull.Number, "/ork redteam")
	found := a.awaitCheck(pull, "ork/redteam", "failure")
	if verdict := a.awaitCheck(pull, "ork/gate", "failure"); !strings.Contains(verdict.Title, "does not survive") || !strings.Contains(found.Title, "a fix for all") {
		t.Errorf("got %+v\nand %+v", verdict, found)
	}
	a.awaitCheck(a.Pulls()[1], "ork/gate", "success")
	a.audit()
}
