package builtin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ork/runner/agent/harness"
	"ork/runner/agent/shell"
	"ork/runner/model/chat"
)

// bytesPerToken errs on the low side, as code and logs do.
const bytesPerToken = 3

// memory keeps a conversation within its context. Trimming a little at each turn
// would miss the provider's cache every time. So the conversation grows untouched
// until it is full, and then starts again from the task and a short recap.
type memory struct {
	conversation *chat.Conversation
	next         chat.Message

	task, notes string
	steps       []step
	// room is the tokens that a request may take, and used those of the
	// conversation, without next. That is 0 until it has had a reply.
	room, used int
	// tooLong is set when the model has said so, whatever the count.
	tooLong bool
}

// step is something that was said or done, in full and in one line.
type step struct{ full, brief string }

func newMemory(h *harness.Harness, tools toolbox, task string) *memory {
	c := &chat.Conversation{System: h.Prompt("system"), MaxTokens: h.Agent.ReplyTokens}
	for _, t := range tools.all {
		c.Tools = append(c.Tools, t.Tool)
	}
	return &memory{conversation: c, next: chat.Message{Text: task}, task: task, room: h.Agent.ContextTokens - h.Agent.ReplyTokens}
}

// tell adds a note to the next message.
func (m *memory) tell(note string) {
	if note != "" {
		m.notes += "\n\n" + note
		m.next.Text = strings.TrimSpace(m.next.Text + "\n\n" + note)
	}
}

func (m *memory) heard(reply chat.Reply) {
	size := len(reply.Text)
	for _, call := range reply.Calls {
		size += len(call.Input)
	}
	m.used = cmp.Or(int(reply.Usage.Tokens()), m.tokens()+size/bytesPerToken+1) // not every server counts
	m.next, m.notes = chat.Message{}, ""
	if text := strings.TrimSpace(reply.Text); text != "" {
		m.steps = append(m.steps, step{"You said: " + text, "You said: " + oneLine(text, 300)})
	}
}

func (m *memory) did(call chat.Call, result chat.Result) {
	m.next.Results = append(m.next.Results, result)
	outcome := "which gave"
	if result.Failed {
		outcome = "which failed with"
	}
	const form = "You called %s with %s, %s:%s"
	m.steps = append(m.steps, step{
		fmt.Sprintf(form, call.Name, shell.Clip(call.Input, 2000), outcome, "\n"+result.Text),
		fmt.Sprintf(form, call.Name, oneLine(call.Input, 160), outcome, " "+oneLine(result.Text, 100)),
	})
}

func oneLine(text string, size int) string {
	return strings.Join(strings.Fields(shell.Clip(text, size)), " ")
}

// tokens estimates the size of the next request.
func (m *memory) tokens() int {
	size := len(m.next.Text)
	for _, r := range m.next.Results {
		size += len(r.Text)
	}
	return m.used + size/bytesPerToken
}

func (m *memory) full() bool { return m.tooLong || m.used > 0 && m.tokens() > m.room }

// shrink learns that the context is smaller than the harness says, and reports
// whether a restart would make the request any shorter.
func (m *memory) shrink() bool {
	m.room, m.tooLong = min(m.room, m.tokens())*3/4, true
	return m.used > 0 || len(m.opening()) < len(m.next.Text)
}

func (m *memory) restart() {
	old := m.conversation
	m.conversation = &chat.Conversation{System: old.System, Tools: old.Tools, MaxTokens: old.MaxTokens}
	m.next, m.used, m.tooLong = chat.Message{Text: m.opening()}, 0, false
}

// opening is the task with a recap. That takes a third of the room that the task
// leaves: half for the latest steps in full, and half for a line on earlier ones.
func (m *memory) opening() string {
	if len(m.steps) == 0 {
		return m.task + m.notes
	}
	left := (m.room*bytesPerToken - len(m.task) - len(m.conversation.System)) / 3
	half := left / 2
	var recap []string
	for i, s := range slices.Backward(m.steps) {
		text := s.brief
		if i == len(m.steps)-1 && half > len(text) { // it has not seen this one yet
			text = shell.Clip(s.full, half)
		} else if left-len(s.full) >= half {
			text = s.full
		}
		if left -= len(text); left < 0 {
			recap = append(recap, fmt.Sprintf("(%d earlier steps are left out.)", i+1))
			break
		}
		recap = append(recap, text)
	}
	slices.Reverse(recap)
	return m.task + "\n\n## Your work so far\n\nThe conversation grew too long, and this is a recap of it. Your changes are still in the workspace. Carry on from there.\n\n" +
		strings.Join(recap, "\n\n") + m.notes
}
