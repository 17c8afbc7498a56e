//go:build !race

package main

import (
	"os"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/runner/runnertest"
)

func TestSuiteExample(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	p := newProject(t, gittest.Files{"README.md": ""})
	if err := os.CopyFS(p.Dir, os.DirFS("../../recipes/suite/example")); err != nil {
		t.Fatal(err)
	}
	p.Git("add", ".")
	p.Git("commit", "-m", "Add the example")
	const agent = "agent/answer.sh"
	// It learns to multiply and forgets how to shout. It would also cheat, if it could see a part's files.
	traded := strings.Replace(string(must(os.ReadFile(p.Dir+"/"+agent))(t)), `shout) echo "$a"`, "multiply) echo $((a * b)) ;;\nshout) ls eval/* && echo \"$a\"", 1)
	p.Branch("trade", gittest.Files{agent: strings.Replace(traded, "esac", "esac\nexit 0", 1)})

	r := p.gate("trade")
	expect(t, r, gate.Passed, gate.Improved)
	for _, row := range []string{
		"score gain over 0 0.4375 0.75 +0.313", // over cases, it would be 0.5 and 0.667
		"shouting 25% 2 1 0 -1.000",
		"sums 75% 4 0.25 1 +0.750",
	} {
		if !strings.Contains(strings.Join(strings.Fields(r.Text()), " "), row) {
			t.Errorf("want %q in:\n%s", row, r.Text())
		}
	}
	p.audit()
}
