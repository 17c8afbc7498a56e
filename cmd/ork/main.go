// Command ork lets agents improve a repository, and merges only what
// measurement proves.
//
// ork is a program, not a library: its packages are no public API.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"ork/app/ledger"
	"ork/app/review"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/runner/gpu"
	"ork/runner/model"
)

// Exit codes, which are a contract.
const (
	exitPassed     = 0
	exitFailed     = 1
	exitBadCall    = 2
	exitUnmeasured = 3 // also for a failure of ork's own, which proves nothing
)

func main() { mainOn(gpu.Local()) }

// mainOn lets tests run the whole program where there is no GPU.
func mainOn(gpus gpu.Host) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A closed pipe must be an error, not a signal that skips the clean-up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	code := (&call{stdout: os.Stdout, stderr: os.Stderr, dir: ".", machine: machineFlags{getenv: model.TakeEnv(), gpus: gpus}}).run(ctx, os.Args[1:])
	stop()
	os.Exit(code)
}

// call is one run of the program.
type call struct {
	stdout, stderr io.Writer
	dir            string   // where the clone is
	hide           []string // folders that no sandbox may see, beside the clone's
	json           bool
	machine        machineFlags
	harnessDir     string
	draw           func() uint64 // as in measure.Options

	started bool // the command line was understood
	code    int
}

func (c *call) run(ctx context.Context, args []string) int {
	root := &cobra.Command{
		Use:              "ork",
		Short:            "Let agents improve a repository, and merge only what measurement proves",
		SilenceUsage:     true,
		SilenceErrors:    true,
		PersistentPreRun: func(*cobra.Command, []string) { c.started = true },
	}
	root.AddCommand(c.demoCommand(), c.gateCommand(), c.improveCommand(), c.logCommand(), c.auditCommand(), c.calibrateCommand(), c.redteamCommand(), c.rsiCommand(), c.revertCommand(), c.serveCommand(), c.actionCommand())
	root.AddCommand(c.runnerCommand(), c.runnersCommand(), c.initCommand(), c.schemaCommand(), c.setupCommand(), c.doctorCommand())
	root.AddCommand(c.uiCommand(), c.reportCommand(), c.casesCommand(), c.skillsCommand(), c.agentCommand())
	c.addVersion(root)
	c.addCompletions(root)
	root.SetArgs(args)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return c.code
	case !c.started:
		fmt.Fprintf(c.stderr, "ork: %v\nRun `%s --help` for usage.\n", err, cmd.CommandPath())
		return exitBadCall
	case ctx.Err() != nil:
		fmt.Fprintln(c.stderr, "ork: interrupted. What had finished is in the ledger; run the same command to carry on.")
		return exitUnmeasured
	}
	fmt.Fprintln(c.stderr, "ork:", report.Plain(err.Error()))
	if badCall(err) {
		return exitBadCall
	}
	return exitUnmeasured
}

func badCall(err error) bool { return review.Refused(err) || errors.Is(err, ledger.ErrFormat) }

// refuse returns an error that exits with exitBadCall.
func refuse(format string, args ...any) error { return review.Refuse(fmt.Errorf(format, args...)) }

func exitCode(state gate.State) int {
	switch state {
	case gate.Passed:
		return exitPassed
	case gate.Failed:
		return exitFailed
	default:
		return exitUnmeasured
	}
}
