package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"ork/app/git/gittest"
	"ork/app/ledger"
	"ork/checks/report"
)

// BenchmarkDashboard asks a real `ork ui` for each page, over a real run's ledger and over
// that with its attempts and iterations repeated. It reports the second's time, and the ratio.
func BenchmarkDashboard(b *testing.B) {
	const attempts = 10_000
	p := newBusyProject(b)
	// A gain that is just the margin keeps the gate at it, run after run.
	p.Branch("marginal", gittest.Files{"speed/cost": "784\n"})
	var long report.Review
	for long.Trials < 400 && (long.State == "" || !long.Goals[0].Final) {
		long = p.gate("--sandbox", "none", "marginal")
	}
	b.Logf("the long attempt has %d trials", long.Trials)
	small := newProject(b, nil)
	small.Git("fetch", "--quiet", "--force", "--update-head-ok", p.Dir, "refs/heads/*:refs/heads/*")
	few := small.ui()
	pages := crawl(b, few)

	inflate(b, p, attempts)
	began := time.Now()
	many := p.ui()
	b.Logf("with %s commits in the ledger, ork ui was ready in %s", p.Git("rev-list", "--count", ledger.Branch), time.Since(began).Round(time.Millisecond))
	_, list := fetch(b, many+"attempts")
	mustHold(b, "the list", list, fmt.Sprint(attempts, " attempts"))

	ask := func(b *testing.B, url string) time.Duration {
		began := time.Now()
		if status, body := fetch(b, url); status != http.StatusOK {
			b.Fatalf("%s gives %d:\n%s", url, status, body)
		}
		return time.Since(began)
	}
	for _, page := range [][3]string{
		{"goals", ""}, {"goal", "goals/speed"}, {"attempts", "attempts"}, {"oldest", "attempts", "attempts/page/200"}, {"goal's attempts", "goals/speed/attempts"},
		{"attempt", attemptWith(b, pages, "ork/speed/1", "<dd>gate</dd>")}, {"long attempt", "attempts/" + long.Attempts()[0]}, {"search", "goals/g/1"}, {"node", "goals/g/1/3"},
		{"redteams", "redteam"}, {"redteam", "redteam/1"}, {"rsis", "rsi"}, {"rsi", "rsi/1"}, {"runners", "runners"},
	} {
		b.Run(page[0], func(b *testing.B) {
			var short, long, longest time.Duration
			for b.Loop() {
				took := ask(b, many+cmp.Or(page[2], page[1]))
				short, long, longest = short+ask(b, few+page[1]), long+took, max(longest, took)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(long.Seconds()*1000/float64(b.N), "ms/page")
			b.ReportMetric(longest.Seconds()*1000, "ms/slowest")
			b.ReportMetric(float64(long)/float64(short), "x-small-ledger")
		})
	}
}

// inflate repeats the ledger's attempts under new keys, with a commit for each event as ork
// makes them. With every fifth comes an iteration of speed, and a quarter of those merge.
func inflate(b *testing.B, p *project, attempts int) {
	view := readLedger(b, p.Dir)
	repo, keys := p.Open(), must(view.Keys(""))(b)
	model, _, err := view.Iteration("speed", 1)
	must(0, err)(b)

	var stream bytes.Buffer
	now, from := time.Now().Unix(), "from "+view.Commit()+"\n"
	commit := func(message string) {
		now += 30
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter ork <ork@localhost> %d +0000\ndata %d\n%s\n%s", ledger.Branch, now, len(message), message, from)
		from = ""
	}
	write := func(path string, data []byte) {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(data), data)
	}
	type file struct {
		name string
		data []byte
	}
	originals, headers := map[string][]file{}, map[string]ledger.Attempt{}
	for _, key := range keys {
		headers[key], _, _ = view.Attempt(key)
		for _, name := range must(repo.ReadDir(view.Commit(), ledger.AttemptDir(key)))(b) {
			originals[key] = append(originals[key], file{name, must(repo.ReadFile(view.Commit(), ledger.AttemptDir(key)+"/"+name))(b)})
		}
	}
	iterations := 3
	for n := len(keys); n < attempts; n++ {
		old, key := keys[n%len(keys)], ledger.Hash(fmt.Sprint(n))
		if n%5 == 0 || headers[old].Subject == "marginal" {
			old = model.Attempts[0]
		}
		a, files := headers[old], originals[old]
		put := func(f file) {
			write(ledger.AttemptDir(key)+"/"+f.name, bytes.ReplaceAll(f.data, []byte(old), []byte(key)))
		}
		commit(fmt.Sprintf("%s %.8s: begin a %s attempt for %s\n\nOrk-Goal: %[1]s\nOrk-Attempt: %[2]s\n", a.Goal, key, a.Purpose, a.Subject))
		put(files[len(files)-2])
		put(files[len(files)-1])
		for _, event := range files[:len(files)-2] {
			commit(fmt.Sprintf("%s %.8s: an event\n", a.Goal, key))
			put(event)
		}
		if it := model; n%5 == 0 {
			iterations++
			if it.Number, it.Attempts, it.Started = iterations, []string{key}, time.Unix(now, 0); iterations%4 != 0 {
				it.Stage, it.Merge = ledger.Rejected, ""
			}
			commit(it.Name() + ": " + string(it.Stage) + "\n")
			write(fmt.Sprintf("goals/speed/iterations/%06d.json", it.Number), must(json.Marshal(it))(b))
		}
	}
	load := exec.Command("git", "fast-import", "--quiet")
	load.Dir, load.Stdin = p.Dir, &stream
	if out, err := load.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, strings.TrimSpace(string(out)))
	}
}
