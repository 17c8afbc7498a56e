package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"ork/runner/sandbox"
	"ork/runner/sandbox/bubblewrap"
	"ork/runner/sandbox/docker"
)

// isolating holds the sandboxes that have been found to work.
type isolating struct {
	bubblewrap *bubblewrap.Sandbox
	docker     *docker.Engine
	failures   map[string]failure // by image
}

// failure is remembered for a while: finding out again can take long, and a
// server should still notice when the cause is gone.
type failure struct {
	err   error
	until time.Time
}

func (i *isolating) close() error {
	if i.docker == nil {
		return nil
	}
	return i.docker.Close()
}

func sweepSandboxes(session string) error {
	return errors.Join(bubblewrap.Sweep(filepath.Join(session, "bubblewrap")), docker.Sweep(filepath.Join(session, "docker")))
}

func (r *Runner) bubblewrap(ctx context.Context) (sandbox.Sandbox, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isolating.bubblewrap != nil {
		return r.isolating.bubblewrap, nil
	}
	scratch := filepath.Join(r.session.dir, "bubblewrap")
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return nil, err
	}
	s, err := bubblewrap.New(ctx, bubblewrap.Options{
		Scratch: scratch, Hide: r.opts.Hide, CPUs: r.cpus, NoOverlay: r.opts.noOverlay, NoCgroup: r.opts.noCgroup,
	})
	if err != nil {
		return nil, noSandbox(ctx, err, "install it with `"+installCommand("bubblewrap", "bubblewrap")+"` and let it make user namespaces")
	}
	r.isolating.bubblewrap = s
	return s, nil
}

func (r *Runner) docker(ctx context.Context, image string) (sandbox.Sandbox, error) {
	engine, err := r.engine(ctx, image)
	if err != nil {
		return nil, err
	}
	s, err := engine.Image(ctx, image)
	switch {
	case err == nil:
		return s, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, docker.ErrNoImage):
		err = fmt.Errorf("%w: %w; pull or build it, or correct the goal's runner.image", ErrNoRunner, err)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.isolating.failures[image] = failure{err, time.Now().Add(time.Minute)}
		return nil, err
	}
	return nil, noDocker(ctx, err)
}

func (r *Runner) servesImages(ctx context.Context) error {
	if r.opts.Sandbox == "bubblewrap" {
		return fmt.Errorf("%w: bubblewrap cannot run an image; leave out --sandbox bubblewrap to use Docker", ErrNoRunner)
	}
	_, err := r.engine(ctx, "")
	return err
}

func (r *Runner) dockerContainers(ctx context.Context) (sandbox.Containers, error) {
	engine, err := r.engine(ctx, "")
	if err != nil {
		return nil, err
	}
	return engine, nil
}

// engine returns the connection to Docker, unless the image has just failed.
func (r *Runner) engine(ctx context.Context, image string) (*docker.Engine, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if f := r.isolating.failures[image]; time.Now().Before(f.until) {
		return nil, f.err
	}
	if r.isolating.docker != nil {
		return r.isolating.docker, nil
	}
	scratch := filepath.Join(r.session.dir, "docker")
	if err := os.MkdirAll(scratch, 0o700); err != nil {
		return nil, err
	}
	engine, err := docker.Connect(ctx, docker.Options{Scratch: scratch, Hide: r.opts.Hide, NoOverlay: r.opts.noOverlay})
	if err != nil {
		return nil, noDocker(ctx, err)
	}
	r.isolating.docker, r.isolating.failures = engine, map[string]failure{}
	return engine, nil
}

func noDocker(ctx context.Context, cause error) error {
	return noSandbox(ctx, fmt.Errorf("an image needs Docker: %w", cause), "install it with `"+installCommand("docker.io", "docker")+"` and start it")
}

// installCommand installs a package, given its name on Debian and elsewhere.
func installCommand(debian, others string) string {
	for _, manager := range [][2]string{{"dnf", "install"}, {"pacman", "-S"}, {"zypper", "install"}, {"apk", "add"}} {
		if _, err := exec.LookPath(manager[0]); err == nil {
			return fmt.Sprintf("sudo %s %s %s", manager[0], manager[1], others)
		}
	}
	return "sudo apt install " + debian
}
