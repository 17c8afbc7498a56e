package model

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"ork/recipes/plan"
	"ork/runner/model/modeltest"
)

// callUSD is what a scripted call costs unless its reply says otherwise.
const callUSD = (100*modeltest.InputPrice + 20*modeltest.OutputPrice) / 1e6

const (
	messagesPath  = "/v1/messages"
	chatPath      = "/v1/chat/completions"
	responsesPath = "/v1/responses"
)

// rig is a gateway between a test and a scripted provider.
type rig struct {
	testing.TB
	*Gateway
	provider *modeltest.Server
	server   *httptest.Server
}

func always(reply modeltest.Reply) func(modeltest.Request) modeltest.Reply {
	return func(modeltest.Request) modeltest.Reply { return reply }
}

// first gives these replies, and then good ones.
func first(replies ...modeltest.Reply) func(modeltest.Request) modeltest.Reply {
	return func(r modeltest.Request) modeltest.Reply {
		if r.Number < len(replies) {
			return replies[r.Number]
		}
		return modeltest.Reply{Text: "fine"}
	}
}

func newRig(t testing.TB, usd float64, script func(modeltest.Request) modeltest.Reply) *rig {
	s := modeltest.New(t, script)
	r := rigWith(t, s.Getenv, usd, NewAllowance(1000))
	r.provider = s
	return r
}

func rigWith(t testing.TB, getenv func(string) string, usd float64, job *Allowance) *rig {
	p, err := Configure(getenv)
	if err != nil {
		t.Fatal(err)
	}
	p.patience.firstWait, p.patience.mostWait, p.patience.grace = time.Millisecond, time.Millisecond, 50*time.Millisecond
	g := p.Open(t.Context(), plan.Box{Models: []string{"anthropic/small", "openai/small"}, USD: usd}, job)
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	t.Cleanup(p.Close)
	return &rig{TB: t, Gateway: g, server: server}
}

// eachWay runs a test for every format, whole and streamed.
func eachWay(t *testing.T, test func(t *testing.T, path, body string)) {
	for _, path := range []string{messagesPath, chatPath, responsesPath} {
		t.Run(path[4:], func(t *testing.T) { test(t, path, hello(path, "")) })
		t.Run(path[4:]+" streamed", func(t *testing.T) { test(t, path, hello(path, `"stream":true,`)) })
	}
}

func hello(path, more string) string {
	if path == responsesPath {
		return `{` + more + `"model":"small","max_output_tokens":1000,"input":"hello"}`
	}
	return `{` + more + `"model":"small","max_tokens":1000,"messages":[{"role":"user","content":"hello"}]}`
}

func post(ctx context.Context, url, key, body string, header ...string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{"X-Api-Key": {key}, "Authorization": {"Bearer " + key}, "Anthropic-Version": {"2023-06-01"}}
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	return http.DefaultClient.Do(req)
}

// answer is what a box got.
type answer struct {
	status int
	body   string
	header http.Header
	err    error
}

func (r *rig) ask(path, body string, header ...string) answer {
	response, err := post(r.Context(), r.server.URL+path, r.key, body, header...)
	if err != nil {
		return answer{err: err}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, string(text), response.Header, err}
}

func (r *rig) want(got answer, status int, words string) {
	r.Helper()
	if got.err != nil || got.status != status || !strings.Contains(got.body, words) {
		r.Errorf("got %d %.300s (%v), want %d and %q", got.status, got.body, got.err, status, words)
	}
	if status != http.StatusOK && got.header.Get("X-Should-Retry") != "false" {
		r.Error("an SDK would retry it")
	}
}

// blames checks the cause of the outage, or with "" that there is none.
func (r *rig) blames(cause string) {
	r.Helper()
	if err := r.Outage(); (err == nil) != (cause == "") || err != nil && !strings.Contains(err.Error(), cause) {
		r.Errorf("the outage is %v, want %q", err, cause)
	}
}

func variables(namesAndValues ...string) func(string) string {
	env := map[string]string{}
	for i := 0; i < len(namesAndValues); i += 2 {
		env[namesAndValues[i]] = namesAndValues[i+1]
	}
	return func(name string) string { return env[name] }
}
