package openapi_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"ork/app/forge/githubtest"
	"ork/app/forge/githubtest/openapi"
)

const repo = "/repos/acme/widgets"

func request(line, body string) openapi.Request {
	method, target, _ := strings.Cut(line, " ")
	r := httptest.NewRequest(method, target, nil)
	r.Header.Set("Content-Type", "application/json")
	return openapi.Request{Request: r, Body: []byte(body)}
}

// expect wants an error that holds want, or none if want is empty.
func expect(t *testing.T, what string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", what, err, want)
	}
}

func TestREST(t *testing.T) {
	file := os.Getenv(githubtest.RESTDescription)
	if file == "" {
		t.Skipf("%s must name api.github.com.json from npm's @octokit/openapi; see .ci/tools", githubtest.RESTDescription)
	}
	d, err := openapi.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	t.Run("requests", func(t *testing.T) { testRequests(t, d) })
	t.Run("replies", func(t *testing.T) { testReplies(t, d) })
}

func testRequests(t *testing.T, d *openapi.Description) {
	const checks, rulesets = "POST " + repo + "/check-runs", "POST " + repo + "/rulesets"
	ruleset := func(rule string) string { return `{"name": "n", "enforcement": "active", "rules": [` + rule + `]}` }
	for _, tc := range []struct{ line, body, want string }{
		{"GET " + repo + "/pulls?state=all&per_page=100", "", ""},
		{"GET " + repo + "/issues/comments?since=2020-01-01T00:00:00Z", "", ""},
		{"GET " + repo + "/pulls?state=merged", "", "allowed values"},
		{"GET " + repo + "/pulls?draft=true", "", `no query parameter "draft"`},
		{"GET " + repo + "/pulls/first", "", "pull_number"},
		{"GET " + repo + "/pulls", "{}", "body"},
		{"GET " + repo + "/pull", "", "no such operation"},
		{"DELETE " + repo + "/pulls/1", "", "no such operation"},
		{checks, `{"name": "n", "head_sha": "a", "output": {"title": "t", "summary": "s"}}`, ""},
		{checks, "", "required"},
		{checks, `{"name": "n"}`, `"head_sha" is missing`},
		{checks, `{"name": 1, "head_sha": "a"}`, "must be a string"},
		{checks, `{"name": "n", "head_sha": "a", "output": {"title": "t", "summary": "s", "txt": ""}}`, `no field "/output/txt"`},
		{rulesets, ruleset(`{"type": "update", "parameters": {"update_allows_fetch_and_merge": true}}`), ""},
		// Other kinds of rule have this field.
		{rulesets, ruleset(`{"type": "deletion", "parameters": {}}`), `no field "/rules/0/parameters"`},
	} {
		expect(t, tc.line+" "+tc.body, d.CheckRequest(request(tc.line, tc.body)), tc.want)
	}
}

func testReplies(t *testing.T, d *openapi.Description) {
	const refusal = `{"message": "No."}`
	merge, list := request("PUT "+repo+"/pulls/1/merge", "{}"), request("GET "+repo+"/commits/a/check-runs", "")
	conditional := request("GET "+repo+"/pulls", "")
	conditional.Header.Set("If-None-Match", `"a"`)
	for _, tc := range []struct {
		to         openapi.Request
		status     int
		body, want string
	}{
		{merge, 200, `{"sha": "a", "merged": true, "message": ""}`, ""},
		{merge, 200, `{"sha": "a", "message": ""}`, `"merged" is missing`},
		{merge, 200, `{"sha": "a", "merged": "yes", "message": ""}`, "must be a boolean"},
		{merge, 201, refusal, "does not answer this with 201"},
		{merge, 405, refusal, ""},
		{merge, 502, refusal, ""},
		{list, 401, refusal, ""},
		{list, 401, `{}`, "with a message"},
		{list, 405, refusal, "does not answer this with 405"},
		{list, 422, refusal, "does not answer this with 422"},
		{list, 301, refusal, "does not answer this with 301"},
		{list, 304, "", "If-None-Match"},
		{conditional, 304, "", ""},
		{conditional, 304, "[]", "no body"},
		{request("GET /nothing", ""), 200, "{}", "does not answer this with 200"},
	} {
		reply := openapi.Reply{Status: tc.status, Header: http.Header{"Content-Type": {"application/json"}}, Body: []byte(tc.body)}
		expect(t, tc.to.URL.Path+" "+tc.body, d.CheckReply(tc.to, reply), tc.want)
	}
}
