package rsi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"ork/app/errand"
	"ork/app/ledger"
	"ork/checks/report"
	"ork/recipes"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/agent"
	"ork/runner/agent/harness"
	aide "ork/runner/search"
)

// runBranch has every version of a run. It is not under ork/, where a goal of the same name
// has its iterations.
func runBranch(number int) string { return fmt.Sprint("ork-rsi/", number) }

func (r *run) harnessAt(ctx context.Context, commit string) (tree.Tree, error) {
	files, err := r.Repo.Files(ctx, commit)
	return r.rules.Visible(files).Sub(r.folder), err
}

// write has the improver make a version, and records it.
func (r *run) write(ctx context.Context, s *search, v ledger.Version, noMove error) error {
	if v.State = aide.Barren; noMove != nil {
		v.Problem = noMove.Error()
		return r.put(ctx, s, v)
	}
	answer, err := r.ask(ctx, errand.Order{
		Scope: r.Scope(), Name: ledger.Hash(s.name(), fmt.Sprint(v.Number)), About: fmt.Sprintf("version %d of %s", v.Number, s.name()),
		// Every step gets its whole cap or waits, so the run's own is kept here.
		USD: r.agent.USD, Cap: math.Inf(1), Whole: true,
		Job: func(usd float64) (runner.Job, tree.Set, error) {
			if _, err := r.afford(ctx, usd, usd); err != nil {
				return runner.Job{}, nil, err
			}
			return r.job(ctx, s, v, usd)
		},
	})
	if err != nil {
		return err
	}
	v.Usage, v.Hypothesis = answer.Cost, report.Line(answer.Said[strings.LastIndexByte(answer.Said, '\n')+1:])
	if err := r.commit(ctx, s, &v, answer.Files); err != nil {
		return err
	}
	if v.State == aide.Barren && answer.Trouble != "" {
		v.Problem += ": " + strings.Replace(answer.Trouble, "the agent", "the improver", 1)
	}
	return r.put(ctx, s, v)
}

// job gives the improver the parent's harness to edit, the train cases, and what the
// parent did on them. It is told nothing of its generation or its arm.
func (r *run) job(ctx context.Context, s *search, v ledger.Version, usd float64) (runner.Job, tree.Set, error) {
	parent, err := r.harnessAt(ctx, r.commitOf(s, v.Parent))
	if err != nil {
		return runner.Job{}, nil, err
	}
	trials, err := r.trials(ctx, s, v.Parent)
	if err != nil {
		return runner.Job{}, nil, err
	}
	trees := tree.Set{}
	workspace := recipes.For(r.goal).Workspace(r.goal, trees.Add(parent))
	workspace.Command, workspace.Network = "", false // setup is for the whole repository
	box := plan.Box{
		Image: workspace.Image, Limits: workspace.Limits, Tokens: r.Tokens,
		Mounts: []plan.Mount{{At: "/ork/cases", Tree: trees.Add(r.cases.TrainFolders())}, {At: "/ork/trials", Tree: trees.Add(trials)}},
		Env:    map[string]string{"ORK_CASES": "/ork/cases", "ORK_TRIALS": "/ork/trials"},
	}
	// An improver can read the harness that it runs on. Were the control not shown that
	// too, one that only solves better would lead by being copied.
	if r.controlled(s.generation) {
		box.Mounts, box.Env["ORK_EXAMPLE"] = append(box.Mounts, plan.Mount{At: "/ork/example", Tree: trees.Add(s.tested.Files)}), "/ork/example"
	}
	job := agent.Job(r.agent, agent.Task{Text: r.brief(s, v), Builds: []plan.Build{workspace}, USD: usd, Harness: s.improver, Box: box}, trees)
	job.Needs.Labels = r.goal.Runner.Labels
	return job, trees, nil
}

// commit gives a version its commit and its state, or says why it has none.
func (r *run) commit(ctx context.Context, s *search, v *ledger.Version, changed []plan.File) error {
	var files []plan.File
	for _, f := range changed {
		// An agent is not shown a harness's hidden files, and Python leaves caches about.
		stray := slices.ContainsFunc(strings.Split(f.Path, "/"), func(name string) bool { return strings.HasPrefix(name, ".") || name == "__pycache__" })
		if f.Path = path.Join(r.folder, f.Path); !stray && !r.rules.Config.Grades(f.Path) {
			files = append(files, f)
		}
	}
	parent := r.commitOf(s, v.Parent)
	message := fmt.Sprintf("Version %d of %s\n\nOrk-RSI: %d\n", v.Number, s.name(), r.Number)
	commit, err := r.Repo.Commit(ctx, parent, files, r.By, message)
	if errors.Is(err, fs.ErrInvalid) {
		v.Problem = err.Error()
		return nil
	} else if err != nil {
		return err
	}
	before, err := r.harnessAt(ctx, parent)
	after, afterErr := r.harnessAt(ctx, commit)
	for _, c := range tree.Diff(before, after) {
		v.Files = append(v.Files, c.Path)
	}
	if err = cmp.Or(err, afterErr); err != nil || len(v.Files) == 0 {
		v.Problem = "it changed nothing"
		return err
	}
	v.State = aide.Open
	if _, err := harness.Load(after, ""); err != nil { // which no trial need be paid for to see
		v.State, v.Problem = aide.Broken, err.Error()
	}
	v.Commit, err = r.keep(ctx, commit, parent, message)
	return err
}

// keep puts a commit's tree on the run's branch. Its first parent is the version that it
// was made from, and its second the branch's tip, so one branch holds every tree.
func (r *run) keep(ctx context.Context, commit, parent, message string) (string, error) {
	tip, err := r.Forge.Tip(ctx, runBranch(r.Number))
	if err == nil && tip != "" && tip != parent {
		commit, err = r.Repo.CommitTree(ctx, commit, r.By, message, parent, tip)
	}
	if err != nil {
		return "", err
	}
	return commit, r.Forge.Move(ctx, runBranch(r.Number), tip, commit)
}
