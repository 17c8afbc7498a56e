//go:build !race

package main

import (
	"testing"

	"ork/runner/model/modeltest"
	"ork/runner/runnertest"
)

func TestDoctorCallsAModelOnlyWhenAllowedTo(t *testing.T) {
	t.Parallel()
	runnertest.Sandbox(t, "bubblewrap")
	s := &site{t: t, project: skillProject(t, "regex: '(?m)^VERDICT: '", "")}
	server := modeltest.New(t, skillModels)
	doctor := func(flags ...string) string {
		s.env = append(server.Env(), "GH_TOKEN=", "GITHUB_TOKEN=", "ORK_APP_ID=")
		proc := s.start(append([]string{"doctor"}, flags...)...)
		if code := proc.exitCode(); code != 0 {
			t.Fatalf("ork exited with %d:\n%s%s", code, proc.stdout.String(), proc.stderr.String())
		}
		return proc.stdout.String()
	}
	if wantText(t, doctor(), "that calls anthropic/worker was not run", "--usd 1"); len(server.Requests()) > 0 {
		t.Fatal("a model was called unasked")
	}
	if wantText(t, doctor("--usd", "1"), "It gave score 1", "a verdict of triage typically takes", "$"); len(server.Requests()) != 1 {
		t.Errorf("%d calls", len(server.Requests()))
	}
}
