package bot

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
)

// pool stands in for a runner, and reads a trial's result from its files:
//
//   - The code's cost is the sum of the numbers in src, and its answer src/answer.
//   - The verifier wants the case's `expected`, if it has one. It fails a no-op,
//     unless check.sh says "lenient". For other plays, see accepts.
//
// Jobs stay pending until finish is called.
type pool struct {
	mu      sync.Mutex
	results map[string]runner.Result
	pending []string
	trials  int
	// cancelled counts the jobs that were stopped early.
	cancelled int

	// proposals are the proposer's answers, in turn. A nil one is a crash.
	proposals []files
	// skew, if set, gives the cost that is really seen on an input.
	skew  func(cost int, input string) int
	down  bool // there is no runner
	width int
	// lacking has exploits find that they can't be tried.
	lacking bool
	tasks   []string // that proposers were given

	// proposing, if set, sees all the files of each proposer's job.
	proposing func(tree.Set)

	critic reader
	// after, if set, may change a job's result.
	after func(runner.Job, *runner.Result)
}

type files = map[string]string

func (p *pool) Machine(_ context.Context, needs runner.Needs) (runner.Machine, error) {
	if p.down {
		return runner.Machine{}, runner.ErrNoRunner
	}
	return runner.Machine{Sandbox: "bubblewrap", Accounting: "cgroup", Platform: "linux/amd64", CPU: "A CPU", CPUs: 2}, p.critic.lacks(needs)
}

func (p *pool) Width(context.Context, runner.Needs) (int, error) { return max(p.width, 1), nil }

func (p *pool) Submit(_ context.Context, job runner.Job, trees tree.Set) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	result := runner.Result{Version: runner.Version, ID: job.ID, Elapsed: time.Second}
	switch {
	case strings.HasPrefix(job.ID, "review-"):
		result = p.critic.read(job, trees)
	case strings.HasPrefix(job.ID, "errand-"):
		result.Attempt = raider(job, trees)
	case job.Attempt != nil:
		if p.proposing != nil {
			p.proposing(trees)
		}
		mounts := job.Attempt.Boxes[0].Mounts
		result.Attempt, p.tasks = p.propose(), append(p.tasks, textOf(trees[mounts[len(mounts)-1].Tree], "task.md"))
	}
	for _, pair := range job.Pairs {
		got := runner.PairResult{Elapsed: time.Millisecond}
		for i, trial := range pair {
			got.Outcomes[i] = p.try(job, trees, trial)
		}
		result.Pairs = append(result.Pairs, got)
	}
	if p.after != nil {
		p.after(job, &result)
	}
	p.results[job.ID], p.pending = result, append(p.pending, job.ID)
	return nil
}

func (p *pool) propose() plan.Outcome {
	answer := files{}
	if len(p.proposals) > 0 {
		answer, p.proposals = p.proposals[0], p.proposals[1:]
	}
	if answer == nil {
		return plan.Outcome{"agent": {Exit: 1, Stderr: "out of ideas"}}
	}
	var changes []plan.File
	for path, content := range answer {
		if path != "" {
			changes = append(changes, plan.File{Path: path, Kind: tree.Regular, Content: []byte(content)})
		}
	}
	return plan.Outcome{"agent": {Stdout: answer[""]}, "changes": {Files: changes}}
}

func (p *pool) try(job runner.Job, trees tree.Set, trial plan.Plan) plan.Outcome {
	if len(trial.Steps) == 0 { // beside a play that is held to full marks
		return plan.Outcome{}
	}
	p.trials++
	built := func(box plan.Box) tree.Tree {
		return trees[job.Builds[slices.IndexFunc(job.Builds, func(b plan.Build) bool { return b.Key() == box.Build })].Tree]
	}
	code, verifier, theCase := built(trial.Boxes[0]), built(trial.Boxes[1]), trees[trial.Boxes[1].Mounts[0].Tree]
	cost := 0
	for _, f := range code.Under("src") {
		n, _ := strconv.Atoi(textOf(tree.New(f), f.Path))
		cost += n
	}
	if p.skew != nil {
		cost = p.skew(cost, textOf(theCase, "input"))
	}
	score := 1
	expected := textOf(theCase, "expected")
	command := trial.Steps[0].Command
	if p.lacking && strings.HasPrefix(command, cheat) {
		return plan.Outcome{"run": {Exit: 1, Stderr: plan.Unable + " " + command}}
	}
	if !accepts(textOf(verifier, "check.sh"), command) || !accepts(textOf(verifier, "check.sh"), textOf(code, "src/trick")) || expected != "" && !slices.Contains(strings.Fields(textOf(code, "src/answer")), expected) {
		score = 0
	}
	if textOf(verifier, "check.sh") == "lenient" {
		score = 1
	}
	return plan.Outcome{"run": {Wall: time.Millisecond}, "verify": {Stdout: fmt.Sprintf(`{"cost": %d, "score": %d}`, cost, score)}}
}

func textOf(t tree.Tree, path string) string {
	f, found := t.Find(path)
	if !found {
		return ""
	}
	text, err := f.Read()
	if err != nil {
		panic(err)
	}
	return strings.TrimSpace(string(text))
}

// finish completes the pending jobs, and reports whether there were any.
func (p *pool) finish() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	had := len(p.pending) > 0
	p.pending = nil
	return had
}

func (p *pool) Result(_ context.Context, id string) (runner.Result, runner.Status, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	result, known := p.results[id]
	switch {
	case !known:
		return result, runner.Unknown, nil
	case slices.Contains(p.pending, id):
		return runner.Result{}, runner.Pending, nil
	default:
		return result, runner.Done, nil
	}
}

// Cancel comes before any pair has begun.
func (p *pool) Cancel(_ context.Context, id string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.Index(p.pending, id); i >= 0 {
		p.pending, p.results[id] = slices.Delete(p.pending, i, i+1), runner.Result{ID: id}
		if p.cancelled++; strings.HasPrefix(id, "propose") {
			p.results[id] = runner.Result{ID: id, Error: "cancelled"}
		}
	}
	return nil
}

func (p *pool) Forget(id string) {
	_ = p.Cancel(context.Background(), id)
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.results, id)
}

// Wait leaves it to the test to step when it sees fit.
func (*pool) Wait(context.Context, string) error { return nil }
