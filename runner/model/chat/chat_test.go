package chat

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"ork/recipes/plan"
	"ork/runner/model/modeltest"
)

// inBoth runs a test for each provider, against a server that gives these replies, and then the last again.
func inBoth(t *testing.T, replies []modeltest.Reply, test func(*testing.T, *Model, *modeltest.Server)) {
	for _, provider := range []string{"anthropic", "openai"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			server := modeltest.New(t, func(r modeltest.Request) modeltest.Reply { return replies[min(r.Number, len(replies)-1)] })
			m, err := Open(provider+"/maker/small", server.Getenv)
			if err != nil {
				t.Fatal(err)
			}
			test(t, m, server)
		})
	}
}

func shell() *Conversation {
	return &Conversation{System: "Be brief.", Tools: []Tool{{Name: "bash", About: "Runs.", Params: []Param{{Name: "command", Type: "string"}}}}}
}

func send(t *testing.T, m *Model, c *Conversation, message Message) Reply {
	t.Helper()
	reply, err := m.Send(t.Context(), c, message)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestToolCallsGoRound(t *testing.T) {
	calls := []modeltest.Call{{ID: "a", Name: "bash", Arguments: `{"command":"ls"}`}, {ID: "b", Name: "bash", Arguments: `{"command":`}}
	replies := []modeltest.Reply{{Text: "Looking.", Calls: calls, Input: 7, CacheRead: 5, Output: 3}, {Text: "Done."}}
	inBoth(t, replies, func(t *testing.T, m *Model, server *modeltest.Server) {
		c := shell()
		first := send(t, m, c, Message{Text: "List."})
		if first.Text != "Looking." || len(first.Calls) != 2 || first.Calls[0] != (Call{"a", "bash", `{"command":"ls"}`}) || first.Usage != (plan.Usage{Calls: 1, Input: 7, CacheRead: 5, Output: 3}) {
			t.Errorf("got %+v", first)
		}
		send(t, m, c, Message{Results: []Result{{ID: "a", Text: "x.go"}, {ID: "b", Text: "bad", Failed: true}}, Text: "Hurry."})
		r := server.Requests()[1]
		if !r.Stream || r.Model != "maker/small" || r.System != "Be brief." || !strings.Contains(string(r.Body), `"required":["command"]`) {
			t.Errorf("sent %s", r.Body)
		}
		// Servers refuse a history that holds what is not JSON.
		if want := []modeltest.Call{calls[0], {ID: "b", Name: "bash", Arguments: "{}"}}; !reflect.DeepEqual(r.Messages[1].Calls, want) {
			t.Errorf("sent back %+v", r.Messages[1].Calls)
		}
		if last := r.Last(); last.Text != "Hurry." || len(last.Results) != 2 || last.Results[0].Text != "x.go" {
			t.Errorf("sent %+v", last)
		}
		if marks := strings.Count(string(r.Body), "cache_control"); r.Format == modeltest.Messages && marks != 3 {
			t.Errorf("%d marks for the cache, want one on the system text and on each of the last two turns", marks)
		}
	})
}

func TestFailuresThatPassAreRetried(t *testing.T) {
	replies := []modeltest.Reply{{Status: 429, RetryAfter: "0"}, {Status: 529, RetryAfter: "0"}, {Text: "half", Cut: true}, {Text: "half", Fail: true}, {Text: "whole"}}
	inBoth(t, replies, func(t *testing.T, m *Model, _ *modeltest.Server) {
		if text, err := m.Ask(t.Context(), "", "Well?"); text != "whole" || err != nil {
			t.Errorf("got %q, %v", text, err)
		}
	})
}

func TestFailuresThatLast(t *testing.T) {
	for name, tt := range map[string]struct {
		reply    modeltest.Reply
		requests int
		says     string
		tooLong  bool
	}{
		"cut":     {modeltest.Reply{Text: "half", Cut: true}, 1 + recuts, "broke off", false},
		"busy":    {modeltest.Reply{Status: 429, RetryAfter: "0"}, 1 + retries, "429", false},
		"cap":     {modeltest.Reply{Status: 402, Text: "the cap is spent"}, 1, "402 Payment Required: the cap is spent", false},
		"too big": {modeltest.Reply{Status: 400, Text: "prompt is too long: 9 tokens > 8 maximum"}, 1, "400", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inBoth(t, []modeltest.Reply{tt.reply}, func(t *testing.T, m *Model, server *modeltest.Server) {
				_, err := m.Ask(t.Context(), "", "Well?")
				e, refused := errors.AsType[*Error](err)
				if !strings.Contains(fmt.Sprint(err), tt.says) || len(server.Requests()) != tt.requests || (refused && e.TooLong()) != tt.tooLong {
					t.Errorf("got %v after %d requests", err, len(server.Requests()))
				}
			})
		})
	}
}

