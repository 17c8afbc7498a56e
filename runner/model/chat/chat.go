// Package chat holds a conversation with a model, in either provider's format.
//
// It is the client's side, and runs in a box: its address and key are the
// gateway's, which does the counting that matters.
package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"ork/recipes/plan"
)

// Conversation is what has been said so far. It only grows, because a provider
// caches by prefix, and refuses a model's thinking if what led to it has changed.
// To shorten one, start another.
type Conversation struct {
	System    string
	Tools     []Tool
	MaxTokens int // of each reply; 0 means defaultMaxTokens

	past []exchange
}

// defaultMaxTokens leaves room to think before answering.
const defaultMaxTokens = 8192

type exchange struct {
	message Message
	reply   Reply
}

// Tool is something that a model may ask to have done.
type Tool struct {
	Name, About string
	Params      []Param
}

// Param is one of a tool's arguments.
type Param struct {
	Name, About string
	Type        string // as JSON Schema names it
	Optional    bool
}

// schema describes the arguments in JSON Schema.
func (t Tool) schema() map[string]any {
	properties, required := map[string]any{}, []string{}
	for _, p := range t.Params {
		properties[p.Name] = map[string]string{"type": p.Type, "description": p.About}
		if !p.Optional {
			required = append(required, p.Name)
		}
	}
	return map[string]any{"type": "object", "properties": properties, "required": required}
}

// Message is what a model is told: the result of each call in its last reply, and then any text.
type Message struct {
	Results []Result
	Text    string
}

// Result is what came of a Call.
type Result struct {
	ID, Text string
	Failed   bool
}

// Reply is what a model said.
type Reply struct {
	Text string
	// Calls is empty unless End is Finished: half of a call must not be carried out.
	Calls []Call
	End   End
	Usage plan.Usage // without dollars

	// recall is what the provider wants back with this reply, such as thinking.
	recall recall
}

// Call asks for a tool. Nothing in it has been checked, and Input may not even be JSON.
type Call struct {
	ID, Name, Input string
}

// object returns the call's input as providers accept it back.
func (c Call) object() json.RawMessage {
	if input := strings.TrimSpace(c.Input); strings.HasPrefix(input, "{") && json.Valid([]byte(input)) {
		return json.RawMessage(input)
	}
	return json.RawMessage("{}")
}

// End is how a reply ended.
type End string

// The ways in which a reply ends.
const (
	Finished  End = "finished"
	Truncated End = "truncated" // at MaxTokens, or at the end of the model's context
	Refused   End = "refused"   // by the model, or by its provider's filter
)

// nothing stands for empty text, which providers refuse.
const nothing = "(nothing)"

func orNothing(text string) string {
	if strings.TrimSpace(text) == "" {
		return nothing
	}
	return text
}

// Send tells the model one more thing. If it fails, the conversation is as it was.
func (m *Model) Send(ctx context.Context, c *Conversation, message Message) (Reply, error) {
	reply, err := m.retrying(ctx, c, message)
	if err != nil {
		return Reply{}, fmt.Errorf("%s: %w", m.name, err)
	}
	if reply.End != Finished {
		reply.Calls, reply.recall = nil, recall{}
	}
	reply.Usage.Calls = 1
	c.past = append(c.past, exchange{message, reply})
	return reply, nil
}

// The errors of Ask, which also returns such text as there was.
var (
	ErrRefused   = errors.New("the model refused to answer")
	ErrTruncated = errors.New("the model's answer was cut off at its limit on tokens")
)

// Ask puts one question, with no tools. system may be empty.
func (m *Model) Ask(ctx context.Context, system, question string) (string, error) {
	reply, err := m.Send(ctx, &Conversation{System: system}, Message{Text: question})
	switch reply.End {
	case Refused:
		err = ErrRefused
	case Truncated:
		err = ErrTruncated
	}
	return reply.Text, err
}
