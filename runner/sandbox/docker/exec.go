//go:build linux

package docker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/sandbox/census"
	"ork/runner/workspace"
)

// ownTime is how long the engine may take over a command that does next to nothing.
const ownTime = 10 * time.Second

// command is a program to run in a system.
type command struct {
	args      []string
	user, dir string
	env       map[string]string
	time      time.Duration
	// own marks a command of ours, which is brief, and is not itself held to limits.
	own bool
}

func (s *system) Exec(ctx context.Context, step plan.Step) (plan.StepResult, error) {
	if s.group == nil {
		return stopped(), nil
	}
	c := command{args: shell(step.Command), user: step.User, dir: step.Dir, env: maps.Clone(s.env), time: cmp.Or(step.Time, s.spec.Limits.Time)}
	maps.Copy(c.env, step.Env)
	before := s.group.Snapshot()
	result, err := s.insist(ctx, c, step.Patience)
	if err != nil || s.group == nil {
		return result, err
	}
	if step.Strays == plan.KillStrays || step.Strays == plan.KeepServers && !s.group.Serves(before) {
		if dead, err := s.killSince(ctx, before); err != nil || !dead {
			result.Limit = plan.ProcessLimit
			return result, err
		}
	}
	if s.overfull(ctx) {
		result.Limit, err = plan.DiskLimit, s.Stop()
	}
	return result, err
}

func stopped() plan.StepResult {
	return plan.StepResult{Exit: sandbox.Killed, Stderr: "the container has stopped"}
}

