package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"ork/app/bot"
	"ork/app/forge/github"
	"ork/app/queue"
	"ork/app/review"
	"ork/runner"
	"ork/runner/workspace"
)

// A runner kills a step ten seconds after it has told it to stop.
const actionGrace = 8 * time.Second

var errTimeLimit = errors.New("the time limit is reached")

func (c *call) actionCommand() *cobra.Command {
	var limit time.Duration
	cmd := &cobra.Command{
		Use:   "action",
		Short: "Do the App's work in one step of a GitHub Actions workflow",
		Long: `Do all that is missing in the workflow's repository, and exit: obey new
commands, judge pull requests, and run the iterations that are due. It needs no
checkout. Verdicts are posted on GitHub, and do not change the exit code.

Beside the runner's own variables, it reads:

  ORK_APP_ID            an App's id, to post Check Runs as that App, with
  ORK_PRIVATE_KEY       its private key, or
  ORK_PRIVATE_KEY_FILE  the file that holds the key
  GITHUB_TOKEN          with no App: the workflow's token, to post statuses
  ORK_CASE_SOURCES      other repositories that cases may come from (default: none)
  ORK_CACHE_DIR         where to keep builds between runs (default: nowhere)`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.action(cmd.Context(), limit) },
	}
	cmd.Flags().DurationVar(&limit, "time-limit", 5*time.Hour, "stop after this long, and leave the rest to the next run")
	c.machine.addTo(cmd)
	c.addHarnessFlag(cmd)
	cmd.Flags().Lookup("sandbox").Usage = "bubblewrap or docker (default: docker for a goal with an image, else bubblewrap)"
	return cmd
}

func (c *call) action(ctx context.Context, limit time.Duration) error {
	c.stderr = inertLog{c.stderr}
	if c.machine.sandbox == "none" {
		return refuse("without a sandbox, a pull request's code could read the workflow's token; install bubblewrap or Docker, and drop --sandbox none")
	}
	if limit <= 0 {
		return refuse("--time-limit must be positive, such as 50m")
	}
	job, err := readWorkflowJob()
	if err != nil {
		return err
	}
	summary := &jobSummary{credential: job.credential}
	log := zerolog.New(zerolog.ConsoleWriter{Out: zerolog.SyncWriter(io.MultiWriter(c.stderr, summary)), NoColor: true, TimeFormat: time.TimeOnly}).
		Level(zerolog.InfoLevel).With().Timestamp().Logger()

	limited, cancel := context.WithTimeoutCause(ctx, limit, errTimeLimit)
	defer cancel()
	err = c.drain(limited, job, log)
	ending := "Nothing is left to do."
	switch {
	case err == nil:
	case ctx.Err() != nil:
		ending = "The run was cancelled. The next one carries on."
	case errors.Is(err, errTimeLimit):
		ending, err = fmt.Sprintf("Stopped at the time limit of %v. The next run carries on.", limit), nil
	default:
		ending = "The run failed. What it left undone stays blocked until a run succeeds."
	}
	fmt.Fprintln(c.stderr, ending)
	if unwritten := summary.write(job.summaryFile, ending, err); unwritten != nil {
		log.Warn().Err(unwritten).Msg("there is no job summary")
	}
	return err
}

// drain works until nothing is left or ctx ends, and then returns ctx's cause.
func (c *call) drain(ctx context.Context, job workflowJob, log zerolog.Logger) (err error) {
	harness, err := c.harness()
	if err != nil {
		return err
	}
	grants, err := readGrants()
	if err != nil {
		return err
	}
	// The mirror holds the hidden cases, and a self-hosted runner may serve others next.
	dir, err := os.MkdirTemp(job.temp, "ork-")
	if err != nil {
		return refuse("RUNNER_TEMP must be a folder that ork can write to: %w", err)
	}
	defer func() { warnOf(log, workspace.Remove(dir), "ork's temporary folder is left behind") }()
	cache := filepath.Join(dir, "cache")
	if os.Getenv("ORK_CACHE_DIR") != "" {
		if cache, err = cacheDir(); err != nil {
			return err
		}
	}
	machine, err := c.machine.open(cache, job.private...)
	if err != nil {
		return err
	}
	pool := runner.NewPool(machine, nil)
	defer func() { warnOf(log, errors.Join(pool.Close(), machine.Close()), "stopping the sandboxes") }()
	_, err = machine.Machine(ctx, runner.Needs{})
	warnOf(log, err, "goals that name no image will be unmeasured")

	b := bot.New(bot.Options{App: job.app, Pool: pool, Dir: filepath.Join(dir, "repos"), Log: log, Harness: harness, Grants: grants})
	defer func() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), actionGrace)
		defer cancel()
		warnOf(log, b.Close(last), "the last batch is not recorded, and will be run again")
	}()
	switch err := job.drain(ctx, b); {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, github.ErrGone):
		return review.Refuse(err)
	default:
		return err
	}
}

func (j workflowJob) drain(ctx context.Context, b *bot.Bot) error {
	ref, err := j.app.Find(ctx, j.repository)
	if err != nil {
		return err
	}
	// Unlike a command, a press of Re-run cannot be read back from GitHub.
	if j.rerun != nil {
		if err := b.Handle(ctx, queue.Event{Repo: queue.Repo(ref), Rerun: j.rerun}); err != nil {
			return err
		}
	}
	return b.Drain(ctx, queue.Repo(ref))
}

func warnOf(log zerolog.Logger, err error, consequence string) {
	if err != nil {
		log.Warn().Err(err).Msg(consequence)
	}
}
