//go:build linux

package supervisor

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/sandbox/cgroup"
	"ork/runner/workspace"
)

// gauges read a box from outside.
type gauges struct {
	pid   int
	proc  *os.Root // the box's own /proc
	tmpfs []*os.File
	meter *cgroup.Meter // nil where rusage has to do
	polls polls
	upper upperFolder

	exempted int64        // bytes of files that the commands did not write
	start    cgroup.Usage // before the first command
	seen     cgroup.Usage // the latest reading
	maxCache int64
	maxFiles int64
	oldPeak  int64 // the peak of commands that have ended

	cpu  time.Duration // so far
	peak int64         // of memory and files together
}

func (g *gauges) open(root string, p Process) (err error) {
	g.pid, g.upper.dir = p.Pid, p.Upper
	if g.proc, err = os.OpenRoot(root + "/proc"); err != nil {
		return err
	}
	for _, dir := range p.Tmpfs {
		f, err := os.Open(root + dir)
		if err != nil {
			return err
		}
		g.tmpfs = append(g.tmpfs, f)
	}
	if p.Cgroup != nil {
		g.meter, err = cgroup.OpenMeter(p.Cgroup())
	}
	return err
}

func (g *gauges) close() {
	for _, f := range g.tmpfs {
		f.Close()
	}
	if g.proc != nil {
		g.proc.Close()
	}
	if g.meter != nil {
		g.meter.Close()
	}
}

// zero leaves the box's start-up out of all that is read from now on.
func (g *gauges) zero() (err error) {
	g.upper.measure(true)
	g.exempted += g.files()
	if g.meter == nil {
		g.polls.tally(g.pid, g.proc)
		g.cpu = g.polls.cpu()
		return nil
	}
	g.start, err = g.meter.Read()
	g.seen, g.cpu, g.maxCache = g.start, g.start.CPU, g.start.Cache
	return err
}

// restart keeps a limit that one command hit from being blamed on the next.
func (g *gauges) restart() {
	g.oldPeak = g.peak
	_, _ = g.read(plan.Limits{}, true) // if this fails, so will the next
}

// exempt leaves what write adds to the box's files out of the readings.
func (g *gauges) exempt(write func() error) error {
	g.upper.measure(true)
	before := g.files()
	err := write()
	g.upper.measure(true)
	g.exempted += g.files() - before
	return err
}

// files returns the bytes that the commands have written and not removed.
func (g *gauges) files() int64 {
	used := g.upper.size - g.exempted
	for _, f := range g.tmpfs {
		var fs unix.Statfs_t
		if unix.Fstatfs(int(f.Fd()), &fs) == nil {
			used += int64(fs.Blocks-fs.Bfree)*int64(fs.Bsize) + int64(fs.Files-fs.Ffree)*workspace.EntryCost //nolint:unconvert // Bsize's type depends on the platform
		}
	}
	return used
}

// read updates cpu and peak, and returns the limit that has been hit, if any.
func (g *gauges) read(limits plan.Limits, thorough bool) (plan.Limit, error) {
	var memory int64
	var tasks int
	var refused, killed bool
	var failed error
	if g.meter == nil {
		memory, tasks = g.poll(limits, thorough)
	} else if u, err := g.meter.Read(); err == nil {
		memory, tasks = g.account(u, limits, thorough), int(u.Tasks-g.start.Tasks)
		refused, killed = u.RefusedForks > g.seen.RefusedForks, u.OOMKills > g.seen.OOMKills
		g.seen = u
	} else {
		failed = err
		g.upper.measure(true)
	}
	switch {
	case g.files() > limits.Disk:
		return plan.DiskLimit, failed
	case refused || tasks > limits.Processes+1: // one may be a background command's shell
		return plan.ProcessLimit, nil
	case killed || memory > limits.Memory:
		return plan.MemoryLimit, nil
	}
	return "", failed
}

// account takes in a reading of the group, and returns the memory that counts
// against the limit.
//
// The page cache is left out, since it is charged to whichever side read a file
// first. The kernel's peak includes it, so each reading takes off the most that
// it has been so far, and the highest of those results stands.
func (g *gauges) account(u cgroup.Usage, limits plan.Limits, thorough bool) int64 {
	base := g.start.Memory - g.start.Cache
	g.maxCache = max(g.maxCache, u.Cache)
	now := u.Memory - u.Cache - base
	g.cpu, g.peak = u.CPU, max(g.peak, now, u.Peak-g.maxCache-base, sandbox.MinMemory)

	// Files are charged as memory, so below this there is no need to count them.
	if g.peak > min(limits.Disk, limits.Memory)/2 {
		g.upper.measure(thorough || now-g.files() > limits.Memory)
	}
	files := max(g.files(), 0)
	g.maxFiles = max(g.maxFiles, files)
	if g.peak > g.oldPeak {
		return max(now-files, g.peak-g.maxFiles)
	}
	return now - files
}

// poll is account for a box with no group.
func (g *gauges) poll(limits plan.Limits, thorough bool) (memory int64, tasks int) {
	memory, tasks = g.polls.sample(g.proc, g.others(), limits.Memory)
	if largest := g.polls.largest; thorough {
		if g.polls.tally(g.pid, g.proc); g.polls.largest > largest {
			memory = max(memory, g.polls.largest)
		}
	}
	if held := max(memory, g.polls.largest); held > 0 {
		g.peak = max(g.peak, held+max(g.files(), 0), sandbox.MinMemory)
	}
	g.cpu = max(g.cpu, g.polls.cpu())
	return memory, tasks
}

// upperFolder is where an overlay keeps its writes, if that is on the host.
type upperFolder struct {
	dir  string
	size int64
	next time.Time
}

// measure updates size, but spends at most a fifth of the time on it unless forced.
func (u *upperFolder) measure(force bool) {
	if began := time.Now(); u.dir != "" && (force || began.After(u.next)) {
		u.size = workspace.Size(u.dir)
		u.next = began.Add(5 * time.Since(began))
	}
}
