package model

import (
	"bytes"
	"cmp"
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
	req, r := request{format: f, body: append(make([]byte, 0, len(body)+64), '{'), hideUsage: true}, newReader(body)
	err := r.members(func(name string) error {
		read := r.skip
		if among(name, f.passed) && r.PeekKind() != 'n' {
			read = func() error { return r.vetField(name) }
		}
		raw, err := r.raw(read)
		if err != nil || string(raw) == "null" {
			return err
		}
		return req.take(name, raw)
	})
	if err = cmp.Or(err, r.end()); err != nil {
		return request{}, err
	}
	if f.always != "" {
		req.add([]byte(f.always))
	}
	chatStream := req.stream && f.path == "chat/completions"
	if req.hideUsage = req.hideUsage && chatStream; chatStream {
		req.add([]byte(`"stream_options":{"include_usage":true}`))
	}
	if f.provider == anthropic {
		req.betas = vetBetas(header.Values("Anthropic-Beta"))
	}
	req.body, req.mostOutput = append(req.body, '}'), cmp.Or(req.mostOutput, longestAnswer)
	return req, nil
}

// take notes what a field says, and passes it on, drops it or refuses it.
func (r *request) take(name string, raw []byte) error {
	switch {
	case name == "n" && string(raw) != "1":
		return errors.New("n must be 1; make several calls")
	case among(name, r.refused) && string(raw) != "false" && string(raw) != "[]":
		return fmt.Errorf("%s is not allowed: it reaches the network, keeps state, or is not paid for in one model's tokens", name)
	case name == "stream_options":
		r.hideUsage = !gjson.GetBytes(raw, "include_usage").Bool()
		return nil
	case !among(name, r.passed):
		return nil
	case name == "model":
		r.model = r.provider + "/" + gjson.ParseBytes(raw).Str
	case name == "stream":
		r.stream = string(raw) == "true"
		raw = strconv.AppendBool(nil, r.stream)
	case strings.HasPrefix(name, "max_"):
		r.mostOutput = max(r.mostOutput, int64(min(gjson.ParseBytes(raw).Num, mostTokens)))
	}
	r.add([]byte(`"`+name+`":`), raw)
	return nil
}

// add appends a member to the body.
func (r *request) add(parts ...[]byte) {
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
