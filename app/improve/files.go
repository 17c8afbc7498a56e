package improve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/recipes/plan"
)

func (ns *nodes) files(ctx context.Context, n ledger.Node) ([]plan.File, error) {
	view, err := ns.Ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	return view.NodeFiles(*ns.it, n)
}

// side returns the repository as a node leaves it. The ledger has all that this
// takes, so the commit is only a means, and no branch keeps it.
func (ns *nodes) side(ctx context.Context, n ledger.Node) (measure.Side, error) {
	files, err := ns.files(ctx, n)
	if err != nil {
		return measure.Side{}, err
	}
	commit, err := ns.Repo.Commit(ctx, ns.base.Commit, files, ns.By, proposalMessage(*ns.it))
	if err != nil {
		return measure.Side{}, err
	}
	all, err := ns.Repo.Files(ctx, commit)
	return measure.Side{Files: all}, err
}

// gather lays what an agent changed over what its node's parent had.
func (ns *nodes) gather(ctx context.Context, n ledger.Node, changed []plan.File) (inherited []plan.File, err error) {
	if n.Parent > 0 {
		if inherited, err = ns.files(ctx, ns.all[n.Parent-1]); err != nil {
			return nil, err
		}
	}
	byPath := map[string]plan.File{}
	for _, f := range slices.Concat(inherited, changed) {
		// Agents leave scratch files about. If one mattered, measuring the node shows it.
		stray := searches(ns.goal.Proposer) && (!ns.goal.Edit.Match(f.Path) || ns.rules.Config.Hidden(f.Path) || ns.rules.Config.Pins(f.Path))
		if !stray && !slices.Contains(strings.Split(f.Path, "/"), ".git") {
			byPath[f.Path] = f
		}
	}
	paths := slices.Sorted(maps.Keys(byPath))
	ignored, err := ns.Repo.Ignored(ctx, ns.base.Files, paths)
	var files []plan.File
	for _, path := range paths {
		// Leave what `git add --all` would: build products, from trying the work.
		if _, tracked := ns.base.Files.Find(path); tracked || !byPath[path].Deleted && !ignored[path] {
			files = append(files, byPath[path])
		}
	}
	return files, err
}

// name gives a node its Names, or says why its files are no new candidate.
func (ns *nodes) name(ctx context.Context, n *ledger.Node, files []plan.File) (why string, void bool, err error) {
	const nothing = "the proposer changed nothing"
	if len(files) == 0 {
		return ns.inScope(nothing), false, nil
	}
	commit, err := ns.Repo.Commit(ctx, ns.base.Commit, files, ns.By, proposalMessage(*ns.it))
	if errors.Is(err, fs.ErrInvalid) {
		return err.Error(), true, nil
	} else if err != nil {
		return "", false, err
	}
	if n.Names, err = ns.namesOf(ctx, ns.search, commit); err != nil || len(n.Names) == 0 {
		return nothing, false, err
	}
	for _, other := range ns.all {
		switch {
		case !slices.Equal(other.Names, n.Names):
		case other.Number == n.Parent:
			return ns.inScope(nothing), false, nil
		default:
			return fmt.Sprintf("it is the same as node %d", other.Number), false, nil
		}
	}
	return ns.offeredBefore(n.Names), false, nil
}

func (ns *nodes) inScope(text string) string {
	if searches(ns.goal.Proposer) {
		return text + " inside `edit`"
	}
	return text
}