// insist repeats a command until it ends well, or the patience for it has passed.
func (s *system) insist(ctx context.Context, c command, patience time.Duration) (plan.StepResult, error) {
	deadline := time.Now().Add(patience)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		last := !time.Now().Before(deadline)
		result, err := s.run(ctx, c)
		if err != nil || result.OK() || last || s.group == nil {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (s *system) asRoot(ctx context.Context, script string) error {
	_, err := s.run(ctx, command{args: shell(script), user: "0:0", dir: "/", time: ownTime, own: true})
	return err
}

func (s *system) run(ctx context.Context, c command) (plan.StepResult, error) {
	result, err := s.watch(ctx, c)
	if ctx.Err() != nil || s.group == nil || err == nil && s.group.Alive() {
		return result, cmp.Or(ctx.Err(), err)
	}
	// Root can end its own container, which must not void the trial.
	if !s.ends(ctx) {
		return result, err
	}
	s.detach()
	return stopped(), nil
}

// watch runs a command and holds it to its limits.
func (s *system) watch(ctx context.Context, c command) (result plan.StepResult, err error) {
	created, err := s.client.ContainerExecCreate(ctx, s.id, container.ExecOptions{
		Cmd: c.args, User: c.user, WorkingDir: c.dir, Env: variables(c.env), AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return result, err
	}
	before, began := s.group.Usage(), time.Now()
	l, err := s.listen(ctx, created.ID)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, l.finish(&result)) }()
	ended := l.ended
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for weigh := began.Add(time.Second); result.Limit == ""; {
		select {
		case <-ctx.Done():
			return result, ctx.Err()
		case <-ended:
			ended = nil
		case <-ticker.C:
		}
		usage := s.group.Usage()
		result.Memory = max(result.Memory, usage.Memory-usage.Cache, sandbox.MinMemory)
		if result.Wall = time.Since(began); ended == nil {
			found, err := s.client.ContainerExecInspect(ctx, created.ID)
			if result.Exit = found.ExitCode; err != nil {
				return result, err
			} else if !found.Running {
				break
			}
		}
		switch now := time.Now(); {
		case result.Wall > c.time:
			result.Limit = plan.TimeLimit
		case l.output.Exceeded():
			result.Limit = plan.OutputLimit
		case now.After(weigh) && s.overfull(ctx):
			result.Limit = plan.DiskLimit
		case now.After(weigh):
			weigh = time.Now().Add(max(time.Second, 5*time.Since(now)))
		}
	}
	after := s.group.Usage()
	result.CPU = max(after.CPU-before.CPU, 0)
	switch {
	case result.Limit != "":
		result.Exit = sandbox.Killed
		l.mute()
		if c.own || result.Limit == plan.DiskLimit {
			return result, s.Stop()
		}
		return result, s.interrupt(ctx, created.ID, l.ended)
	case after.OOMKills > before.OOMKills:
		result.Limit = plan.MemoryLimit
	case after.RefusedForks > before.RefusedForks:
		result.Limit = plan.ProcessLimit
	}
	return result, nil
}

// listener takes in what a command prints.
type listener struct {
	output *sandbox.Output
	pipes  [2]*os.File // to output
	hangUp func()
	ended  chan struct{} // closed when the engine has no more to send
}

// listen starts a command.
func (s *system) listen(ctx context.Context, id string) (*listener, error) {
	stdout, toStdout, err1 := os.Pipe()
	stderr, toStderr, err2 := os.Pipe()
	stream, err3 := s.client.ContainerExecAttach(ctx, id, container.ExecAttachOptions{})
	if err := errors.Join(err1, err2, err3); err != nil {
		for _, f := range []*os.File{stdout, toStdout, stderr, toStderr} {
			f.Close()
		}
		return nil, err
	}
	l := &listener{sandbox.Capture(stdout, stderr, nil, s.spec.Limits.Output), [2]*os.File{toStdout, toStderr}, stream.Close, make(chan struct{})}
	go func() {
		defer close(l.ended)
		_, _ = stdcopy.StdCopy(toStdout, toStderr, stream.Reader) // the engine says how the command ended
		_, _ = io.Copy(io.Discard, stream.Reader)
	}()
	return l, nil
}

// mute drops any further output. Left unread, that would keep the engine from ever
// removing the container.
func (l *listener) mute() {
	l.pipes[0].Close()
	l.pipes[1].Close()
}

func (l *listener) finish(result *plan.StepResult) error {
	l.mute()
	l.hangUp()
	<-l.ended
	return l.output.Finish(result)
}

// interrupt ends a command and those that it is waiting for. A busy engine may not have
// started it yet, and can't be told not to. If that takes too long, the container is stopped.
func (s *system) interrupt(ctx context.Context, id string, ended <-chan struct{}) error {
	for patience := time.After(ownTime); ; {
		found, err := s.client.ContainerExecInspect(ctx, id)
		if err != nil {
			return err
		}
		if found.Pid != 0 {
			all, _ := s.group.Processes()
			_, err := s.killSince(ctx, all.Apart(found.Pid))
			return err
		}
		if ended == nil { // it never started
			return nil
		}
		select {
		case <-ended:
			ended = nil
		case <-patience:
			return s.Stop()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// killSince kills the processes that are new since a snapshot, and sees from outside that they are gone.
// If they will not go it stops the container, and reports false.
//
// Docker signals only a container's first process, and ork may not be root, so the
// signals have to come from inside. They reach nothing else, since there is no group
// for a container that shares a PID namespace.
func (s *system) killSince(ctx context.Context, before census.Snapshot) (bool, error) {
	const rounds, patient = 8, 2
	for round := 0; round < rounds && s.group != nil; round++ {
		all, settled := s.group.Processes()
		pids := all.Since(before)
		if settled && len(pids) == 0 {
			if round > patient {
				return true, s.asRoot(ctx, "kill -CONT -1")
			}
			return true, nil
		}
		script := "kill -KILL " + strings.Join(pids, " ")
		if round >= patient { // no fork can outrun a signal to all
			script = "kill -STOP -1; " + script
		}
		if err := s.asRoot(ctx, script); err != nil {
			return false, err
		}
		time.Sleep(time.Duration(round*round) * 20 * time.Millisecond)
	}
	return false, s.Stop()
}

// overfull reports whether the container has written more than it may.
func (s *system) overfull(ctx context.Context) bool {
	found, _, err := s.client.ContainerInspectWithRaw(ctx, s.id, true)
	if err != nil || found.SizeRw == nil {
		return false // a lost engine shows at the next request
	}
	size := *found.SizeRw
	for _, dir := range s.volumes {
		size += workspace.Size(dir)
	}
	return size > s.spec.Limits.Disk
}
