package improve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/report"
	"ork/recipes"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
)

// mostJobs bounds the dispatches of one iteration's proposer, each of which is
// paid for even if it is lost.
const mostJobs = 3

// The names of a proposer's box and steps.
const (
	propose = "propose"
	changes = "changes"
)

// jobID names the iteration's latest job, among those of every repository.
func jobID(it ledger.Iteration) string {
	return "propose-" + ledger.Hash(it.Name(), it.Base, it.Request, it.Charged.String(), strconv.Itoa(it.Jobs))
}

// runCommand runs the proposer's command in a sandbox. What it changes in the
// workspace is its answer.
func (im *Improver) runCommand(ctx context.Context, s *search, p *Progress) (finding, measure.Wait, error) {
	p.Activity = "running the proposer"
	id := jobID(p.Iteration)
	result, status, err := im.Pool.Result(ctx, id)
	switch {
	case err != nil:
		return finding{}, measure.Wait{}, err
	case status == runner.Pending:
		return finding{}, measure.Wait{Job: id}, nil
	case status == runner.Done:
		found, err := im.readAnswer(ctx, s, result)
		found.took, found.seconds = result.Elapsed.Seconds(), (result.Elapsed - s.goal.Runner.BuildTimeout).Seconds()
		return found, measure.Wait{}, err
	case p.Iteration.Jobs >= mostJobs:
		return finding{aborted: true, note: fmt.Sprintf("the proposer was interrupted %d times", mostJobs)}, measure.Wait{}, nil
	}

	_, err = im.Pool.Machine(ctx, measure.Needs(s.goal))
	if describing, ok := errors.AsType[*runner.Describing](err); ok {
		return finding{}, measure.Wait{Job: describing.Job}, nil
	} else if errors.Is(err, runner.ErrNoRunner) || errors.Is(err, runner.ErrNoSandbox) {
		return im.unserved(p, err.Error())
	} else if err != nil {
		return finding{}, measure.Wait{}, err
	}
	if _, wait, err := im.Measurer.Afford(ctx, s.rules.Config.Budget, 0, 0); err != nil || !wait.Done() {
		return finding{}, wait, err
	}
	job, trees, err := s.job(p.Iteration)
	if err != nil {
		return finding{}, measure.Wait{}, err
	}
	now := im.Measurer.Now()
	err = im.update(ctx, &p.Iteration,
		func(it *ledger.Iteration) { it.Jobs, it.Charged = it.Jobs+1, now },
		func(tx *ledger.Tx) error {
			return tx.Charge(now, ledger.Spend{Seconds: s.goal.Runner.BuildTimeout.Seconds()})
		})
	if err != nil {
		return finding{}, measure.Wait{}, err
	}
	job.ID, job.Needs, job.Background = jobID(p.Iteration), measure.Needs(s.goal), true
	return finding{}, measure.Wait{Job: job.ID}, im.Pool.Submit(ctx, job, trees)
}

// job gives the proposer the base with nothing hidden in it, the train cases,
// and its task.
func (s *search) job(it ledger.Iteration) (runner.Job, tree.Set, error) {
	set, err := s.rules.Cases(s.goal)
	if err != nil {
		return runner.Job{}, nil, err
	}
	var train []tree.File
	for _, c := range set.Train {
		for _, f := range c.Files {
			f.Path = c.ID + "/" + f.Path
			train = append(train, f)
		}
	}
	trees := tree.Set{}
	workspace := recipes.For(s.goal).Workspace(s.goal, trees.Add(s.rules.Visible(s.base.Files)))
	box := plan.Box{
		Name: propose, Build: workspace.Key(), Image: workspace.Image, Limits: workspace.Limits,
		Mounts: []plan.Mount{
			{At: "/ork/task", Tree: trees.Add(tree.New(tree.Text("task.md", []byte(s.task(it)))))},
			{At: "/ork/cases", Tree: trees.Add(tree.New(train...))},
		},
		Env: map[string]string{"ORK_TASK": "/ork/task/task.md", "ORK_CASES": "/ork/cases", "ORK_ITERATION": strconv.Itoa(it.Number)},
	}
	return runner.Job{Version: runner.Version, Builds: []plan.Build{workspace}, Attempt: &plan.Plan{
		Trust: plan.Isolated,
		Boxes: []plan.Box{s.goal.Runner.Equip(box)},
		Steps: []plan.Step{
			{Action: plan.Exec, Name: propose, Box: propose, Command: s.goal.Proposer.Command},
			{Action: plan.Stop, Box: propose},
			{Action: plan.Collect, Name: changes, Box: propose, Path: plan.WorkDir, Want: plan.Changes},
		},
	}}, trees, nil
}

func (im *Improver) readAnswer(ctx context.Context, s *search, result runner.Result) (finding, error) {
	ran, collected := result.Attempt[propose], result.Attempt[changes]
	switch {
	case result.Error != "":
		return finding{aborted: true, note: "the runner failed: " + result.Error}, nil
	case result.FailedBuild != nil:
		return finding{aborted: true, note: "setup " + result.FailedBuild.Result.Trouble()}, nil
	case !ran.OK():
		return finding{aborted: true, note: "the proposer " + ran.Trouble()}, nil
	case !collected.OK():
		return finding{aborted: true, note: "the proposer's answer " + collected.Trouble()}, nil
	}
	files, err := im.worthKeeping(ctx, s, collected.Files)
	if len(files) == 0 {
		return finding{note: "the proposer changed nothing"}, err
	}
	said := strings.TrimSpace(ran.Stdout)
	return finding{files: files, hypothesis: report.Line(said[strings.LastIndexByte(said, '\n')+1:])}, err
}

// worthKeeping drops what `git add --all` would not take: build products and
// the like, which a proposer makes by trying its work.
func (im *Improver) worthKeeping(ctx context.Context, s *search, files []plan.File) ([]plan.File, error) {
	files = slices.DeleteFunc(files, func(f plan.File) bool { return slices.Contains(strings.Split(f.Path, "/"), ".git") })
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	ignored, err := im.Repo.Ignored(ctx, s.base.Files, paths)
	return slices.DeleteFunc(files, func(f plan.File) bool {
		_, tracked := s.base.Files.Find(f.Path)
		return !tracked && (f.Deleted || ignored[f.Path])
	}), err
}
