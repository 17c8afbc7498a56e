package model

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ork/runner/model/modeltest"
)

// behind puts a good provider behind a proxy, which may answer a request itself.
func behind(t *testing.T, answers func(http.ResponseWriter, *http.Request) bool) *rig {
	s := modeltest.New(t, first())
	target, _ := url.Parse(s.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !answers(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return rigWith(t, func(name string) string { return strings.Replace(s.Getenv(name), s.URL, front.URL, 1) }, 1, NewAllowance(100))
}

// askUntil makes a call that the box gives up on, and waits for the gateway to settle it.
func (r *rig) askUntil(ctx context.Context, path string) {
	if response, err := post(ctx, r.server.URL+path, r.key, hello(path, "")); err == nil {
		response.Body.Close()
	}
	r.server.Close()
}

func TestAFormatThatTheServerLacksIsTheBoxsChoice(t *testing.T) {
	r := behind(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == responsesPath {
			http.NotFound(w, r)
		}
		return r.URL.Path == responsesPath
	})
	r.want(r.ask(responsesPath, hello(responsesPath, "")), http.StatusNotFound, "")
	r.blames("")
}

func TestWhatIsTooLargeIsTheBoxsDoing(t *testing.T) {
	r := behind(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.ContentLength > 1<<16 {
			panic(http.ErrAbortHandler)
		} else if r.UserAgent() != "ork-probe" {
			_, _ = io.WriteString(w, `{"logprobs":"`+strings.Repeat("x", mostBytes)+`"}`)
		}
		return r.UserAgent() != "ork-probe"
	})
	r.want(r.ask(chatPath, hello(chatPath, "")), http.StatusRequestEntityTooLarge, "over 32 MiB")
	if s := r.Draw(); s.Usage.Output < 1000 {
		t.Errorf("it was charged %+v", s)
	}
	r.ask(chatPath, hello(chatPath, `"stop":"`+strings.Repeat("x", 1<<17)+`",`))
	r.blames("")
}

func TestABoxThatLeavesAmidRetriesIsExcusedOnlyIfTheFailureLasts(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	var tries atomic.Int64
	down := behind(t, func(w http.ResponseWriter, r *http.Request) bool {
		if _, _ = io.Copy(io.Discard, r.Body); tries.Add(1) == 2 {
			leave()
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	down.askUntil(ctx, chatPath)
	down.blames("overloaded or down")

	ctx, leave = context.WithCancel(t.Context())
	var refused atomic.Bool
	brief := behind(t, func(w http.ResponseWriter, _ *http.Request) bool {
		if refused.Swap(true) {
			return false
		}
		w.Header().Set("Retry-After", "60")
		w.WriteHeader(http.StatusTooManyRequests)
		time.AfterFunc(50*time.Millisecond, leave)
		return true
	})
	brief.providers.patience.lastWait = 0
	brief.askUntil(ctx, chatPath)
	brief.blames("")
}

func TestWaitsForAFreeCallExcuseNothing(t *testing.T) {
	r := behind(t, func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	r.ask(messagesPath+"/count_tokens", hello(messagesPath, ""))
	if r.blames(""); r.Draw().Waited != 0 {
		t.Error("its wait was counted")
	}
}

func TestAnErrorInAStreamIsTheBoxsOnlyIfItRecurs(t *testing.T) {
	for errors, cause := range map[int64]string{1: "an error of its own", 2: ""} {
		var tries atomic.Int64
		r := behind(t, func(w http.ResponseWriter, r *http.Request) bool {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(strings.NewReader(string(body))); !strings.Contains(string(body), "hello") || tries.Add(1) > errors {
				return false
			}
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, `data: {"type":"message_start"}`+"\n\n"+`data: {"type":"error","error":{"type":"api_error"}}`+"\n\n")
			return true
		})
		r.want(r.ask(messagesPath, hello(messagesPath, `"stream":true,`)), http.StatusOK, "api_error")
		r.blames(cause)
	}
}

func TestOnlyTheSameCallMakesGoodATrialsLoss(t *testing.T) {
	down := modeltest.Reply{Status: statusOverloaded}
	r := newRig(t, 1, first(down, down, down, down))
	r.want(r.ask(chatPath, hello(chatPath, "")), http.StatusBadGateway, "overloaded")
	if r.want(r.ask(chatPath, hello(chatPath, `"seed":2,`)), http.StatusOK, "fine"); r.Unanswered() == nil || r.Outage() != nil {
		t.Errorf("after another call: %v, and %v", r.Unanswered(), r.Outage())
	}
	if r.want(r.ask(chatPath, hello(chatPath, "")), http.StatusOK, "fine"); r.Unanswered() != nil {
		t.Errorf("after the same call: %v", r.Unanswered())
	}
}

func TestProbesCountAgainstTheCap(t *testing.T) {
	r := newRig(t, callUSD/1000, always(modeltest.Reply{Status: http.StatusNotFound, Provoked: true}))
	r.want(r.ask(chatPath, hello(chatPath, "")), http.StatusNotFound, "")
	r.want(r.ask(chatPath, hello(chatPath, "")), http.StatusPaymentRequired, "is spent")
}

func TestABoundThatTheServerIgnoresDoesNotLowerTheBill(t *testing.T) {
	r := newRig(t, 1, always(modeltest.Reply{Text: strings.Repeat("word ", 4000), NoUsage: true}))
	r.want(r.ask(chatPath, `{"model":"small","max_completion_tokens":1,"messages":[{"role":"user","content":"hi"}]}`), http.StatusOK, "word")
	if output := r.Draw().Usage.Output; output < 2500 {
		t.Errorf("4,000 words are billed as %d tokens", output)
	}
}

func TestEchoedReasoningPassesAndAStoredItemDoesNot(t *testing.T) {
	r := newRig(t, 1, first())
	r.want(r.ask(chatPath, `{"model":"small","messages":[{"role":"assistant","content":"x","reasoning_details":[{"type":"reasoning.text"}]}]}`), http.StatusOK, "fine")
	r.want(r.ask(responsesPath, `{"model":"small","input":[{"id":"msg_1"}]}`), http.StatusBadRequest, "only an id")
}
