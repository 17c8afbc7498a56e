package runner

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"ork/recipes/plan"
	"ork/runner/sandbox"
)

// end is one box's end of a socket pair, until the box comes for it. A box inherits
// no descriptor, and a relay could not carry any, so ork hands it over at a door.
type end struct {
	file *os.File
	door *net.UnixListener // nil until the box opens
	dir  string
	done chan struct{}
}

// showSocket gives a box the door to its end, if it names a socket.
func (t *trial) showSocket(spec *sandbox.Spec, box plan.Box) error {
	if box.Socket == "" {
		return nil
	}
	if t.ends[box.Name] == nil {
		files, err := socketPair()
		if err != nil {
			return err
		}
		for _, b := range t.plan.Boxes {
			if b.Socket == box.Socket { // of which there are two
				t.ends[b.Name], files = &end{file: files[0]}, files[1:]
			}
		}
	}
	e := t.ends[box.Name]
	if err := e.open(t.session.dir); err != nil {
		return fmt.Errorf("making the socket of the box %q: %w", box.Name, err)
	}
	spec.Mounts = append(spec.Mounts, sandbox.Mount{At: path.Dir(plan.SocketPath), Folder: e.dir, Large: true})
	return nil
}

func socketPair() ([]*os.File, error) {
	syscall.ForkLock.RLock() // so that no other box inherits them
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_SEQPACKET, 0)
	if err != nil {
		return nil, fmt.Errorf("joining two boxes by a socket, which takes Linux: %w", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return []*os.File{os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket")}, nil
}

func (e *end) open(scratch string) (err error) {
	if e.dir, err = os.MkdirTemp(scratch, "socket"); err != nil {
		return err
	}
	dir, err := os.Open(e.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	// The folder's own path may be too long for an address.
	name := path.Base(plan.SocketPath)
	if e.door, err = net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), name)}); err != nil {
		return err
	}
	e.door.SetUnlinkOnClose(false)
	e.done = make(chan struct{})
	go e.handOver()
	return errors.Join(dir.Chmod(0o755), os.Chmod(filepath.Join(e.dir, name), 0o666))
}

// handOver gives the end to the first caller, and keeps no copy, so that the other
// box sees it close when its holder is gone.
func (e *end) handOver() {
	defer close(e.done)
	defer e.file.Close()
	defer e.door.Close()
	if caller, err := e.door.AcceptUnix(); err == nil {
		// A caller that has left goes without.
		_, _, _ = caller.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(e.file.Fd())), nil)
		caller.Close()
	}
}

// close drops an end that was not taken. It may be called twice, and on nil.
func (e *end) close() {
	if e == nil {
		return
	}
	if e.door != nil {
		e.door.Close()
		<-e.done
	}
	e.file.Close()
}

// closeSockets is for when the boxes have been closed.
func (t *trial) closeSockets() (err error) {
	for _, e := range t.ends {
		e.close()
		err = errors.Join(err, os.RemoveAll(e.dir))
	}
	return err
}

func checkSockets(p *plan.Plan) error {
	boxes := map[string]int{}
	for _, b := range p.Boxes {
		boxes[b.Socket]++
	}
	for name, n := range boxes {
		if name != "" && n != 2 {
			return fmt.Errorf("the socket %q needs two boxes", name)
		}
	}
	return nil
}
