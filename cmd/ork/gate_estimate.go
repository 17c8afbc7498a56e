package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"ork/app/estimate"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes"
)

// spendFlags are those of a command that estimates before it spends.
type spendFlags struct {
	dryRun        bool
	usd, trialUSD float64
}

func (f *spendFlags) addTo(cmd *cobra.Command, usd string) {
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "estimate the cost, and run nothing")
	cmd.Flags().Float64Var(&f.usd, "usd", 0, usd)
	cmd.Flags().Float64Var(&f.trialUSD, "trial-usd", 0, "for the estimate, what one trial costs in dollars (default: what the last ones did)")
}

func (f spendFlags) check(cmd *cobra.Command) error {
	for name, usd := range map[string]float64{"usd": f.usd, "trial-usd": f.trialUSD} {
		if cmd.Flags().Changed(name) && (!(usd > 0) || math.IsInf(usd, 0)) {
			return refuse("--%s must be a sum above 0, such as 0.20", name)
		}
	}
	return nil
}

// basis is that of an experiment under the flags.
func (f spendFlags) basis(ctx context.Context, cl *clone, e *measure.Experiment) (estimate.Basis, error) {
	view, err := cl.Ledger.Read(ctx)
	if err != nil {
		return estimate.Basis{}, err
	}
	b, err := estimate.BasisOf(ctx, cl.Measurer, view, e)
	if b.State(f.trialUSD); f.usd > 0 && b.Budget.USD > 0 {
		b.Budget.USD, b.USDKey = f.usd, "--usd"
	}
	return b, err
}

// watchSpending holds all of a change's trials to --usd, and has each goal's
// estimate shown before the first of them that may call a model, or that has a time budget.
func (cl *clone) watchSpending(ctx context.Context, change review.Change, flags spendFlags) error {
	experiments, _, err := cl.Reviewer.Planned(ctx, change)
	if err != nil {
		return err
	}
	untold := map[*measure.Experiment]estimate.Basis{}
	purse := &measure.Purse{Left: cmp.Or(flags.usd, math.Inf(1)), Opening: func(e *measure.Experiment) {
		if b, due := untold[e]; due {
			delete(untold, e)
			cl.progress.say(b.Verdict().Line())
		}
	}}
	for _, e := range experiments {
		if e.Purse = purse; e.Goal.AttemptUSD() == 0 && recipes.TrialTime(e.Goal) == 0 {
			continue
		}
		e.USD = max(flags.usd, e.Goal.AttemptUSD()) // a lower cap only interrupts the attempt
		if untold[e], err = flags.basis(ctx, cl, e); err != nil {
			return err
		}
	}
	return nil
}

// gateEstimate is what `ork gate --dry-run --json` prints.
type gateEstimate struct {
	Estimates []estimate.Verdict `json:"estimates"`
	// Settled says, for the change or for a goal, why no trial is needed.
	Settled []string `json:"settled,omitempty"`
	// Regraded has, by goal, the cases that are checked for soundness and then attacked.
	Regraded map[string][]string `json:"regraded,omitempty"`
}

func (c *call) estimateGate(ctx context.Context, cl *clone, flags gateFlags, args []string) (err error) {
	found := gateEstimate{Estimates: []estimate.Verdict{}, Regraded: map[string][]string{}}
	var experiments []*measure.Experiment
	if len(args) == 0 {
		experiments, err = cl.imagined(ctx, flags)
	} else {
		experiments, found.Settled, err = cl.planned(ctx, flags, args[0], found.Regraded)
	}
	if err != nil {
		return err
	}
	for _, e := range experiments {
		b, err := flags.basis(ctx, cl, e)
		if err != nil {
			return err
		}
		found.Estimates = append(found.Estimates, b.Verdict())
	}
	if c.json {
		return printJSON(c.stdout, found)
	}
	for _, v := range found.Estimates {
		fmt.Fprintln(c.stdout, v.Text())
	}
	for _, goal := range slices.Sorted(maps.Keys(found.Regraded)) {
		fmt.Fprintf(c.stdout, "%s checks %s for soundness, and then tries the probes. No estimate covers that.\n", goal, report.Count(len(found.Regraded[goal]), "new or regraded case"))
	}
	for _, line := range found.Settled {
		fmt.Fprintln(c.stdout, report.Plain(line))
	}
	_, err = fmt.Fprintln(c.stdout, "Nothing was run.")
	return err
}

// planned returns the experiments that the gate would begin with on a ref, and fills in regraded.
func (cl *clone) planned(ctx context.Context, flags gateFlags, ref string, regraded map[string][]string) (experiments []*measure.Experiment, settled []string, _ error) {
	change, err := cl.changeOf(ctx, flags, ref)
	if err != nil {
		return nil, nil, err
	}
	all, verdict, err := cl.Reviewer.Planned(ctx, change)
	if verdict.State != "" {
		settled = append(settled, "The change takes no trial: "+verdictText(verdict.State, verdict.Reason)+".")
	}
	for _, g := range verdict.Goals {
		settled = append(settled, g.Name+" takes no trial: "+verdictText(g.State, g.Reason)+".")
	}
	for _, e := range all {
		switch {
		case e.Purpose == ledger.ForSoundness:
			regraded[e.Goal.Name] = slices.Sorted(slices.Values(e.Only))
		case e.Purpose != ledger.ForGate || e.Only != nil: // checks beside the comparison, and what it may fall back on
		case e.Rules.Watched(e.Goal, e.Base.Files) == e.Rules.Watched(e.Goal, e.Head.Files):
			settled = append(settled, e.Goal.Name+" takes no trial: both sides have the same content.")
		default:
			experiments = append(experiments, e)
		}
	}
	return experiments, settled, err
}

// imagined returns, for each goal, the experiment on a change that is not yet written.
func (cl *clone) imagined(ctx context.Context, flags gateFlags) ([]*measure.Experiment, error) {
	aim, err := flags.aim()
	if err != nil {
		return nil, err
	}
	base, err := cl.base(ctx, flags.base)
	if err != nil {
		return nil, err
	}
	rules, err := cl.Reviewer.Rules(ctx, base)
	if err == nil && flags.goal != "" {
		_, err = rules.Config.Goal(flags.goal)
	}
	if err != nil {
		return nil, err
	}
	var experiments []*measure.Experiment
	for i, goal := range rules.Config.Goals {
		e := estimate.Imagined(rules, &rules.Config.Goals[i], base)
		if e.Aim == gate.Improve {
			e.Aim = cmp.Or(aim, gate.Improve)
		}
		if flags.goal == "" || flags.goal == goal.Name {
			experiments = append(experiments, e)
		}
	}
	return experiments, nil
}
