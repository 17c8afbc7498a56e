package main

import (
	"fmt"
	"strconv"
	"strings"

	"ork/app/improve"
	"ork/app/ledger"
	"ork/checks/report"
	"ork/recipes/plan"
	"ork/runner/search"
)

// nodeJSON is a node of a search, as commands print it.
type nodeJSON struct {
	Number     int          `json:"number"`
	Kind       search.Kind  `json:"kind"`
	Parent     int          `json:"parent"`
	State      search.State `json:"state"`
	Effect     *float64     `json:"effect"` // on train cases
	Hypothesis string       `json:"hypothesis,omitempty"`
	Problem    string       `json:"problem,omitempty"`
	Attempt    string       `json:"attempt,omitempty"`
	Usage      plan.Usage   `json:"usage,omitzero"`
}

func nodesJSON(nodes []ledger.Node) (all []nodeJSON) {
	for _, n := range nodes {
		j := nodeJSON{
			Number: n.Number, Kind: n.Kind, Parent: n.Parent, State: n.State, Hypothesis: n.Hypothesis, Problem: n.Problem,
			Attempt: n.Training.Attempt, Usage: n.Usage.Plus(n.Training.Usage),
		}
		if n.State == search.Scored && j.Attempt != "" {
			j.Effect = &n.Score
		}
		all = append(all, j)
	}
	return all
}

// showSearch shows GOAL/N, or the trajectory of GOAL/N/NODE.
func (c *call) showSearch(view *ledger.View, name string) error {
	parts := strings.SplitN(name, "/", 3)
	number, _ := strconv.Atoi(parts[1])
	it, found, err := view.Iteration(parts[0], number)
	if err != nil {
		return err
	} else if !found {
		return refuse("there is no iteration %q; `ork log` lists them", parts[0]+"/"+parts[1])
	}
	if len(parts) == 3 {
		node, _ := strconv.Atoi(parts[2])
		trajectory, err := view.Trajectory(it, node)
		if err == nil && trajectory == nil {
			return refuse("there is no trajectory of node %q; `ork log %s` lists the nodes, of which not every agent leaves one", parts[2], it.Name())
		}
		fmt.Fprint(c.stdout, report.Plain(string(trajectory)))
		return err
	}
	story, err := improve.ReadStory(view, it)
	if err != nil {
		return err
	} else if j := newIterationJSON(it); c.json {
		j.Nodes = nodesJSON(story.Nodes)
		return printJSON(c.stdout, j)
	}
	_, err = fmt.Fprint(c.stdout, iterationText(it, story, nil))
	return err
}
