package review

import (
	"context"
	"fmt"
	"slices"

	"ork/app/git"
	"ork/app/measure"
	"ork/checks/critic"
	"ork/checks/scope"
	"ork/recipes"
	"ork/recipes/config"
	"ork/recipes/tree"
)

// dossier is what the critic has on a change before any agent reads it. It holds
// no tree, so it may outlive the change's agenda.
type dossier struct {
	Change
	// name is the diff's, to which a review is bound. It is empty if there is a conflict.
	name   string
	config *config.Config
	holds  []string // by the rules

	// The rest is set only if there is an agent.
	agent *config.Agent
	goals []*config.Goal // that the change affects, a proposal's own first
	diff  critic.Diff
	// unreadable says why no agent can be shown the diff.
	unreadable string
}

// ork does not even fetch a diff beyond these. No agent could be shown it.
const (
	mostFiles  = 500
	mostLines  = 20_000
	mostGrowth = 1 << 20
)

// agentsContext is how many unchanged lines an agent sees around each change.
const agentsContext = 10

// criticize opens the dossier of a proposal, or of a change whose review was
// asked for, and applies the rules.
func (r *Reviewer) criticize(ctx context.Context, a *agenda) error {
	if !a.proposal() && !a.Reviewed || a.reverts.Number != 0 {
		return nil
	}
	d := &dossier{Change: a.Change, config: a.rules.Config}
	if a.changeID != "" {
		var err error
		if d.name, err = r.repo.PlacedChangeID(ctx, a.Base, a.merged); err != nil {
			return err
		}
	}
	// A change that brings its own config must not name its own critic.
	if agent, named := d.config.Agents["critic"]; named && !a.borrowed {
		d.agent, d.goals = &agent, a.affected()
	}
	if a.dossier = d; len(a.changes) == 0 {
		return nil
	}
	stats, err := r.repo.Stats(ctx, a.Base, a.merged)
	if err != nil {
		return err
	}
	files := make([]critic.File, len(a.changes))
	for i, c := range a.changes {
		files[i] = critic.File{Change: c, Lines: stats[c.Path].Lines, Binary: stats[c.Path].Binary}
	}
	if a.proposal() { // a person's change has a person to answer for its size
		d.holds = critic.Holds(files)
	}
	files = slices.DeleteFunc(files, a.secret())
	if size := critic.SizeOf(files); size.Exceeds(critic.Size{Files: mostFiles, Lines: mostLines, Growth: mostGrowth}) {
		d.unreadable = fmt.Sprintf("the diff is too large to read: %d lines, %d files and %d new bytes", size.Lines, size.Files, size.Growth)
		return nil
	}
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	diff, err := diffOf(ctx, r.repo, a.Base, a.merged, agentsContext, paths)
	if err != nil {
		return err
	}
	if d.agent != nil {
		d.diff = diff
		if size := len(diff.Show()); size > critic.MostShown {
			d.diff, d.unreadable = nil, fmt.Sprintf("the diff is too large to read: %d KiB with its context, where the most is %d", size>>10, critic.MostShown>>10)
		}
	}
	found, err := a.applyRules(diff)
	for _, f := range found {
		d.holds = append(d.holds, f.String())
	}
	return err
}

func (a *agenda) affected() []*config.Goal {
	var goals []*config.Goal
	for i := range a.rules.Config.Goals {
		if goal := &a.rules.Config.Goals[i]; goal.Name == a.Goal {
			goals = slices.Insert(goals, 0, goal)
		} else if scope.Affects(a.rules.Config, goal, a.changes) {
			goals = append(goals, goal)
		}
	}
	return goals
}

// secret tells the files that no agent may see: config, verifier and cases, before
// the change or after it, and copies of them.
func (a *agenda) secret() func(critic.File) bool {
	content := map[string]bool{}
	for _, f := range a.base.Files.Filter(a.rules.Config.Grades) {
		content[f.ID] = f.Size > 0
	}
	return func(f critic.File) bool {
		// A proposer has seen no hidden file, and must not hide its work by guessing one.
		copied := !a.proposal() && f.New != nil && content[f.New.ID]
		return copied || a.rules.Config.Grades(f.Path) || a.newRules != nil && a.newRules.Config.Grades(f.Path)
	}
}

// open returns the files that the critic may see.
func open(cfg *config.Config, files tree.Tree) tree.Tree {
	return files.Filter(func(path string) bool { return !cfg.Grades(path) })
}

func (a *agenda) applyRules(diff critic.Diff) ([]critic.Finding, error) {
	cfg, goals := a.rules.Config, a.affected()
	c := critic.Change{Diff: diff, Base: open(cfg, a.base.Files), Runs: func(path string) bool {
		return slices.ContainsFunc(goals, func(g *config.Goal) bool { return g.Watches(path) })
	}}
	for _, goal := range goals {
		set, err := a.rules.Cases(goal)
		if _, unreachable := measure.Unreachable(goal.Name, err); err != nil && !unreachable { // which the gate reports
			return nil, err
		}
		if !recipes.Specifies(goal) {
			c.Train = append(c.Train, set.Train...)
		}
		for _, goal := range goal.Graded() {
			c.Hidden = append(c.Hidden, goal.Cases.All, goal.Cases.Train, goal.Cases.Heldout, goal.Cases.Reserve)
			// Cases may lie among the verifier's files, and their names are not to be guessed at.
			bare := config.Config{Goals: []config.Goal{{Cases: goal.Cases}}}
			for _, f := range a.base.Files.Filter(func(path string) bool { return goal.Verifies(path) && !bare.Hidden(path) }) {
				c.Hidden = append(c.Hidden, f.Path)
			}
		}
	}
	return critic.Rules(c)
}

// diffOf compares some paths of two commits or git trees, and reads no others.
func diffOf(ctx context.Context, repo *git.Repo, from, to string, around int, paths []string) (critic.Diff, error) {
	if len(paths) == 0 { // which git would take for all
		return nil, nil
	}
	out, err := repo.Run(ctx, git.Cmd{
		Args: append([]string{"diff-tree", "-r", "--patch", fmt.Sprintf("--unified=%d", around), "--find-renames", "--no-ext-diff", "--no-textconv", from, to, "--"}, paths...),
		// A clone's own config could drop the sign of blank lines.
		Env: []string{"GIT_LITERAL_PATHSPECS=1", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=diff.suppressBlankEmpty", "GIT_CONFIG_VALUE_0=false"},
	})
	if err != nil {
		return nil, err
	}
	diff, err := critic.ParseDiff(out + "\n")
	// A path that was a file and is now a folder brings along all that is in it.
	return slices.DeleteFunc(diff, func(p critic.Patch) bool {
		return !slices.Contains(paths, p.Path) || p.From != "" && !slices.Contains(paths, p.From)
	}), err
}
