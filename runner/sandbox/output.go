package sandbox

import (
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"ork/recipes/plan"
)

// Output takes in what a command prints, up to a limit on both streams together.
type Output struct {
	left           atomic.Int64
	sum            *plan.TextSum
	stdout, stderr tail
	pipes          []*os.File
	reading        sync.WaitGroup
	errs           [2]error
}

// Capture reads a command's streams, which are pipes that support deadlines,
// until Finish. Standard output is also written to keep. Either of stdout and
// keep may be nil.
func Capture(stdout, stderr, keep *os.File, limit int64) *Output {
	o := &Output{sum: plan.NewTextSum()}
	o.left.Store(limit)
	all := []io.Writer{&o.stdout, o.sum}
	if keep != nil {
		all = append(all, keep)
	}
	writers := []io.Writer{io.MultiWriter(all...), &o.stderr}
	for i, pipe := range []*os.File{stdout, stderr} {
		if pipe != nil {
			o.pipes = append(o.pipes, pipe)
			o.reading.Go(func() { o.errs[i] = o.drain(pipe, writers[i]) })
		}
	}
	return o
}

// Exceeded reports whether the command has printed too much.
func (o *Output) Exceeded() bool { return o.left.Load() < 0 }

func (o *Output) drain(pipe *os.File, w io.Writer) error {
	buf := make([]byte, 32<<10)
	for read := pipe.Read; !o.Exceeded(); {
		n, err := read(buf)
		o.left.Add(int64(-n))
		if _, err := w.Write(buf[:n]); err != nil {
			return err
		}
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			read = func(p []byte) (int, error) { return readNow(pipe, p) }
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
	return nil
}

// readNow reads what is already in a pipe. Waiting for its end would let a
// stray process that holds it open hang the trial.
func readNow(pipe *os.File, p []byte) (n int, err error) {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return 0, err
	}
	err = conn.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), p) })
	if err == nil && n <= 0 {
		return 0, io.EOF
	}
	return n, err
}

// Finish closes the streams, and enters what they held in the result.
func (o *Output) Finish(r *plan.StepResult) error {
	for _, pipe := range o.pipes {
		defer pipe.Close()
		if err := pipe.SetReadDeadline(time.Now()); err != nil {
			return err
		}
	}
	o.reading.Wait()
	r.Stdout, r.Stderr, r.Sum = o.stdout.String(), o.stderr.String(), o.sum.String()
	if r.Limit == "" && o.Exceeded() {
		r.Limit = plan.OutputLimit
	}
	return errors.Join(o.errs[:]...)
}

// tail keeps the last plan.TailSize bytes.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	last := p[max(0, len(p)-plan.TailSize):]
	drop := max(0, len(t.kept)+len(last)-plan.TailSize)
	t.kept = append(append(t.kept[:0], t.kept[drop:]...), last...)
	return len(p), nil
}

// String is valid UTF-8, so that a result reads the same after it has travelled.
func (t *tail) String() string { return strings.ToValidUTF8(string(t.kept), "?") }
