//go:build linux

package docker

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/sandbox/archive"
	"ork/runner/sandbox/census"
	"ork/runner/sandbox/loopback"
	"ork/runner/sandbox/supervisor"
	"ork/runner/workspace"
)

// system is the container of a box that has a plan.Container.
type system struct {
	instance
	plan   *plan.Container
	spec   sandbox.Spec
	dir    string
	health *plan.Health
	pipes  string

	group    *census.Group     // while it runs
	volumes  []string          // their folders on the host
	env      map[string]string // tells commands where the services are
	services []func()          // each stops one
}

func (s *system) Dir() string { return cmp.Or(s.dir, "/") }

// imageHealth fills in Docker's defaults.
func imageHealth(h *container.HealthConfig) *plan.Health {
	if h == nil || len(h.Test) < 2 {
		return nil
	}
	const usual = 30 * time.Second
	command := h.Test[1:]
	if h.Test[0] == "CMD-SHELL" {
		command = shell(h.Test[1])
	}
	return &plan.Health{Command: command, Time: cmp.Or(h.Timeout, usual), Patience: h.StartPeriod + time.Duration(cmp.Or(h.Retries, 3))*cmp.Or(h.Interval, usual)}
}

func shell(script string) []string { return []string{"/bin/sh", "-c", script} }

func (s *system) Start(ctx context.Context) error {
	starting, cancel := steady()
	defer cancel()
	if err := s.client.ContainerStart(starting, s.id, container.StartOptions{}); err != nil {
		return blame("the container", "cannot start", err)
	}
	if running, err := s.attach(ctx); err != nil || !running {
		return err
	}
	return s.startServices(ctx)
}

func (s *system) Ready(ctx context.Context) (result plan.StepResult, err error) {
	limited, cancel := context.WithTimeout(ctx, s.spec.Limits.Time)
	defer cancel()
	switch {
	case s.plan.Once || s.group == nil || !s.group.Alive():
		var status int64
		status, err = s.wait(limited)
		result.Exit = int(status)
	case s.health != nil && len(s.health.Command) > 0:
		result, err = s.insist(limited, command{args: s.health.Command, time: s.health.Time}, s.health.Patience)
		result.Stderr += "\nits health check did not pass"
	}
	if limited.Err() != nil {
		result, err = plan.StepResult{Limit: plan.TimeLimit}, ctx.Err()
	}
	if err != nil || result.OK() {
		return plan.StepResult{}, err
	}
	result.Stderr = strings.TrimSpace(s.logs(ctx) + "\n" + lastOf(result.Stdout+result.Stderr))
	return result, nil
}

// attach finds the container's processes on the host, if it still runs.
func (s *system) attach(ctx context.Context) (running bool, err error) {
	found, err := s.client.ContainerInspect(ctx, s.id)
	if err != nil || !found.State.Running {
		return false, err
	}
	for _, m := range found.Mounts {
		if m.Type == mount.TypeVolume {
			s.volumes = append(s.volumes, m.Source)
		}
	}
	if s.group, err = census.Open(found.State.Pid, s.id); err != nil && s.ends(ctx) {
		return false, nil
	}
	return true, err
}

// ends reports whether the container has stopped, which the engine learns a little late.
func (s *system) ends(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := s.wait(ctx)
	return err == nil
}

func (s *system) logs(ctx context.Context) string {
	r, err := s.client.ContainerLogs(ctx, s.id, container.LogsOptions{ShowStdout: true, ShowStderr: true, Tail: "20"})
	if err != nil {
		return ""
	}
	defer r.Close()
	var text strings.Builder
	if s.plan.Terminal {
		_, _ = io.Copy(&text, r) // what there is of them only adds to a message
	} else {
		_, _ = stdcopy.StdCopy(&text, &text, r)
	}
	return lastOf(text.String())
}

func (s *system) startServices(ctx context.Context) error {
	for _, service := range s.spec.Services {
		listener, err := loopback.Listen(s.pipes, supervisor.PipeDir, func(script string) error { return s.asRoot(ctx, script) })
		if err != nil && s.group == nil { // it has ended, as Ready will say
			return nil
		} else if err != nil {
			return fmt.Errorf("listening on the box's loopback: %w", err)
		}
		s.services = append(s.services, service.Serve(listener))
		maps.Copy(s.env, service.Env(listener.Addr().String()))
	}
	return nil
}

// still freezes the container while the engine works on its files, so that they
// are of one moment, and no link is swapped under the engine's hands.
func (s *system) still(work func() error) error {
	ctx, cancel := steady()
	defer cancel()
	if s.group == nil {
		return work()
	}
	if err := s.client.ContainerPause(ctx, s.id); err != nil {
		if !s.ends(ctx) {
			return err
		}
		return work()
	}
	err := work()
	ctx, cancel = steady()
	defer cancel()
	if failed := s.client.ContainerUnpause(ctx, s.id); failed != nil && !s.ends(ctx) {
		return failed
	}
	return err
}

func (s *system) Write(ctx context.Context, fill func(*tar.Writer) error) error {
	return s.still(func() error {
		filled := make(chan error, 1)
		source := archive.Pipe(func(to io.Writer) error {
			w := tar.NewWriter(to)
			err := fill(w)
			if err == nil {
				err = w.Close()
			}
			filled <- err
			return err
		})
		err := s.client.CopyToContainer(ctx, s.id, "/", source, container.CopyToContainerOptions{AllowOverwriteDirWithFile: true})
		source.Close()
		if failed := <-filled; failed != nil && !errors.Is(failed, io.ErrClosedPipe) {
			return failed
		}
		return s.blameFiles(ctx, "the files", "cannot be put there", err)
	})
}

func (s *system) Read(ctx context.Context, path string, use func(io.Reader) error) error {
	return s.still(func() error {
		r, _, err := s.client.CopyFromContainer(ctx, s.id, path)
		if cerrdefs.IsNotFound(err) {
			_, lost := s.client.ContainerInspect(ctx, s.id)
			return lost
		} else if err != nil {
			return s.blameFiles(ctx, path, "cannot be read", err)
		}
		defer r.Close()
		return use(r)
	})
}

// blameFiles lays a failure to the state of the container's files, unless the engine
// or its disk has failed. Otherwise a command could void its own trial.
func (s *system) blameFiles(ctx context.Context, what, did string, err error) error {
	if err == nil || ctx.Err() != nil || client.IsErrConnectionFailed(err) || strings.Contains(err.Error(), "no space left") {
		return err
	}
	if _, lost := s.client.ContainerInspect(ctx, s.id); lost != nil {
		return err
	}
	return &workspace.Refusal{Path: what, Why: fmt.Sprintf("%s: %.500s", did, err)}
}

func (s *system) Stop() (err error) {
	if s.group != nil {
		ctx, cancel := steady()
		defer cancel()
		s.kill()
		_, err = s.wait(ctx)
	}
	s.detach()
	return err
}

func (s *system) detach() {
	for _, stop := range s.services {
		stop()
	}
	if s.group != nil {
		s.group.Close()
	}
	s.group, s.services = nil, nil
}

func (s *system) release() error {
	err := s.close()
	if s.detach(); s.pipes != "" {
		err = errors.Join(err, os.RemoveAll(s.pipes))
	}
	return err
}
