package model

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

func TestRequestsThatDoMoreThanAskForTokensAreRefused(t *testing.T) {
	r := newRig(t, 1, first())
	saying := func(block string) string {
		return `{"model":"small","max_tokens":9,"messages":[{"role":"user","content":[` + block + `]}]}`
	}
	for _, c := range []struct{ path, body, words string }{
		{chatPath, `[]`, "not a JSON object"},
		{chatPath, hello(chatPath, "") + `{"model":"large"}`, "not a JSON object"},
		{chatPath, `{"model":"small","messages":[{"role":`, "EOF"},
		{chatPath, hello(chatPath, `"model":"large",`), "comes twice"},
		{chatPath, hello(chatPath, `"mod\u0065l":"large",`), "comes twice"},
		{chatPath, hello(chatPath, `"Model":"large",`), "lower case"},
		{chatPath, hello(chatPath, `"toolſ":[],`), "lower case"},
		{chatPath, hello(chatPath, `"n":5,`), "n must be 1"},
		{chatPath, hello(chatPath, `"models":["large"],`), "models is not allowed"},
		{chatPath, hello(chatPath, `"web_search_options":{},`), "web_search_options is not"},
		{chatPath, saying(`{"type":"image_url","image_url":{"url":"https://example.invalid/a.png"}}`), "would fetch"},
		{chatPath, saying(`{"type":"image_url","image_url":"https://example.invalid/a.png"}`), "would fetch"},
		{chatPath, saying(`{"type":"file","file":{"file_id":"f"}}`), "would fetch"},
		{chatPath, saying(strings.Repeat("[", 50) + strings.Repeat("]", 50)), "too deeply"},
		{messagesPath, hello(messagesPath, `"fallbacks":[{"model":"large"}],`), "fallbacks is not"},
		{messagesPath, hello(messagesPath, `"mcp_servers":[{}],`), "mcp_servers is not"},
		{messagesPath, hello(messagesPath, `"tools":[{"type":"web_search_20250305"}],`), "would run it"},
		{messagesPath, hello(messagesPath, `"tools":[{"type":"custom","type":"web_fetch_20250910"}],`), "comes twice"},
		{messagesPath, hello(messagesPath, `"context_management":{"edits":[{"type":"compact_20260112"}]},`), "context edit"},
		{messagesPath, saying(`{"type":"tool_result","content":[{"type":"document","source":{"type":"url"}}]}`), "content of the type"},
		{responsesPath, hello(responsesPath, `"previous_response_id":"r",`), "previous_response_id is not"},
		{responsesPath, hello(responsesPath, `"background":true,`), "background is not"},
		{responsesPath, hello(responsesPath, `"tools":[{"type":"namespace","tools":[{"type":"mcp"}]}],`), "would run it"},
		{responsesPath, hello(responsesPath, `"tool_choice":{"type":"allowed_tools","tools":[{"type":"web_search"}]},`), "would run it"},
		{responsesPath, hello(responsesPath, `"tool_choice":{"type":"image_generation"},`), "would run it"},
		{responsesPath, `{"model":"small","input":[{"type":"additional_tools","tools":[{"type":"web_search"}]}]}`, "would run it"},
		{responsesPath, `{"model":"small","input":[{"type":"item_reference","id":"i"}]}`, "content of the type"},
	} {
		r.want(r.ask(c.path, c.body), http.StatusBadRequest, c.words)
	}
	if n := len(r.provider.Requests()); n > 0 {
		t.Errorf("%d reached the provider", n)
	}
	r.blames("")
}

func TestWhatCostsMoreOrKeepsStateIsLeftOut(t *testing.T) {
	r := newRig(t, 1, first())
	const extras = `"service_tier":"priority","speed":"fast","store":true,"metadata":{},"novel":1,"n":1,"background":false,`
	r.want(r.ask(responsesPath, hello(responsesPath, extras), "OpenAI-Project", "other"), http.StatusOK, "fine")
	r.want(r.ask(messagesPath, hello(messagesPath, extras), "Anthropic-Beta", "fast-mode-2026-02-01, interleaved-thinking-2025-05-14"), http.StatusOK, "fine")
	sent := r.provider.Requests()
	if got := string(sent[0].Body); got != `{"model":"small","max_output_tokens":1000,"input":"hello","store":false}` || sent[0].Header.Get("OpenAI-Project") != "" {
		t.Errorf("sent %s with %v", got, sent[0].Header)
	}
	if got := string(sent[1].Body); got != hello(messagesPath, "") || sent[1].Header.Get("Anthropic-Beta") != "interleaved-thinking-2025-05-14" {
		t.Errorf("sent %s with %v", got, sent[1].Header)
	}
}

// The order of a schema's properties steers a model, and a prompt cache needs the same bytes.
func TestAnAgentsRequestGoesOnUnchanged(t *testing.T) {
	const body = `{"model":"small","max_tokens":9,"system":[{"type":"text","text":"<a>","cache_control":{"type":"ephemeral"}}],` +
		`"tools":[{"name":"get","input_schema":{"properties":{"Z":{"type":"string"},"url":{}}}},{"type":"bash_20250124","name":"bash"}],"tool_choice":{"type":"auto"},` +
		`"messages":[{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"get","input":{"url":"https://example.invalid","Z":1e400}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"image","source":{"type":"base64","data":"AA=="}}]}]}]}`
	r := newRig(t, 1, first())
	if r.want(r.ask(messagesPath, body), http.StatusOK, "fine"); string(r.provider.Requests()[0].Body) != body {
		t.Errorf("sent %s", r.provider.Requests()[0].Body)
	}
}

// Go's parser takes the last of a name, in any case, so it is a fair second opinion.
func FuzzTheProviderReadsTheModelThatWasChecked(f *testing.F) {
	for _, more := range []string{"", `"stream":"true",`, `"MODEL":"large",`, `"model":null,`, `"mode\u006c":"large",`} {
		f.Add(hello(chatPath, more))
	}
	chat, _ := formatAt(chatPath)
	f.Fuzz(func(t *testing.T, body string) {
		req, err := vet(chat, []byte(body), nil)
		if err != nil || req.model != "openai/small" {
			return
		}
		var read struct {
			Model  string
			Stream bool
		}
		if err := json.Unmarshal(req.body, &read); err != nil || read.Model != "small" || read.Stream != req.stream {
			t.Errorf("sent %s (%v)", req.body, err)
		}
	})
}
