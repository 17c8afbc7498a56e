package none

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/workspace"
)

// wrapper runs the command $1 once descriptor 4 gives a line. On descriptor 3 it
// reports the id of the subshell that waits for the command, and then its
// status. If ork dies descriptor 5 closes, and it kills its process group.
const wrapper = `{ read -r _ <&5; kill -9 0; } >&- 2>&- 3>&- &
exec 8>&2 2>/dev/null; (
	/bin/sh -c 'echo $PPID' >&3; read -r _ <&4
	(exec /bin/sh -c "$1" 2>&8 3>&- 4<&- 5<&- 8>&-); echo $? >&3; read -r _ <&4
); exit`

type box struct {
	dir      string
	lock     workspace.Lock
	root     *os.Root
	env      []string
	limits   plan.Limits
	exempted atomic.Int64
	stopped  context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
	services []func() // each stops one
}

func (b *box) Start(c sandbox.Command) <-chan sandbox.Exit {
	done := make(chan sandbox.Exit, 1)
	b.running.Go(func() {
		result, err := b.run(c)
		done <- sandbox.Exit{Result: result, Err: err}
	})
	return done
}

func (b *box) Stop() {
	b.stop()
	b.running.Wait()
	for _, stop := range b.services {
		stop()
	}
}

func (b *box) Files(path string, use func(workspace.Place) error) error {
	before := workspace.Size(b.dir)
	err := use(workspace.Place{Root: b.root, Path: path[1:]})
	b.exempted.Add(workspace.Size(b.dir) - before)
	return err
}

func (b *box) Close() error {
	b.Stop()
	defer b.lock.Release()
	if b.root != nil {
		b.root.Close()
	}
	if err := workspace.Remove(b.dir); !inUse(err) {
		return err
	}
	return nil // the folder's next box removes the rest, or a sweep
}

// inUse reports whether an error shows that someone else makes files in a box. A daemon
// outlives its command here, and Go starts one for its telemetry in every fresh home.
func inUse(err error) bool { return errors.Is(err, fs.ErrExist) }

// pipes makes pipes until one fails, and closes them all at once.
type pipes struct {
	files []*os.File
	err   error
}

func (p *pipes) make() (r, w *os.File) {
	if p.err == nil {
		r, w, p.err = os.Pipe()
		p.files = append(p.files, r, w)
	}
	return r, w
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}

func (b *box) run(c sandbox.Command) (plan.StepResult, error) {
	p := pipes{files: []*os.File{c.ReadPipe, c.WritePipe}}
	defer func() { closeAll(p.files...) }()
	stderr, stderrEnd := p.make()
	reports, reportsEnd := p.make()
	gateEnd, gate := p.make()
	lifelineEnd, _ := p.make()
	stdout, stdoutEnd := (*os.File)(nil), c.WritePipe
	if stdoutEnd == nil {
		stdout, stdoutEnd = p.make()
	}
	if p.err != nil {
		return plan.StepResult{}, p.err
	}
	cmd := exec.Command("/bin/sh", "-c", wrapper, "sh", c.Script)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = filepath.Join(b.dir, plan.WorkDir), b.env, &syscall.SysProcAttr{Setsid: true}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = stdoutEnd, stderrEnd, []*os.File{reportsEnd, gateEnd, lifelineEnd}
	if c.ReadPipe != nil {
		cmd.Stdin = c.ReadPipe
	} else if c.Stdin != "" {
		f, err := b.root.Open(c.Stdin[1:])
		if err != nil {
			return plan.StepResult{Exit: 2, Stderr: "cannot open " + c.Stdin}, nil // as the shell in a real box would end
		}
		defer f.Close()
		cmd.Stdin = f
	}
	if err := cmd.Start(); err != nil {
		return plan.StepResult{}, err
	}
	closeAll(c.ReadPipe, stdoutEnd, stderrEnd, reportsEnd, gateEnd, lifelineEnd)
	output := sandbox.Capture(stdout, stderr, c.Stdout, b.limits.Output)
	result, err := b.await(cmd, gate, bufio.NewReader(reports), output)
	return result, errors.Join(err, output.Finish(&result))
}

// await waits for the command's end or a limit, and kills its process group.
func (b *box) await(cmd *exec.Cmd, gate *os.File, reports *bufio.Reader, output *sandbox.Output) (plan.StepResult, error) {
	var waiter int
	_, err := fmt.Fscanln(reports, &waiter)
	began := time.Now()
	_, _ = gate.WriteString("\n") // if the wrapper is gone, its reports end
	ended := make(chan plan.StepResult, 1)
	go func() {
		r := plan.StepResult{Exit: sandbox.Killed}
		_, _ = fmt.Fscanln(reports, &r.Exit) // there is no report if the command killed its parent
		r.Wall = time.Since(began)
		ended <- r
	}()

	result := plan.StepResult{Exit: sandbox.Killed}
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	nextSize := began.Add(time.Second) // walking the folder would disturb a short command
	for result.Wall == 0 {
		select {
		case result = <-ended:
		case <-b.stopped.Done():
			result.Wall = time.Since(began)
		case now := <-ticker.C:
			full := false
			if now.After(nextSize) {
				full, nextSize = b.full(), time.Now().Add(time.Second)
			}
			if full || output.Exceeded() || now.Sub(began) > b.limits.Time {
				result.Wall = time.Since(began)
			}
		}
	}
	if result.CPU, result.Memory = endGroup(cmd, waiter); result.Memory > 0 {
		result.Memory = max(result.Memory, sandbox.MinMemory)
	}
	switch {
	case b.full():
		result.Limit = plan.DiskLimit
	case result.Memory > b.limits.Memory:
		result.Limit = plan.MemoryLimit
	case result.Wall > b.limits.Time:
		result.Limit = plan.TimeLimit
	}
	return result, err
}

func (b *box) full() bool { return workspace.Size(b.dir)-b.exempted.Load() > b.limits.Disk }
