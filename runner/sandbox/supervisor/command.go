//go:build linux

package supervisor

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"ork/recipes/plan"
	"ork/runner/sandbox"
)

type command struct {
	id      string
	done    chan<- sandbox.Exit
	alone   bool // nothing else runs, so all processes die with it
	output  *sandbox.Output
	keepers []*os.File // hold its pipes open until it has opened them

	began, ended time.Time
	cpuBefore    time.Duration
	status       int
	processes    int // in the box as it ended
	memory       int64
}

func (c *command) wall() time.Duration {
	if c.ended.IsZero() {
		return time.Since(c.began)
	}
	return c.ended.Sub(c.began)
}

func (c *command) releaseKeepers() {
	for _, f := range c.keepers {
		f.Close()
	}
	c.keepers = nil
}

func (b *box) begin(spec sandbox.Command, done chan<- sandbox.Exit) {
	if b.gone || b.fault != nil {
		spec.ClosePipes()
		done <- sandbox.Exit{Result: plan.StepResult{Exit: sandbox.Killed}, Err: b.fault}
		return
	}
	b.started++
	c := &command{id: strconv.Itoa(b.started), done: done, status: sandbox.Killed, alone: !spec.Background && len(b.running) == 0}
	redirect, err := b.connect(c, spec)
	if err != nil {
		spec.ClosePipes()
		c.releaseKeepers()
		done <- sandbox.Exit{Err: err}
		return
	}
	script := b.script(c, spec, redirect)
	if len(b.running) == 0 && b.started > 1 {
		b.gauges.restart()
	}
	b.running[c.id] = c
	c.cpuBefore, c.began = b.gauges.cpu, time.Now()
	b.send(script)
}

// connect makes the command's streams, and returns how the shell opens them.
func (b *box) connect(c *command, spec sandbox.Command) (string, error) {
	stdin := "/dev/null"
	if spec.Stdin != "" {
		stdin = spec.Stdin
	}
	stderr, err := b.makePipe(c.id + ".err")
	if err != nil {
		return "", err
	}
	var stdout *os.File
	if spec.WritePipe == nil {
		stdout, err = b.makePipe(c.id + ".out")
	} else {
		err = b.relay(c, ".out", os.O_RDONLY, spec.WritePipe)
	}
	if err == nil && spec.ReadPipe != nil {
		stdin = PipeDir + "/" + c.id + ".in"
		err = b.relay(c, ".in", os.O_WRONLY, spec.ReadPipe)
	}
	if err != nil {
		stdout.Close()
		stderr.Close()
		return "", err
	}
	c.output = sandbox.Capture(stdout, stderr, spec.Stdout, b.spec.Limits.Output)
	return fmt.Sprintf("2>%s/%s.err >%[1]s/%[2]s.out <%s", PipeDir, c.id, quote(stdin)), nil
}

// relay joins a stream to a pipe outside. Either end's closing reaches the other.
func (b *box) relay(c *command, stream string, flag int, outside *os.File) error {
	keeper, err := b.makePipe(c.id + stream)
	if err != nil {
		return err
	}
	c.keepers = append(c.keepers, keeper)
	inside, err := b.openPipe(c.id+stream, flag)
	if err != nil {
		return err
	}
	b.relays = append(b.relays, inside, outside)
	from, to := inside, outside
	if flag == os.O_WRONLY {
		from, to = outside, inside
	}
	go func() {
		defer to.Close()
		defer from.Close()
		// A broken pipe is for the commands to notice. The wrappers keep Copy
		// to plain reads and writes, which closing interrupts.
		_, _ = io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
	}()
	return nil
}

// script returns the line that has the supervisor run a command.
func (b *box) script(c *command, spec sandbox.Command, redirect string) string {
	var s strings.Builder
	// A shell ignores these two signals in the background; some let that be undone.
	fmt.Fprintf(&s, "(trap - INT QUIT; exec 3>&1 %s; ", redirect)
	if len(c.keepers) > 0 {
		fmt.Fprintf(&s, "echo open %s >&3; ", c.id)
	}
	fmt.Fprintf(&s, "exec 3>&-; cd %s || exit; unset OLDPWD; ", plan.WorkDir)
	for _, name := range slices.Sorted(maps.Keys(b.spec.Env)) {
		fmt.Fprintf(&s, "export %s; ", quote(name+"="+b.spec.Env[name]))
	}
	fmt.Fprintf(&s, "exec /bin/sh -c %s)", quote(spec.Script))
	switch {
	case spec.Background:
		return fmt.Sprintf("{ %s; echo exit %s $?; } &", &s, c.id)
	case c.alone:
		// The clock stops at this report, so the killing comes before it.
		return fmt.Sprintf("%s; status=$?; set -- /proc/[0-9]*; kill -9 -1; echo exit %s $status $#", &s, c.id)
	}
	return fmt.Sprintf("%s; echo exit %s $?", &s, c.id)
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

func (b *box) finish(c *command, limit plan.Limit) {
	delete(b.running, c.id)
	c.releaseKeepers()
	result := plan.StepResult{Exit: c.status, Limit: limit, Wall: c.wall(), CPU: b.gauges.cpu - c.cpuBefore, Memory: c.memory}
	err := c.output.Finish(&result)
	c.done <- sandbox.Exit{Result: result, Err: errors.Join(b.fault, err)}
}
