// Package search is the tree search over an agent's attempts at any task, after
// AIDE (Jiang et al., 2025). It is one pure function, so a search that was
// interrupted carries on from its nodes alone.
package search

import "math/rand/v2"

// Kind is how a node came from its parent.
type Kind string

// The kinds of node.
const (
	Draft   Kind = "draft"   // starts from the base
	Debug   Kind = "debug"   // mends a broken node
	Improve Kind = "improve" // builds on the best node
)

// State is what is known of a node.
type State string

// The states.
const (
	Open   State = "open" // it is being written or measured
	Scored State = "scored"
	Broken State = "broken" // it does not work, and might be mended
	Barren State = "barren" // it left nothing to build on
)

// Move is where a node hangs in the tree. Nodes are numbered from 1, and a
// draft's parent is 0.
type Move struct {
	Kind   Kind `json:"kind"`
	Parent int  `json:"parent,omitempty"`
}

// Node is one attempt.
type Node struct {
	Move
	State State   `json:"state"`
	Score float64 `json:"score,omitempty"` // higher is better; it is measured, never reported by a model
}

// Settings shape a search.
type Settings struct {
	Steps, Drafts int
	DebugChance   float64
	// DebugDepth is the most debugging, in a row, that a node may have behind it
	// and still be debugged.
	DebugDepth int
	Parallel   int // the most nodes that are open at once
}

// Next returns the node to begin now. If there is none, the search is over,
// unless some node is Open.
func Next(s Settings, seed uint64, nodes []Node) (Move, bool) {
	open := count(nodes, func(n Node) bool { return n.State == Open })
	switch {
	case len(nodes) >= s.Steps || open >= max(s.Parallel, 1):
		return Move{}, false
	case count(nodes, func(n Node) bool { return n.Kind == Draft }) < s.Drafts:
		return Move{Kind: Draft}, true
	}
	// Each step has its own draw, so that waiting, or a restart, tosses no coin anew.
	random := rand.New(rand.NewPCG(seed, uint64(len(nodes))))
	if leaves := debuggable(s, nodes); random.Float64() < s.DebugChance && len(leaves) > 0 {
		return Move{Debug, leaves[random.IntN(len(leaves))]}, true
	}
	switch best := Best(nodes); {
	case open > 0: // it may turn out to be the best
		return Move{}, false
	case best == 0:
		return Move{Kind: Draft}, true
	default:
		return Move{Improve, best}, true
	}
}

// Best returns the number of the node with the highest score, or 0 if none has
// one. The earliest wins a tie, since later ones have only grown.
func Best(nodes []Node) (best int) {
	for i, n := range nodes {
		if n.State == Scored && (best == 0 || n.Score > nodes[best-1].Score) {
			best = i + 1
		}
	}
	return best
}

func debuggable(s Settings, nodes []Node) (leaves []int) {
	depth, parent := make([]int, len(nodes)+1), make([]bool, len(nodes)+1)
	for i, n := range nodes {
		if parent[n.Parent] = true; n.Kind == Debug {
			depth[i+1] = depth[n.Parent] + 1
		}
	}
	for i, n := range nodes {
		if n.State == Broken && !parent[i+1] && depth[i+1] <= s.DebugDepth {
			leaves = append(leaves, i+1)
		}
	}
	return leaves
}

func count(nodes []Node, is func(Node) bool) (n int) {
	for _, node := range nodes {
		if is(node) {
			n++
		}
	}
	return n
}
