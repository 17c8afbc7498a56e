package runner

import (
	"context"
	"errors"

	"ork/runner/sandbox"
)

// isolating is empty: both sandboxes need ork itself to run on Linux.
type isolating struct{}

func (*isolating) close() error { return nil }

func sweepSandboxes(string) error { return nil }

func (*Runner) bubblewrap(ctx context.Context) (sandbox.Sandbox, error) {
	return nil, noSandbox(ctx, errors.New("bubblewrap needs Linux"), "run ork in a Linux machine, after `sudo apt install bubblewrap`")
}

func (*Runner) docker(ctx context.Context, _ string) (sandbox.Sandbox, error) {
	return nil, noSandbox(ctx, errors.New("ork must share a Linux kernel with its containers"), "run ork in a Linux machine, after `sudo apt install docker.io`")
}

func (r *Runner) servesImages(ctx context.Context) error {
	_, err := r.docker(ctx, "")
	return err
}

func (r *Runner) dockerContainers(ctx context.Context) (sandbox.Containers, error) {
	return nil, r.servesImages(ctx)
}
