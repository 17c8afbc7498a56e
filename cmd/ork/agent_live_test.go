//go:build live

package main

import (
	"regexp"
	"strings"
	"testing"

	"ork/runner/model/modeltest"
	"ork/runner/runnertest"
)

// TestLivePrograms has each real coding-agent program, which must be on PATH, make
// an edit. They run under bubblewrap, where they reach only the gateway, and behind
// that is a script. They send more for a model that they know, so the names are real.
func TestLivePrograms(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	const hypothesis = "Halve the cost"
	shell := func(tool, argument, command string) []modeltest.Call {
		return []modeltest.Call{{Name: tool, Arguments: `{"` + argument + `":"` + command + `"}`}}
	}
	const edit = "echo 40 > src/cost"
	claude, codex := shell("Bash", "command", edit), shell("exec_command", "cmd", edit)
	mini, submit := shell("bash", "command", edit), shell("bash", "command", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")
	for _, tt := range []struct {
		cli, model   string
		edit, finish []modeltest.Call
	}{
		{"claude-code", "anthropic/claude-opus-5", claude, nil},
		{"codex", "openai/gpt-6.1-sol", codex, nil},
		{"codex", "openai/gpt-5.5", codex, nil},
		{"mini-swe-agent", "anthropic/claude-sonnet-4-6", mini, submit},
		{"mini-swe-agent", "openai/gpt-5.5", mini, submit},
	} {
		// run has the first reply take so many tokens.
		run := func(t *testing.T, tokens int64) (iterationJSON, *modeltest.Server) {
			server := modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
				// For its newer models, Codex lists its tools among the messages.
				if !strings.Contains(string(r.Body), tt.edit[0].Name) || !strings.Contains(r.Text(), "$ORK_CASES") {
					t.Errorf("it lacks the tool or the task:\n%.2000s", r.Body)
				}
				if r.Turn() == 0 {
					return modeltest.Reply{Text: "I will edit it.", Calls: tt.edit, Output: tokens}
				}
				return modeltest.Reply{Text: "It is set.\n" + hypothesis, Calls: tt.finish}
			})
			p := costProject(t, "{cli: "+tt.cli+", model: "+tt.model+", steps: 1, usd: 0.01}", server)
			it := p.mergeOne("--sandbox", "bubblewrap")
			if trajectory := p.firstTrajectory(); !strings.Contains(trajectory, edit) {
				t.Errorf("the trajectory lacks the edit:\n%s", trajectory)
			}
			t.Logf("%s, %+v", server.Requests()[0].Format, it.Usage)
			return it, server
		}
		t.Run(tt.cli+"/"+tt.model+"/finishes", func(t *testing.T) {
			if it, server := run(t, 20); it.Hypothesis != hypothesis || it.Usage.Calls != 2 || it.Usage.Tokens() != 240 || len(server.Requests()) != 2 {
				t.Errorf("after %d calls, got %+v", len(server.Requests()), it)
			}
		})
		t.Run(tt.cli+"/"+tt.model+"/capped", func(t *testing.T) {
			if it, server := run(t, 3000); !strings.HasPrefix(it.Hypothesis, "Unfinished") || len(server.Requests()) != 1 {
				t.Errorf("after %d calls, got %+v", len(server.Requests()), it)
			}
		})
		t.Run(tt.cli+"/"+tt.model+"/reviews", func(t *testing.T) {
			server := modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
				token := regexp.MustCompile(`"review": "\w+"`).FindString(r.Text())
				return modeltest.Reply{Text: "{" + token + `, "summary": "It is sound.", "verdict": "pass"}`, Calls: tt.finish}
			})
			p := costProject(t, "{command: "+edit+"}\nagents: {critic: {cli: "+tt.cli+", model: "+tt.model+"}}", server)
			if p.mergeOne("--sandbox", "bubblewrap"); len(server.Requests()) != 1 {
				t.Errorf("the critic made %d calls", len(server.Requests()))
			}
		})
	}
}
