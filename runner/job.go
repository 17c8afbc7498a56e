// Package runner does the work: a Job goes in and a Result comes out, the same
// in this process as on another machine. It knows no recipe, and not which
// trial of a pair is the base.
package runner

import (
	"context"
	"io"
	"iter"
	"time"

	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Version is the format of Job and Result.
const Version = 1

// Job is whole pairs, or one agent's attempt. It names trees by digest only.
type Job struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Builds lists every build that the plans use, parents first.
	Builds []plan.Build `json:"builds"`
	Pairs  []Pair       `json:"pairs,omitempty"`
	// Timed pairs run one at a time, pinned, with nothing else of ours on
	// their CPUs. Other pairs run in parallel.
	Timed   bool       `json:"timed,omitempty"`
	Attempt *plan.Plan `json:"attempt,omitempty"`
	// Allowance is the time after which no further pair begins. On one
	// runner, builds do not use it up. Zero means no bound.
	Allowance time.Duration `json:"allowance_ns,omitempty"`
	// USD is what all of its boxes may spend on models between them.
	USD float64 `json:"usd,omitempty"`

	// The rest is for a pool with a choice of runners, or of what to run first.
	Needs Needs `json:"needs,omitzero"`
	// Background marks work that no person is waiting for.
	Background bool `json:"background,omitempty"`
	// Built says that the builds have worked before, so where one fails the runner
	// is at fault.
	Built bool `json:"built,omitempty"`
	// Share, if set, lets the pool deal the pairs out, this many at a time.
	Share int `json:"share,omitempty"`
}

// Pair is two trials, run back to back in this order.
type Pair [2]plan.Plan

// Result answers a Job.
type Result struct {
	Version int     `json:"version"`
	ID      string  `json:"id"`
	Machine Machine `json:"machine"`
	// Others are the further machines that a pool dealt pairs to.
	Others []Machine `json:"others,omitempty"`
	// FailedBuild is the first of the job's builds whose command failed. Then
	// nothing else ran.
	FailedBuild *FailedBuild `json:"failed_build,omitempty"`
	// Pairs answers a prefix of the job's pairs: all that began. The rest were
	// not reached, because the allowance ran out, a GPU was unfit, or the job
	// was cancelled.
	Pairs   []PairResult `json:"pairs,omitempty"`
	Attempt plan.Outcome `json:"attempt,omitempty"`
	// Error is a failure of the runner's own that ended the job early.
	Error string `json:"error,omitempty"`
	// Elapsed is the time that the job held the machine, builds included.
	Elapsed time.Duration `json:"elapsed_ns"`
	// Usage is all that the job spent on models, however it ended.
	Usage plan.Usage `json:"usage,omitzero"`
}

// FailedBuild is a build whose command did not end well.
type FailedBuild struct {
	Key    string          `json:"key"`
	Result plan.StepResult `json:"result"`
}

// PairResult answers a Pair.
type PairResult struct {
	Outcomes [2]plan.Outcome `json:"outcomes"`
	// Void gives the cause when the runner itself failed or was cancelled
	// during this pair. A void pair says nothing about either side.
	Void    string        `json:"void,omitempty"`
	Elapsed time.Duration `json:"elapsed_ns"`
	Runner  string        `json:"runner,omitempty"` // as in Machine
	Clocks  []Clocks      `json:"clocks,omitempty"` // of each GPU, as the pair ended
}

// Trees gives a runner the trees that a job names.
type Trees interface {
	// WriteTar writes the tree with this digest to w, as tree.Tree.WriteTar does.
	WriteTar(ctx context.Context, w io.Writer, digest tree.Digest) error
}

// Plans yields its attempt, and both trials of each pair.
func (j Job) Plans() iter.Seq[*plan.Plan] {
	return func(yield func(*plan.Plan) bool) {
		if j.Attempt != nil && !yield(j.Attempt) {
			return
		}
		for i := range j.Pairs {
			if !yield(&j.Pairs[i][0]) || !yield(&j.Pairs[i][1]) {
				return
			}
		}
	}
}
