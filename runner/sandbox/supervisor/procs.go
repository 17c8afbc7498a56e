//go:build linux

package supervisor

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"ork/runner/sandbox/rusage"
)

// tick is the unit of the times in /proc, on every Linux that Go supports.
const tick = 10 * time.Millisecond

// others lists the box's processes, but for the supervisor.
func (g *gauges) others() []string {
	dir, err := g.proc.Open(".")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1) // a namespace that is gone has no processes
	return slices.DeleteFunc(names, func(name string) bool { return name == "1" || name[0] < '0' || name[0] > '9' })
}

// killOthers kills the processes that are there now. Their ids mean nothing
// outside the box, but their folders in its /proc serve as handles.
func (g *gauges) killOthers() {
	for _, pid := range g.others() {
		if dir, err := g.proc.Open(pid); err == nil {
			_ = unix.PidfdSendSignal(int(dir.Fd()), unix.SIGKILL, nil, 0) // it may have just ended
			dir.Close()
		}
	}
}

// polls is what can be known of a box without a cgroup: exact figures for the
// processes that were waited for, and samples of all.
type polls struct {
	waited  time.Duration
	largest int64

	sampled    time.Duration
	times      map[string]time.Duration // by process, at the last sample
	lastMemory int64
}

func (p *polls) cpu() time.Duration { return max(p.waited, p.sampled) }

// tally asks the kernel about the processes that have been waited for.
func (p *polls) tally(pid int, proc *os.Root) {
	s, alive := readStat(proc, "1")
	if !alive {
		return // and its id may be another's
	}
	if cpu, peak, err := rusage.Of(pid); err == nil {
		p.waited, p.largest = cpu, peak
	} else {
		p.waited = s.children // where tracing is forbidden
	}
	p.sampled = p.cpu()
}

// sample returns the memory and threads of the processes.
func (p *polls) sample(proc *os.Root, pids []string, limit int64) (memory int64, tasks int) {
	times := map[string]time.Duration{}
	for _, pid := range pids {
		if s, ok := readStat(proc, pid); ok {
			times[pid] = s.own
			p.sampled += max(s.own-p.times[pid], 0)
			tasks += s.threads
			memory += kilobytes(proc, pid+"/status", "RssAnon:", "RssShmem:")
		}
	}
	if memory > limit {
		// Forked processes share pages, which only this slower count divides.
		memory = 0
		for _, pid := range pids {
			share := kilobytes(proc, pid+"/smaps_rollup", "Pss_Anon:", "Pss_Shmem:")
			if share == 0 {
				share = kilobytes(proc, pid+"/status", "RssAnon:", "RssShmem:")
			}
			memory += share
		}
	}
	// Between fork and exec a child shows its parent's memory, so a figure
	// counts only when two samples in a row reach it.
	steady := min(memory, p.lastMemory)
	p.times, p.lastMemory = times, memory
	return steady, tasks
}

type stat struct {
	own, children time.Duration
	threads       int
}

func readStat(proc *os.Root, pid string) (stat, bool) {
	data, _ := proc.ReadFile(pid + "/stat")
	// The process chooses its name, so the fields are found from the end of that.
	text := string(data)
	fields := strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
	if len(fields) < 18 {
		return stat{}, false
	}
	field := func(number int) int { // as proc(5) numbers them
		n, _ := strconv.Atoi(fields[number-3])
		return n
	}
	return stat{time.Duration(field(14)+field(15)) * tick, time.Duration(field(16)+field(17)) * tick, field(20)}, true
}

// kilobytes sums the named lines of a file in /proc, in bytes.
func kilobytes(proc *os.Root, name string, keys ...string) (sum int64) {
	data, _ := proc.ReadFile(name)
	for line := range strings.Lines(string(data)) {
		if f := strings.Fields(line); len(f) == 3 && slices.Contains(keys, f[0]) {
			n, _ := strconv.ParseInt(f[1], 10, 64)
			sum += n << 10
		}
	}
	return sum
}
