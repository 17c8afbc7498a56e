//go:build linux

package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/workspace"
)

// Probe tries a box, so that a sandbox that cannot work here is known before
// any candidate is blamed for it.
func Probe(ctx context.Context, s sandbox.Sandbox, scratch string) (err error) {
	base, err := os.MkdirTemp(scratch, "probe")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, workspace.Remove(base)) }()
	root, err := os.OpenRoot(base)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := errors.Join(os.Chmod(base, 0o755), workspace.Folders(root, "work", "home")); err != nil {
		return err
	}
	limits := plan.Limits{Time: time.Minute, CPUs: 1, Memory: 64 << 20, Processes: 8, Disk: 1 << 20, Output: 1 << 20}
	box, err := s.Open(ctx, sandbox.Spec{Base: base, Limits: limits})
	if err != nil {
		return err
	}
	const script = `(: >file >/tmp/file) || exit; if [ -r /proc/1/environ ]; then echo "the supervisor is not shielded" >&2; exit 1; fi`
	exit := <-box.Start(sandbox.Command{Script: script})
	if exit.Err == nil && !exit.Result.OK() {
		exit.Err = fmt.Errorf("a first command ended with status %d: %s%s", exit.Result.Exit, exit.Result.Limit, exit.Result.Stderr)
	}
	return errors.Join(exit.Err, box.Close())
}
