package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/plan"
)

func (c *call) logCommand() *cobra.Command {
	var goal string
	var limit int
	var export bool
	cmd := &cobra.Command{
		Use:   "log [ATTEMPT | GOAL/N[/NODE]]",
		Short: "List iterations and attempts, or show one",
		Long: `List the ledger's iterations and attempts, newest first. Given the start of an
attempt's key, show that attempt in full. Given an iteration, show its search, and
given one of its nodes, that agent's trajectory.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if limit < 0 {
				return refuse("--limit can't be negative; 0 lists everything")
			}
			if export && (len(args) == 0 || strings.Contains(args[0], "/") || c.json) {
				return refuse("--benchstat takes one attempt and no --json, as in `ork log ATTEMPT --benchstat | benchstat -col side -`")
			}
			return c.readClone(cmd.Context(), func(cl *clone) error {
				view, err := cl.Ledger.Read(cmd.Context())
				if err != nil {
					return err
				}
				if len(args) == 1 && strings.Contains(args[0], "/") {
					return c.showSearch(view, args[0])
				} else if len(args) == 1 {
					return c.showAttempt(view, args[0], export)
				}
				h, err := readHistory(cmd.Context(), view, goal, limit)
				if err != nil {
					return err
				}
				if c.json {
					return printJSON(c.stdout, h)
				}
				return h.print(c.stdout)
			})
		},
	}
	cmd.Flags().StringVar(&goal, "goal", "", "list only this goal")
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, "list at most this many of each; 0 lists everything")
	cmd.Flags().BoolVar(&export, "benchstat", false, "print the attempt's trials in Go's benchmark format, for 'benchstat -col side -'")
	c.addJSONFlag(cmd)
	return cmd
}

// history is what `ork log --json` prints.
type history struct {
	Iterations []iterationJSON `json:"iterations"`
	Attempts   []attemptJSON   `json:"attempts"`
}

// iterationJSON is an iteration as commands print it. It is apart from the
// ledger's record so that either can change without the other.
type iterationJSON struct {
	Name       string         `json:"name"`
	Goal       string         `json:"goal"`
	Stage      ledger.Stage   `json:"stage"`
	Started    time.Time      `json:"started"`
	Branch     string         `json:"branch,omitempty"`
	Head       string         `json:"head,omitempty"`
	Hypothesis string         `json:"hypothesis,omitempty"`
	State      gate.State     `json:"state,omitempty"`
	Reason     gate.Reason    `json:"reason,omitempty"`
	Attempts   []string       `json:"attempts,omitempty"`
	Note       string         `json:"note,omitempty"`
	Merge      string         `json:"merge,omitempty"`
	Recheck    gate.State     `json:"recheck,omitempty"`
	Revert     string         `json:"revert,omitempty"`
	Review     *report.Review `json:"review,omitempty"`
	// Usage is the search's, and Cut says why that ended early.
	Usage plan.Usage `json:"usage,omitzero"`
	Cut   string     `json:"cut,omitempty"`
	Nodes []nodeJSON `json:"nodes,omitempty"`
}

func newIterationJSON(it ledger.Iteration) iterationJSON {
	j := iterationJSON{
		Name: it.Name(), Goal: it.Goal, Stage: it.Stage, Started: it.Started, Head: it.Head, Hypothesis: it.Hypothesis,
		State: it.State, Reason: it.Reason, Attempts: it.Attempts, Note: it.Note, Merge: it.Merge, Revert: it.Revert, Usage: it.Usage, Cut: it.Cut,
	}
	if it.Recheck != nil {
		j.Recheck = it.Recheck.State
	}
	if it.Head != "" {
		j.Branch = it.Branch()
	}
	return j
}

type attemptJSON struct {
	Key      string         `json:"key"`
	Started  time.Time      `json:"started"`
	Purpose  ledger.Purpose `json:"purpose"`
	Subject  string         `json:"subject"`
	Base     string         `json:"base"`
	Head     string         `json:"head"`
	Finished bool           `json:"finished"`
	Goal     report.Goal    `json:"goal"`
}

func readAttempt(view *ledger.View, key string) (attemptJSON, error) {
	a, g, err := measure.Read(view, key)
	return attemptJSON{Key: key, Started: a.Started, Purpose: a.Purpose, Subject: a.Subject, Base: a.Base, Head: a.Head, Finished: !g.Running, Goal: g}, err
}

func readHistory(ctx context.Context, view *ledger.View, goal string, limit int) (history, error) {
	h := history{Iterations: []iterationJSON{}, Attempts: []attemptJSON{}}
	goals, err := view.Goals()
	if err != nil {
		return h, err
	}
	for _, name := range goals {
		if goal != "" && name != goal {
			continue
		}
		iterations, err := view.Iterations(name, limit)
		if err != nil {
			return h, err
		}
		for _, it := range slices.Backward(iterations) {
			h.Iterations = append(h.Iterations, newIterationJSON(it))
		}
	}
	slices.SortStableFunc(h.Iterations, func(a, b iterationJSON) int { return b.Started.Compare(a.Started) })
	if limit > 0 {
		h.Iterations = h.Iterations[:min(limit, len(h.Iterations))]
	}

	keys, err := view.Recent(ctx, goal, limit)
	if err != nil {
		return h, err
	}
	for _, key := range keys {
		a, err := readAttempt(view, key)
		if err != nil {
			return h, err
		}
		h.Attempts = append(h.Attempts, a)
	}
	return h, nil
}

func (h history) print(w io.Writer) error {
	if len(h.Iterations)+len(h.Attempts) == 0 {
		_, err := fmt.Fprintln(w, "Nothing is recorded yet. `ork gate` and `ork improve` write the ledger.")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(h.Iterations) > 0 {
		fmt.Fprintln(table, "iteration\tstage\tverdict\twhat")
		for _, it := range h.Iterations {
			what := strings.Trim(it.Hypothesis+"; "+it.Note, "; ")
			if it.Recheck != "" {
				what = strings.TrimSuffix("recheck "+string(it.Recheck)+"; "+what, "; ")
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", report.Line(it.Name), it.Stage, verdictText(it.State, it.Reason), report.Line(what))
		}
		fmt.Fprintln(table)
	}
	if len(h.Attempts) > 0 {
		fmt.Fprintln(table, "attempt\tstarted (UTC)\tgoal\tfor\tverdict\teffect\ttrials")
	}
	for _, a := range h.Attempts {
		verdict, effect := "unfinished", "-"
		if a.Finished {
			verdict = verdictText(a.Goal.State, a.Goal.Reason)
		}
		for i, m := range a.Goal.Metrics {
			if m.Effect != nil && (i == 0 || m.Claim == gate.Improve) {
				effect = m.Summary()
			}
			if m.Claim == gate.Improve { // a later one only confirms it
				break
			}
		}
		fmt.Fprintf(table, "%.8s\t%s\t%s\t%s\t%s\t%s\t%d\n", a.Key, a.Started.Format("2006-01-02 15:04"),
			report.Line(a.Goal.Name), report.Line(string(a.Purpose)+" "+a.Subject), verdict, effect, a.Goal.Evidence.Trials)
	}
	return table.Flush()
}

func verdictText(state gate.State, reason gate.Reason) string {
	if state == "" {
		return "-"
	}
	return fmt.Sprintf("%s (%s)", state, reason)
}

func (c *call) showAttempt(view *ledger.View, prefix string, export bool) error {
	keys, err := view.Keys(prefix)
	if err != nil {
		return err
	}
	if len(keys) != 1 {
		return refuse("%q is the start of %s; take a key from `ork log`", prefix, report.Count(len(keys), "attempt key"))
	}
	if export {
		trials, err := measure.Export(view, keys[0])
		if err == nil {
			_, err = io.WriteString(c.stdout, trials)
		}
		return err
	}
	a, err := readAttempt(view, keys[0])
	if err != nil {
		return err
	}
	if c.json {
		return printJSON(c.stdout, a)
	}
	_, err = fmt.Fprintf(c.stdout, "Attempt %s, for %s %s, started %s.\n\n%s\nRaw trials: git show %s:%s/\n",
		a.Key, a.Purpose, report.Line(a.Subject), a.Started.Format(time.RFC3339), a.Goal.Text(), ledger.Branch, ledger.AttemptDir(a.Key))
	return err
}
