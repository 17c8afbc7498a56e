package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"
)

// TestOldLedgersStillAddUp reads a ledger of each format, as git fast-export
// wrote it. Never write these files again: a change that fails here would also
// fail on what users have stored.
func TestOldLedgersStillAddUp(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct{ attempts, merges, iterations int }{
		"1-clone": {attempts: 3},
		"1-app":   {attempts: 7, merges: 2, iterations: 2},
	} {
		export, err := os.Open("testdata/ledgers/" + name + ".export")
		if err != nil {
			t.Fatal(err)
		}
		defer export.Close()
		p := newProject(t, nil)
		load := exec.Command("git", "-C", p.Dir, "fast-import", "--quiet")
		load.Stdin = export
		if out, err := load.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}

		var audit audited
		var log history
		for command, into := range map[string]any{"audit": &audit, "log": &log} {
			proc := p.start(command, "--json")
			if code := proc.exitCode(); code != 0 || json.Unmarshal([]byte(proc.stdout.String()), into) != nil {
				t.Fatalf("%s: ork %s exited with %d:\n%s%s", name, command, code, proc.stdout.String(), proc.stderr.String())
			}
		}
		if audit.Verdicts != want.attempts || audit.Merges != want.merges || len(log.Attempts) != want.attempts || len(log.Iterations) != want.iterations {
			t.Errorf("%s: the audit gives %+v, and the log %d attempts and %d iterations", name, audit, len(log.Attempts), len(log.Iterations))
		}
	}
}
