package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// longestAnswer is the most tokens that models write where a request sets no bound.
const longestAnswer = 128_000

// request is a box's call, as it is sent on.
type request struct {
	format
	model      string // PROVIDER/NAME
	body       []byte
	betas      string
	stream     bool
	hideUsage  bool // the box did not ask for the stream's last event, and may not expect it
	mostOutput int64
	probing    bool
}

// vet writes a request anew, from those fields that do no more than ask a model
// for tokens. So the provider reads just what was checked.
func vet(f format, body []byte, header http.Header) (request, error) {
	// gjson bounds no depth, and takes much that is not JSON.
	if !json.Valid(body) || !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return request{}, errors.New("the request is not a JSON object")
	}
	req := request{format: f, body: append(make([]byte, 0, len(body)+64), '{'), mostOutput: longestAnswer}
	var asked, bound int64
	err := members(gjson.ParseBytes(body), func(name string, value gjson.Result) error {
		switch {
		case value.Type == gjson.Null:
			return nil
		case name == "n" && value.Raw != "1":
			return errors.New("n must be 1; make several calls")
		case among(name, f.refused) && value.Raw != "false" && value.Raw != "[]":
			return fmt.Errorf("%s is not allowed: it reaches the network, keeps state, or is not paid for in one model's tokens", name)
		case name == "stream_options":
			asked = value.Get("include_usage").Int()
			return nil
		case !among(name, f.passed):
			return nil
		case name == "model":
			req.model = f.provider + "/" + value.Str
		case name == "stream":
			req.stream = value.Type == gjson.True
			value.Raw = strconv.FormatBool(req.stream)
		case strings.HasPrefix(name, "max_"):
			bound = max(bound, value.Int())
		}
		req.add(`"`, name, `":`, value.Raw)
		return vetField(name, value)
	})
	if bound > 0 {
		req.mostOutput = min(bound, mostTokens)
	}
	if f.always != "" {
		req.add(f.always)
	}
	if req.stream && f.path == "chat/completions" {
		req.add(`"stream_options":{"include_usage":true}`)
		req.hideUsage = asked == 0
	}
	if req.body = append(req.body, '}'); f.provider == anthropic {
		req.betas = vetBetas(header.Values("Anthropic-Beta"))
	}
	return req, err
}

// add appends a member to the body.
func (r *request) add(parts ...string) {
	if len(r.body) > 1 {
		r.body = append(r.body, ',')
	}
	for _, part := range parts {
		r.body = append(r.body, part...)
	}
}

var betaName = regexp.MustCompile(`^[a-z0-9-]{1,64}$`)

// vetBetas leaves out those that go with what is refused, or change who pays or how much.
func vetBetas(values []string) string {
	var kept []string
	for _, beta := range splitList(strings.Join(values, ",")) {
		if betaName.MatchString(beta) && !containsAny(beta,
			"oauth", "mcp", "files", "skills", "code-execution", "web-", "advisor", "fallback", "fast-mode", "threads", "compact", "context-1m", "user-profiles") {
			kept = append(kept, beta)
		}
	}
	return strings.Join(kept, ",")
}

// asProbe returns the smallest request to the same model.
func (r request) asProbe() request {
	name, _ := json.Marshal(strings.TrimPrefix(r.model, r.provider+"/")) // strings always encode
	return request{format: r.format, model: r.model, body: fmt.Appendf(nil, `{"model":%s,%s}`, name, r.probe), mostOutput: 16, probing: true}
}

// to addresses the request. None of the box's own headers go with it.
func (r request) to(p provider) *http.Request {
	// Neither the method nor the URL can be wrong.
	out, _ := http.NewRequest(http.MethodPost, p.root.JoinPath(r.path).String(), bytes.NewReader(r.body))
	out.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"ork"}}
	if r.probing {
		out.Header.Set("User-Agent", "ork-probe")
	}
	if r.betas != "" {
		out.Header.Set("Anthropic-Beta", r.betas)
	}
	if p.name == anthropic {
		out.Header.Set("Anthropic-Version", "2023-06-01")
	}
	switch {
	case p.key == "":
	case p.name == anthropic:
		out.Header.Set("X-Api-Key", p.key)
	default:
		out.Header.Set("Authorization", "Bearer "+p.key)
	}
	return out
}
