package ledger

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ork/recipes/plan"
	"ork/runner/search"
)

// Answer is the kind of node that answers the critic. It is no part of the search.
const Answer search.Kind = "answer"

// Node is one attempt of a proposer's. Its file is replaced as it goes on.
type Node struct {
	Number int `json:"number"`
	search.Node
	// Revision counts the writes, so that two writers can't both take one step.
	Revision int `json:"revision"`

	// Jobs counts its dispatches. The last was at Charged, and holds Allowance until
	// it comes back. Usage and Seconds are those of the jobs before.
	Jobs      int        `json:"jobs"`
	Lost      int        `json:"lost,omitempty"`  // of those
	Short     bool       `json:"short,omitempty"` // the day had less left than it would have been allowed
	Charged   time.Time  `json:"charged,omitzero"`
	Allowance Spend      `json:"allowance,omitzero"`
	Usage     plan.Usage `json:"usage,omitzero"`
	Seconds   float64    `json:"seconds,omitempty"`

	// Files is how it differs from the search's base. Their content is kept apart.
	Files      []plan.File `json:"files,omitempty"`
	Names      []string    `json:"names,omitempty"` // as in Iteration.Tried
	Hypothesis string      `json:"hypothesis,omitempty"`
	// Problem says what went wrong. Unless Void is set, a proposer may see it.
	Problem string `json:"problem,omitempty"`
	// Void is set if that was a failure to run it, and Capped if it was a lack of dollars.
	Void   bool `json:"void,omitempty"`
	Capped bool `json:"capped,omitempty"`

	Training Training `json:"training,omitzero"`
}

// Training is a measurement on train cases, for a search.
type Training struct {
	// Cap is the dollars that it holds while it is under way.
	Cap     float64    `json:"cap,omitempty"`
	Attempt string     `json:"attempt,omitempty"` // once it is done
	Usage   plan.Usage `json:"usage,omitzero"`
	Seconds float64    `json:"seconds,omitempty"`
}

func searchDir(it Iteration) string { return fmt.Sprintf("goals/%s/searches/%06d", it.Goal, it.Number) }

func nodePath(it Iteration, number int) string { return fmt.Sprintf("%s/%04d", searchDir(it), number) }

// Nodes returns an iteration's nodes, in order.
func (v *View) Nodes(it Iteration) ([]Node, error) {
	names, err := v.list(searchDir(it))
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, ".json") })
	nodes := make([]Node, len(names))
	for i, name := range names {
		path := searchDir(it) + "/" + name
		if nodes[i], _, err = load[Node](v, path); err != nil {
			return nil, err
		} else if n := nodes[i]; n.Number != i+1 || n.Parent < 0 || n.Parent > i {
			return nil, damaged(path, fmt.Errorf("it is not node %d, or its parent is none before it", i+1))
		}
	}
	return nodes, nil
}

// NodeFiles returns a node's Files with their content.
func (v *View) NodeFiles(it Iteration, n Node) (files []plan.File, err error) {
	for i, f := range n.Files {
		if f.Content, err = v.read(fmt.Sprintf("%s/files/%d", nodePath(it, n.Number), i)); err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// Trajectory returns what a node's agent recorded of its work, if anything.
func (v *View) Trajectory(it Iteration, number int) ([]byte, error) {
	return v.read(nodePath(it, number) + "/trajectory.jsonl")
}

// PutNode writes the next revision of a node, or gives ErrBehind.
func (tx *Tx) PutNode(it Iteration, n Node) error {
	path := nodePath(it, n.Number) + ".json"
	was, _, err := load[Node](tx.View, path)
	if err != nil {
		return err
	} else if was.Revision+1 != n.Revision {
		return ErrBehind
	}
	store(tx, path, n)
	tx.Describe(fmt.Sprintf("%s: node %d (%s) is %s", it.Name(), n.Number, n.Kind, n.State))
	return nil
}

// PutWork keeps what a node's agent made, and returns the files less their content.
// Each is a blob of its own, which git shares with the candidate's commit.
func (tx *Tx) PutWork(it Iteration, number int, files []plan.File, trajectory []byte) []plan.File {
	listed := slices.Clone(files)
	for i, f := range files {
		if listed[i].Content = nil; !f.Deleted {
			tx.write(fmt.Sprintf("%s/files/%d", nodePath(it, number), i), f.Content)
		}
	}
	if len(trajectory) > 0 {
		tx.write(nodePath(it, number)+"/trajectory.jsonl", trajectory)
	}
	return listed
}
