package plan_test

import (
	"testing"

	"ork/recipes/plan"
)

func TestParseHost(t *testing.T) {
	for text, want := range map[string]string{
		"API.example": "api.example", "api.example:443": "api.example", "db.example:080": "db.example:80", "db.example:8443": "db.example:8443",
		"127.0.0.1:9": "127.0.0.1:9", "[0:0::1]": "[::1]", "[::443]:443": "[::443]",
		"": "", ":80": "", "a:": "", "a:0": "", "a:65536": "", "a:http": "", "::1": "", "[fe80::1%eth0]": "",
		"https://a.example": "", "a.example/path": "", "*.example": "", "user@a.example": "", "a..example": "",
	} {
		if got, ok := plan.ParseHost(text); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %t; want %q", text, got, ok, want)
		}
	}
}
