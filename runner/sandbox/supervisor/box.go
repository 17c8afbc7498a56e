//go:build linux

package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/workspace"
)

// interval is how often a box with a running command is looked at.
const interval = 10 * time.Millisecond

// box belongs to the goroutine serve once it is open.
type box struct {
	spec     sandbox.Spec
	process  Process
	pipes    string
	control  *os.File
	reports  chan report
	calls    chan func()
	roots    map[string]*os.Root
	weight   *os.File
	gauges   gauges
	services []func() // each stops one

	started int
	running map[string]*command
	relays  []*os.File
	gone    bool  // the supervisor is
	fault   error // what went wrong on our side; it ends every command from then on
}

func (b *box) Start(c sandbox.Command) <-chan sandbox.Exit {
	done := make(chan sandbox.Exit, 1)
	b.calls <- func() { b.begin(c, done) }
	return done
}

func (b *box) Stop() {
	b.call(func() { b.endAll("") })
	b.stopServices()
}

func (b *box) Files(path string, use func(workspace.Place) error) (err error) {
	b.call(func() { err = b.files(path, use) })
	return err
}

func (b *box) Close() error {
	b.Stop()
	close(b.calls)
	for _, f := range b.relays {
		f.Close()
	}
	return b.release()
}

func (b *box) call(f func()) {
	done := make(chan struct{})
	b.calls <- func() { defer close(done); f() }
	<-done
}

func (b *box) files(path string, use func(workspace.Place) error) error {
	for _, dir := range b.process.Roots {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
			return b.gauges.exempt(func() error { return use(workspace.Place{Root: b.roots[dir], Path: rel}) })
		}
	}
	return fmt.Errorf("%s is not among the box's files", path)
}

func (b *box) serve() {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		var tick <-chan time.Time
		var reports <-chan report
		if len(b.running) > 0 {
			tick, reports = ticker.C, b.reports
		}
		select {
		case call, ok := <-b.calls:
			if !ok {
				return
			}
			call()
		case r, ok := <-reports:
			b.handle(r, ok)
		case <-tick:
			if len(b.reports) > 0 {
				continue // a command that has ended is not overdue
			}
			if limit := b.watch(false); limit != "" || b.fault != nil || b.gone {
				b.endAll(limit)
			}
		}
	}
}

// handle acts on a report that came unasked.
func (b *box) handle(r report, ok bool) {
	if !ok {
		b.gone = true
		b.endAll("")
		return
	}
	c := b.note(r)
	switch {
	case c == nil:
	case len(b.running) == 1:
		b.endAll("")
	default:
		// What it left running cannot be told from the others' processes.
		if limit := b.watch(true); limit != "" || b.gone {
			b.endAll(limit)
		} else {
			b.finish(c, "")
		}
	}
}

// note records a report, and returns the command that it says has ended.
func (b *box) note(r report) *command {
	c := b.running[r.id]
	if c == nil {
		return nil
	}
	c.releaseKeepers()
	if r.kind != "exit" {
		return nil
	}
	c.status, c.ended, c.processes = r.status, r.at, r.processes
	return c
}

// endAll kills every process but the supervisor, and finishes every command.
func (b *box) endAll(limit plan.Limit) {
	if len(b.running) == 0 {
		return
	}
	dead := b.sweep()
	limit = cmp.Or(limit, b.watch(true))
	if b.gone {
		hit, err := b.process.Ended()
		if limit = cmp.Or(limit, hit); limit == "" {
			b.fault = errors.Join(b.fault, err)
		}
	}
	for _, c := range slices.Collect(maps.Values(b.running)) {
		if !c.alone || c.ended.IsZero() {
			c.ended = dead
		}
		if b.gone {
			c.status = cmp.Or(c.status, sandbox.Killed) // its figures may be incomplete
		}
		b.finish(c, limit)
	}
}

// sweep returns when only the supervisor is left, and tells when the rest had
// been killed.
func (b *box) sweep() time.Time {
	swept := true
	for _, c := range b.running {
		swept = swept && c.alone && !c.ended.IsZero()
	}
	deadline := time.Now().Add(patience)
	if !swept {
		b.killAll(deadline)
	}
	dead := time.Now()
	for pause := 50 * time.Microsecond; !b.gone && len(b.gauges.others()) > 0; pause = min(2*pause, interval) {
		time.Sleep(pause)
		b.killAll(deadline)
	}
	return dead
}

// killAll has the supervisor signal all processes, which no fork can outrun,
// and reap them. It may first have to be freed from waiting for a command.
func (b *box) killAll(deadline time.Time) {
	if !b.gone {
		b.send("kill -9 -1; jobs >&2; echo sync")
	}
	for retry := time.NewTimer(0); !b.gone; {
		select {
		case r, ok := <-b.reports:
			if b.gone = !ok; r.kind == "sync" {
				return
			}
			b.note(r)
		case <-retry.C:
			if time.Now().After(deadline) {
				// Only the commands can have brought this about, so it is no fault.
				b.process.Kill()
				b.gone, b.process.Ended = true, func() (plan.Limit, error) { return plan.TimeLimit, nil }
			}
			b.gauges.killOthers()
			retry.Reset(interval)
		}
	}
}

// watch takes a reading, and returns the limit that the box has hit, if any.
func (b *box) watch(thorough bool) plan.Limit {
	limit, err := b.gauges.read(b.spec.Limits, thorough)
	if err != nil {
		// A container's group goes with its supervisor.
		if _, alive := readStat(b.gauges.proc, "1"); alive {
			b.fault = err
		} else {
			b.gone = true
		}
	}
	for _, c := range b.running {
		c.memory = max(c.memory, b.gauges.peak)
		switch {
		case limit != "":
		case c.processes > b.spec.Limits.Processes+len(b.running):
			limit = plan.ProcessLimit
		case c.output.Exceeded():
			limit = plan.OutputLimit
		case c.wall() > b.spec.Limits.Time:
			limit = plan.TimeLimit
		}
	}
	return limit
}
