package search_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"ork/runner/search"
)

func settings(steps, drafts, parallel int) search.Settings {
	return search.Settings{Steps: steps, Drafts: drafts, DebugChance: 0.5, DebugDepth: 3, Parallel: parallel}
}

// Nodes end in any order and in any way, and every move must follow the rules.
func TestEveryMoveFollowsTheRules(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := settings(1+random.IntN(40), 1+random.IntN(5), 1+random.IntN(4))
		var nodes []search.Node
		for {
			var open []int
			for i, n := range nodes {
				if n.State == search.Open {
					open = append(open, i)
				}
			}
			move, goes := search.Next(s, seed, nodes)
			if again, _ := search.Next(s, seed, slices.Clone(nodes)); again != move {
				t.Fatalf("seed %d: asked twice, it gives %v and %v", seed, move, again)
			}
			if goes {
				if len(open) >= s.Parallel || !allowed(s, nodes, move, len(open)) {
					t.Fatalf("seed %d: %v after %+v", seed, move, nodes)
				}
				nodes = append(nodes, search.Node{Move: move, State: search.Open})
				continue
			} else if len(open) == 0 {
				break
			}
			n := &nodes[open[random.IntN(len(open))]]
			n.State, n.Score = []search.State{search.Scored, search.Broken, search.Broken, search.Barren}[random.IntN(4)], random.NormFloat64()
		}
		if len(nodes) != s.Steps {
			t.Fatalf("seed %d: it stopped after %d of %d steps", seed, len(nodes), s.Steps)
		}
	}
}

func allowed(s search.Settings, nodes []search.Node, move search.Move, open int) bool {
	scored := slices.DeleteFunc(slices.Clone(nodes), func(n search.Node) bool { return n.State != search.Scored })
	if move.Kind == search.Draft || len(nodes) < s.Drafts {
		return move == search.Move{Kind: search.Draft} && (len(nodes) < s.Drafts || len(scored)+open == 0)
	}
	parent := nodes[move.Parent-1]
	if move.Kind == search.Improve {
		return open == 0 && parent.State == search.Scored && !slices.ContainsFunc(scored, func(n search.Node) bool { return n.Score > parent.Score })
	}
	depth := 0
	for n := parent; n.Kind == search.Debug; n = nodes[n.Parent-1] {
		depth++
	}
	return parent.State == search.Broken && depth <= 3 && !slices.ContainsFunc(nodes, func(n search.Node) bool { return n.Parent == move.Parent })
}

func TestItDebugsHalfTheTimeAndAnyLeafAlike(t *testing.T) {
	draft := search.Move{Kind: search.Draft}
	nodes := []search.Node{{Move: draft, State: search.Broken}, {Move: draft, State: search.Scored}, {Move: draft, State: search.Broken}}
	const runs = 4000
	parents := map[int]float64{}
	for seed := range uint64(runs) {
		move, _ := search.Next(settings(9, 3, 1), seed, nodes)
		parents[move.Parent] += 1.0 / runs
	}
	for parent, want := range map[int]float64{1: 0.25, 2: 0.5, 3: 0.25} {
		if math.Abs(parents[parent]-want) > 0.025 {
			t.Errorf("parents are chosen at the rates %v", parents)
		}
	}
}

func TestALineOfFailuresIsGivenUp(t *testing.T) {
	s := settings(6, 1, 1)
	s.DebugChance = 1
	var nodes []search.Node
	var parents []int
	for move, goes := search.Next(s, 1, nodes); goes; move, goes = search.Next(s, 1, nodes) {
		nodes, parents = append(nodes, search.Node{Move: move, State: search.Broken}), append(parents, move.Parent)
	}
	if !slices.Equal(parents, []int{0, 1, 2, 3, 4, 0}) {
		t.Errorf("the parents are %v", parents)
	}
}
