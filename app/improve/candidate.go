package improve

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ork/app/git"
	"ork/app/ledger"
)

// readyCandidate allows for what has happened to the base during the search.
func (im *Improver) readyCandidate(ctx context.Context, it *ledger.Iteration) error {
	if it.Pull != 0 || im.Local {
		return nil
	}
	if pushed, err := im.Forge.Tip(ctx, it.Branch()); pushed != "" || err != nil {
		return err
	}
	next := *it
	tip, err := im.Forge.Tip(ctx, it.Into)
	if tip == "" && err == nil { // it was deleted or renamed
		next.Into, tip, err = im.incumbent(ctx, it.Goal)
	}
	if err != nil {
		return err
	}
	if err := im.takeWorkflows(ctx, &next, tip); err != nil || next.Into == it.Into && next.Head == it.Head && next.Open() {
		return err
	}
	return im.update(ctx, it, func(it *ledger.Iteration) { *it = next }, nil)
}

// takeWorkflows moves a candidate onto tip if a workflow has changed there.
// GitHub takes a branch with an outdated one for an edit, which ork may not make.
func (im *Improver) takeWorkflows(ctx context.Context, it *ledger.Iteration, tip string) error {
	if tip == it.Base {
		return nil
	}
	changed, err := im.Repo.Stats(ctx, it.Head, tip)
	if !slices.ContainsFunc(slices.Collect(maps.Keys(changed)), func(path string) bool { return strings.HasPrefix(path, ".github/workflows/") }) {
		return err
	}
	merged, err := im.Repo.Merge(ctx, tip, it.Head)
	if conflict, ok := errors.AsType[*git.ConflictError](err); ok {
		it.Stage, it.Tried, it.Note = ledger.Rejected, nil, "the base moved during the search, and "+conflict.Error()
		return nil
	} else if err != nil {
		return err
	}
	it.Base = tip
	it.Head, err = im.Repo.CommitTree(ctx, merged, im.By, proposalMessage(*it), tip)
	return err
}

// proposalMessage leaves out the hypothesis, which is the proposer's text: a code
// host would act on words such as "closes".
func proposalMessage(it ledger.Iteration) string {
	return fmt.Sprintf("Propose iteration %s\n\nOrk-Iteration: %[1]s\n", it.Name())
}
