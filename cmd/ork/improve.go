package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"ork/app/improve"
	"ork/app/ledger"
	"ork/checks/report"
	"ork/recipes/plan"
)

func (c *call) improveCommand() *cobra.Command {
	var goal string
	var iterations int
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "improve",
		Short: "Propose, measure and merge improvements",
		Long: `Run iterations of a goal's proposer. Each candidate gets a branch, ork/GOAL/N,
and is measured against the last winner. Winners merge into ork/GOAL/best, which
is yours to merge. Your working tree and current branch are never touched.

Exits 0 whatever the verdicts, 3 if work could not go on, and 2 for a bad call
or config.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if iterations < 1 {
				return refuse("--iterations must be at least 1")
			}
			return c.measureInClone(cmd.Context(), dryRun, "", func(cl *clone) error {
				if dryRun {
					return c.forecast(cmd.Context(), cl, goal, iterations)
				}
				done, err := c.improve(cmd.Context(), cl, goal, iterations)
				if c.json && !badCall(err) {
					return errors.Join(err, printJSON(c.stdout, done))
				}
				if err == nil {
					fmt.Fprint(c.stdout, done.summary())
				}
				return err
			})
		},
	}
	cmd.Flags().StringVar(&goal, "goal", "", "the goal to improve (default: each that has a proposer)")
	cmd.Flags().IntVar(&iterations, "iterations", 1, "how many to run for each goal")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "estimate trials and cost, and run nothing")
	c.addJSONFlag(cmd)
	c.machine.addTo(cmd)
	c.addHarnessFlag(cmd)
	return cmd
}

// forecast is `ork improve --dry-run`.
func (c *call) forecast(ctx context.Context, cl *clone, only string, iterations int) error {
	goals, err := cl.Improver.Goals(ctx, only)
	if err != nil {
		return err
	}
	all := struct {
		Goals      []improve.Forecast `json:"goals"`
		Iterations int                `json:"iterations"`
		MostUSD    float64            `json:"most_usd"`
	}{Iterations: iterations}
	var text string
	for _, goal := range goals {
		f, err := cl.Improver.Forecast(ctx, goal)
		if err != nil {
			return err
		}
		all.Goals, all.MostUSD, text = append(all.Goals, f), all.MostUSD+float64(iterations)*f.MostUSD, text+f.Text()
	}
	if all.MostUSD > 0 {
		text += fmt.Sprintf("In all, %s: at most %s.\n", report.Count(iterations*len(goals), "iteration"), plan.Dollars(all.MostUSD))
	}
	return printResult(c, all, text)
}

// improved is what `ork improve --json` prints.
type improved struct {
	Iterations []iterationJSON `json:"iterations"`
	// Stopped says, by goal, why fewer iterations ran than were asked for.
	Stopped map[string]string `json:"stopped,omitempty"`
}

func (c *call) improve(ctx context.Context, cl *clone, only string, iterations int) (improved, error) {
	done := improved{Iterations: []iterationJSON{}, Stopped: map[string]string{}}
	goals, err := cl.Improver.Goals(ctx, only)
	if err != nil {
		return done, err
	}
	for _, goal := range goals {
		if f, err := cl.Improver.Forecast(ctx, goal); err != nil {
			return done, err
		} else if f.MostUSD > 0 {
			cl.progress.say(goal + ": " + f.Caps() + " `--dry-run` says more.")
		}
		for n := 0; n < iterations && done.Stopped[goal] == ""; n++ {
			if err := c.improveOnce(ctx, cl, goal, &done); err != nil {
				return done, err
			}
		}
	}
	return done, nil
}

func (c *call) improveOnce(ctx context.Context, cl *clone, goal string, done *improved) error {
	var p improve.Progress
	err := cl.exclusively(ctx, func() (err error) {
		p, err = cl.iterate(ctx, goal)
		return errors.Join(err, cl.Reviewer.Release(context.WithoutCancel(ctx)))
	})
	cl.progress.clear()
	if errors.Is(err, improve.ErrExhausted) || errors.Is(err, improve.ErrPaused) {
		if done.Stopped[goal] = err.Error(); errors.Is(err, improve.ErrPaused) {
			c.code = exitUnmeasured
		}
		cl.progress.say(goal + ": " + err.Error())
		return nil
	} else if err != nil {
		return err
	}

	view, err := cl.Ledger.Read(ctx)
	if err != nil {
		return err
	}
	story, err := improve.ReadStory(view, p.Iteration)
	if err != nil {
		return err
	}
	it := newIterationJSON(p.Iteration)
	if it.Nodes = nodesJSON(story.Nodes); p.Status != nil {
		it.Review = &p.Status.Review
	}
	if p.Iteration.Open() || p.Iteration.Stage == ledger.Aborted {
		c.code, done.Stopped[goal] = exitUnmeasured, it.Name+" could not be finished"
	} else if it.Review != nil {
		it.Review.Next = "" // ork has taken the step itself
	}
	done.Iterations = append(done.Iterations, it)
	if !c.json {
		fmt.Fprint(c.stdout, iterationText(p.Iteration, story, it.Review))
	}
	return nil
}

// iterate runs a goal's open iteration, or a new one, as far as it will go.
func (cl *clone) iterate(ctx context.Context, goal string) (improve.Progress, error) {
	it, err := cl.Improver.Begin(ctx, goal, "")
	if err == nil {
		err = cl.Improver.Again(ctx, it)
	}
	if err != nil {
		return improve.Progress{}, err
	}
	for {
		p, wait, err := cl.Improver.Step(ctx, goal)
		if err != nil || wait.Done() {
			return p, err
		}
		if p.Status != nil && p.Activity == "" {
			cl.progress.review(p.Status.Review)
		} else {
			cl.progress.show(it.Name() + ": " + p.Activity)
		}
		if err := cl.await(ctx, wait); err != nil {
			return p, err
		}
	}
}

func iterationText(it ledger.Iteration, story improve.Story, verdict *report.Review) string {
	var b strings.Builder
	fmt.Fprintln(&b, strings.TrimSpace("== "+it.Name()+" "+it.Hypothesis))
	b.WriteString(story.Text())
	if it.Usage.USD > 0 || it.Usage.Calls > 0 {
		fmt.Fprintf(&b, "The search took %s and %d tokens, and cost %s.\n", report.Count(int(it.Usage.Calls), "call"), it.Usage.Tokens(), it.Usage.Cost())
	}
	if it.Cut != "" {
		fmt.Fprintf(&b, "It ended early: %s.\n", report.Plain(it.Cut))
	}
	if verdict != nil {
		b.WriteString(verdict.Text())
	}
	if it.Note != "" {
		fmt.Fprintln(&b, report.Plain(it.Note))
	}
	switch it.Stage {
	case ledger.Merged:
		fmt.Fprintf(&b, "Merged into %s as %.8s.\n", it.Into, it.Merge)
	case ledger.Rejected:
		fmt.Fprintf(&b, "Not merged. The candidate stays on %s.\n", it.Branch())
	case ledger.Aborted:
		b.WriteString("Next: Mend the cause shown here, then run this command again.\n")
	}
	return b.String() + "\n"
}

func (done improved) summary() string {
	if len(done.Iterations) == 0 {
		return ""
	}
	var merged int
	var next string
	for _, it := range done.Iterations {
		if it.Stage != ledger.Merged {
			continue
		}
		merged++
		if line := fmt.Sprintf("Next: Read `git diff ...%s`, and take it with `git merge %[1]s`.\n", improve.BestBranch(it.Goal)); !strings.Contains(next, line) {
			next += line
		}
	}
	if merged == 0 && len(done.Stopped) == 0 {
		next = "Next: `ork log` shows the evidence. Run this again for another try.\n"
	}
	return fmt.Sprintf("%s, %d merged.\n%s", report.Count(len(done.Iterations), "iteration"), merged, next)
}
