package runner

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"ork/recipes/plan"
)

// logged runs a job of one pair at a time, and returns its log with times as T.
func (b *bench) logged(job Job) (Result, string) {
	var log bytes.Buffer
	job.Version = Version
	result := b.RunLogged(b.Context(), job, b.trees, &log)
	return result, regexp.MustCompile(`\b[0-9.]+m?s\b`).ReplaceAllString(log.String(), "T")
}

func TestTheLogTellsOfBuildsAndPairs(t *testing.T) {
	b := newBench(t, plain)
	build := b.build("", b.tree("file", ""), "echo made")
	good, bad := b.script("echo quiet >&2", build), b.script(`printf 'no\033[2J\n' >&2; exit 3`, build)
	lost := b.script("true")
	lost.Boxes[0].Mounts = []plan.Mount{{At: "/ork/in", Tree: "absent"}}
	job := Job{Builds: []plan.Build{build}, Timed: true, Pairs: []Pair{{good, bad}, {lost, good}}}
	const want = `build 1/1: running echo made
build 1/1: built in T
build 1/1 | made
pair 1/2: T (run ok; run exit 3)
pair 1/2, second run | no [2J
pair 2/2: void after T: unpacking a tree to mount: `
	if _, log := b.logged(job); !strings.HasPrefix(log, want) {
		t.Errorf("got:\n%s", log)
	}
	if _, log := b.logged(Job{Builds: job.Builds, Attempt: &good}); log != "build 1/1: cached\nattempt: T (run ok)\n" {
		t.Errorf("got:\n%s", log)
	}
}

func TestOnlyTheLatestJobMayOverfillTheCache(t *testing.T) {
	v := plain
	v.opts.CacheSize = 100 << 10
	b := newBench(t, v)
	large, small := b.tree("file", strings.Repeat("x", 200<<10)), b.tree("file", "")
	for i, step := range []struct {
		build  plan.Build
		cached bool
	}{
		{b.build("", large, ""), false},
		{b.build("", large, ""), true},
		{b.build("", small, ""), false},
		{b.build("", large, ""), false},
	} {
		if _, log := b.logged(Job{Builds: []plan.Build{step.build}}); strings.Contains(log, "cached") != step.cached {
			t.Errorf("job %d: %s", i+1, log)
		}
	}
}
