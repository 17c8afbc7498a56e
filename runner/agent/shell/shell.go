// Package shell runs an agent's commands, inside its box.
package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Command is a script for bash, or for sh in an image that lacks it.
type Command struct {
	Script, Dir    string
	Env            []string // all of it
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// wrapper kills its process group when descriptor 3 closes. So what a command
// started ends with it, and also if the agent is killed.
const wrapper = `{ read -r _ <&3; kill -9 0; } >&- 2>&- <&- &
exec "$(command -v bash || echo /bin/sh)" -c "$1" 3<&-`

// Run returns the command's exit code, or ctx's error if that ended it.
func (c Command) Run(ctx context.Context) (exit int, err error) {
	lifeline, held, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer lifeline.Close()
	defer held.Close()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", wrapper, "sh", c.Script)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, c.Stdin, c.Stdout, c.Stderr
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{lifeline}, &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // for output, which a process in the background can hold open
	err = cmd.Run()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok {
		if status := ended.Sys().(syscall.WaitStatus); status.Signaled() {
			return 128 + int(status.Signal()), ctx.Err()
		}
		return ended.ExitCode(), nil
	} else if errors.Is(err, exec.ErrWaitDelay) {
		return 0, nil
	}
	return 0, err
}
