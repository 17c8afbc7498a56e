package runner

import (
	"context"
	"path/filepath"

	"ork/runner/workspace"
)

// lockCPUs waits for the CPUs, which timed pairs have to themselves and all
// other work shares, across the processes that have the same Dir.
func (r *Runner) lockCPUs(ctx context.Context, mode workspace.LockMode) (workspace.Lock, error) {
	// Whoever is next holds the turnstile, so that sharers cannot starve them.
	turnstile, err := workspace.WaitLock(ctx, filepath.Join(r.opts.Dir, "turnstile.lock"), workspace.Exclusive)
	if err != nil {
		return workspace.Lock{}, err
	}
	defer turnstile.Release()
	return workspace.WaitLock(ctx, filepath.Join(r.opts.Dir, "cpus.lock"), mode)
}

// splitCPUs sets n CPUs aside for timed pairs: the last, since the first takes
// most interrupts.
func (r *Runner) splitCPUs(n int) (timed, rest []int) {
	at := max(0, len(r.cpus)-n)
	return r.cpus[at:], r.cpus[:at]
}
