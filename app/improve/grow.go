package improve

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/plan"
	aide "ork/runner/search"
)

// searches reports whether a proposer's nodes are measured on train cases. A
// command does so only if it is given steps: otherwise its one answer is the offer.
func searches(proposer config.Agent) bool { return proposer.Model != "" || proposer.Steps > 0 }

// settings are the harness's, as far as the goal does not have its own.
func (s *search) settings() aide.Settings {
	if !searches(s.goal.Proposer) {
		return aide.Settings{Steps: 1, Drafts: 1}
	}
	return s.harness.Settings(s.goal.Proposer.Steps, s.goal.Proposer.Drafts)
}

// grow takes the search of an agent as far as it can go without waiting.
func (im *Improver) grow(ctx context.Context, s *search, p *Progress) (finding, measure.Wait, error) {
	ns, err := im.nodesOf(ctx, s, &p.Iteration)
	if err != nil {
		return finding{}, measure.Wait{}, err
	}
	waits, err := ns.advance(ctx)
	p.Activity = ns.activity()
	lack, unserved := errors.AsType[noRunner](err)
	switch {
	case err != nil && !unserved:
		return finding{}, measure.Wait{}, err
	case len(waits) > 0:
		first := measure.Soonest(waits)
		p.others = slices.DeleteFunc(waits, func(w measure.Wait) bool { return w == first })
		return finding{}, first, nil
	case unserved:
		if _, wait, _ := im.unserved(p, lack.Error()); !wait.Done() {
			return finding{}, wait, nil
		}
	}
	found, err := ns.conclude(ctx, lack.error)
	return found, measure.Wait{}, err
}

// advance steps every open node, and begins those that the search wants.
func (ns *nodes) advance(ctx context.Context) ([]measure.Wait, error) {
	if wait, err := ns.baseline(ctx); err != nil || !wait.Done() {
		return slices.DeleteFunc([]measure.Wait{wait}, measure.Wait.Done), err
	}
	waits, err := ns.stepOpen(ctx)
	if err != nil || slices.ContainsFunc(ns.all, ns.queued) {
		return waits, err
	}
	settings := ns.settings()
	if settings.Parallel > 1 {
		// Nodes that only queue behind each other would be blind to each other for nothing.
		width, err := ns.Pool.Width(ctx, measure.Needs(ns.goal))
		if err != nil {
			return nil, err
		}
		ns.width = max(ns.width, width)
		settings.Parallel = min(settings.Parallel, ns.width)
	}
	for ns.stopped() == "" {
		move, goes := aide.Next(settings, ns.seed(), ns.tree())
		if !goes {
			break
		}
		move, wait, err := ns.move(ctx, settings, move)
		if err != nil {
			return waits, err
		} else if !wait.Done() {
			return append(waits, wait), nil
		}
		number := len(ns.all) + 1
		wait, err = ns.dispatch(ctx, ledger.Node{Number: number, Node: aide.Node{Move: move, State: aide.Open}}, ns.share(number), nil)
		if err != nil {
			return waits, err
		}
		if waits = append(waits, wait); len(ns.all) < number { // it could not begin yet
			break
		}
	}
	return waits, nil
}

// stepOpen steps the open nodes, until each waits for a job or for one that does.
func (ns *nodes) stepOpen(ctx context.Context) (waits []measure.Wait, lack error) {
	var todo []int
	for i, n := range ns.all {
		if n.State == aide.Open {
			todo = append(todo, i)
		}
	}
	for {
		at := slices.IndexFunc(todo, func(i int) bool { return !ns.queued(ns.all[i]) })
		if at < 0 {
			return waits, lack
		}
		i := todo[at]
		wait, err := ns.stepNode(ctx, i, nil)
		if _, unserved := errors.AsType[noRunner](err); unserved {
			lack = err
		} else if err != nil {
			return nil, err
		} else if !wait.Done() {
			waits = append(waits, wait)
		}
		if !ns.queued(ns.all[i]) {
			todo = slices.Delete(todo, at, at+1)
		}
	}
}

