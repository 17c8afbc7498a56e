package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/runner/runnertest"
)

// BenchmarkVerdict gates a command that computes for about 30 ms, each time in
// a new repository. Its runs are set against the 60 of a fixed 30+30 comparison.
func BenchmarkVerdict(b *testing.B) {
	runnertest.Sandbox(b, "bubblewrap")
	work := func(steps int) string { return fmt.Sprintf("i=0; while [ $i -lt %d ]; do i=$((i + 1)); done\n", steps) }
	start := time.Now()
	if err := exec.Command("sh", "-c", work(500_000)).Run(); err != nil {
		b.Fatal(err)
	}
	steps := int(500_000 * 30 * time.Millisecond / time.Since(start))

	for name, head := range map[string]string{"10% less work": work(steps * 9 / 10), "no change": "# A comment.\n" + work(steps)} {
		b.Run(name, func(b *testing.B) {
			var trials, passed float64
			for b.Loop() {
				p := newProject(b, gittest.Files{
					".github/ork.yml": "version: 1\ngoals:\n  g: {edit: work.sh, run: . ./work.sh, metrics: {wall: {improve: 1%}}}\n",
					"work.sh":         work(steps),
				})
				p.Branch("head", gittest.Files{"work.sh": head})
				r := p.gate("head")
				if trials += float64(r.Trials); r.State == gate.Passed {
					passed++
				}
			}
			b.ReportMetric(trials/float64(b.N), "runs")
			b.ReportMetric(trials/float64(b.N)/60, "of-30+30")
			b.ReportMetric(100*passed/float64(b.N), "%passed")
		})
	}
}

// BenchmarkMemory takes 10,000 held-out cases through three whole rounds.
func BenchmarkMemory(b *testing.B) {
	runnertest.Sandbox(b, "bubblewrap")
	files := gittest.Files{
		".github/ork.yml": "version: 1\ngoals:\n  g: {edit: run.sh, run: . ./run.sh, cases: {heldout: cases}, metrics: {score: {improve: 0, deterministic: true, generalize: false}}}\n",
		"run.sh":          "read n; echo $((n > 100 ? n : 0))",
	}
	for i := range 10_000 {
		files[fmt.Sprintf("cases/case-%d/input", i)] = fmt.Sprintln(i)
		files[fmt.Sprintf("cases/case-%d/expected", i)] = fmt.Sprintln(i)
	}
	for b.Loop() {
		p := newProject(b, files)
		p.Branch("head", gittest.Files{"run.sh": "read n; echo $n"})
		proc := p.start("gate", "--json", "head")
		r := p.verdict(proc)
		expect(b, r, gate.Passed, gate.Improved)
		b.ReportMetric(float64(r.Trials), "trials")
		b.ReportMetric(float64(proc.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
	}
}

// BenchmarkLedger runs the same gates in turn on an empty ledger and on one of
// 10,000 attempts.
func BenchmarkLedger(b *testing.B) {
	var projects [2]*project
	judge := func(p *project, n int) time.Duration {
		branch := fmt.Sprint("change-", n)
		p.Branch(branch, gittest.Files{"cost": fmt.Sprint(n)})
		start := time.Now()
		expect(b, p.gate("--sandbox", "none", branch), gate.Passed, gate.Improved)
		return time.Since(start)
	}
	for i := range projects {
		projects[i] = newProject(b, gittest.Files{
			".github/ork.yml": `{version: 1, goals: {g: {edit: cost, run: cat cost, verify: 'echo "{\"cost\": $(cat $ORK_STDOUT)}"',
  metrics: {cost: {improve: 0, better: lower, deterministic: true}}}}}`,
			"cost": "1000000",
		})
		judge(projects[i], 0)
	}
	projects[1].repeatAttempt(10_000)

	var took [2]time.Duration
	for n := 1; b.Loop(); n++ {
		for i := range projects {
			took[(i+n)%2] += judge(projects[(i+n)%2], n)
		}
	}
	b.ReportMetric((took[1]-took[0]).Seconds()*1000/float64(b.N), "added-ms")
	b.ReportMetric(took[0].Seconds()*1000/float64(b.N), "empty-ms")
	b.ReportMetric(float64(took[1])/float64(took[0]), "x-empty")
}

// repeatAttempt copies the ledger's one attempt under other keys, a commit for
// each file, as ork would have written them.
func (p *project) repeatAttempt(times int) {
	contents := map[string]string{}
	for path := range strings.FieldsSeq(p.Git("ls-tree", "-r", "--name-only", "ork-ledger", "attempts", "changes")) {
		contents[path] = p.Git("show", "ork-ledger:"+path)
	}
	var stream bytes.Buffer
	stream.WriteString("reset refs/heads/ork-ledger\nfrom " + p.Git("rev-parse", "ork-ledger") + "\n")
	for n := range times {
		key := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, n)))
		for path, content := range contents {
			parts := strings.Split(path, "/")
			parts[1], parts[2] = key[:2], key+parts[2][len(key):]
			fmt.Fprintf(&stream, "commit refs/heads/ork-ledger\ncommitter ork <ork@localhost> 0 +0000\ndata 0\nM 100644 inline %s\ndata %d\n%s%s\n",
				strings.Join(parts, "/"), len(content)+len(key), content, key)
		}
	}
	cmd := exec.Command("git", "-C", p.Dir, "fast-import", "--quiet")
	cmd.Stdin = &stream
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %s", err, out)
	}
}
