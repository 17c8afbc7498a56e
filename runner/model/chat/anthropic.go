package chat

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"ork/recipes/plan"
)

// recall is the part of a reply that only its own provider understands.
type recall struct {
	blocks    []anthropic.ContentBlockParamUnion // all of them, in order
	reasoning map[string]string                  // by the field that it came in
}

// messages speaks Anthropic's Messages API.
type messages struct {
	model   string
	service anthropic.MessageService
}

func newMessages(e endpoint) wire {
	// A service, unlike a client, looks for no credentials on the machine.
	return &messages{e.model, anthropic.NewMessageService(
		option.WithBaseURL(e.url), option.WithAPIKey(e.key), option.WithHTTPClient(e.client),
		option.WithMaxRetries(retries), option.WithoutOpenTelemetry(),
		option.WithHeader("X-Api-Key", e.key), // the SDK sends only a bearer token, which older servers do not read
	)}
}

func (w *messages) send(ctx context.Context, c *Conversation, message Message) (Reply, error) {
	stream := w.service.NewStreaming(ctx, w.request(c, message))
	defer stream.Close()
	if err := stream.Err(); err != nil {
		if e, ok := errors.AsType[*anthropic.Error](err); ok && e.StatusCode != http.StatusOK {
			return Reply{}, &Error{Status: e.StatusCode, Message: cmp.Or(e.Message, e.RawJSON())}
		}
		return Reply{}, err
	}
	var (
		whole   anthropic.Message
		stopped bool
	)
	for event := range stream.All() {
		if err := whole.Accumulate(event); err != nil {
			return Reply{}, cut(err)
		}
		stopped = stopped || event.Type == "message_stop"
	}
	if !stopped {
		return Reply{}, cut(stream.Err())
	}
	return readMessage(whole), nil
}

func (w *messages) request(c *Conversation, message Message) anthropic.MessageNewParams {
	request := anthropic.MessageNewParams{Model: w.model, MaxTokens: int64(cmp.Or(c.MaxTokens, defaultMaxTokens))}
	if strings.TrimSpace(c.System) != "" {
		request.System = []anthropic.TextBlockParam{{Text: c.System, CacheControl: anthropic.NewCacheControlEphemeralParam()}}
	}
	for _, t := range c.Tools {
		schema := t.schema()
		delete(schema, "type") // the SDK writes it
		request.Tools = append(request.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: t.Name, Description: anthropic.String(t.About), InputSchema: anthropic.ToolInputSchemaParam{ExtraFields: schema},
		}})
	}
	for _, e := range c.past {
		request.Messages = append(request.Messages, userBlocks(e.message), assistantBlocks(e.reply))
	}
	request.Messages = append(request.Messages, userBlocks(message))
	// Writing to the cache costs extra, which pays only if there will be another turn.
	// The last turn's mark is repeated, as the provider looks only 20 blocks back for one.
	if last := len(request.Messages) - 1; len(c.Tools) > 0 {
		for _, i := range []int{max(0, last-2), last} {
			blocks := request.Messages[i].OfUser.Content
			*blocks[len(blocks)-1].GetCacheControl() = anthropic.NewCacheControlEphemeralParam()
		}
	}
	return request
}

func userBlocks(m Message) anthropic.MessageParam {
	var blocks []anthropic.ContentBlockParamUnion
	for _, r := range m.Results {
		blocks = append(blocks, anthropic.NewToolResultBlock(r.ID, orNothing(r.Text), r.Failed))
	}
	if m.Text != "" || len(blocks) == 0 {
		blocks = append(blocks, anthropic.NewTextBlock(orNothing(m.Text)))
	}
	return anthropic.NewUserMessage(blocks...)
}

func assistantBlocks(r Reply) anthropic.MessageParam {
	if len(r.recall.blocks) == 0 || len(r.Calls) == 0 && strings.TrimSpace(r.Text) == "" {
		return anthropic.NewAssistantMessage(anthropic.NewTextBlock(orNothing(r.Text)))
	}
	return anthropic.NewAssistantMessage(r.recall.blocks...)
}

func readMessage(m anthropic.Message) Reply {
	u := m.Usage
	r := Reply{End: Finished, Usage: plan.Usage{Input: u.InputTokens, CacheRead: u.CacheReadInputTokens, CacheWrite: u.CacheCreationInputTokens, Output: u.OutputTokens}}
	switch m.StopReason {
	case anthropic.StopReasonRefusal:
		r.End = Refused
	case anthropic.StopReasonMaxTokens, anthropic.StopReasonModelContextWindowExceeded:
		r.End = Truncated
	}
	for _, b := range m.Content {
		var block anthropic.ContentBlockParamUnion
		switch b.Type {
		case "text":
			if r.Text += b.Text; strings.TrimSpace(b.Text) == "" {
				continue
			}
			block = anthropic.NewTextBlock(b.Text)
		case "tool_use":
			call := Call{ID: b.ID, Name: b.Name, Input: string(b.Input)}
			r.Calls, block = append(r.Calls, call), anthropic.NewToolUseBlock(call.ID, call.object(), call.Name)
		case "thinking":
			block = anthropic.NewThinkingBlock(b.Signature, b.Thinking)
		case "redacted_thinking":
			block = anthropic.NewRedactedThinkingBlock(b.Data)
		default: // of features that were not asked for
			continue
		}
		r.recall.blocks = append(r.recall.blocks, block)
	}
	return r
}
