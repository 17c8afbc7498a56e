package gpu

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// idleUtilisation is the percentage that a display or a monitor may take.
const idleUtilisation = 5

// AwaitIdle comes before a pair. It waits, boundedly, until no other program
// uses the GPUs.
func (l *Lease) AwaitIdle(ctx context.Context, waiting func(why string)) error {
	return l.host.await(ctx, waiting, func() (obstacle, error) {
		for i, d := range l.held {
			r, user, err := l.host.look(ctx, d.UUID)
			if err != nil || user != "" {
				return obstacle{why: user}, err
			}
			l.held[i].reading = r
		}
		return obstacle{}, nil
	})
}

// Check comes after a pair, when all of its processes are dead. It returns each
// GPU's clocks, or why the pair cannot be trusted.
//
// It looks only at the state that a GPU is left in. A kernel that crashes takes
// down its own context and nothing else, so that stays the candidate's doing.
func (l *Lease) Check(ctx context.Context) ([]Clocks, error) {
	clocks := make([]Clocks, len(l.held))
	for look, began := 0, time.Now(); ; look++ {
		// A slow answer tells of the moment at which it was asked for.
		settled := time.Since(began) > l.host.Lag
		var user string
		for i, before := range l.held {
			r, by, err := l.host.look(ctx, before.UUID)
			if err != nil {
				return nil, err
			}
			if r.eccErrors > before.eccErrors {
				return nil, fmt.Errorf("%s had uncorrected memory errors (%d, up from %d); reset or replace it", r.UUID, r.eccErrors, before.eccErrors)
			}
			if user = cmp.Or(user, by); look == 0 {
				clocks[i] = r.clocks
			}
		}
		switch {
		case user == "":
			return clocks, nil
		case settled:
			return nil, fmt.Errorf("%s, which began during the pair", user)
		}
		if err := l.host.pause(ctx); err != nil {
			return nil, err
		}
	}
}

// look reads a GPU that is fit for use, and says who is using it, if anyone.
func (h Host) look(ctx context.Context, uuid string) (r reading, user string, err error) {
	if r, err = h.read(ctx, uuid); err != nil || r.unfit != nil {
		return r, "", cmp.Or(err, r.unfit)
	}
	pids, err := h.processes(ctx, uuid)
	switch {
	case len(pids) > 0:
		user = fmt.Sprintf("%s is in use by process %s", uuid, strings.Join(pids, ", "))
	case r.utilisation > idleUtilisation && !h.seesAllProcesses():
		user = uuid + " is in use by a process outside ork's container"
	}
	return r, user, err
}

// seesAllProcesses reports whether ork is in the machine's first process
// namespace. In any other, nvidia-smi may leave out the processes outside it.
func (h Host) seesAllProcesses() bool {
	const first = "pid:[4026531836]" // the kernel's PROC_PID_INIT_INO
	namespace, _ := os.Readlink(filepath.Join(h.Root, "proc/self/ns/pid"))
	return namespace == first
}
