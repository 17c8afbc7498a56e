//go:build linux

// Package census tells from the host which processes a container has, and what they
// have used. It reads only what any user may, and nothing that the container can forge.
package census

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ork/runner/sandbox/cgroup"
)

// Group is the control group of a running container.
type Group struct {
	first int // its first process
	depth int // of its PID namespace, below ours
	procs string
	meter *cgroup.Meter
}

var errShared = errors.New("the container shares a PID namespace; have the engine give each container its own")

// ownsNamespace reports whether a process with these ids is the first of a namespace below ours.
func ownsNamespace(ids []string) bool { return len(ids) > 1 && ids[len(ids)-1] == "1" }

// Open finds the group of the container with this id, given its first process. It refuses
// one that shares a PID namespace, where a signal sent from inside would reach others.
func Open(pid int, id string) (*Group, error) {
	const mounted = "/sys/fs/cgroup"
	ids := readProcess(pid).ids
	if len(ids) > 0 && !ownsNamespace(ids) {
		return nil, errShared
	}
	listed, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	for line := range strings.Lines(string(listed)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(ids) == 0 || len(fields) < 3 || !strings.Contains(fields[2], id) {
			continue
		}
		top, own := cgroup.Mounted(mounted), fields[2]
		// Where ork is in a container itself, the host's groups are not mounted.
		for _, dirs := range []cgroup.Dirs{
			{Memory: filepath.Join(top.Memory, own), Pids: filepath.Join(top.Pids, own), CPU: filepath.Join(top.CPU, own)},
			cgroup.Mounted(fmt.Sprintf("/proc/%d/root%s", pid, mounted)),
		} {
			var meter *cgroup.Meter
			if meter, err = cgroup.OpenMeter(dirs); err == nil {
				return &Group{pid, len(ids) - 1, filepath.Join(dirs.Pids, "cgroup.procs"), meter}, nil
			}
		}
	}
	return nil, errors.Join(errors.New("the container's processes are out of ork's sight: they must run on this machine, and ork must see the host's /proc and /sys/fs/cgroup"), err)
}

// Close releases the group's files.
func (g *Group) Close() { g.meter.Close() }

// Usage takes a reading, which is zero once the container has ended.
func (g *Group) Usage() cgroup.Usage {
	usage, err := g.meter.Read()
	if err != nil {
		return cgroup.Usage{}
	}
	return usage
}

// Alive reports whether the container's first process is.
func (g *Group) Alive() bool { return slices.Contains(g.members(), strconv.Itoa(g.first)) }

func (g *Group) members() []string {
	listed, _ := os.ReadFile(g.procs) // a group that is gone has none
	return strings.Fields(string(listed))
}

type process struct {
	parent, session int
	ids             []string // in each PID namespace, from ours inward
	inside          string   // its id in the container
	first           bool
}

// Processes are a container's, by their ids on the host.
type Processes map[int]process

// Processes lists them. They are not settled if one ended meanwhile, since it may
// have left a child that is not listed.
func (g *Group) Processes() (all Processes, settled bool) {
	all, settled = Processes{}, true
	for _, member := range g.members() {
		pid, _ := strconv.Atoi(member)
		p := readProcess(pid)
		if len(p.ids) <= g.depth || p.ids[g.depth] == "0" {
			settled = false
			continue
		}
		// It may be in a namespace deeper still, where its id would name another process.
		p.inside, p.first = p.ids[g.depth], pid == g.first
		all[pid] = p
	}
	return all, settled
}

// readProcess gives no ids for one that has ended.
func readProcess(pid int) (p process) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(status)) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case fields[0] == "PPid:":
			p.parent, _ = strconv.Atoi(fields[1])
		case fields[0] == "NSsid:":
			p.session, _ = strconv.Atoi(fields[1])
		case fields[0] == "NSpid:":
			p.ids = fields[1:]
		}
	}
	return p
}

// Apart is a snapshot of all but a command and its descendants. Once the command is killed,
// no line of parents leads to it, so its family can only be told by who is not of it.
func (all Processes) Apart(command int) Snapshot {
	s := Snapshot{pids: map[int]bool{}, sessions: map[int]bool{}}
	for pid, p := range all {
		if !all.descends(pid, func(at int) bool { return at == command }) {
			s.pids[pid], s.sessions[p.session] = true, true
		}
	}
	// What the family has let go of may still share a session with it.
	for pid, p := range all {
		if !s.pids[pid] {
			delete(s.sessions, p.session)
		}
	}
	return s
}

// Since returns the ids, in the container, of the processes that do not stem from those of
// a snapshot. Each command has a session of its own, and none can join an older one.
func (all Processes) Since(before Snapshot) []string {
	var ids []string
	for pid, p := range all {
		if !p.first && !all.descends(pid, func(at int) bool { return before.pids[at] || before.sessions[all[at].session] }) {
			ids = append(ids, p.inside)
		}
	}
	return ids
}

// descends reports whether a process or one of its ancestors is marked. The first
// process adopts every orphan, so it is no one's ancestor here.
func (all Processes) descends(pid int, marked func(pid int) bool) bool {
	for range len(all) { // parents that were read at different times may form a ring
		p, ours := all[pid]
		if !ours || p.first {
			break
		}
		if marked(pid) {
			return true
		}
		pid = p.parent
	}
	return false
}

// Snapshot is what a container had at one moment.
type Snapshot struct {
	pids      map[int]bool // which count even if their session does not
	sessions  map[int]bool
	listeners []string
}

// Snapshot takes one.
func (g *Group) Snapshot() Snapshot {
	s := Snapshot{sessions: map[int]bool{}, listeners: g.listeners()}
	all, _ := g.Processes()
	for _, p := range all {
		s.sessions[p.session] = true
	}
	return s
}

// Serves reports whether a socket is listening that was not before.
func (g *Group) Serves(before Snapshot) bool {
	return slices.ContainsFunc(g.listeners(), func(inode string) bool { return !slices.Contains(before.listeners, inode) })
}

// listeners returns the inodes of the sockets that wait for callers.
func (g *Group) listeners() []string {
	var inodes []string
	for _, table := range []struct {
		name, waiting string // as the fourth column says it
		inode         int    // its column
	}{{"tcp", "0A", 9}, {"tcp6", "0A", 9}, {"udp", "07", 9}, {"udp6", "07", 9}, {"unix", "00010000", 6}} {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", g.first, table.name)) // a kernel may lack IPv6
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > table.inode && fields[3] == table.waiting {
				inodes = append(inodes, fields[table.inode])
			}
		}
	}
	return inodes
}
