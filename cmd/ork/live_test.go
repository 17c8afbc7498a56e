//go:build live

package main

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
)

// TestLive runs ork against GitHub itself. docs/testing.md says what it needs.
func TestLive(t *testing.T) {
	setting := func(name string) string {
		if os.Getenv(name) == "" {
			t.Fatalf("set %s; docs/testing.md says what this test needs", name)
		}
		return os.Getenv(name)
	}
	scratch{
		t: t, api: cmp.Or(os.Getenv("ORK_GITHUB_URL"), "https://api.github.com"),
		repository: setting("ORK_LIVE_REPOSITORY"), token: setting("ORK_LIVE_TOKEN"),
		appID: setting("ORK_APP_ID"), keyFile: must(filepath.Abs(setting("ORK_PRIVATE_KEY_FILE")))(t),
	}.play()
}
