package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"ork/recipes/plan"
)

// completions speaks Chat Completions, which is what compatible servers have in
// common. They cache a repeated prefix without being asked.
type completions struct {
	model   string
	service openai.ChatCompletionService
}

func newCompletions(e endpoint) wire {
	return &completions{e.model, openai.NewChatCompletionService(
		option.WithBaseURL(e.url), option.WithAPIKey(e.key), option.WithHTTPClient(e.client), option.WithMaxRetries(retries),
	)}
}

func (w *completions) send(ctx context.Context, c *Conversation, message Message) (Reply, error) {
	stream := w.service.NewStreaming(ctx, w.request(c, message))
	defer stream.Close()
	if err := stream.Err(); err != nil {
		if e, ok := errors.AsType[*openai.Error](err); ok {
			return Reply{}, &Error{Status: e.StatusCode, Message: cmp.Or(e.Message, e.RawJSON())}
		}
		return Reply{}, err
	}
	var (
		whole openai.ChatCompletionAccumulator
		r     = Reply{recall: recall{reasoning: map[string]string{}}}
		end   string
	)
	for stream.Next() {
		chunk := stream.Current()
		chunk.ID = "" // some servers give each chunk its own, which the SDK takes for another reply
		if !whole.AddChunk(chunk) {
			return Reply{}, cut(errors.New("its parts do not fit together"))
		}
		if u := chunk.Usage; u.PromptTokens+u.CompletionTokens > 0 { // a running total, where it comes more than once
			read, written := u.PromptTokensDetails.CachedTokens, u.PromptTokensDetails.CacheWriteTokens
			r.Usage = plan.Usage{Input: max(0, u.PromptTokens-read-written), CacheRead: read, CacheWrite: written, Output: u.CompletionTokens}
		}
		if len(chunk.Choices) > 0 {
			end = cmp.Or(chunk.Choices[0].FinishReason, end)
			r.recall.addReasoning(chunk.Choices[0].Delta)
		}
	}
	if end == "" || end == "error" {
		return Reply{}, cut(stream.Err())
	}
	r.readCompletion(whole.Choices[0].Message, end, len(c.past))
	return r, nil
}

// addReasoning keeps the thinking that compatible servers add to the format,
// and want back while a model works through its tools.
func (r recall) addReasoning(delta openai.ChatCompletionChunkChoiceDelta) {
	for _, field := range []string{"reasoning_content", "reasoning"} {
		var more string
		if json.Unmarshal([]byte(delta.JSON.ExtraFields[field].Raw()), &more) == nil && more != "" {
			r.reasoning[field] += more
		}
	}
}

func (r *Reply) readCompletion(m openai.ChatCompletionMessage, end string, turn int) {
	r.Text, r.End = cmp.Or(m.Content, m.Refusal), Finished
	switch {
	case m.Refusal != "" || end == "content_filter":
		r.End = Refused
	case end == "length":
		r.End = Truncated
	}
	for i, call := range m.ToolCalls {
		if call.Function.Name != "" || call.Function.Arguments != "" { // or else the server skipped an index
			id := cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", turn, i))
			r.Calls = append(r.Calls, Call{ID: id, Name: cmp.Or(call.Function.Name, "unnamed"), Input: call.Function.Arguments})
		}
	}
}

func (w *completions) request(c *Conversation, message Message) openai.ChatCompletionNewParams {
	request := openai.ChatCompletionNewParams{
		Model:               w.model,
		MaxCompletionTokens: openai.Int(int64(cmp.Or(c.MaxTokens, defaultMaxTokens))),
		StreamOptions:       openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	for _, t := range c.Tools {
		request.Tools = append(request.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: t.Name, Description: openai.String(t.About), Parameters: t.schema(),
		}))
	}
	if strings.TrimSpace(c.System) != "" {
		request.Messages = append(request.Messages, openai.SystemMessage(c.System))
	}
	for _, e := range c.past {
		request.Messages = append(append(request.Messages, userMessages(e.message)...), assistantMessage(e.reply))
	}
	request.Messages = append(request.Messages, userMessages(message)...)
	return request
}

func userMessages(m Message) []openai.ChatCompletionMessageParamUnion {
	var all []openai.ChatCompletionMessageParamUnion
	for _, r := range m.Results {
		text := orNothing(r.Text)
		if r.Failed { // the format has no field for it
			text = "Error: " + text
		}
		all = append(all, openai.ToolMessage(text, r.ID))
	}
	if m.Text != "" || len(all) == 0 {
		all = append(all, openai.UserMessage(orNothing(m.Text)))
	}
	return all
}

func assistantMessage(r Reply) openai.ChatCompletionMessageParamUnion {
	if len(r.Calls) == 0 {
		return openai.AssistantMessage(orNothing(r.Text))
	}
	var m openai.ChatCompletionAssistantMessageParam
	m.Content.OfString = openai.String(r.Text)
	for _, call := range r.Calls {
		m.ToolCalls = append(m.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
			ID: call.ID, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(call.object())},
		}})
	}
	extra := map[string]any{}
	for field, text := range r.recall.reasoning {
		extra[field] = text
	}
	m.SetExtraFields(extra)
	return openai.ChatCompletionMessageParamUnion{OfAssistant: &m}
}
