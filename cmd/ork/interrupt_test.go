package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
)

// slowProject takes several batches to measure. Its sleeps have a length that
// nothing else on the machine has, so that they can be looked for.
func slowProject(t *testing.T) (p *project, sleep string) {
	sleep = fmt.Sprintf("sleep 0.40%d", os.Getpid())
	p = newProject(t, gittest.Files{
		".github/ork.yml": "version: 1\ngoals:\n  g: {edit: src, run: sh src/run.sh, metrics: {wall: {improve: 1%}}}\n",
		"src/run.sh":      sleep,
	})
	p.Branch("fast", gittest.Files{"src/run.sh": ""})
	return p, sleep
}

func (p *project) ledgerLog() string {
	out, _ := exec.Command("git", "-C", p.Dir, "log", "--format=%s", "ork-ledger", "--").Output() // there may be none yet
	return string(out)
}

func TestAnInterruptedGateResumes(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			p, sleep := slowProject(t)
			proc := p.start("gate", "--sandbox", "none", "fast")
			eventually(t, "a second batch", func() bool { return strings.Count(p.ledgerLog(), "schedule pairs") >= 2 })
			if err := proc.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if code := proc.exitCode(); signal == syscall.SIGINT {
				if code != exitUnmeasured || !strings.Contains(proc.stderr.String(), "run the same command to carry on") {
					t.Errorf("exit code %d:\n%s", code, proc.stderr.String())
				}
				if running, err := exec.Command("ps", "-eo", "args").Output(); err != nil || strings.Contains(string(running), sleep) {
					t.Errorf("a trial is still running, or ps failed: %v", err)
				}
			}
			before := p.Git("rev-parse", "ork-ledger")
			finished := strings.Count(p.Git("grep", "-h", `"base":{`, before), "\n") + 1

			r := p.gate("--sandbox", "none", "fast")

			expect(t, r, gate.Passed, gate.Improved)
			since := strings.Count(p.Git("diff", before, "ork-ledger"), `"base":{`)
			if r.Trials != 2*(finished+since) || strings.Count(p.ledgerLog(), "begin") != 1 {
				t.Errorf("%d pairs before and %d after gave %d trials, and this ledger:\n%s", finished, since, r.Trials, p.ledgerLog())
			}
			if lost := strings.Contains(p.ledgerLog(), ": lost"); lost != (signal == syscall.SIGKILL) {
				t.Errorf("a batch was lost: %t", lost)
			}
			p.audit()
			p.checkNoScratch()
		})
	}
}

// checkNoScratch fails if the cache holds a trial's output folder.
func (p *project) checkNoScratch() {
	_ = filepath.WalkDir(p.cache, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Name() == "output" {
			p.t.Errorf("%s was left behind", path)
		}
		return err
	})
}

func TestTwoGatesAtOnce(t *testing.T) {
	p, _ := slowProject(t)
	p.Branch("also-fast", gittest.Files{"src/run.sh": "true"})
	var procs []*process
	for _, branch := range []string{"fast", "fast", "also-fast"} {
		procs = append(procs, p.start("gate", "--json", "--sandbox", "none", branch))
	}
	for _, proc := range procs {
		expect(t, p.verdict(proc), gate.Passed, gate.Improved)
	}
	if log := p.ledgerLog(); strings.Count(log, "begin") != 2 || strings.Contains(log, ": lost") {
		t.Errorf("want two attempts, and no batch lost:\n%s", log)
	}
	p.audit()
}
