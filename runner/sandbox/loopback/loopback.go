//go:build linux

// Package loopback listens on the loopback of a box, from outside it.
//
// A socket belongs for good to the network namespace in which it was made, but
// only root may enter a container's. So a brief program in the box makes one and
// sends it out. Nothing stays behind in the box to be counted, or to be killed.
package loopback

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"ork/runner/workspace"
)

// The names of the program and of the socket that it sends to.
const (
	programFile = "send-socket"
	inboxFile   = "inbox"
)

// Listen listens on a free port. The box must see the folder outside as inside,
// and run must have its shell run a line and wait for that. No code of a
// repository's may have run in the box yet.
func Listen(outside, inside string, run func(script string) error) (net.Listener, error) {
	defer os.Remove(filepath.Join(outside, inboxFile))
	defer os.Remove(filepath.Join(outside, programFile))
	inbox, err := openInbox(outside)
	if err != nil {
		return nil, err
	}
	defer inbox.Close()
	if err := writeProgram(filepath.Join(outside, programFile), path.Join(inside, inboxFile)); err != nil {
		return nil, err
	}
	if err := run(path.Join(inside, programFile) + " 3>&- 4>&-"); err != nil {
		return nil, err
	}
	socket, err := receive(inbox)
	if err != nil {
		return nil, fmt.Errorf("the box sent no socket: %w", err)
	}
	defer socket.Close()
	fd := int(socket.Fd())
	if err := errors.Join(unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}), unix.Listen(fd, unix.SOMAXCONN)); err != nil {
		return nil, err
	}
	return net.FileListener(socket)
}

func openInbox(folder string) (*os.File, error) {
	dir, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	inbox := os.NewFile(uintptr(fd), inboxFile)
	// The folder's own path may be too long for a socket's address.
	name := fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), inboxFile)
	if err = unix.Bind(fd, &unix.SockaddrUnix{Name: name}); err == nil {
		err = errors.Join(os.Chmod(name, 0o600), workspace.Give(func(uid, gid int) error { return os.Chown(name, uid, gid) }))
	}
	if err != nil {
		inbox.Close()
		return nil, err
	}
	return inbox, nil
}

func writeProgram(name, inbox string) error {
	code, err := program(inbox)
	if err != nil {
		return err
	}
	// A child forked while the file is open for writing would keep it from running.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return errors.Join(os.WriteFile(name, code, 0o555), os.Chmod(name, 0o555))
}

func receive(inbox *os.File) (*os.File, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(int(inbox.Fd()), make([]byte, 1), control, unix.MSG_DONTWAIT|unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return nil, errors.Join(errors.New("its message is empty"), err)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(fds) == 0 {
		return nil, errors.Join(errors.New("its message holds no descriptor"), err)
	}
	return os.NewFile(uintptr(fds[0]), "socket"), nil
}
