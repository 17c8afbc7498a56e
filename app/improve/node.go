package improve

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/report"
	"ork/recipes"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/agent"
	aide "ork/runner/search"
)

// mostLost bounds the dispatches of one node that come to nothing, each of which
// is paid for.
const mostLost = 3

// nodes is an iteration's nodes, for the length of one step.
type nodes struct {
	*Improver
	*search
	it  *ledger.Iteration
	all []ledger.Node
}

func (im *Improver) nodesOf(ctx context.Context, s *search, it *ledger.Iteration) (*nodes, error) {
	view, err := im.Ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	all, err := view.Nodes(*it)
	return &nodes{im, s, it, all}, err
}

// jobID names a node's latest job, among those of every repository.
func jobID(it ledger.Iteration, n ledger.Node) string {
	return "propose-" + ledger.Hash(it.Name(), it.Request, n.Charged.String(), fmt.Sprint(n.Number, n.Jobs))
}

// writing reports whether a node's agent has yet to answer.
func writing(n ledger.Node) bool { return n.State == aide.Open && len(n.Files) == 0 }

// put records a change to a node, or a new one, with whatever else also writes.
func (ns *nodes) put(ctx context.Context, n ledger.Node, also func(*ledger.Tx, *ledger.Node) error) error {
	n.Revision++
	err := ns.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		if also != nil {
			if err := also(tx, &n); err != nil {
				return err
			}
		}
		return tx.PutNode(*ns.it, n)
	})
	switch {
	case errors.Is(err, ledger.ErrBehind):
		return forge.ErrStale
	case err == nil && n.Number > len(ns.all):
		ns.all = append(ns.all, n)
	case err == nil:
		ns.all[n.Number-1] = n
	}
	return err
}

// dispatch has the proposer write a node. It returns a Wait with no job if that
// has to wait for tomorrow, and a noRunner if there is nobody to do it.
func (ns *nodes) dispatch(ctx context.Context, n ledger.Node, usd float64, holds []string) (measure.Wait, error) {
	job, trees, err := ns.job(ctx, n, usd, holds)
	if err != nil {
		return measure.Wait{}, err
	}
	if wait, err := measure.AwaitMachine(ctx, ns.Pool, job.Needs); runner.Unavailable(err) {
		return measure.Wait{}, noRunner{err}
	} else if err != nil || !wait.Done() {
		return wait, err
	}
	daily := ns.rules.Config.Budget
	granted, wait, err := ns.Measurer.Afford(ctx, daily, min(job.USD, max(job.USD/4, ns.typicalUSD())), job.USD)
	if err != nil || !wait.Done() {
		return wait, err
	}
	n.Short, job.USD, job.Attempt.Boxes[0].USD = granted < job.USD, granted, granted
	n.Jobs, n.Charged, n.Allowance = n.Jobs+1, ns.Measurer.Now(), ledger.Spend{Seconds: ns.goal.Runner.BuildTimeout.Seconds(), USD: granted}
	if err := ns.put(ctx, n, func(tx *ledger.Tx, _ *ledger.Node) error { return tx.Reserve(n.Charged, n.Allowance, daily.USD) }); err != nil {
		return measure.Wait{}, err
	}
	job.ID, job.Background = jobID(*ns.it, n), true
	return measure.Wait{Job: job.ID}, ns.Pool.Submit(ctx, job, trees)
}

// noRunner is why no runner can do a search's work.
type noRunner struct{ error }

// job gives the proposer the parent's files with nothing hidden in them, the
// train cases, and its task. Setup runs on the base alone, since it has the network.
func (ns *nodes) job(ctx context.Context, n ledger.Node, usd float64, holds []string) (runner.Job, tree.Set, error) {
	set, err := ns.rules.Cases(ns.goal)
	if err != nil {
		return runner.Job{}, nil, err
	}
	trees := tree.Set{}
	setup := recipes.For(ns.goal).Workspace(ns.goal, trees.Add(ns.rules.Visible(ns.base.Files)))
	task := agent.Task{Builds: []plan.Build{setup}, USD: usd, Harness: ns.harness, Box: ns.goal.Runner.Equip(plan.Box{
		Image: setup.Image, Limits: setup.Limits, Models: ns.goal.Runner.Models,
		Mounts: []plan.Mount{{At: "/ork/cases", Tree: trees.Add(set.TrainFolders())}},
		Env:    map[string]string{"ORK_CASES": "/ork/cases", "ORK_ITERATION": strconv.Itoa(ns.it.Number), "ORK_NODE": strconv.Itoa(n.Number)},
	})}
	if n.Parent > 0 {
		parent, err := ns.side(ctx, ns.all[n.Parent-1])
		if err != nil {
			return runner.Job{}, nil, err
		}
		task.Builds = append(task.Builds, plan.Build{Parent: setup.Key(), Tree: trees.Add(ns.rules.Visible(parent.Files)), Image: setup.Image, Limits: setup.Limits})
	}
	if task.Text, err = ns.task(ctx, n, holds); err != nil {
		return runner.Job{}, nil, err
	}
	job := agent.Job(ns.goal.Proposer, task, trees)
	job.Needs.Labels = ns.goal.Runner.Labels
	return job, trees, nil
}

