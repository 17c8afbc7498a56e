package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
)

func readMessages(r *Request) error {
	var body struct {
		Model     string
		Stream    bool
		MaxTokens int `json:"max_tokens"`
		System    content
		Tools     []struct{ Name string }
		Messages  []struct {
			Role    string
			Content content
		}
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	if body.MaxTokens < 1 || r.Header.Get("Anthropic-Version") == "" {
		return errors.New("max_tokens and the header anthropic-version are required")
	}
	r.Model, r.Stream, r.System = body.Model, body.Stream, body.System.text()
	for _, tool := range body.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	for _, sent := range body.Messages {
		m := Message{Role: sent.Role, Text: sent.Content.text()}
		for _, p := range sent.Content {
			switch p.Type {
			case "tool_use":
				m.Calls = append(m.Calls, Call{p.ID, p.Name, string(p.Input)})
			case "tool_result":
				m.Results = append(m.Results, Result{p.ToolUseID, p.Content.text(), p.IsError})
			}
		}
		r.add(m)
	}
	return nil
}

func writeMessages(req Request, r Reply) answer {
	blocks := []object{}
	var events []string
	add := func(whole, empty object, delta, field, text string) {
		index := len(blocks)
		blocks, events = append(blocks, whole), append(events, event("content_block_start", object{"index": index, "content_block": empty}))
		for _, piece := range pieces(text) {
			events = append(events, event("content_block_delta", object{"index": index, "delta": object{"type": delta, field: piece}}))
		}
		events = append(events, event("content_block_stop", object{"index": index}))
	}
	if r.Text != "" {
		add(object{"type": "text", "text": r.Text}, object{"type": "text", "text": ""}, "text_delta", "text", r.Text)
	}
	stop := "end_turn"
	for _, c := range r.Calls {
		empty := object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": object{}}
		whole := maps.Clone(empty)
		if whole["input"] = c.Arguments; json.Valid([]byte(c.Arguments)) {
			whole["input"] = json.RawMessage(c.Arguments)
		}
		add(whole, empty, "input_json_delta", "partial_json", c.Arguments)
		stop = "tool_use"
	}
	if r.Refusal {
		stop = "refusal"
	} else if r.Truncated {
		stop = "max_tokens"
	}

	message := func(blocks []object, stop *string, output int64) object {
		m := object{
			"id": fmt.Sprint("msg_", req.Number), "type": "message", "role": "assistant", "model": req.Model,
			"content": blocks, "stop_reason": stop, "stop_sequence": nil,
		}
		if !r.NoUsage {
			m["usage"] = object{"input_tokens": r.Input, "cache_read_input_tokens": r.CacheRead, "cache_creation_input_tokens": r.CacheWrite, "output_tokens": output}
		}
		return m
	}
	end := object{"delta": object{"stop_reason": stop, "stop_sequence": nil}}
	if !r.NoUsage {
		end["usage"] = object{"output_tokens": r.Output}
	}
	half := len(events) / 2
	return answer{
		body:    message(blocks, &stop, r.Output),
		opening: append([]string{event("message_start", object{"message": message([]object{}, nil, 1)}), event("ping", object{})}, events[:half]...),
		closing: append(events[half:], event("message_delta", end), event("message_stop", object{})),
		failure: event("error", object{"error": object{"type": "overloaded_error", "message": "Overloaded"}}),
	}
}
