package modeltest

import (
	"encoding/json"
	"fmt"
)

func readChat(r *Request) error {
	type function struct {
		ID       string
		Function struct{ Name, Arguments string }
	}
	var body struct {
		Model    string
		Stream   bool
		Tools    []function
		Messages []struct {
			Role       string
			Content    content
			ToolCalls  []function `json:"tool_calls"`
			ToolCallID string     `json:"tool_call_id"`
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.Stream = body.Model, body.Stream
	for _, tool := range body.Tools {
		r.Tools = append(r.Tools, tool.Function.Name)
	}
	for _, sent := range body.Messages {
		m := Message{Role: sent.Role, Text: sent.Content.text()}
		for _, c := range sent.ToolCalls {
			m.Calls = append(m.Calls, Call{c.ID, c.Function.Name, c.Function.Arguments})
		}
		if m.Role == "tool" {
			m = Message{Role: "user", Results: []Result{{ID: sent.ToolCallID, Text: m.Text}}}
		}
		r.add(m)
	}
	return nil
}

func writeChat(req Request, r Reply) answer {
	envelope := func(kind string, choices ...object) object {
		return object{"id": fmt.Sprint("chatcmpl-", req.Number), "object": kind, "created": 1, "model": req.Model, "choices": append([]object{}, choices...)}
	}
	data := func(o object) string { return "data: " + encode(o) + "\n\n" }
	delta := func(d object, finish *string) string {
		return data(envelope("chat.completion.chunk", object{"index": 0, "delta": d, "finish_reason": finish}))
	}

	message, field, finish := object{"role": "assistant", "content": nil}, "content", "stop"
	if r.Refusal {
		if field = "refusal"; r.Text == "" {
			r.Text = "No."
		}
	}
	events := []string{delta(object{"role": "assistant"}, nil)}
	if r.Text != "" {
		message[field] = r.Text
		for _, piece := range pieces(r.Text) {
			events = append(events, delta(object{field: piece}, nil))
		}
	}
	var calls []object
	for i, c := range r.Calls {
		calls = append(calls, object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": c.Arguments}})
		message["tool_calls"], finish = calls, "tool_calls"
		events = append(events, delta(object{"tool_calls": []object{{"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": ""}}}}, nil))
		for _, piece := range pieces(c.Arguments) {
			events = append(events, delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil))
		}
	}
	if r.Truncated {
		finish = "length"
	}
	events = append(events, delta(object{}, &finish))
	half := len(events) / 2

	body := envelope("chat.completion", object{"index": 0, "message": message, "finish_reason": finish})
	if !r.NoUsage {
		input := r.Input + r.CacheRead + r.CacheWrite
		body["usage"] = object{
			"prompt_tokens": input, "completion_tokens": r.Output, "total_tokens": input + r.Output,
			"prompt_tokens_details": object{"cached_tokens": r.CacheRead, "cache_write_tokens": r.CacheWrite},
		}
		if asksForUsage(req) {
			last := envelope("chat.completion.chunk")
			last["usage"] = body["usage"]
			events = append(events, data(last))
		}
	}
	return answer{
		body: body, opening: events[:half], closing: append(events[half:], "data: [DONE]\n\n"),
		failure: data(object{"error": object{"type": "server_error", "message": "The server had an error."}}),
	}
}

func asksForUsage(r Request) bool {
	var body struct {
		Options struct {
			Usage bool `json:"include_usage"`
		} `json:"stream_options"`
	}
	return json.Unmarshal(r.Body, &body) == nil && body.Options.Usage
}
