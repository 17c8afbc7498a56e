package fleet

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/remote"
)

// maxTail allows for JSON, which puts three bytes for each that is not UTF-8.
const maxTail = 3 * plan.TailSize

// checkResult finds what makes a result no answer to a task. Whatever passes is
// written to a ledger, or committed, so nothing is taken on trust but the
// measurements themselves.
func checkResult(job runner.Job, r runner.Result, cancelled bool) error {
	if err := checkSpend(job, r); err != nil {
		return err
	}
	broke := r.Error != "" || r.FailedBuild != nil
	switch {
	case r.Version != runner.Version || r.ID != job.ID:
		return errors.New("it is of another version, or for another job")
	case r.Elapsed < 0 || len(r.Error) > remote.MaxText || len(r.Others) > 0 || len(encode(r.Machine)) > maxOffer:
		return errors.New("its time is negative, or its error or its machine too long")
	case len(r.Pairs) > len(job.Pairs) || r.Attempt != nil && job.Attempt == nil || broke && len(r.Pairs) > 0:
		return errors.New("it has more than the job asked for")
	case len(r.Pairs) == 0 && len(job.Pairs) > 0 && !broke && !cancelled:
		return errors.New("it has no pair, and no reason")
	case r.Error != "" && r.FailedBuild == nil && r.Attempt == nil:
		return nil
	}
	if err := checkMachine(job.Needs, r.Machine); err != nil {
		return err
	}
	if failed := r.FailedBuild; failed != nil {
		if failed.Result.OK() || r.Attempt != nil || !slices.ContainsFunc(job.Builds, func(b plan.Build) bool { return b.Key() == failed.Key }) {
			return errors.New("its failed build is none of the job's, or did not fail")
		}
		return checkStep(plan.Step{}, failed.Result)
	}
	if job.Attempt != nil {
		return checkOutcome(*job.Attempt, r.Attempt)
	}
	for i, got := range r.Pairs {
		if err := checkPair(job.Pairs[i], got, job.Needs.GPUs); err != nil {
			return fmt.Errorf("pair %d: %w", i+1, err)
		}
	}
	return nil
}

func checkMachine(needs runner.Needs, m runner.Machine) error {
	switch {
	case m.Sandbox != "bubblewrap" && m.Sandbox != "docker" || m.Platform == "" || (m.Image == "") != (needs.Image == ""):
		return errors.New("it names no sandbox that could have run it")
	case m.Containers != needs.Containers || m.Containers && m.Sandbox != "docker" || !slices.Equal(m.Grants, needs.Grants):
		return errors.New("it did not run in containers as asked, or with other grants")
	case m.CPUs < 1 || m.CPUs > 1<<16 || len(m.GPUs) != needs.GPUs:
		return errors.New("its machine has no CPUs, or not the GPUs that were asked for")
	case needs.Like != runner.Class{} && needs.Like != m.Class():
		return fmt.Errorf("it had to run on %s", needs.Like)
	}
	return nil
}

func checkPair(pair runner.Pair, got runner.PairResult, gpus int) error {
	switch {
	case got.Elapsed < 0 || len(got.Void) > remote.MaxText || len(got.Clocks) > gpus:
		return errors.New("its time is negative, or it says too much")
	case got.Void != "":
		return nil
	}
	return errors.Join(checkOutcome(pair[0], got.Outcomes[0]), checkOutcome(pair[1], got.Outcomes[1]))
}

// checkOutcome wants every named step, up to one that did not end well.
func checkOutcome(p plan.Plan, outcome plan.Outcome) error {
	known, failed := 0, false
	for _, step := range p.Steps {
		result, reached := outcome[step.Name]
		if step.Name == "" || !reached && failed {
			continue
		} else if !reached {
			return fmt.Errorf("it lacks the step %q", step.Name)
		}
		if err := checkStep(step, result); err != nil {
			return fmt.Errorf("the step %q: %w", step.Name, err)
		}
		known, failed = known+1, failed || !result.OK()
	}
	if known != len(outcome) {
		return errors.New("it has a step that was not planned")
	}
	return nil
}

func checkStep(step plan.Step, r plan.StepResult) error {
	switch {
	case r.Wall < 0 || r.CPU < 0 || r.Memory < 0:
		return errors.New("it has a negative measurement")
	case len(r.Stdout) > maxTail || len(r.Stderr) > maxTail || len(r.Refused) > 2*maxTail || len(r.Sum) > 128 || len(r.Limit) > 32:
		return errors.New("it has a text over the limit")
	case len(r.Files) > 0 && step.Action != plan.Collect:
		return errors.New("it has files that were not asked for")
	}
	size := 0
	for _, f := range r.Files {
		size += len(f.Content)
		kind := f.Deleted || slices.Contains([]tree.Kind{tree.Regular, tree.Executable, tree.Symlink}, f.Kind)
		if !kind || !fs.ValidPath(f.Path) || strings.ContainsRune(f.Path, 0) || size > plan.MaxCollected {
			return errors.New("it has a file with a bad path or kind, or too many bytes")
		}
	}
	return nil
}
