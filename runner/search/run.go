package search

import (
	"fmt"
	"strconv"
	"strings"
)

// Policy picks the next move, in place of Next.
type Policy func(Question) (Move, error)

// Run grows a tree one node at a time, until its steps are used or something fails. It
// returns the nodes that it has by then, with which another call carries on. An agent's
// search for a solution and an improver's search for a harness are both this.
func Run(s Settings, seed uint64, nodes []Node, policy Policy, try func(number int, move Move) (Node, error)) (_ []Node, err error) {
	for {
		move, goes := Next(s, seed, nodes)
		if !goes {
			return nodes, nil
		}
		if policy != nil {
			if move, err = policy(Ask(s, seed, nodes)); err != nil {
				return nodes, err
			}
		}
		node, err := try(len(nodes)+1, move)
		if err != nil {
			return nodes, err
		}
		nodes = append(nodes, node)
	}
}

// Question is what a harness's own policy reads. Its JSON is a contract.
type Question struct {
	Version int    `json:"version"`
	Steps   int    `json:"steps"`
	Seed    uint32 `json:"seed"`
	Nodes   []Node `json:"nodes"`
}

// Ask makes the question for the node that follows some.
func Ask(s Settings, seed uint64, nodes []Node) Question {
	return Question{Version: 1, Steps: s.Steps, Seed: uint32(seed) + uint32(len(nodes)), Nodes: append([]Node{}, nodes...)}
}

// Read takes a move from the last line that a policy printed.
func (q Question) Read(printed string) (Move, error) {
	printed = strings.TrimSpace(printed)
	line := strings.Join(strings.Fields(printed[strings.LastIndexByte(printed, '\n')+1:]), " ")
	kind, number, _ := strings.Cut(line, " ")
	switch parent, _ := strconv.Atoi(number); {
	case line == string(Draft):
		return Move{Kind: Draft}, nil
	case kind != string(Debug) && kind != string(Improve) || parent < 1 || parent > len(q.Nodes):
		return Move{}, fmt.Errorf("the harness's `search.policy` must end with `draft`, `debug N` or `improve N`, with N among its %d nodes, but printed %.80q", len(q.Nodes), line)
	case q.Nodes[parent-1].State == Barren:
		return Move{}, fmt.Errorf("the harness's `search.policy` chose node %d, which is barren and left nothing to build on", parent)
	default:
		return Move{Kind(kind), parent}, nil
	}
}
