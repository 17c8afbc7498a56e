package rsi

import (
	"context"
	"fmt"
	"math"
	"path"

	"ork/checks/compound"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	aide "ork/runner/search"
)

// conclude reports on the replicates that are complete, and offers a better improver.
func (r *run) conclude(ctx context.Context, cut halt) (p Progress, _ error) {
	scores := compound.Run{Benchmarks: r.benchmarks(r.cases.Heldout), Bar: r.Bar}
	for _, rep := range r.complete() {
		scores.Replicates = append(scores.Replicates, *rep.result)
	}
	found := &p.Report
	*found = scores.Judge()
	found.Run, found.Goal, found.Branch = r.Number, r.Goal, runBranch(r.Number)
	if found.State == gate.Unmeasured && cut.why != "" {
		found.Reason, found.Detail = cut.reason, cut.why
	} else if cut.why != "" {
		found.Notes = append(found.Notes, fmt.Sprintf("Only %d of %d replicates were run (%s), which was enough.", found.Replicates, r.Replicates, cut.reason))
	}
	if n := unscored(scores); n > 0 {
		found.Notes = append(found.Notes, report.Count(n, "test trial")+" gave no score. Means leave those out, and each claim counts them against itself.")
	}
	if r.Bar > gate.Bar(1, 0) {
		found.Notes = append(found.Notes, fmt.Sprintf("Other runs on this goal have tried and not passed, so the bar is %.0f.", r.Bar))
	}
	for _, rep := range r.replicates {
		for _, s := range rep.searches {
			found.Searches = append(found.Searches, s.report())
		}
	}
	tab, err := r.tab(ctx)
	if found.Usage = tab.Usage; err != nil {
		return p, err
	}
	best := r.bestImprover()
	if best == nil {
		return p, nil
	}
	if p.improver = best.Digest(); found.State == gate.Passed {
		found.Offer, err = r.offer(ctx, best, *found)
	}
	return p, err
}

func unscored(scores compound.Run) (n int) {
	count := func(o compound.Outcome) {
		for _, part := range o.Test {
			for _, score := range part.Cases {
				if math.IsNaN(score) {
					n++
				}
			}
		}
	}
	for _, rep := range scores.Replicates {
		count(rep.Baseline)
		for _, o := range rep.Lineage {
			count(o)
		}
		for _, o := range rep.Control {
			count(o)
		}
	}
	return n
}

func (s *search) report() compound.Search {
	found := compound.Search{Replicate: s.replicate.number, Generation: s.generation, Arm: s.arm, Chosen: s.chosen(), Versions: []compound.Version{}}
	for _, v := range s.versions {
		shown := compound.Version{
			Version: v.Number, Kind: string(v.Kind), Parent: v.Parent, State: string(v.State),
			Files: append([]string{}, v.Files...), Commit: v.Commit, Hypothesis: v.Hypothesis, Problem: v.Problem,
		}
		if v.State == aide.Scored {
			shown.Train = &v.Score
		}
		found.Versions = append(found.Versions, shown)
	}
	return found
}

// bestImprover is, of the promoted improvers that were tried, the one whose search gained
// the most on train cases. Test cases choose nothing here either.
func (r *run) bestImprover() (files tree.Tree) {
	most := math.Inf(-1)
	for _, rep := range r.complete() {
		for _, s := range rep.searches {
			gain := *s.outcome(r.Steps).Train - rep.train.mean
			if gain > most && r.controlled(s.generation) && s.improver.Files.Digest() != r.baseline.Files.Digest() {
				most, files = gain, s.improver.Files
			}
		}
	}
	return files
}

// offer commits an improver as the repository's proposer, for a person to merge.
func (r *run) offer(ctx context.Context, improver tree.Tree, found compound.Report) (string, error) {
	files, err := Contents(improver)
	if err != nil {
		return "", err
	}
	for i := range files {
		files[i].Path = path.Join(config.ProposerDir, files[i].Path)
	}
	for _, f := range r.base.Files.Under(config.ProposerDir) {
		files = append(files, plan.File{Path: f.Path, Deleted: true})
	}
	branch := runBranch(r.Number) + "-proposer"
	if tip, err := r.Forge.Tip(ctx, branch); err != nil || tip != "" {
		return branch, err // a person may have added to it since
	}
	message := fmt.Sprintf("Make a better improver the proposer\n\nOver %s, %s.\n\nOrk-RSI: %d\nOrk-Verdict: %s\n", report.Count(found.Replicates, "replicate"), found.Headline(), r.Number, found.State)
	commit, err := r.Repo.Commit(ctx, r.base.Commit, files, r.By, message)
	if err != nil {
		return "", err
	}
	return branch, r.Forge.Move(ctx, branch, "", commit)
}

// Contents reads a harness's files, as an order's First has them.
func Contents(files tree.Tree) (all []plan.File, _ error) {
	for _, f := range files {
		content, err := f.Read()
		if err != nil {
			return nil, err
		}
		all = append(all, plan.File{Path: f.Path, Kind: f.Kind, Content: content})
	}
	return all, nil
}

// Venue words the steps that differ between a terminal and a comment.
type Venue struct {
	Again      string // how to go on, as an order
	Replicates string // how to ask for %d replicates in all
	Cap        string // how to raise the cap
	Merge      string // what to do with the offer on the branch %s, as a sentence
}

// Advise sets a run's next step.
func (v Venue) Advise(found *compound.Report) {
	switch found.Advise(func(n int) string { return fmt.Sprintf(v.Replicates, n) }); {
	case found.Detail != "" && found.Reason == gate.Budget:
		found.Next = "To go on from here, " + v.Cap + "."
	case found.Detail != "":
		found.Next = "Mend that, and to go on from here, " + v.Again + "."
	case found.Offer != "":
		found.Next = fmt.Sprintf(v.Merge, found.Offer)
	}
}
