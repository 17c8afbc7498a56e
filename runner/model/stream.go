package model

import (
	"bufio"
	"cmp"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// relay passes on each server-sent event as it arrives. A client can't act on
// part of one, so holding that back delays nothing.
func (t *try) relay(stream *watchdog) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, mostBytes)
	var event, data strings.Builder
	for more := true; more && !t.meter.ended; {
		if more = lines.Scan(); more && len(lines.Bytes()) > 0 {
			line := lines.Text()
			if event.WriteString(line + "\n"); event.Len() > mostBytes {
				return bufio.ErrTooLong
			}
			if part, is := strings.CutPrefix(line, "data:"); is {
				data.WriteString(part)
			}
			continue
		}
		// A stream that was cut may end in part of an event.
		if payload := strings.TrimSpace(data.String()); event.Len() > 0 && (more || payload == done || gjson.Valid(payload)) {
			t.pass(event.String()+"\n", payload)
		}
		event.Reset()
		data.Reset()
	}
	switch {
	case t.meter.ended:
		stream.drain(t.providers.patience.grace)
	case t.meter.finished && lines.Err() == nil: // some servers just close
		t.succeed()
	default:
		return cmp.Or(lines.Err(), io.ErrUnexpectedEOF)
	}
	return nil
}

// done ends a stream of Chat Completions.
const done = "[DONE]"

func (t *try) pass(event, payload string) {
	parsed := gjson.Parse(payload)
	if payload == done {
		t.meter.ended = true
	} else if parsed.IsObject() {
		t.req.read(&t.meter, parsed)
	}
	switch {
	case t.meter.failure.Exists():
		event = t.from.redactError(event)
		if t.failure = t.providers.patience.judge(t.from, statusOf(t.meter.failure), nil, t.meter.failure.Get("error").Raw); t.failure != nil {
			if t.begun {
				t.held = event
			}
			return
		}
		t.settle()
	case t.meter.ended:
		t.succeed()
	case t.req.hideUsage && parsed.Get("usage").IsObject() && !parsed.Get("choices.0").Exists():
		return
	}
	t.emit(t.from.redact(event))
}

func (t *try) emit(event string) {
	if !t.begun {
		t.begun = true
		t.w.Header().Set("Content-Type", "text/event-stream")
	}
	// If the box has hung up, its context ends the try.
	_, _ = io.WriteString(t.w, event)
	_ = http.NewResponseController(t.w).Flush()
}
