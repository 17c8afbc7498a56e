package model

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"ork/recipes/plan"
	"ork/runner/model/modeltest"
)

func TestAPassingFailureIsRetriedOutOfSight(t *testing.T) {
	eachWay(t, func(t *testing.T, path, body string) {
		r := newRig(t, 1, first(modeltest.Reply{Status: 429, RetryAfter: "0.02"}, modeltest.Reply{Status: 529}, modeltest.Reply{Status: 500}))
		r.want(r.ask(path, body), http.StatusOK, "fi")
		if s := r.Draw(); s.Waited < 20*time.Millisecond || s.Usage.USD != callUSD || r.job.Usage() != s.Usage {
			t.Errorf("got %+v", s)
		}
		r.blames("")
	})
}

func TestALastingFailureIsAnOutage(t *testing.T) {
	for _, c := range []struct {
		reply modeltest.Reply
		tries int
		cause string
	}{
		{modeltest.Reply{Status: 500}, 4, "an error of its own"},
		{modeltest.Reply{Status: 529}, 4, "overloaded"},
		{modeltest.Reply{Status: 429}, 11, "rate limit"},
		{modeltest.Reply{Status: 429, RetryAfter: "3600"}, 1, "rate limit"},
		{modeltest.Reply{Status: 429, Code: "insufficient_quota"}, 1, "no credit"},
		{modeltest.Reply{Status: 400, Text: "Your credit balance is too low."}, 1, "no credit"},
		{modeltest.Reply{Status: 401}, 1, "ANTHROPIC_API_KEY"},
		{modeltest.Reply{Status: 404}, 1, "no such model"},
		{modeltest.Reply{Status: 307}, 1, "ANTHROPIC_BASE_URL"},
		{modeltest.Reply{Cut: true}, 4, "cut short"},
	} {
		r := newRig(t, 1, always(c.reply))
		for again := range 2 { // a client that retries regardless does not multiply the tries
			if r.want(r.ask(messagesPath, hello(messagesPath, "")), http.StatusBadGateway, c.cause); len(r.provider.Requests()) != c.tries+again {
				t.Errorf("%s: %d tries", c.cause, len(r.provider.Requests()))
			}
		}
		if r.blames(c.cause); r.Draw().Usage != (plan.Usage{}) || (r.job.Usage().USD > 0) != c.reply.Cut {
			t.Errorf("%s: the job was charged %+v", c.cause, r.job.Usage())
		}
	}
}

func TestABoxCannotProvokeAnOutage(t *testing.T) {
	eachWay(t, func(t *testing.T, path, body string) {
		for _, reply := range []modeltest.Reply{
			{Status: 400}, {Status: 413}, {Status: 429, Text: "Request too large"}, {Refusal: true},
			{Status: 500, Provoked: true}, {Status: 404, Provoked: true}, {Status: 403, Provoked: true},
			{Status: 400, Text: "unknown role: credit balance", Provoked: true},
		} {
			r := newRig(t, 1, always(reply))
			r.want(r.ask(path, body), max(reply.Status, http.StatusOK), reply.Text)
			r.blames("")
		}
	})
}

func TestABrokenStreamIsAnOutageUntilALaterCallWorks(t *testing.T) {
	for _, path := range []string{messagesPath, chatPath, responsesPath} {
		for _, broken := range []modeltest.Reply{{Text: "half of it", Cut: true}, {Text: "half of it", Fail: true}} {
			r, body := newRig(t, 1, first(broken, modeltest.Reply{Status: 429})), hello(path, `"stream":true,`)
			if got := r.ask(path, body); (got.err != nil) != broken.Cut || strings.Contains(got.body, `"error"`) != broken.Fail {
				t.Errorf("%s: the box got %+v", path, got)
			}
			if r.blames("failed"); r.Draw().Usage.Calls != 0 || r.job.Usage().Output == 0 {
				t.Errorf("%s: the job was charged %+v", path, r.job.Usage())
			}
			r.want(r.ask(path, body), http.StatusOK, "fi")
			r.blames("")
		}
	}
}

func TestASilentProviderIsAnOutage(t *testing.T) {
	r := newRig(t, 1, always(modeltest.Reply{Delay: time.Hour}))
	r.providers.patience.silence = 200 * time.Millisecond
	r.want(r.ask(chatPath, hello(chatPath, "")), http.StatusBadGateway, "silent")
	r.blames("silent")
}

func TestABoxThatTiresOfWaitingIsExcusedOnlyIfAProbeHangsToo(t *testing.T) {
	for provoked, cause := range map[bool]string{false: "silent", true: ""} {
		ctx, hangUp := context.WithCancel(t.Context())
		r := newRig(t, 1, func(modeltest.Request) modeltest.Reply {
			hangUp()
			return modeltest.Reply{Delay: time.Hour, Provoked: provoked}
		})
		if r.providers.patience.worrying = 0; !provoked {
			r.providers.patience.probe = 100 * time.Millisecond
		}
		if response, err := post(ctx, r.server.URL+chatPath, r.key, hello(chatPath, "")); err == nil {
			response.Body.Close()
		}
		r.server.Close()
		r.blames(cause)
	}
}

func TestOtherServersQuirks(t *testing.T) {
	const chunk = `data: {"choices":[{"delta":{"content":"hi"},"finish_reason":%s}]%s}`
	for _, c := range []struct{ name, kind, answer, words, cause string }{
		{"CRLF, comments and no DONE", "text/event-stream", ": wait\r\n\r\n" + fmt.Sprintf(chunk, `"stop"`, `,"usage":{"prompt_tokens":5,"completion_tokens":1}`) + "\r\n", "hi", ""},
		{"zeros for counts", "application/json", `{"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":0,"completion_tokens":0}}`, "stop", ""},
		{"negative counts", "application/json", `{"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":-9,"completion_tokens":-9}}`, "stop", ""},
		{"a bad request told in a stream", "text/event-stream", `data: {"error":{"code":400,"message":"too long"}}` + "\n\n", "too long", ""},
		{"a clean end too soon", "text/event-stream", fmt.Sprintf(chunk, "null", "") + "\n\n", "hi", "cut short"},
		{"an error under 200", "application/json", `{"error":{"code":502}}`, "failed", "down"},
		{"a web page", "text/html", "<html>", "failed", "not JSON"},
	} {
		s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				t.Error("a server with no key was sent one")
			}
			w.Header().Set("Content-Type", c.kind)
			_, _ = io.WriteString(w, c.answer)
		}))
		r := rigWith(t, variables("OPENAI_BASE_URL", s.URL+"/v1/"), 1, NewAllowance(100))
		got := r.ask(chatPath, hello(chatPath, ""))
		if r.blames(c.cause); !strings.Contains(got.body, c.words) || c.cause == "" && (r.job.Usage().USD <= 0 || !r.job.Usage().Unpriced) {
			t.Errorf("%s: got %+v for %+v", c.name, got, r.job.Usage())
		}
		s.Close()
	}
}

func TestAServerThatDropsConnectionsIsNotNamed(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer s.Close()
	r := rigWith(t, variables("OPENAI_BASE_URL", s.URL), 1, NewAllowance(100))
	got := r.ask(chatPath, hello(chatPath, ""))
	if r.want(got, http.StatusBadGateway, "check the runner's network and OPENAI_BASE_URL"); strings.Contains(got.body, "127.0.0.1") {
		t.Errorf("got %s", got.body)
	}
	r.blames("the connection failed")
}
