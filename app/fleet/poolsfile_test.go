package fleet_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"ork/app/fleet"
)

func readPools(t *testing.T, text string) ([]fleet.Pool, error) {
	t.Setenv("GPU_TOKEN", "one")
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"pools.yml": text, "ci.token": "\ufeffnew\r\nold\r\n"} {
		if err := os.WriteFile(filepath.Join(".", name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return fleet.ReadPools("pools.yml")
}

func TestAPoolsFile(t *testing.T) {
	const text = `version: 1
pools:
  gpu:
    token_env: GPU_TOKEN
    repositories: acme/ml-*
    data: []
    network: [API.example.com:443]
  ci:
    token_file: ci.token
    actions: {repository: acme/infra, runs_on: [self-hosted, big], gpus: 1}
`
	want := []fleet.Pool{
		{Name: "gpu", Tokens: []string{"one"}, Repositories: []string{"acme/ml-*"}, Data: []string{}, Network: []string{"api.example.com"}},
		{Name: "ci", Tokens: []string{"new", "old"}, TokenFile: "ci.token", Actions: &fleet.Actions{
			Repository: "acme/infra", Workflow: "ork-runner.yml", RunsOn: []string{"self-hosted", "big"}, GPUs: 1, Most: 1,
		}},
	}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		if got, err := readPools(t, saved); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestMistakesInAPoolsFile(t *testing.T) {
	pool := func(keys string) string { return "version: 1\npools:\n  p: {token_env: GPU_TOKEN, " + keys + "}" }
	for text, want := range map[string]string{
		"":                                 "start from this",
		"pools: {p: {}}":                   "needs `version`",
		"version: 2\npools: {p: {}}":       "upgrade ork",
		"version: 1\npools: {p: {}}":       "one of `token_env` and `token_file`",
		"version: 1\npools: {default: {}}": "cannot name a pool",
		"version: 1\npools: {p: {token_env: UNSET_TOKEN}}":      "unset or empty",
		"version: 1\npools: {p: {token_file: absent}}":          "no such file",
		pool("repos: [a/b]"):                                    "there is no key",
		pool("repositorys: [a/b]"):                              "pools.yml:3",
		pool("repositories: []"):                                "would serve nothing",
		pool("repositories: "):                                  "is empty",
		pool("repositories: [widget]"):                          "write owner/name",
		pool("network: ['https://x.org/']"):                     "is not a host",
		pool("actions: {runs_on: x}"):                           "needs a `repository`",
		pool("actions: {repository: a/b, runs_on: x, most: 0}"): "from 1 to 1000",
		strings.Repeat("#", 1<<20):                              "over the limit",
	} {
		if _, err := readPools(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gives %v, want %q", text, err, want)
		}
	}
}
