//go:build live

package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/runner/runnertest"
)

var (
	benchstatRuns      = flag.Int("benchstat.runs", 50, "how often each tool judges each change")
	benchstatBenchtime = flag.Duration("benchstat.benchtime", 50*time.Millisecond, "the benchtime of both tools")
	benchstatCache     = flag.String("benchstat.cache", "", "a folder that keeps ork's builds from one batch of runs to the next")
)

// churn is a chain of steps that each wait for the last, so its time follows their number.
func churn(steps int, comment string) gittest.Files {
	return gittest.Files{"churn.go": fmt.Sprintf(`package churn

func Churn(x uint64) uint64 {
	for range %d { // %s
		x = (x ^ x>>29) * 0xbf58476d1ce4e5b9
	}
	return x
}
`, steps, comment)}
}

// duel has ork and benchstat judge the same branches of one module.
type duel struct {
	*project
	dir string // of test binaries and their output
}

func newDuel(t *testing.T) duel {
	runnertest.Sandbox(t, "bubblewrap")
	if _, err := exec.LookPath("benchstat"); err != nil {
		t.Skip("it needs benchstat: go install golang.org/x/perf/cmd/benchstat@latest")
	}
	files := churn(10_000, "the base")
	files["go.mod"] = "module churn\n\ngo 1.24\n"
	files["churn_test.go"] = "package churn\n\nimport \"testing\"\n\nfunc BenchmarkChurn(b *testing.B) {\n\tfor b.Loop() {\n\t\tChurn(1)\n\t}\n}\n"
	files[".github/ork.yml"] = fmt.Sprintf("version: 1\ngoals:\n  speed: {recipe: go-bench, with: {benchtime: %v}}\n", *benchstatBenchtime)
	d := duel{newProject(t, files), t.TempDir()}
	d.cache = cmp.Or(*benchstatCache, d.cache)
	d.Branch("same", churn(10_000, "another comment"))
	d.Branch("faster", churn(9_500, "the base"))
	// Neither tool's time includes compiling: ork's builds are cached from here on.
	for _, branch := range []string{"same", "faster", "main"} {
		d.Git("switch", "-q", branch)
		d.shell(`go test -c -o "$0/$1.test"`, branch)
	}
	d.gate("--claim", "guard", "same")
	d.gate("--claim", "guard", "faster")
	return d
}

func (d duel) shell(script string, args ...string) string {
	cmd := exec.CommandContext(d.t.Context(), "sh", append([]string{"-ec", script, d.dir}, args...)...)
	cmd.Dir, cmd.Env = d.Dir, append(os.Environ(), "GOFLAGS=")
	out, err := cmd.CombinedOutput()
	if err != nil {
		d.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// ork starts from an empty ledger, so that no run learns from another or raises its bar.
func (d duel) ork(branch string) (win bool, said string) {
	d.Git("update-ref", "-d", "refs/heads/ork-ledger")
	r := d.gate(branch)
	if r.Trials == 0 {
		d.t.Fatal(r.Text())
	}
	return r.Reason == gate.Improved, fmt.Sprintf("%s after %d trials, %s", r.Reason, r.Trials, r.Goals[0].Gain())
}

// change matches benchstat's column "vs base", which has a ~ unless p is below 0.05.
var change = regexp.MustCompile(`(~|[-+][\d.]+%) \(p=[\d.]+ n=\d+\)`)

func (d duel) benchstat(branch string) (win bool, said string) {
	out := d.shell(`cd "$0"
for side in main "$1"; do "./$side.test" -test.run '^$' -test.bench . -test.count 10 -test.benchtime "$2" >"$side.txt"; done
benchstat main.txt "$1.txt"`, branch, benchstatBenchtime.String())
	if said = change.FindString(out); said == "" {
		d.t.Fatalf("benchstat compared nothing:\n%s", out)
	}
	return said[0] == '-', said
}

func TestLiveSideBySideWithBenchstat(t *testing.T) {
	d := newDuel(t)
	tools := []struct {
		name  string
		judge func(branch string) (bool, string)
	}{{"ork", d.ork}, {"benchstat", d.benchstat}}
	wins, took := map[string]int{}, map[string]time.Duration{}
	for run := range *benchstatRuns {
		for _, branch := range []string{"same", "faster"} {
			for turn := range tools { // they alternate, and take turns to go first
				tool, start := tools[(run+turn)%2], time.Now()
				win, said := tool.judge(branch)
				name, spent := tool.name+" on "+branch, time.Since(start)
				if took[name] += spent; win {
					wins[name]++
				}
				load, _ := os.ReadFile("/proc/loadavg")
				t.Logf("%d: %s: %s; %.1f s; load %.5s", run+1, name, said, spent.Seconds(), load)
			}
		}
	}
	for name, spent := range took {
		t.Logf("%s: %d wins in %d, %.1f s each", name, wins[name], *benchstatRuns, spent.Seconds()/float64(*benchstatRuns))
	}
	if 20*wins["ork on same"] > *benchstatRuns {
		t.Error("ork has more than 5% false wins")
	}
	if wins["ork on faster"] <= wins["benchstat on faster"] {
		t.Error("ork has no more true wins than benchstat")
	}
}

func TestLiveBenchstatReadsTheExport(t *testing.T) {
	d := newDuel(t)
	export := d.start("log", d.gate("faster").Attempts()[0], "--benchstat")
	if export.exitCode() != 0 {
		t.Fatal(export.stderr.String())
	}
	if err := os.WriteFile(filepath.Join(d.dir, "export.txt"), []byte(export.stdout.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	out := d.shell(`benchstat -col side - <"$0/export.txt"`)
	t.Log("\n" + out)
	if compared := change.FindAllString(out, -1); len(compared) != 4 || !strings.Contains(out, "wall-sec/op") || !regexp.MustCompile(`base +│ +head`).MatchString(out) {
		t.Error("it should compare base with head on time, wall, bytes and allocs")
	}
}
