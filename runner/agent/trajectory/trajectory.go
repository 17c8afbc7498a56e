// Package trajectory writes down what an agent did, as JSON Lines.
package trajectory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strings"

	"ork/recipes/plan"
	"ork/runner/agent/shell"
)

// version is that of the format. It changes only if a field's meaning does.
const version = 1

// The bounds on a trajectory, which a ledger keeps for ever.
const (
	maxSize = 256 << 10
	maxText = 4 << 10
)

// Kind says what an Event is.
type Kind string

// The kinds of event.
const (
	Start   Kind = "start"   // Version, Agent, Model, and the task as Text
	Reply   Kind = "reply"   // Text, End, Usage
	Call    Kind = "call"    // Tool, its Input, its output as Text, Failed
	Restart Kind = "restart" // the conversation began again from a recap
	Node    Kind = "node"    // an attempt of a search has ended: its move as Input, the check's output as Text, Failed
	Program Kind = "program" // Text is one of a coding-agent program's own events
	End     Kind = "end"     // End, the answer as Text, Omitted
)

// Event is one line.
type Event struct {
	Version int        `json:"version,omitempty"`
	Kind    Kind       `json:"kind"`
	Agent   string     `json:"agent,omitempty"`
	Model   string     `json:"model,omitempty"`
	Tool    string     `json:"tool,omitempty"`
	Input   string     `json:"input,omitempty"`
	Text    string     `json:"text,omitempty"`
	Failed  bool       `json:"failed,omitempty"`
	End     string     `json:"end,omitempty"`
	Usage   plan.Usage `json:"usage,omitzero"`
	Omitted int        `json:"omitted,omitempty"` // events for which there was no room
}

// Writer writes each event at once, so that a killed agent leaves its story too.
type Writer struct {
	w             io.Writer
	secrets       *strings.Replacer
	size, omitted int
	err           error
}

// New returns a Writer that leaves the secrets out.
func New(w io.Writer, secrets ...string) *Writer {
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= 8 { // a local server's key is often a word like "none"
			pairs = append(pairs, secret, "[key]")
		}
	}
	return &Writer{w: w, secrets: strings.NewReplacer(pairs...)}
}

// Redact returns a text without the secrets.
func (w *Writer) Redact(text string) string { return w.secrets.Replace(text) }

// Add writes an event, if there is room. There always is for the End.
func (w *Writer) Add(e Event) {
	switch e.Kind {
	case Start:
		e.Version = version
	case End:
		e.Omitted = w.omitted
	}
	for _, text := range []*string{&e.Tool, &e.Input, &e.Text} {
		*text = shell.Clip(w.Redact(*text), maxText)
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(e)       // it holds only plain values
	const endSize = 7 * maxText // JSON takes up to six bytes for one
	if e.Kind != End && (w.omitted > 0 || w.size+line.Len() > maxSize-endSize) {
		w.omitted++
		return
	}
	n, err := w.w.Write(line.Bytes())
	w.size, w.err = w.size+n, cmp.Or(w.err, err)
}

// Err returns the first failure to write.
func (w *Writer) Err() error { return w.err }
