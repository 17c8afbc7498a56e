package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"ork/runner/model/modeltest"
)

// BenchmarkRSIOverhead reports the share of a run in which no call to a model was under way.
func BenchmarkRSIOverhead(b *testing.B) {
	for _, turns := range []int{2, 5} {
		b.Run(fmt.Sprint(turns, " calls an attempt"), func(b *testing.B) {
			var mu sync.Mutex
			var busy time.Duration
			var until time.Time
			p, _ := newRSIProject(b, skillFiles(slices.Repeat([]int{2}, 4), slices.Repeat([]int{2}, 4)), func(r modeltest.Request) (reply modeltest.Reply) {
				mu.Lock()
				defer mu.Unlock()
				end := time.Now().Add(time.Second)
				busy, until = busy+min(time.Second, end.Sub(until)), end
				switch {
				case r.Turn() == turns-1:
					reply.Text = "Done.\n" + map[bool]string{true: "right"}[stated(r.System, "solving") > 1]
				case improves(r):
					reply = bash(fmt.Sprint("echo solving ", r.Number, " >system.md"))
				default:
					reply = bash("true")
				}
				reply.Delay = time.Second
				return reply
			})
			start := time.Now()
			p.rsi(0, "--steps", "2")
			b.ReportMetric(100*(1-busy.Seconds()/time.Since(start).Seconds()), "%overhead")
		})
	}
}

// BenchmarkRSIMemory reports ork's resident memory at points of one search of 1,000 versions.
func BenchmarkRSIMemory(b *testing.B) {
	var mu sync.Mutex
	var proc *process
	p, _ := newRSIProject(b, skillFiles([]int{2}, []int{2}), func(r modeltest.Request) modeltest.Reply {
		if !improves(r) || r.Turn() > 0 {
			return modeltest.Reply{Text: "Done."}
		}
		mu.Lock()
		defer mu.Unlock()
		if step := stated(r.Text(), "This is step"); slices.Contains([]int{100, 250, 500, 1000}, step) {
			status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", proc.Process.Pid)))(b)
			kB, _ := strconv.Atoi(string(regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status)[1]))
			b.ReportMetric(float64(kB)/1000, fmt.Sprint("MB@", step))
		}
		return bash(fmt.Sprint("echo ", r.Number, " >draft.md"))
	})
	mu.Lock()
	proc = p.start("rsi", "--generations", "1", "--steps", "1000")
	mu.Unlock()
	if proc.exitCode() != 0 {
		b.Fatal(proc.stdout.String(), proc.stderr.String())
	}
}
