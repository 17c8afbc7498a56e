package model

import (
	"time"

	"github.com/tidwall/gjson"
)

// The figures behind an estimate, each chosen to err high.
const (
	bytesPerToken   = 2   // English and code have 3 to 4
	tokensPerSecond = 300 // of reasoning, which is not shown
)

// mostBytesPerToken gives the fewest tokens that some output can be.
const mostBytesPerToken = 8

// mostTokens bounds any one count, so that no sum overflows.
const mostTokens = 1 << 32

// meter follows one answer.
type meter struct {
	tokens
	counted bool // the output is the provider's last word on it
	written int  // bytes of output seen
	// finished is set once the model has stopped, and ended once nothing more is due.
	finished, ended bool
	failure         gjson.Result // the error that the answer held
}

// set overwrites a count with one that the provider gave.
func set(count *int64, given gjson.Result) {
	if given.Type == gjson.Number {
		*count = int64(min(max(given.Num, 0), mostTokens))
	}
}

func (m *meter) readMessages(event gjson.Result) {
	usage, last := event.Get("usage"), true
	switch event.Get("type").Str {
	case "message_start":
		usage, last = event.Get("message.usage"), false
	case "content_block_delta":
		m.written += textLength(event.Get("delta"))
	case "message", "message_delta":
		m.finished = true
	case "message_stop":
		m.ended = true
	case "error":
		m.failure, m.ended = event, true
	}
	if usage.IsObject() { // the counts are running totals
		set(&m.input, usage.Get("input_tokens"))
		set(&m.cacheRead, usage.Get("cache_read_input_tokens"))
		set(&m.cacheWrite, usage.Get("cache_creation_input_tokens"))
		set(&m.hourWrite, usage.Get("cache_creation.ephemeral_1h_input_tokens"))
		set(&m.output, usage.Get("output_tokens"))
		m.counted = last
	}
}

func (m *meter) readChat(event gjson.Result) {
	if event.Get("error").Type != gjson.Null {
		m.failure, m.ended = event, true
	}
	choice := event.Get("choices.0")
	m.written += textLength(choice.Get("delta"))
	m.finished = m.finished || choice.Get("finish_reason").Str != ""
	m.readOpenAI(event.Get("usage"), "prompt", "completion")
}

func (m *meter) readResponses(event gjson.Result) {
	response := event
	switch event.Get("type").Str {
	case "": // a whole answer
	case "response.completed", "response.incomplete", "response.failed":
		response = event.Get("response")
	case "error":
		m.failure, m.ended = event, true
		return
	default:
		m.written += textLength(event.Get("delta"))
		return
	}
	if response.Get("error").Type != gjson.Null {
		m.failure = response
	}
	m.finished, m.ended = true, true
	m.readOpenAI(response.Get("usage"), "input", "output")
}

// readOpenAI reads a usage whose input includes what was cached.
func (m *meter) readOpenAI(usage gjson.Result, in, out string) {
	if usage.IsObject() {
		set(&m.input, usage.Get(in+"_tokens"))
		set(&m.cacheRead, usage.Get(in+"_tokens_details.cached_tokens"))
		set(&m.cacheWrite, usage.Get(in+"_tokens_details.cache_write_tokens"))
		set(&m.output, usage.Get(out+"_tokens"))
		var total int64 // some servers count reasoning only here
		set(&total, usage.Get("total_tokens"))
		if m.input > 0 {
			m.output = max(m.output, total-m.input)
		}
		m.input, m.counted = max(0, m.input-m.cacheRead-m.cacheWrite), m.finished
	}
}

// textLength adds up the strings of a delta that a model wrote.
func textLength(delta gjson.Result) (n int) {
	if delta.Type != gjson.JSON {
		return len(delta.Str)
	}
	delta.ForEach(func(key, value gjson.Result) bool {
		if key.Str != "type" {
			n += textLength(value)
		}
		return true
	})
	return n
}

// total returns the provider's counts, with an estimate for any that never came.
// Some servers give zeros in their place.
func (m *meter) total(req request, took time.Duration) tokens {
	t := m.tokens
	if !m.counted || t.prompt()+t.output == 0 {
		guess := int64(m.written/bytesPerToken) + int64(took.Seconds()*tokensPerSecond) + 1
		if !req.stream && m.written == 0 {
			guess = req.mostOutput // the provider may well write on to the end
		}
		t.output = max(t.output, min(guess, req.mostOutput), int64(m.written/mostBytesPerToken)) // a server may ignore the bound
	}
	if t.prompt() == 0 {
		t.input = int64(len(req.body) / bytesPerToken)
	}
	return t
}
