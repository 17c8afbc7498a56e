package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"ork/recipes/plan"
	"ork/recipes/tree"
)

func TestCPUCannotBeHidden(t *testing.T) {
	each(t, isolated, func(t *testing.T, b *bench) {
		build := b.candidate()
		for _, script := range []string{
			"./candidate spin 200",
			"(./candidate spin 200 &) | cat",
			"./candidate spin-unwaited 200",
		} {
			// Samples, which are all that rusage has of the last, miss its end.
			if r := b.sh(script, build); !r.OK() || r.CPU < 120*time.Millisecond || r.CPU > 400*time.Millisecond || r.Wall < 100*time.Millisecond {
				t.Errorf("%s: %+v", script, r)
			}
		}
	})
}

func TestNothingRunsAfterTheClockStops(t *testing.T) {
	each(t, isolated, func(t *testing.T, b *bench) {
		p := b.script(`setsid sh -c 'trap "" TERM HUP; : >begun; sleep 30' & until [ -e begun ]; do :; done`)
		p.Steps = append(p.Steps, execIn("box", "alive", `set -- /proc/[0-9]*; echo $#`))
		out := b.attempt(p)
		if r := out["run"]; !r.OK() || r.Wall > 20*time.Second {
			t.Errorf("a stray process held the command up: %+v", r)
		}
		b.prints(out["alive"], "2") // the supervisor, and the shell that asks
	})
}

func TestMemoryIsThePeak(t *testing.T) {
	each(t, all, func(t *testing.T, b *bench) {
		build := b.candidate()
		for _, size := range []int64{0, 20, 100} {
			// The slack is for the program and its shell.
			if r := b.sh(fmt.Sprint("./candidate hold ", size), build); r.Memory <= size<<20 || r.Memory > (size+8)<<20 {
				t.Errorf("holding %d MiB measured %.1f", size, float64(r.Memory)/(1<<20))
			}
		}
	})
}

func TestMemoryLeavesOutThePageCache(t *testing.T) {
	each(t, isolated, func(t *testing.T, b *bench) {
		build := b.build("", b.add(tree.Text("data", make([]byte, 24<<20))), "")
		b.run(Job{Builds: []plan.Build{build}})
		files, _ := filepath.Glob(filepath.Join(b.opts.Dir, "builds/*/box/work/data"))
		f, err := os.Open(files[0])
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close()
		if err := f.Sync(); err != nil {
			t.Fatal(err)
		}
		if err := unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED); err != nil {
			t.Fatal(err)
		}
		cold, warm := b.sh("wc -l data", build), b.sh("wc -l data", build)
		if diff := cold.Memory - warm.Memory; !cold.OK() || max(diff, -diff) > 2<<20 {
			t.Errorf("the first to read a file measured %d bytes, and the second %d", cold.Memory, warm.Memory)
		}
	})
}

func TestTimedPairsArePinned(t *testing.T) {
	each(t, []variant{bwrap, inDocker}, func(t *testing.T, b *bench) {
		const list = "grep Cpus_allowed_list /proc/self/status"
		candidate := b.candidate()
		build := b.build(candidate.Key(), candidate.Tree, "nproc >built-on")
		p := b.script(list+"; ./candidate widen; cat built-on", build)
		result := b.run(Job{Builds: []plan.Build{candidate, build}, Pairs: []Pair{{p, p}}, Timed: true})
		for _, out := range result.Pairs[0].Outcomes {
			b.prints(out["run"], fmt.Sprint("Cpus_allowed_list: ", b.cpus[len(b.cpus)-1], " 1 ", len(b.cpus)))
		}
		if !result.Machine.Pinned {
			t.Error("the evidence does not say so")
		}
	})
}

func TestOrkKeepsOffTheTimedCPUs(t *testing.T) {
	b := newBench(t, bwrap)
	timed, rest := b.splitCPUs(1)
	mayUse := func() (threads int) {
		tasks, _ := os.ReadDir("/proc/self/task")
		for _, task := range tasks {
			var set unix.CPUSet
			if id, _ := strconv.Atoi(task.Name()); unix.SchedGetaffinity(id, &set) == nil && set.IsSet(timed[0]) {
				threads++
			}
		}
		return threads
	}
	sleeper := newSleeper()
	p := b.script(sleeper.command)
	cancel := b.background(Job{Pairs: []Pair{{p, p}}, Timed: true})
	eventually(t, "the trial runs", sleeper.alive)
	// For each of the pair's two boxes, the thread that waits for bubblewrap is there, asleep.
	if n := mayUse(); len(rest) > 0 && n > 2 {
		t.Errorf("%d of ork's threads may use the timed CPU", n)
	}
	cancel()
	if mayUse() < 2 {
		t.Error("ork did not get its CPUs back")
	}
}

func TestTimedPairsKeepOtherRunnersOut(t *testing.T) {
	v := plain
	v.opts.Dir = t.TempDir()
	log := filepath.Join(t.TempDir(), "log")
	timed, other := newBench(t, v), newBench(t, v)
	p := timed.script(fmt.Sprintf("echo timed >>%s; sleep 0.1; echo timed >>%[1]s", log))
	done := make(chan Result)
	go func() {
		done <- timed.Run(t.Context(), Job{Version: Version, Pairs: []Pair{{p, p}}, Timed: true}, timed.trees)
	}()
	eventually(t, "the timed pair begins", func() bool { _, err := os.Stat(log); return err == nil })
	other.sh("echo other >>" + log)
	<-done
	text, _ := os.ReadFile(log)
	if got, want := strings.Fields(string(text)), []string{"timed", "timed", "timed", "timed", "other"}; !slices.Equal(got, want) {
		t.Errorf("ran %v, want %v", got, want)
	}
}
