package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
)

func readResponses(r *Request) error {
	var body struct {
		Model, Instructions string
		Stream              bool
		Tools               []struct{ Name, Type string }
		Input               json.RawMessage
	}
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.Stream, r.System = body.Model, body.Stream, body.Instructions
	for _, tool := range body.Tools {
		r.Tools = append(r.Tools, cmp.Or(tool.Name, tool.Type))
	}
	var text string
	if json.Unmarshal(body.Input, &text) == nil {
		r.add(Message{Role: "user", Text: text})
		return nil
	}
	var items []struct {
		Type, Role, Name, Arguments, Input string
		CallID                             string `json:"call_id"`
		Content, Output                    content
	}
	if err := json.Unmarshal(body.Input, &items); err != nil {
		return err
	}
	for _, item := range items {
		switch item.Type {
		case "", "message":
			r.add(Message{Role: item.Role, Text: item.Content.text()})
		case "function_call", "custom_tool_call":
			r.add(Message{Role: "assistant", Calls: []Call{{item.CallID, item.Name, item.Arguments + item.Input}}})
		case "function_call_output", "custom_tool_call_output":
			r.add(Message{Role: "user", Results: []Result{{ID: item.CallID, Text: item.Output.text()}}})
		}
	}
	return nil
}

// responseWriter gathers a response's items, and the events that make them.
type responseWriter struct {
	items  []object
	events []string
}

func (w *responseWriter) emit(name string, data object) {
	data["sequence_number"] = len(w.events)
	w.events = append(w.events, event("response."+name, data))
}

// add adds an item whose field is empty until fill has emitted its parts.
func (w *responseWriter) add(item, empty object, fill func(emit func(string, object))) {
	index := len(w.items)
	w.items, item["status"] = append(w.items, item), "completed"
	begun := maps.Clone(item)
	maps.Copy(begun, empty)
	begun["status"] = "in_progress"
	w.emit("output_item.added", object{"output_index": index, "item": begun})
	fill(func(name string, data object) {
		data["item_id"], data["output_index"] = item["id"], index
		w.emit(name, data)
	})
	w.emit("output_item.done", object{"output_index": index, "item": item})
}

func writeResponses(req Request, r Reply) answer {
	response := func(status string, items []object) object {
		return object{
			"id": fmt.Sprint("resp_", req.Number), "object": "response", "created_at": 1, "model": req.Model,
			"status": status, "output": append([]object{}, items...),
		}
	}
	var w responseWriter
	w.emit("created", object{"response": response("in_progress", nil)})
	if r.Text != "" || r.Refusal {
		kind, field := "output_text", "text"
		if r.Refusal {
			kind, field = "refusal", "refusal"
		}
		part := object{"type": kind, field: r.Text, "annotations": []object{}}
		item := object{"type": "message", "id": fmt.Sprint("msg_", req.Number), "role": "assistant", "content": []object{part}}
		w.add(item, object{"content": []object{}}, func(emit func(string, object)) {
			emit("content_part.added", object{"content_index": 0, "part": object{"type": kind, field: "", "annotations": []object{}}})
			for _, piece := range pieces(r.Text) {
				emit(kind+".delta", object{"content_index": 0, "delta": piece})
			}
			emit(kind+".done", object{"content_index": 0, field: r.Text})
			emit("content_part.done", object{"content_index": 0, "part": part})
		})
	}
	for _, c := range r.Calls {
		item := object{"type": "function_call", "id": "fc_" + c.ID, "call_id": c.ID, "name": c.Name, "arguments": c.Arguments}
		w.add(item, object{"arguments": ""}, func(emit func(string, object)) {
			for _, piece := range pieces(c.Arguments) {
				emit("function_call_arguments.delta", object{"delta": piece})
			}
			emit("function_call_arguments.done", object{"arguments": c.Arguments})
		})
	}
	status := "completed"
	if r.Truncated {
		status = "incomplete"
	}
	body := response(status, w.items)
	if r.Truncated {
		body["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	if input := r.Input + r.CacheRead + r.CacheWrite; !r.NoUsage {
		body["usage"] = object{
			"input_tokens": input, "output_tokens": r.Output, "total_tokens": input + r.Output,
			"input_tokens_details":  object{"cached_tokens": r.CacheRead, "cache_write_tokens": r.CacheWrite},
			"output_tokens_details": object{"reasoning_tokens": 0},
		}
	}
	w.emit(status, object{"response": body})
	failed := response("failed", nil)
	failed["error"] = object{"code": "server_error", "message": "The server had an error."}
	half := len(w.events) / 2
	return answer{body: body, opening: w.events[:half], closing: w.events[half:], failure: event("response.failed", object{"response": failed})}
}
