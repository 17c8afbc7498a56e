package fleet

import (
	"slices"
	"time"

	"ork/recipes/plan"
	"ork/runner"
)

// deal cuts a job into tasks of whole pairs, in the pairs' order.
func deal(job runner.Job) []runner.Job {
	if job.Share <= 0 || len(job.Pairs) == 0 {
		return []runner.Job{job}
	}
	var tasks []runner.Job
	for pairs := range slices.Chunk(job.Pairs, shareOf(job)) {
		task := job
		task.Pairs = pairs
		tasks = append(tasks, task)
	}
	fund(job, tasks)
	return tasks
}

// treesOf lists the only trees that a task's runner may have.
func treesOf(task runner.Job) []string {
	var digests []string
	for _, b := range task.Builds {
		digests = append(digests, string(b.Tree))
	}
	for p := range task.Plans() {
		for _, digest := range p.Trees() {
			digests = append(digests, string(digest))
		}
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

// longest is how long a task could take if every command ran to its limit. A
// runner that takes longer hangs, and must not keep the lease for ever.
func longest(task runner.Job) time.Duration {
	total := time.Hour // to pull an image, or wait for a GPU or for the CPUs
	for _, b := range task.Builds {
		total += b.Limits.Time
	}
	var all, one time.Duration
	images := map[string]bool{}
	for p := range task.Plans() {
		var limit time.Duration
		for _, box := range p.Boxes {
			limit = max(limit, box.Limits.Time)
			if c := box.Container; c != nil && !images[c.Image.Key()] {
				total, images[c.Image.Key()] = total+c.Image.Time, true
			}
		}
		for _, step := range p.Steps {
			limit = max(limit, step.Time+step.Patience)
		}
		limit *= time.Duration(len(p.Steps))
		all, one = min(all+limit, keepJobs), max(one, limit)
	}
	if task.Allowance > 0 {
		all = min(all, task.Allowance+2*one)
	}
	return total + all
}

// part is what became of one task.
type part struct {
	state  string
	pairs  int
	ends   bool
	spent  int64
	result runner.Result
	// forfeit is the allowance of a task that ran, and never said what it had spent.
	forfeit float64
}

func (p *part) columns() []any {
	return []any{&p.state, &p.pairs, &p.ends, &p.spent, fromJSON(&p.result), &p.forfeit}
}

// gather puts a job's result together. It takes parts in order, up to the first
// that is not whole: to go on would favour the pairs that happen to end soonest.
// All time and money is counted, also that of parts that are left out.
func gather(id string, parts []part) runner.Result {
	result := runner.Result{Version: runner.Version, ID: id}
	var machines []runner.Machine
	open := true
	for _, p := range parts {
		result.Elapsed += time.Duration(p.spent) * time.Microsecond
		result.Usage = result.Usage.Plus(p.result.Usage).Plus(plan.Usage{USD: p.forfeit})
		switch open = open && p.state != dropped; {
		case open && p.state == lost:
			result.Pairs = append(result.Pairs, slices.Repeat([]runner.PairResult{{Void: "lost"}}, p.pairs)...)
		case open:
			got := p.result
			result.Pairs = append(result.Pairs, got.Pairs...)
			result.FailedBuild, result.Attempt, result.Error, open = got.FailedBuild, got.Attempt, got.Error, !p.ends
			if !slices.ContainsFunc(machines, func(m runner.Machine) bool { return m.Runner == got.Machine.Runner }) {
				machines = append(machines, got.Machine)
			}
		}
	}
	if len(machines) > 0 {
		result.Machine, result.Others = machines[0], machines[1:]
	}
	return result
}
