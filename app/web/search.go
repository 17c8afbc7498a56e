package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ork/app/ledger"
	"ork/checks/report"
	"ork/runner/search"
)

// branch is a node of a search, with those that were built on it.
type branch struct {
	Name   cell
	Badges []cell
	Text   string
	Below  []*branch
}

// grow hangs nodes, which are numbered from 1, under their parents. One whose parent
// does not come before it is a root.
func grow(nodes []*branch, parent func(i int) int) (roots []*branch) {
	for i, n := range nodes {
		if p := parent(i); p > 0 && p <= i {
			nodes[p-1].Below = append(nodes[p-1].Below, n)
		} else {
			roots = append(roots, n)
		}
	}
	return roots
}

func nodePath(it ledger.Iteration, node int) string { return fmt.Sprint(iterationPath(it), "/", node) }

// searchPage shows N, which is an iteration, or N/NODE.
func (r *request) searchPage(ctx context.Context, goal, name string) (page, error) {
	n, node, ofNode := strings.Cut(name, "/")
	it, found := r.iteration(goal, number(n))
	if !found {
		return page{}, errNoPage
	}
	nodes, err := r.view.Nodes(it)
	if err != nil {
		return page{}, err
	}
	p := page{Title: "Iteration " + it.Name(), Section: "Goals", Live: it.Stage == ledger.Searching, Crumbs: r.under(goal)}
	if ofNode {
		if number(node) < 1 || number(node) > len(nodes) {
			return page{}, errNoPage
		}
		p.Title, p.Live, p.Crumbs = fmt.Sprint("Node ", number(node), " of ", it.Name()), false, append(p.Crumbs, cell{Text: it.Name(), Href: r.href(iterationPath(it))})
		p.Blocks, err = r.nodeBlocks(ctx, it, nodes[number(node)-1])
		return p, err
	}
	if p.Blocks = []block{r.iterationBlock(it)}; len(nodes) > 0 {
		p.Blocks = append(p.Blocks, r.treeBlock(it, nodes))
	}
	attempts, err := r.attemptsBlock("Attempts", r.attemptsFor(it))
	p.Blocks = append(p.Blocks, attempts...)
	return p, err
}

func (r *request) attemptsFor(it ledger.Iteration) []ledger.Listing {
	branch, ofSearch := it.Branch(), it.Name()+" "
	return r.attemptsWhere(func(a ledger.Listing) bool {
		return a.Subject == branch || strings.HasPrefix(a.Subject, ofSearch) || slices.Contains(it.Attempts, a.Key)
	})
}

func (r *request) iterationBlock(it ledger.Iteration) block {
	b := block{Verdict: &verdict{badge(it.Stage), it.Hypothesis}}
	b.Facts = facts(fact{"Gate", r.outcome(&ledger.Outcome{State: it.State, Reason: it.Reason, Attempts: it.Attempts})}, fact{"Recheck", r.outcome(it.Recheck)}, fact{"On reserve cases", r.outcome(it.Reserve)},
		fact{"Started", when(it.Started)}, fact{"Pull request", r.pullLink(it.Pull)}, fact{"Into", text(it.Into)},
		fact{"Base", r.commitLink(it.Base)}, fact{"Merge", r.commitLink(it.Merge)}, fact{"Revert", r.commitLink(it.Revert)},
		fact{"The search took", took(it.Seconds)}, fact{"Its models", cost(it.Usage)})
	b.Quotes = quotes(quote{Title: "Why it ended", Text: it.Note}, quote{Title: "Why the search was cut short", Text: it.Cut}, quote{Title: "Why it can't merge", Text: it.Blocked})
	return b
}

// outcome links a verdict to the attempt that gave it, if one did.
func (r *request) outcome(o *ledger.Outcome) cell {
	if o == nil || o.State == "" {
		return cell{}
	}
	c := verdictBadge(o.State, o.Reason)
	for _, key := range o.Attempts {
		if v, _ := r.view.LastVerdict(key); v != nil && v.State == o.State && v.Reason == o.Reason { // one that is damaged gets no link
			c.Href = r.href(attemptPath(key))
			break
		}
	}
	return c
}

func (r *request) treeBlock(it ledger.Iteration, nodes []ledger.Node) block {
	branches := make([]*branch, len(nodes))
	for i, n := range nodes {
		branches[i] = &branch{
			Name:   cell{Text: fmt.Sprintf("%d. %s", n.Number, n.Kind), Href: r.href(nodePath(it, n.Number))},
			Badges: []cell{nodeBadge(n)}, Text: report.Line(cmp.Or(n.Problem, n.Hypothesis)),
		}
		if n.Number == it.Node {
			branches[i].Badges = append(branches[i].Badges, badge("chosen"))
		}
	}
	b := titled("Search tree")
	b.Tree = grow(branches, func(i int) int { return nodes[i].Parent })
	b.Notes = []string{"Scores are on train cases, which the proposer saw. They choose the candidate, and are no evidence for it."}
	return b
}

func nodeBadge(n ledger.Node) cell {
	if n.State == search.Scored && n.Training.Attempt != "" {
		return badge(fmt.Sprintf("%+.1f%%", 100*n.Score+0))
	}
	return badge(n.State)
}