func TestRefusalAndTruncationAreToldApart(t *testing.T) {
	half := []modeltest.Call{{Name: "bash", Arguments: `{"command":"rm -r build"}`}}
	replies := []modeltest.Reply{{Refusal: true, Text: "No."}, {Truncated: true, Text: "It is"}, {Truncated: true, Calls: half}, {}}
	inBoth(t, replies, func(t *testing.T, m *Model, server *modeltest.Server) {
		if _, err := m.Ask(t.Context(), "", "Well?"); !errors.Is(err, ErrRefused) {
			t.Errorf("a refusal gave %v", err)
		}
		if text, err := m.Ask(t.Context(), "", "Well?"); text != "It is" || !errors.Is(err, ErrTruncated) {
			t.Errorf("a truncated answer gave %q, %v", text, err)
		}
		c := shell()
		if r := send(t, m, c, Message{Text: "Clean."}); r.End != Truncated || len(r.Calls) > 0 {
			t.Errorf("a truncated call gave %+v", r)
		}
		send(t, m, c, Message{Text: "Again."})
		send(t, m, c, Message{})
		for _, sent := range server.Requests()[4].Messages {
			if sent.Text == "" || len(sent.Calls) > 0 {
				t.Errorf("sent %+v, which a provider would refuse", sent)
			}
		}
	})
}

func TestSilenceEndsARequest(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
		if r.Number == 0 {
			return modeltest.Reply{Text: "never", Midway: make(chan struct{})}
		}
		return modeltest.Reply{Text: "awake"}
	})
	m, _ := open("openai/small", server.Getenv, time.Second)
	if text, err := m.Ask(t.Context(), "", "Well?"); text != "awake" || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestThinkingIsPassedBack(t *testing.T) {
	events := func(named bool, all ...string) (stream string) {
		for _, e := range all {
			if named {
				stream += "event: " + strings.Split(e, `"`)[3] + "\n"
			}
			stream += "data: " + e + "\n\n"
		}
		return stream
	}
	for model, tt := range map[string]struct{ stream, want string }{
		"anthropic/m": {events(true,
			`{"type":"message_start","message":{"role":"assistant","content":[]}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"sig"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"xyz"}}`,
			`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"bash","input":{}}}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`,
			`{"type":"message_stop"}`,
		), `[{"signature":"sig","thinking":"","type":"thinking"},{"data":"xyz","type":"redacted_thinking"},{"id":"a"`},
		"openai/m": {events(false,
			`{"id":"1","choices":[{"delta":{"reasoning_content":"Let me "}}]}`,
			`{"id":"2","choices":[{"delta":{"reasoning_content":"see."}}]}`,
			`{"id":"3","choices":[{"delta":{"tool_calls":[{"function":{"name":"bash","arguments":"{}"}}]},"finish_reason":"stop"}]}`,
		), `"reasoning_content":"Let me see."`},
	} {
		bodies := make(chan []byte, 2)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			bodies <- body
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, tt.stream)
		}))
		defer server.Close()
		m, _ := Open(model, func(string) string { return server.URL })
		c := shell()
		first := send(t, m, c, Message{Text: "Go."})
		if len(first.Calls) != 1 || first.Calls[0].ID == "" {
			t.Fatalf("%s: got %+v", model, first)
		}
		send(t, m, c, Message{Results: []Result{{ID: first.Calls[0].ID}}})
		<-bodies
		if body := string(<-bodies); !strings.Contains(body, tt.want) {
			t.Errorf("%s: sent %s", model, body)
		}
	}
}

func TestOpenNeedsAnAddress(t *testing.T) {
	for _, tt := range []struct{ model, url, says string }{
		{"anthropic/m", "", "ANTHROPIC_BASE_URL must be"},
		{"openai/m", "127.0.0.1:8080", "OPENAI_BASE_URL must be"},
		{"other/m", "http://127.0.0.1", "is not a model"},
		{"openai", "http://127.0.0.1", "is not a model"},
	} {
		if _, err := Open(tt.model, func(string) string { return tt.url }); !strings.Contains(fmt.Sprint(err), tt.says) {
			t.Errorf("%+v: got %v", tt, err)
		}
	}
}
