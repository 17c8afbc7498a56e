package modeltest

import (
	"encoding/json"
	"net/http"
	"strings"
)

// Format is a wire format.
type Format string

// The formats.
const (
	Messages  Format = "messages"
	Chat      Format = "chat"
	Responses Format = "responses"
)

// Request is one call to a model.
type Request struct {
	Number   int // how many came before it
	Format   Format
	Model    string // without its provider
	Stream   bool
	System   string
	Messages []Message
	Tools    []string // their names
	Header   http.Header
	Body     []byte
}

// Message is one turn. Tools' results are the user's, and those that follow one
// another share a message.
type Message struct {
	Role    string // user or assistant
	Text    string
	Calls   []Call
	Results []Result
}

// Call is a model's call of a tool.
type Call struct {
	ID, Name string
	// Arguments is JSON, or what is meant to be. A Messages answer that is not
	// streamed can only give what is malformed as a string.
	Arguments string
}

// Result is what a tool gave.
type Result struct {
	ID, Text string
	Error    bool // which only Messages can say
}

// Last returns the latest message.
func (r Request) Last() Message {
	if len(r.Messages) == 0 {
		return Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// Text joins all that the model is told: system text, messages and tools' results.
func (r Request) Text() string {
	all := []string{r.System}
	for _, m := range r.Messages {
		all = append(all, m.Text)
		for _, result := range m.Results {
			all = append(all, result.Text)
		}
	}
	return strings.Join(all, "\n")
}

// Turn counts the model's own earlier turns, so it is 0 as a conversation begins.
func (r Request) Turn() (n int) {
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			n++
		}
	}
	return n
}

// add appends a message of OpenAI's formats, which give a turn in several parts.
func (r *Request) add(m Message) {
	switch last := r.Last(); {
	case m.Role == "system" || m.Role == "developer":
		r.System = strings.TrimPrefix(r.System+"\n"+m.Text, "\n")
	case last.Role == m.Role && (m.Role == "assistant" || len(last.Results) > 0):
		r.Messages[len(r.Messages)-1] = Message{m.Role, last.Text + m.Text, append(last.Calls, m.Calls...), append(last.Results, m.Results...)}
	default:
		r.Messages = append(r.Messages, m)
	}
}

// content is a string or a list of parts, as every format allows.
type content []part

type part struct {
	Type, Text, ID, Name string
	Input                json.RawMessage
	ToolUseID            string `json:"tool_use_id"`
	IsError              bool   `json:"is_error"`
	Content              content
}

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]part)(c))
}

func (c content) text() string {
	var all []string
	for _, p := range c {
		if p.Text != "" {
			all = append(all, p.Text)
		}
	}
	return strings.Join(all, "\n")
}
