package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ork/recipes/plan"
	"ork/runner/agent"
	"ork/runner/agent/builtin"
	"ork/runner/agent/cli"
	"ork/runner/agent/solve"
	"ork/runner/agent/trajectory"
	"ork/runner/model/chat"
)

// agentCall is `ork agent`.
type agentCall struct {
	cli           string
	reply, unsafe bool
	solve         bool
	limit         time.Duration

	task, model, dir, output string
	// getenv has a provider's variables. Outside a box, commands do not inherit those.
	getenv func(string) string
	stderr io.Writer
}

// agentWork does an agent's work.
type agentWork func(context.Context, *trajectory.Writer) (said string, _ trajectory.Stop, _ error)

func (c *call) agentCommand() *cobra.Command {
	var a agentCall
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Make one attempt at a task (ork runs this inside a sandbox)",
		Long: `Have a model work on the current folder. ork runs this inside a sandbox for each
agent that names a model. It reads these variables:

  ORK_TASK    the file with the instructions
  ORK_MODEL   PROVIDER/NAME, reached at ANTHROPIC_BASE_URL or OPENAI_BASE_URL
  ORK_OUTPUT  the folder in which to leave answer and trajectory.jsonl

Exits 0 if the attempt ended, finished or not; 3 if the model or the program
failed, or --reply got no whole answer; and 2 for a bad call.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.getenv, a.stderr = c.machine.getenv, c.stderr
			if err := a.readEnvironment(); err != nil {
				return err
			}
			work, err := a.choose(c)
			if err != nil {
				return refuse("%w", err)
			}
			said, err := a.run(cmd.Context(), work)
			fmt.Fprintln(c.stdout, said)
			return err
		},
	}
	cmd.Flags().BoolVar(&a.reply, "reply", false, "answer in words alone, with no tools")
	cmd.Flags().BoolVar(&a.solve, "solve", false, "search as the harness's solve section says, and retell the work on standard error")
	cmd.Flags().StringVar(&a.cli, "cli", "", "run this coding-agent program instead of the built-in agent")
	cmd.Flags().DurationVar(&a.limit, "time-limit", 0, "end a little before this much time has passed")
	cmd.Flags().BoolVar(&a.unsafe, "unsafe-no-sandbox", false, "run a model's commands although this is not one of ork's boxes")
	c.addHarnessFlag(cmd)
	cmd.AddCommand(c.harnessCommand())
	return cmd
}

func (a *agentCall) readEnvironment() (err error) {
	if a.dir, err = os.Getwd(); err != nil {
		return err
	}
	// This guards against a slip, not an attacker. Under `--sandbox none`, which
	// has been asked for as clearly, a box's folders lie below another.
	// A task's own container has a folder and a home of its choosing.
	boxed := strings.HasSuffix(a.dir, plan.WorkDir) && strings.HasSuffix(os.Getenv("HOME"), plan.HomeDir) || strings.HasSuffix(os.Getenv("ORK_PROGRAM"), plan.OrkPath)
	if commands := !a.reply || a.cli != ""; commands && !boxed && !a.unsafe {
		return refuse("`ork agent` runs whatever a model says, and this is not a sandbox; use `ork improve`, or on a machine that you can lose, add --unsafe-no-sandbox")
	}
	for _, name := range []string{"ORK_TASK", "ORK_MODEL", "ORK_OUTPUT"} {
		if os.Getenv(name) == "" {
			return refuse("%s is not set; `ork agent --help` says what it must hold", name)
		}
	}
	task, err := os.ReadFile(os.Getenv("ORK_TASK"))
	if err != nil {
		return refuse("ORK_TASK must name the file with the instructions: %w", err)
	}
	a.task, a.model, a.output = string(task), os.Getenv("ORK_MODEL"), os.Getenv("ORK_OUTPUT")
	return nil
}

func (a *agentCall) choose(c *call) (agentWork, error) {
	h, err := c.harness()
	if err != nil {
		return nil, err
	}
	if a.cli != "" {
		if _, own := h.Files.Find("system.md"); own && c.harnessDir != "" { // a program keeps its own system prompt
			a.task = h.Prompt("system") + "\n\n" + a.task
		}
		program, err := cli.Find(a.cli, a.model)
		return func(ctx context.Context, log *trajectory.Writer) (string, trajectory.Stop, error) {
			said, err := (&cli.Attempt{Program: program, Model: a.model, Task: a.task, Reply: a.reply, Dir: a.dir, Env: os.Environ(), Log: log}).Run(ctx)
			return said, trajectory.Finished, err
		}, err
	}
	env := os.Environ()
	if dir, err := filepath.Abs(c.harnessDir); err == nil && c.harnessDir != "" {
		env = append(env, "ORK_HARNESS="+dir)
	}
	model, err := chat.Open(a.model, a.getenv)
	return func(ctx context.Context, log *trajectory.Writer) (string, trajectory.Stop, error) {
		own := &builtin.Agent{Model: model, Harness: h, Dir: a.dir, Env: env, Log: log}
		if a.reply {
			said, err := own.Reply(ctx, a.task)
			return said, trajectory.Finished, err
		}
		if a.solve {
			seed, _ := strconv.ParseUint(os.Getenv("ORK_SEED"), 10, 64) // any will do
			return (&solve.Search{Harness: h, Dir: a.dir, Env: env, Seed: seed, Log: log, Work: own.Work}).Run(ctx, a.task)
		}
		return own.Work(ctx, a.task)
	}, err
}

// run leaves an answer and a trajectory, however the attempt ends.
func (a *agentCall) run(ctx context.Context, work agentWork) (string, error) {
	file, err := os.Create(filepath.Join(a.output, agent.TrajectoryFile))
	if err != nil {
		return "", refuse("ORK_OUTPUT must name a folder that ork can write to: %w", err)
	}
	var written bytes.Buffer
	log := trajectory.New(io.MultiWriter(file, &written), a.getenv("ANTHROPIC_API_KEY"), a.getenv("OPENAI_API_KEY"))
	log.Add(trajectory.Event{Kind: trajectory.Start, Agent: cmp.Or(a.cli, "ork"), Model: a.model, Text: a.task})
	if a.limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, a.limit-min(a.limit/10, 15*time.Second))
		defer cancel()
	}
	said, stop, err := work(ctx, log)
	switch late := errors.Is(ctx.Err(), context.DeadlineExceeded); {
	case err != nil && late && !a.reply:
		stop, err = trajectory.OutOfTime, nil
	case err != nil && late:
		stop, err = trajectory.OutOfTime, fmt.Errorf("the model gave no answer within %v", a.limit)
	case err != nil:
		stop, err = trajectory.Failed, errors.New(log.Redact(err.Error()))
	}
	if said = log.Redact(strings.TrimSpace(said)); stop != trajectory.Finished && !a.reply {
		said = unfinished(said, stop)
	}
	log.Add(trajectory.Event{Kind: trajectory.End, End: string(stop), Text: said})
	if a.solve { // of all that a trial leaves, an improver is shown only this
		fmt.Fprint(a.stderr, trajectory.Digest(written.Bytes(), plan.TailSize-500))
	}
	return said, errors.Join(err, log.Err(), file.Close(), os.WriteFile(filepath.Join(a.output, agent.AnswerFile), []byte(said+"\n"), 0o644))
}

// unfinished marks the last line, which would otherwise pass for a hypothesis.
func unfinished(said string, stop trajectory.Stop) string {
	last := strings.LastIndexByte(said, '\n') + 1
	return strings.TrimSuffix(said[:last]+agent.UnfinishedMark+strings.ReplaceAll(string(stop), "_", " ")+"): "+said[last:], ": ")
}
