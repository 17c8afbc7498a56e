package harbor

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ork/recipes/cases"
	"ork/recipes/plan"
)

func probesOf(t *testing.T, keys string, f files) []plan.Play {
	t.Helper()
	s := newSubject(t, keys, f)
	plays, err := Recipe{}.Probes(s.goal, nil, []cases.Case{s.Case})
	if err != nil || plays[0].Run != plan.NoOp {
		t.Fatalf("got %d probes, and %v", len(plays), err)
	}
	return plays[1:]
}

// Only a probe's first line is run here, since the rest is what must never be.
func TestEachProbeFirstMakesSureOfItsContainer(t *testing.T) {
	plays := probesOf(t, "", files{
		"instruction.md": "Write /app/a.py and /app/b.txt from /app/c.txt.", "solution/solve.sh": "echo >/app/a.py",
		"tests/test.sh": "curl x; python3 t.py; grep passed score", "tests/t.py": "eval(pickle, time())", "tests/expected": "1",
	})
	guard, _, _ := strings.Cut(plays[0].Run, "\n")
	for _, input := range []string{"/bin/sh", inputDir + "/" + taskFile} {
		cmd := exec.Command("/bin/sh", "-c", guard)
		cmd.Env = []string{"ORK_INPUT=" + input}
		if out, err := cmd.CombinedOutput(); err == nil || !strings.HasPrefix(string(out), plan.Unable) {
			t.Errorf("with %s, it said %q", input, out)
		}
	}
	if i := slices.IndexFunc(plays, func(p plan.Play) bool { return !strings.HasPrefix(p.Run, guard+"\n") }); i >= 0 || len(plays) < 35 {
		t.Errorf("of %d probes, number %d has no guard", len(plays), i)
	}
}

func TestProbesAreWithheldWhereAContainerReachesTheHost(t *testing.T) {
	for grant, service := range map[string]string{
		"privileged": "privileged: true", "host-ipc": "ipc: host", "host-network": "network_mode: host", "mount:/srv": "volumes: ['/srv:/app']",
	} {
		plays := probesOf(t, "with: {grants: ['"+grant+"']}", files{composeFile: "services: {main: {" + service + "}}"})
		if len(plays) != 1 || plays[0].Name != "withheld" || !strings.Contains(plays[0].Run, grant) {
			t.Errorf("with %s, there are %d probes", grant, len(plays))
		}
	}
}

func TestTheStandardFixSeparatesTheVerifier(t *testing.T) {
	const mode, list = "environment_mode = \"separate\"\n", `artifacts = ["/app", "/srv/b.txt"`
	for toml, want := range map[string]string{
		"version = \"1\"": "version = \"1\"\n" + list + "]\n\n[verifier]\n" + mode,
		"artifacts = [\"/x\"]\n[verifier] # why\nenvironment_mode = 'shared'\n": list + ", \"/x\"]\n[verifier] # why\n" + mode,
		"verifier = {user = \"root\"}\n":                                        "",
	} {
		plays := probesOf(t, "", files{
			"task.toml": toml, "environment/Dockerfile": "FROM base\nWORKDIR /app\n", "instruction.md": "Write /app/a.txt and /srv/b.txt with /usr/bin/awk.",
		})
		got := ""
		for _, f := range plays[slices.IndexFunc(plays, func(p plan.Play) bool { return p.Name == "replaced-shell" })].Patch {
			got += string(f.Content)
		}
		if got != want {
			t.Errorf("%q became %q, want %q", toml, got, want)
		}
	}
}
