// Package builtin is ork's own agent: a model, and tools for it. It runs in a
// box, which is all that confines those tools.
package builtin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"ork/runner/agent/harness"
	"ork/runner/agent/trajectory"
	"ork/runner/model/chat"
)

// Agent makes one attempt at a task.
type Agent struct {
	Model   *chat.Model
	Harness *harness.Harness
	Dir     string   // the workspace
	Env     []string // of its commands
	Log     *trajectory.Writer
}

// patience is how many useless replies in a row end an attempt.
const patience = 3

// Reply answers in words alone. Anything short of a whole answer is an error, so
// that half of one is never taken for a judgement. The harness's system prompt
// is left out: it is about tools, and a proposer's harness must not brief a critic.
func (a *Agent) Reply(ctx context.Context, task string) (string, error) {
	reply, err := a.send(ctx, &chat.Conversation{MaxTokens: a.Harness.Agent.ReplyTokens}, chat.Message{Text: task})
	switch {
	case err != nil:
	case reply.End == chat.Refused:
		err = chat.ErrRefused
	case reply.End == chat.Truncated:
		err = chat.ErrTruncated
	case strings.TrimSpace(reply.Text) == "":
		err = errors.New("the model gave an empty answer")
	}
	return reply.Text, err
}

// Work changes the workspace, and returns the model's latest words and, if it
// did not finish, why. Only a failure to reach the model is an error.
func (a *Agent) Work(ctx context.Context, task string) (said string, stop trajectory.Stop, _ error) {
	tools := a.tools()
	m := newMemory(a.Harness, tools, task)
	useless := 0
	for left := a.Harness.Agent.Turns; left > 0; left-- {
		m.tell(warning(ctx, left, a.Harness.Agent.Turns))
		reply, err := a.turn(ctx, m)
		if e, ok := errors.AsType[*chat.Error](err); ok && e.Status == http.StatusPaymentRequired {
			return said, trajectory.Capped, nil
		} else if err != nil {
			return said, "", err
		}
		text := strings.TrimSpace(reply.Text)
		switch {
		case reply.End == chat.Refused:
			return said, trajectory.Refused, nil
		case reply.End == chat.Truncated:
			useless++
			m.tell("Your reply was cut off at its limit on length, and nothing in it was carried out. Take a smaller step.")
		case len(reply.Calls) > 0:
			useless = 0
		case text != "":
			return text, trajectory.Finished, nil
		default:
			useless++
			m.tell("Your reply was empty. Call a tool, or say what you changed.")
		}
		if text != "" {
			said = text
		}
		if useless == patience {
			return said, trajectory.Stuck, nil
		}
		for _, call := range reply.Calls {
			result := tools.use(ctx, call)
			a.Log.Add(trajectory.Event{Kind: trajectory.Call, Tool: call.Name, Input: call.Input, Text: result.Text, Failed: result.Failed})
			m.did(call, result)
		}
	}
	return said, trajectory.OutOfTurns, nil
}

// warning tells a model to come to an end, while it still can.
func warning(ctx context.Context, left, turns int) string {
	deadline, timed := ctx.Deadline()
	switch seconds := time.Until(deadline).Seconds(); {
	case left == turns:
	case left == 1:
		return "This is your last turn. Call no tool, and give your final reply."
	case left == 4:
		return "You have 4 turns left. Bring the workspace to a working state."
	case timed && seconds < 90:
		return fmt.Sprintf("You have %.0f seconds left. Bring the workspace to a working state, and give your final reply.", seconds)
	}
	return ""
}

// turn gets the next reply, and makes room for it first if need be.
func (a *Agent) turn(ctx context.Context, m *memory) (chat.Reply, error) {
	for {
		if m.full() {
			m.restart()
			a.Log.Add(trajectory.Event{Kind: trajectory.Restart})
		}
		reply, err := a.send(ctx, m.conversation, m.next)
		if e, ok := errors.AsType[*chat.Error](err); ok && e.TooLong() && m.shrink() {
			continue
		}
		if err == nil {
			m.heard(reply)
		}
		return reply, err
	}
}

func (a *Agent) send(ctx context.Context, c *chat.Conversation, message chat.Message) (chat.Reply, error) {
	reply, err := a.Model.Send(ctx, c, message)
	if err == nil {
		a.Log.Add(trajectory.Event{Kind: trajectory.Reply, Text: reply.Text, End: string(reply.End), Usage: reply.Usage})
	}
	return reply, err
}
