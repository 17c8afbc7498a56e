package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ork/runner/agent/trajectory"
)

// These programs are stand-ins that print what the real ones were seen to.
// TestLivePrograms, in cmd/ork, runs the real ones.
func TestRun(t *testing.T) {
	const address = "http://127.0.0.1:1"
	for _, tt := range []struct{ name, model, address, script, said, failure string }{
		{"claude-code", "anthropic/m", address, `echo "{\"type\":\"result\",\"is_error\":false,\"result\":\"$(cat) $4\"}"`, "task m", ""},
		{"claude-code", "anthropic/m", address, `echo '{"type":"result","subtype":"success","is_error":true,"result":"API Error: 402"}'`, "", "API Error: 402"},
		{"codex", "openai/m", address, `echo '{"item":{"type":"agent_message","text":"Done"}}'; echo '{"item":{"type":"reasoning","text":"Hm"}}'; echo plain`, "Done", ""},
		{"codex", "openai/m", address, `echo '{"type":"turn.failed","error":{"message":"refused"}}'; exit 1`, "", "(exit code 1): refused"},
		{"codex", "openai/m", address, `echo no such flag >&2; exit 2`, "", "(exit code 2): no such flag"},
		{"mini-swe-agent", "openai/m", address, `echo '{"messages":[{"role":"assistant","content":"Done"},{"role":"exit","content":"x"}]}' > "$SCRATCH/events.json"`, "Done", ""},
		{"codex", "openai/m", address, "", "", "run `npm install -g @openai/codex`"},
		{"codex", "openai/m", "", "echo started", "", "OPENAI_BASE_URL must be"},
		{"codex", "anthropic/m", address, "", "", `codex can't use the model "anthropic/m"`},
	} {
		// PATH holds the stand-in alone, so that a real program can never start.
		dir := t.TempDir()
		t.Setenv("PATH", dir)
		program, err := Find(tt.name, tt.model)
		if tt.script != "" {
			if err := os.WriteFile(filepath.Join(dir, program.binary), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+tt.script), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		var said string
		var log bytes.Buffer
		if err == nil {
			env := []string{"PATH=" + dir, "ANTHROPIC_BASE_URL=" + tt.address, "OPENAI_BASE_URL=" + tt.address}
			said, err = (&Attempt{Program: program, Model: tt.model, Task: "task", Dir: dir, Env: env, Log: trajectory.New(&log)}).Run(t.Context())
		}
		if said != tt.said || (err != nil) != (tt.failure != "") || !strings.Contains(fmt.Sprint(err), tt.failure) || !strings.Contains(log.String(), said) {
			t.Errorf("%+v: got %q, %v, after:\n%s", tt, said, err, &log)
		}
	}
}
