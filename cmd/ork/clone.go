package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"ork/app/bot"
	"ork/app/forge/local"
	"ork/app/git"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/app/sources"
	"ork/checks/report"
	"ork/runner"
)

func cacheDir() (string, error) {
	if dir := os.Getenv("ORK_CACHE_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", refuse("there is no folder for ork's cache (%w); set ORK_CACHE_DIR", err)
	}
	return filepath.Join(dir, "ork"), nil
}

// userSources fetches cases for a clone. Where there is no cache folder, only a command
// that needs one may fail.
func userSources(clone *git.Clone) (*sources.Store, error) {
	grants, err := readGrants()
	if err != nil {
		return nil, err
	}
	dir, _ := cacheDir()
	if dir != "" {
		dir = filepath.Join(dir, "cases")
	}
	return sources.New(dir, sources.User{Clone: clone.Repo, Grants: grants}, time.Now), nil
}

// clone is the repository that a command was run in, with ork's loops on it.
type clone struct {
	bot.Loops
	git      *git.Clone
	forge    *local.Forge
	runner   *runner.Runner // nil for a command that runs no code
	pool     *runner.Pool
	progress *progress
}

// readClone opens the clone for a command that runs none of its code.
func (c *call) readClone(ctx context.Context, do func(*clone) error) error {
	return c.withClone(ctx, false, do)
}

// workInClone opens the clone with a runner. However do ends, the pairs that
// had finished are recorded, and nothing is left running.
func (c *call) workInClone(ctx context.Context, do func(*clone) error) error {
	return c.withClone(ctx, true, do)
}

func (c *call) withClone(ctx context.Context, runs bool, do func(*clone) error) (err error) {
	harness, err := c.harness()
	if err != nil {
		return err
	}
	repo, err := git.Discover(ctx, c.dir)
	if err != nil {
		return review.Refuse(err)
	}
	defer repo.Close()
	by := git.Identity{Name: "ork", Email: "ork@localhost"}
	cl := &clone{git: repo, forge: local.New(repo.Repo, by), progress: newProgress(c.stderr)}
	defer cl.progress.clear()
	if diverged, err := cl.forge.CatchUp(ctx, ledger.Branch); err != nil {
		return err
	} else if diverged {
		cl.progress.say("This clone's " + ledger.Branch + " and origin's have diverged, and ork uses this clone's. To use origin's, delete the local branch.")
	}
	if runs {
		dir, dirErr := cacheDir()
		if dirErr != nil {
			return dirErr
		}
		if cl.runner, err = c.machine.open(dir, append(repo.Folders, c.hide...)...); err != nil {
			return err
		}
		cl.pool = runner.NewPool(cl.runner, nil)
		defer func() { err = errors.Join(err, cl.pool.Close(), cl.runner.Close()) }()
	}
	store, err := userSources(repo)
	if err != nil {
		return err
	}
	defer store.Close()
	cl.Loops = bot.NewLoops(bot.Setting{
		Repo: repo.Repo, Forge: cl.forge, Pool: cl.pool, By: by, Local: true, Harness: harness, Insists: c.harnessDir != "", Sources: store,
		Venue:   report.Venue{Again: "run this command again", Merge: "Merge it.", Guard: "If the change is not meant as a gain, use --claim guard.", Attack: "run `ork redteam` on this change"},
		Measure: measure.Options{Batch: 2 * time.Second, Draw: c.draw},
	})
	return do(cl)
}

// exclusively runs do while no other ork works in this clone. The ledger would
// survive two, but each would take the other's running batch for a lost one.
func (cl *clone) exclusively(ctx context.Context, do func() error) error {
	// The lock is on the folder itself, so that no file is left behind.
	dir, err := os.Open(cl.git.Shared)
	if err != nil {
		return err
	}
	locked := make(chan error, 1)
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		cl.progress.say("Waiting for another ork in this clone.")
		go func() { locked <- syscall.Flock(int(dir.Fd()), syscall.LOCK_EX) }()
	} else {
		locked <- nil // also where the file system has no locks
	}
	select {
	case err = <-locked:
	case <-ctx.Done():
		return ctx.Err() // the process is about to end, and the folder closes with it
	}
	defer dir.Close()
	if err != nil {
		return err
	}
	err = do()
	return errors.Join(err, cl.Suspend(context.WithoutCancel(ctx)))
}

// await blocks until a step is worth taking again.
func (cl *clone) await(ctx context.Context, wait measure.Wait) error {
	if wait.Job != "" {
		return cl.pool.Wait(ctx, wait.Job)
	}
	if time.Until(wait.Until) > 5*time.Second { // or else it is only a retry
		cl.progress.say("Today's budget is spent. Work resumes by itself at " + wait.Until.Format(time.RFC3339) + ".")
	}
	select {
	case <-time.After(time.Until(wait.Until)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
