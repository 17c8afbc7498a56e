package fleet

import (
	"errors"
	"slices"

	"ork/recipes/plan"
	"ork/runner"
)

// capsOf returns the most that a job's boxes may spend on models: all of them,
// and those of its dearest pair.
func capsOf(job runner.Job) (all, onePair float64) {
	for _, pair := range job.Pairs {
		var sum float64
		for _, box := range slices.Concat(pair[0].Boxes, pair[1].Boxes) {
			sum += box.USD
		}
		all, onePair = all+sum, max(onePair, sum)
	}
	return all, onePair
}

// shareOf is how many pairs a task gets. Tasks can't lend each other dollars, so
// where those are scarce there are only so many tasks that each can afford a pair
// that runs to its caps. Or else dear pairs would be void, and cheap ones count.
func shareOf(job runner.Job) int {
	all, onePair := capsOf(job)
	if job.USD >= all*(1-rounding) {
		return job.Share
	}
	tasks := max(1, int(job.USD/(2*onePair)))
	return max(job.Share, (len(job.Pairs)+tasks-1)/tasks)
}

// rounding is the part by which sums of dollars may differ with their order.
const rounding = 1e-9

// fund divides a job's dollars among its tasks: to each enough for one pair, and
// the rest by their further pairs.
func fund(job runner.Job, tasks []runner.Job) {
	_, onePair := capsOf(job)
	n := float64(len(tasks))
	floor, further := min(onePair, job.USD/n), len(job.Pairs)-len(tasks)
	var dealt float64
	for i := range tasks {
		usd := job.USD / n
		if further > 0 {
			usd = floor + (job.USD-n*floor)*float64(len(tasks[i].Pairs)-1)/float64(further)
		}
		if len(tasks) > 1 {
			usd = min(usd, job.USD*(1-rounding/1000)-dealt)
		}
		tasks[i].USD, dealt = usd, dealt+usd
	}
}

// checkSpend finds what would have a result lower a budget's count, or spoil its sums.
func checkSpend(job runner.Job, r runner.Result) error {
	outcomes := []plan.Outcome{r.Attempt}
	for _, p := range r.Pairs {
		outcomes = append(outcomes, p.Outcomes[:]...)
	}
	ok, steps := plausible(r.Usage), 0.0
	for _, outcome := range outcomes {
		for _, step := range outcome {
			ok, steps = ok && plausible(step.Usage), steps+step.Usage.USD
		}
	}
	switch {
	case !ok:
		return errors.New("its usage of models is negative, or past belief")
	case job.USD == 0 && r.Usage != plan.Usage{}:
		return errors.New("it has used models with no allowance")
	case steps*(1-rounding) > r.Usage.USD:
		return errors.New("its steps cost more than its total")
	}
	return nil
}

func plausible(u plan.Usage) bool {
	counts := []int64{u.Calls, u.Input, u.CacheRead, u.CacheWrite, u.Output}
	return slices.Min(counts) >= 0 && slices.Max(counts) < 1<<44 && u.USD >= 0 && u.USD < 1e7
}
