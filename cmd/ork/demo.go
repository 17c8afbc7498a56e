package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"ork/app/improve"
	"ork/app/ledger"
	"ork/app/redteam"
	"ork/cmd/ork/demo"
	"ork/runner"
)

const demoGoal = "wordcount"

func (c *call) demoCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the whole loop on a small real project",
		Long: `Create a small Go project and run three real iterations on it: a true gain, a
change that makes no difference, and one that is faster but wrong. Then the red team
finds a hole in a verifier, and shows that it is closed. It needs Go and git, and no
account, key or daemon.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.demo(cmd.Context(), dir) },
	}
	cmd.Flags().StringVar(&dir, "dir", "", "a new or empty folder for the project (default: a temporary one, which is kept)")
	c.addJSONFlag(cmd)
	c.machine.addTo(cmd)
	return cmd
}

func (c *call) demo(ctx context.Context, dir string) (err error) {
	if _, err := exec.LookPath("go"); err != nil {
		return refuse("the demo's project is written in Go; put `go` on your PATH")
	}
	if err := c.chooseDemoSandbox(ctx); err != nil {
		return err
	}
	if c.dir, err = demoDir(dir); err != nil {
		return err
	}
	if err := demo.Create(ctx, c.dir); err != nil {
		return err
	}
	c.narrate("A word counter in Go is now in %s.\nIts goal: at least 20%% less wall time, with the same answers on held-out cases.\n\n", c.dir)

	done := improved{Iterations: []iterationJSON{}, Stopped: map[string]string{}}
	var attacks []redteam.Report
	err = c.workInClone(ctx, func(cl *clone) error {
		for _, scene := range []struct {
			story string
			want  ledger.Stage
		}{
			{"First the proposer tunes how much is read at a time. That should be a true gain.", ledger.Merged},
			{"Next it changes a buffer that never fills. Any gain here would be noise.", ledger.Rejected},
			{"Last it skips Unicode. That is faster, and right on every case that it can see.", ledger.Rejected},
		} {
			c.narrate("%s\n\n", scene.story)
			if err := c.improveOnce(ctx, cl, demoGoal, &done); err != nil {
				return err
			}
			if n := len(done.Iterations); n == 0 || done.Iterations[n-1].Stage != scene.want {
				return errors.New("the demo did not go as it should; the report says why, and a very busy machine can be the cause")
			}
		}
		attacks, err = c.demoRedteam(ctx, cl)
		return err
	})
	if c.json {
		return errors.Join(err, printJSON(c.stdout, struct {
			improved
			Redteam []redteam.Report `json:"redteam,omitempty"`
		}{done, attacks}))
	}
	if err != nil {
		return err
	}
	return c.demoEpilogue(ctx)
}

func (c *call) narrate(format string, args ...any) {
	if c.json {
		fmt.Fprintf(c.stderr, format, args...)
	} else {
		fmt.Fprintf(c.stdout, format, args...)
	}
}

// chooseDemoSandbox does without one if there is none, since all the code that
// the demo runs is ork's own.
func (c *call) chooseDemoSandbox(ctx context.Context) error {
	dir, err := cacheDir()
	if err != nil {
		return err
	}
	machine, err := c.machine.open(dir)
	if err != nil {
		return err
	}
	if _, err := machine.Machine(ctx, runner.Needs{}); errors.Is(err, runner.ErrNoSandbox) && c.machine.sandbox == "" {
		c.narrate("There is no sandbox here: %v\nThe demo runs only its own bundled code, so it goes on without one.\n\n", err)
		c.machine.sandbox = "none"
	}
	return machine.Close()
}

func demoDir(dir string) (string, error) {
	if dir == "" {
		return os.MkdirTemp("", "ork-demo-")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", refuse("%w; choose another folder with --dir", err)
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return "", refuse("%s is not an empty folder; choose a new one with --dir", dir)
	}
	return filepath.Abs(dir)
}

func (c *call) demoEpilogue(ctx context.Context) error {
	best := improve.BestBranch(demoGoal)
	log, err := demo.Git(ctx, c.dir, "log", "--graph", "--format=%h %s%n%(trailers)", best)
	if err != nil {
		return err
	}
	sandbox := ""
	if c.machine.sandbox != "" {
		sandbox = " --sandbox " + c.machine.sandbox
	}
	_, err = fmt.Fprintf(c.stdout, `Only the true gain merged, and git is the record:

$ git log --graph %s
%s
What to try next (go install ./cmd/ork puts ork on your PATH):

  cd %s
  ork ui                     # all of this in a browser, with every trial plotted
  ork log                    # every iteration and attempt
  ork audit                  # recompute each verdict from the raw trials
  ork revert wordcount/1     # undo the win with a new commit
  git switch -c mine         # change src/main.go, commit it, and then:
  ork gate%s mine
`, best, log, c.dir, sandbox)
	return err
}
