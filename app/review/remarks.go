package review

import (
	"context"
	"fmt"

	"ork/app/forge"
	"ork/app/git"
	"ork/checks/report"
)

// hostsContext is how many unchanged lines a host shows around a change. It takes
// comments on no line beyond them.
const hostsContext = 3

// postOpinion posts the agent's opinion as one review of the pull request.
func (r *Reviewer) postOpinion(ctx context.Context, t terms, pull forge.Pull, j judgement) error {
	if j.reading.Last().Opinion == nil || !r.venue.Hosted || r.posted[t.Subject] == j.dossier.name {
		return nil
	}
	remarks, err := r.remarks(ctx, t, j)
	if err == nil {
		err = r.forge.Review(ctx, pull, forge.Review{Key: j.dossier.name, Body: j.critic.Markdown(), Remarks: remarks})
	}
	if err == nil {
		r.posted[t.Subject] = j.dossier.name
	}
	return err
}

// remarks puts findings on lines. The agent read a head merged into the base of
// that time, but a host shows today's head against the commit that it branched from.
func (r *Reviewer) remarks(ctx context.Context, t terms, j judgement) ([]forge.Remark, error) {
	began, findings := j.reading.Began(), j.reading.Last().Opinion.Findings
	if len(findings) == 0 {
		return nil, nil
	}
	for _, commit := range []string{began.Base, began.Head} {
		if known, err := r.repo.Resolve(ctx, commit); known == "" { // it was pushed over
			return nil, err
		}
	}
	merged, err := r.repo.Merge(ctx, began.Base, began.Head)
	if err != nil {
		return nil, err
	}
	paths := j.dossier.diff.Paths()
	read, err := diffOf(ctx, r.repo, began.Base, merged, agentsContext, paths)
	if err != nil {
		return nil, err
	}
	fork, err := r.repo.Run(ctx, git.Cmd{Args: []string{"merge-base", t.Base, t.Head}})
	if err != nil {
		return nil, fmt.Errorf("finding where %.8s branched off: %w", t.Head, err)
	}
	shown, err := diffOf(ctx, r.repo, fork, t.Head, hostsContext, paths)
	var remarks []forge.Remark
	for _, f := range findings {
		if f, found := shown.Place(f, read); found {
			remarks = append(remarks, forge.Remark{Path: f.Path, Line: f.Line, Removed: f.Removed, Body: report.Block(f.Text)})
		}
	}
	return remarks, err
}
