package runner

import (
	"strings"
	"testing"
	"time"

	"ork/recipes/plan"
)

// Each of these ends by itself, so a limit that fails harms nothing.
func TestLimits(t *testing.T) {
	tests := []struct {
		name, script string
		want         plan.Limit
		alsoPlain    bool
	}{
		{"sleeper", "sleep 30", plan.TimeLimit, true},
		{"memory", "./candidate hold 150", plan.MemoryLimit, true},
		{"memory in many processes", `for _ in 1 2 3 4 5 6 7 8; do { head -c 20000000 /dev/zero; sleep 20; } | tail -c 20000000 >/dev/null & done; wait`, plan.MemoryLimit, false},
		{"forks", "for _ in $(seq 300); do sleep 30 & done; wait", plan.ProcessLimit, false},
		{"fork bomb", "f() { [ $1 = 0 ] && sleep 30 || { f $(($1 - 1)) & f $(($1 - 1)); }; }; f 8", plan.ProcessLimit, false},
		{"threads", "./candidate threads 44", plan.ProcessLimit, false},
		{"one file", "head -c 200000000 /dev/zero >big", plan.DiskLimit, true},
		{"all places together", "for d in . ~ /tmp /dev/shm /ork/output; do head -c 1800000 /dev/zero >$d/part; done", plan.DiskLimit, false},
		{"empty files", "i=0; while [ $i -lt 12000 ]; do : >f$i; i=$((i + 1)); done", plan.DiskLimit, false},
		{"deleted file", "exec 3>/tmp/big; rm /tmp/big; head -c 20000000 /dev/zero >&3; sleep 30", plan.DiskLimit, false},
		{"stdout", "head -c 50000000 /dev/zero", plan.OutputLimit, true},
		{"both streams", "head -c 600000 /dev/zero; head -c 600000 /dev/zero >&2", plan.OutputLimit, true},
		{"within all", "./candidate hold 30; head -c 6000000 /dev/zero >file; head -c 900000 file", "", true},
	}
	each(t, all, func(t *testing.T, b *bench) {
		build := b.candidate()
		for _, test := range tests {
			if b.opts.Sandbox == "none" && !test.alsoPlain {
				continue
			}
			t.Run(test.name, func(t *testing.T) {
				b := b.in(t)
				b.limits = plan.Limits{Time: 25 * time.Second, CPUs: 1, Memory: 64 << 20, Processes: 40, Disk: 8 << 20, Output: 1 << 20}
				if test.want == plan.TimeLimit {
					b.limits.Time = 100 * time.Millisecond
				}
				if r := b.sh(test.script, build); r.Limit != test.want || r.OK() != (test.want == "") || r.Wall > 20*time.Second {
					r.Stdout = ""
					t.Errorf("got %+v, want the limit %q", r, test.want)
				}
			})
		}
	})
}

func TestABoxOutlivesALimit(t *testing.T) {
	each(t, isolated, func(t *testing.T, b *bench) {
		b.limits.Memory, b.limits.Processes = 64<<20, 30
		build := b.candidate()
		p := b.script("echo kept >file; ./candidate hold 150", build)
		p.Steps = append(p.Steps, execIn("box", "forks", "for _ in $(seq 200); do sleep 30 & done; wait"), execIn("box", "next", "cat file"))
		p.Steps[0].MayFail, p.Steps[1].MayFail = true, true
		out := b.attempt(p, build)
		if out["run"].Limit != plan.MemoryLimit || out["forks"].Limit != plan.ProcessLimit {
			t.Errorf("got %+v", out)
		}
		b.prints(out["next"], "kept")
	})
}

func TestBuildsHaveLimits(t *testing.T) {
	each(t, []variant{bwrap, inDocker}, func(t *testing.T, b *bench) {
		source := b.tree("file", "")
		result := b.run(Job{Builds: []plan.Build{b.build("", source, "head -c 100000000 /dev/zero >~/big")}})
		if f := result.FailedBuild; f == nil || f.Result.Limit != plan.DiskLimit {
			t.Errorf("got %+v", f)
		}
		result = b.run(Job{Builds: []plan.Build{b.build("", source, "dd if=/dev/null of=sparse bs=1M seek=100")}})
		if f := result.FailedBuild; f == nil || !strings.Contains(f.Result.Refused, "sparse") {
			t.Errorf("a sparse file would fill the cache: %+v", f)
		}
	})
}