// stepNode takes the i-th node as far as it can go without waiting.
func (ns *nodes) stepNode(ctx context.Context, i int, holds []string) (measure.Wait, error) {
	if writing(ns.all[i]) {
		if wait, err := ns.collect(ctx, ns.all[i], false); err != nil || !wait.Done() {
			return wait, err
		}
	}
	switch n := ns.all[i]; {
	case n.State != aide.Open || ns.queued(n):
		return measure.Wait{}, nil
	case writing(n) && ns.penniless():
		n.State, n.Capped, n.Problem = aide.Barren, true, "the proposer was interrupted, and nothing is left to try again with"
		return measure.Wait{}, ns.put(ctx, n, nil)
	case writing(n):
		return ns.dispatch(ctx, n, ns.share(n.Number), holds)
	case n.Kind == ledger.Answer || !searches(ns.goal.Proposer): // the gate is next
		n.State = aide.Scored
		return measure.Wait{}, ns.put(ctx, n, nil)
	default:
		return ns.score(ctx, n)
	}
}

func (ns *nodes) tree() []aide.Node {
	tree := make([]aide.Node, len(ns.all))
	for i, n := range ns.all {
		tree[i] = n.Node
	}
	return tree
}

func (ns *nodes) seed() uint64 {
	h := fnv.New64a()
	fmt.Fprint(h, ns.it.Name(), ns.it.Base)
	return h.Sum64()
}

// stopped says why no further node begins, though there may be steps left.
func (ns *nodes) stopped() string {
	n := len(ns.all)
	switch {
	case n >= 2 && ns.all[n-1].Void && ns.all[n-2].Void:
		return "two nodes in a row could not be run"
	case ns.penniless() || ns.typicalUSD() > ns.left():
		return ns.cutShort()
	default:
		return ""
	}
}

func (s *search) cutShort() string {
	return fmt.Sprintf("its cap of %s cut the search short; the proposer's `usd` sets that", plan.Dollars(s.goal.Proposer.Cap()))
}

func (ns *nodes) activity() string {
	if !searches(ns.goal.Proposer) {
		return "running the proposer"
	} else if len(ns.all) == 0 {
		return "trying the base on train cases"
	}
	last := ns.all[len(ns.all)-1]
	doing := map[bool]string{true: "writing", false: "measuring"}[writing(last)]
	usage, _ := ns.spent()
	return fmt.Sprintf("%s node %d of %d (%s); %s spent", doing, last.Number, ns.settings().Steps, last.Kind, plan.Dollars(usage.USD))
}

// conclude offers the best node, if it beats the base.
func (ns *nodes) conclude(ctx context.Context, lack error) (found finding, err error) {
	found.usage, found.took = ns.spent()
	switch {
	case lack != nil:
		found.cut = lack.Error()
	case len(ns.all) < ns.settings().Steps:
		found.cut = ns.stopped()
	case slices.ContainsFunc(ns.all, func(n ledger.Node) bool { return n.Capped && !n.Short }):
		found.cut = ns.cutShort()
	case slices.ContainsFunc(ns.all, func(n ledger.Node) bool { return n.Capped }):
		found.cut = "`budget.usd_per_day` cut a node short"
	}
	metric, _ := ns.goal.Improves()
	if metric.Each { // a node's score is a mean, which dilutes a gain on one case
		metric.Margin = 0
	}
	best := aide.Best(ns.tree())
	if best > 0 && (!searches(ns.goal.Proposer) || ns.all[best-1].Score > metric.Margin) {
		found.node, found.hypothesis = best, ns.all[best-1].Hypothesis
		found.files, err = ns.files(ctx, ns.all[best-1])
		return found, err
	}
	switch last := len(ns.all) - 1; {
	case lack != nil:
		found.aborted, found.note, found.cut = true, lack.Error(), ""
	case last < 0:
		found.note = "no node was begun"
	case ns.all[last].Void && (last == 0 || ns.all[last-1].Void):
		found.aborted, found.note, found.cut = true, ns.all[last].Problem, ""
	case last == 0 && ns.all[0].State == aide.Barren:
		found.hypothesis, found.note = ns.all[0].Hypothesis, ns.all[0].Problem
	default:
		found.note = fmt.Sprintf("nothing beat the base on train cases, in %s", report.Count(len(ns.all), "node"))
	}
	return found, nil
}
