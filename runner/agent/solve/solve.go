// Package solve is the inner loop: an agent's search for a solution to one task. It runs
// in the agent's own box, so its feedback can hold nothing that the agent could not have
// found itself, and the verifier is not there to be asked.
package solve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"ork/runner/agent/harness"
	"ork/runner/agent/shell"
	"ork/runner/agent/trajectory"
	"ork/runner/search"
)

// Search makes attempts in a workspace, and leaves the best there.
type Search struct {
	Harness *harness.Harness
	Dir     string
	Env     []string // of the harness's commands
	Seed    uint64
	Log     *trajectory.Writer
	// Work makes one attempt.
	Work func(ctx context.Context, task string) (said string, _ trajectory.Stop, _ error)

	tries []try
	shelf *shelf
	spent bool // no further attempt can be made
}

type try struct {
	said, feedback string
	stop           trajectory.Stop
}

func (t try) cut() bool { return t.stop == trajectory.Capped || t.stop == trajectory.Refused }

// Errors with which a search ends before its steps are used.
var (
	errSolved = errors.New("the check has passed")
	errSpent  = errors.New("no further attempt can be made")
)

// Run returns what the agent said of the attempt that it leaves.
func (s *Search) Run(ctx context.Context, task string) (string, trajectory.Stop, error) {
	if s.Harness.Solve.Steps == 1 || s.check() == "" { // with no feedback, no attempt is known to be the best
		return s.Work(ctx, task)
	}
	var err error
	if s.shelf, err = newShelf(ctx, s.Dir, s.Env); err != nil {
		s.Log.Add(trajectory.Event{Kind: trajectory.Node, Text: "there is only one attempt, as " + err.Error(), Failed: true})
		return s.Work(ctx, task)
	}
	defer s.shelf.clear()
	nodes, err := search.Run(s.Harness.SolveSettings(), s.Seed, nil, s.policy(ctx), func(number int, move search.Move) (search.Node, error) {
		return s.try(ctx, task, number, move)
	})
	kept := len(s.tries)
	if best := s.best(nodes); best > 0 && !errors.Is(err, errSolved) {
		if failed := s.shelf.restore(context.WithoutCancel(ctx), best); failed != nil {
			return "", trajectory.Failed, failed
		}
		kept = best
	}
	if errors.Is(err, errSolved) || errors.Is(err, errSpent) {
		err = nil
	}
	if kept == 0 {
		return "", trajectory.Failed, err
	}
	return s.tries[kept-1].said, s.tries[kept-1].stop, err
}

// best is the highest scored node or else, since a check can be wrong, the last that was
// not cut short.
func (s *Search) best(nodes []search.Node) int {
	best := search.Best(nodes)
	for n := len(nodes); n > 0 && best == 0; n-- {
		if !s.tries[n-1].cut() {
			best = n
		}
	}
	return best
}

// check is the command that gives feedback: the harness's, or tests that the task shows.
func (s *Search) check() string {
	if s.Harness.Solve.Check == "" && slices.ContainsFunc(s.Env, func(v string) bool { return strings.HasPrefix(v, "ORK_TEST=") }) {
		return `sh "$ORK_TEST"`
	}
	return s.Harness.Solve.Check
}

func (s *Search) try(ctx context.Context, task string, number int, move search.Move) (search.Node, error) {
	node := search.Node{Move: move, State: search.Broken}
	if s.spent {
		return node, errSpent
	} else if err := s.shelf.restore(ctx, move.Parent); err != nil {
		return node, err
	}
	s.shelf.leave()
	said, stop, err := s.Work(ctx, task+s.brief(move))
	if s.tries = append(s.tries, try{said: said, stop: stop}); err != nil {
		return node, err
	}
	printed, exit, err := s.run(ctx, s.check(), nil, true)
	s.tries[number-1].feedback = printed
	s.Log.Add(trajectory.Event{Kind: trajectory.Node, Input: fmt.Sprint(number, " ", move.Kind, " ", move.Parent), Text: printed, Failed: exit != 0})
	score, numbered := lastNumber(printed)
	switch {
	case err != nil:
		return node, err
	case exit == 0 && !numbered:
		return node, errSolved
	case exit == 0:
		node.State, node.Score = search.Scored, score
	}
	s.spent = s.shelf.save(ctx, number) != nil || s.tries[number-1].cut()
	return node, nil //nolint:nilerr // a node that can't be copied can still be the answer
}

// brief adds to the task what earlier attempts have shown.
func (s *Search) brief(move search.Move) string {
	if len(s.tries) == 0 {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "\n\n## This step\n\n%s\n\n## Earlier tries\n\n", s.Harness.Prompt(string(move.Kind)))
	for i, t := range s.tries {
		fmt.Fprintf(&b, "- %d. %s\n  The check ended with: %s\n", i+1, shell.Clip(lastLine(t.said), 200), shell.Clip(lastLine(t.feedback), 200))
	}
	if move.Parent > 0 {
		fmt.Fprintf(&b, "\nThe workspace is try %d's. On it, the check printed:\n\n    %s\n", move.Parent, strings.ReplaceAll(s.tries[move.Parent-1].feedback, "\n", "\n    "))
	}
	return b.String()
}

func (s *Search) policy(ctx context.Context) search.Policy {
	if s.Harness.Search.Policy == "" {
		return nil
	}
	return func(q search.Question) (search.Move, error) {
		question, _ := json.Marshal(q) // scores are finite
		printed, exit, err := s.run(ctx, s.Harness.Search.Policy, question, false)
		if err != nil {
			return search.Move{}, err
		} else if exit != 0 {
			return search.Move{}, fmt.Errorf("the harness's `search.policy` exited with %d", exit)
		}
		return q.Read(printed)
	}
}

// run runs one of the harness's commands. One that takes too long has failed.
func (s *Search) run(ctx context.Context, script string, stdin []byte, withErrors bool) (printed string, exit int, _ error) {
	limited, cancel := context.WithTimeout(ctx, s.Harness.Agent.ToolTime)
	defer cancel()
	output := &shell.Clipped{Size: s.Harness.Agent.ToolBytes}
	command := shell.Command{Script: script, Dir: s.Dir, Env: s.Env, Stdin: bytes.NewReader(stdin), Stdout: output}
	if withErrors {
		command.Stderr = output
	}
	exit, err := command.Run(limited)
	if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
		return output.String() + fmt.Sprint("\nIt was stopped after ", s.Harness.Agent.ToolTime), max(exit, 1), nil
	}
	return strings.TrimSpace(output.String()), exit, err
}

func lastLine(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }

// lastNumber reads a last line of `score N`.
func lastNumber(printed string) (float64, bool) {
	text, has := strings.CutPrefix(lastLine(printed), "score ")
	score, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return score, has && err == nil && !math.IsNaN(score) && !math.IsInf(score, 0)
}
