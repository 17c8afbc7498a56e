package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"ork/runner/workspace"
)

// Lease is a job's hold on its GPUs. Its methods are for one goroutine.
type Lease struct {
	host Host
	held []held
}

type held struct {
	reading // the latest from before a pair
	lock    workspace.Lock
}

// Acquire takes the first n of some GPUs that are idle, all at once. It waits
// as long as it takes for other jobs of ork's, and boundedly for other programs.
// It calls waiting with each new reason to wait.
func (h Host) Acquire(ctx context.Context, among []Device, n int, waiting func(why string)) (*Lease, error) {
	l := &Lease{host: h}
	err := h.await(ctx, waiting, func() (obstacle, error) {
		found, err := l.take(ctx, among, n)
		if len(l.held) < n {
			l.Release() // two jobs that each kept some could wait for ever
		}
		return found, err
	})
	if err != nil {
		return nil, err
	}
	return l, nil
}

// take adds idle GPUs to the lease until it has n, or says what is in the way.
func (l *Lease) take(ctx context.Context, among []Device, n int) (obstacle, error) {
	var lent, used int
	var user string
	var failed error
	for _, d := range among {
		lock, err := l.host.lock(d.UUID)
		if errors.Is(err, workspace.ErrLocked) {
			lent++
			continue
		} else if err != nil {
			return obstacle{}, fmt.Errorf("locking %s: %w", d.UUID, err)
		}
		r, by, err := l.host.look(ctx, d.UUID)
		if err != nil || by != "" {
			lock.Release()
			if failed, user = errors.Join(failed, err), cmp.Or(user, by); err == nil {
				used++
			}
			continue
		}
		if l.held = append(l.held, held{r, lock}); len(l.held) == n {
			return obstacle{}, nil
		}
	}
	switch {
	case len(l.held)+lent >= n:
		return obstacle{why: "another job of ork's has it", ours: true}, nil
	case len(l.held)+lent+used >= n:
		return obstacle{why: user}, nil
	}
	return obstacle{}, cmp.Or(failed, fmt.Errorf("there are not %d GPUs", n))
}

// lock keeps a GPU from every other ork on the machine. /dev/shm is the folder
// that they all share, whatever their user, cache folder or private /tmp.
func (h Host) lock(uuid string) (workspace.Lock, error) {
	path := filepath.Join(h.Root, "dev/shm", "ork-"+uuid+".lock")
	// Another user's file there can be opened only to read, and without O_CREAT.
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err == nil {
		_ = f.Chmod(0o644) // against the umask; if it fails, the other user's error names the file
	} else if errors.Is(err, fs.ErrExist) {
		f, err = os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	}
	if err != nil {
		return workspace.Lock{}, err
	}
	return workspace.TryLockFile(f, workspace.Exclusive)
}

// Devices returns the GPUs that are held.
func (l *Lease) Devices() []Device {
	var devices []Device
	for _, d := range l.held {
		devices = append(devices, d.Device)
	}
	return devices
}

// Release gives the GPUs back.
func (l *Lease) Release() {
	for _, d := range l.held {
		d.lock.Release()
	}
	l.held = nil
}

// obstacle is a reason to wait. The zero value is none.
type obstacle struct {
	why  string
	ours bool // then it is sure to end
}

// await repeats try until nothing is in its way.
func (h Host) await(ctx context.Context, waiting func(why string), try func() (obstacle, error)) error {
	var last obstacle
	for since := time.Now(); ; {
		found, err := try()
		switch {
		case err != nil || found.why == "":
			return err
		case found.ours:
			since = time.Now()
		case time.Since(since) > h.Patience:
			return fmt.Errorf("%s, and still was after %s; stop that, or keep ork off this GPU with CUDA_VISIBLE_DEVICES", found.why, h.Patience)
		}
		if found != last {
			waiting(found.why)
		}
		last = found
		if err := h.pause(ctx); err != nil {
			return err
		}
	}
}

func (h Host) pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(h.Poll):
		return nil
	}
}
