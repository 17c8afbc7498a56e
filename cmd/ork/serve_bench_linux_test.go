package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/app/forge/githubtest"
)

// BenchmarkUnaffected times a change to the docs from its webhook until both
// required checks are green. Earlier pull requests stay open.
func BenchmarkUnaffected(b *testing.B) {
	a := newApp(b, "people: require", "")
	var took []time.Duration
	for n := 0; b.Loop(); n++ {
		a.hub.HoldWebhooks()
		pull := a.offer(fmt.Sprint("docs-", n), githubtest.Files{"README.md": fmt.Sprint(n)})
		start := time.Now()
		a.hub.ReleaseWebhooks()
		a.awaitCheck(pull, "ork/critic", "success")
		a.awaitCheck(pull, "ork/gate", "success")
		took = append(took, time.Since(start))
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(took[len(took)-1].Seconds()*1000, "worst-ms")
}

// BenchmarkIdle starts ork on 1,000 repositories, each with a config and an open
// pull request, and reads its memory once it has checked them all.
func BenchmarkIdle(b *testing.B) {
	for b.Loop() {
		a := newApp(b, "", "")
		time.Sleep(2 * time.Second)
		one := a.megabytes("VmRSS")
		a.kill()
		a.hub.SendWebhooksTo("")
		files := githubtest.Files{"check.sh": "", "src/cost": "1", ".github/ork.yml": a.File(githubtest.Main, ".github/ork.yml")}
		repos := make([]*githubtest.Repo, 1000)
		for i := range repos {
			repos[i] = a.hub.CreateRepo(fmt.Sprint("acme/r", i), files)
			repos[i].Commit("acme", "docs", "Explain", githubtest.Files{"README.md": "Hello"})
			repos[i].OpenPull(githubtest.Pull{Author: "acme", Branch: "docs"})
		}
		start := time.Now()
		a.start()
		for _, repo := range repos {
			eventually(b, "a check in "+repo.Name, func() bool { return repo.Check(repo.Pull(1).Head, "ork/gate").Conclusion == "success" })
		}
		b.ReportMetric(time.Since(start).Seconds(), "first-sweep-s")
		time.Sleep(10 * time.Second)
		b.ReportMetric(a.megabytes("VmRSS"), "idle-MB")
		b.ReportMetric(a.megabytes("VmRSS")/one, "x-one-repo")
		b.ReportMetric(a.megabytes("VmHWM"), "peak-MB")
	}
}

// megabytes reads one of the kernel's figures for the App's memory.
func (a *app) megabytes(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", a.proc.Process.Pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	if _, scanErr := fmt.Sscan(rest, &kibibytes); scanErr != nil {
		a.t.Fatal(err, scanErr)
	}
	return kibibytes * 1024 / 1e6
}