// collect records what has become of a node's job, or returns the wait for it.
// Afterwards a node that is still writing has to be dispatched again.
func (ns *nodes) collect(ctx context.Context, n ledger.Node, recalled bool) (measure.Wait, error) {
	if n.Allowance == (ledger.Spend{}) {
		return measure.Wait{}, nil
	}
	id := jobID(*ns.it, n)
	result, status, err := ns.Pool.Result(ctx, id)
	if err != nil || status == runner.Pending {
		return measure.Wait{Job: id}, err
	}
	answer := agent.Read(result)
	var files []plan.File
	switch {
	case status == runner.Unknown:
		answer = agent.Answer{Seconds: n.Allowance.Seconds, Usage: plan.Usage{USD: n.Allowance.USD}}
		n.Lost, n.Problem = n.Lost+1, fmt.Sprintf("the proposer was interrupted %d times", n.Lost+1)
	case answer.Void && recalled:
	case answer.Void && n.Kind == ledger.Answer: // an outage is not its one chance
		n.Lost, n.Problem = n.Lost+1, answer.Trouble
	default:
		if files, err = ns.judgeAnswer(ctx, &n, answer); err != nil {
			return measure.Wait{}, err
		}
	}
	if n.Lost >= mostLost {
		n.State, n.Void = aide.Barren, true
	}
	rest := n.Allowance.Overrun(answer.Seconds, answer.Usage)
	n.Allowance, n.Usage, n.Seconds = ledger.Spend{}, n.Usage.Plus(answer.Usage), n.Seconds+answer.Seconds
	err = ns.put(ctx, n, func(tx *ledger.Tx, n *ledger.Node) error {
		n.Files = tx.PutWork(*ns.it, n.Number, files, answer.ShortTrajectory())
		return tx.Charge(n.Charged, rest)
	})
	if err == nil { // the answer was paid for, so it is kept until it is recorded
		ns.Pool.Forget(id)
	}
	return measure.Wait{}, err
}

// judgeAnswer returns the files that a node has, and says in n why if it has none.
func (ns *nodes) judgeAnswer(ctx context.Context, n *ledger.Node, answer agent.Answer) ([]plan.File, error) {
	n.Hypothesis = report.Line(answer.Said[strings.LastIndexByte(answer.Said, '\n')+1:])
	n.Capped, n.Problem = answer.Capped, strings.Replace(answer.Trouble, "the agent", "the proposer", 1)
	// Where nothing measures a node before the gate does, half-done work is no offer.
	if answer.Void || answer.Trouble != "" && (len(answer.Files) == 0 || !searches(ns.goal.Proposer)) {
		n.State, n.Void, n.Hypothesis = aide.Barren, !answer.Capped, ""
		return nil, nil
	}
	files, err := ns.gather(ctx, *n, answer.Files)
	if err != nil {
		return nil, err
	}
	if why, void, err := ns.name(ctx, n, files); why != "" || err != nil {
		if n.State, n.Void, n.Problem = aide.Barren, void, why; len(n.Names) == 0 {
			n.Hypothesis = "" // it is of nothing
		}
		return nil, err
	}
	return files, nil
}

// recall stops an iteration's proposers that are at work. What they have spent is
// recorded, where a lost job would be charged in full.
func (im *Improver) recall(ctx context.Context, it ledger.Iteration) error {
	ns, err := im.nodesOf(ctx, nil, &it)
	if err != nil {
		return err
	}
	for _, n := range ns.all {
		if n.Allowance == (ledger.Spend{}) {
			continue
		}
		if ns.search, err = im.search(ctx, it); err != nil {
			return err
		}
		if err := im.Pool.Cancel(ctx, jobID(it, n)); err != nil {
			return err
		}
		if _, err := ns.collect(ctx, n, true); err != nil {
			return err
		}
	}
	return nil
}

// Suspend recalls every proposer, as before an exit.
func (im *Improver) Suspend(ctx context.Context) (errs error) {
	for goal := range im.searches {
		it, _, err := im.current(ctx, goal, 0)
		if err == nil {
			err = im.recall(ctx, it)
		}
		errs = errors.Join(errs, err)
	}
	return errs
}
