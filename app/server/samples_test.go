package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"ork/app/forge/githubtest"
	"ork/app/queue"
	"ork/app/server"
)

// sample is what a test needs to know of one of GitHub's sample payloads.
type sample struct {
	Action       string
	Installation struct {
		ID      int64
		Account struct{ Login string }
	}
	Repository   *sampleRepo
	Repositories []sampleRepo
	Added        []sampleRepo `json:"repositories_added"`
	Removed      []sampleRepo `json:"repositories_removed"`
	Comment      struct{ ID int64 }
	Run          struct {
		Head string `json:"head_sha"`
	} `json:"check_run"`
	Suite struct {
		Head string `json:"head_sha"`
	} `json:"check_suite"`
}

type sampleRepo struct {
	ID    int64
	Name  string
	Owner struct{ Login string }
}

func TestGitHubsSamples(t *testing.T) {
	file := os.Getenv("ORK_TEST_WEBHOOK_SAMPLES")
	if file == "" {
		t.Skip("ORK_TEST_WEBHOOK_SAMPLES must name api.github.com/index.json from npm's @octokit/webhooks-examples; see .ci/tools")
	}
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var all []struct {
		Name     string
		Examples []json.RawMessage
	}
	if err := json.Unmarshal(data, &all); err != nil {
		t.Fatal(err)
	}
	for _, kind := range []string{
		"check_run", "check_suite", "installation", "installation_repositories", "issue_comment",
		"merge_group", "pull_request", "push", "repository",
	} {
		t.Run(kind, func(t *testing.T) {
			stored := 0
			for _, webhook := range all {
				for i, body := range webhook.Examples {
					if webhook.Name == kind {
						stored += trySample(t, fmt.Sprint("sample ", i), kind, asTheAppGetsIt(t, body))
					}
				}
			}
			if stored == 0 {
				t.Error("no sample led to an event")
			}
		})
	}
}

// asTheAppGetsIt adds the installation, which the samples of a repository's own
// webhooks lack, and makes a comment a command, as no other is kept.
func asTheAppGetsIt(t *testing.T, body json.RawMessage) []byte {
	var payload map[string]any
	if err := json.Unmarshal(body, &payload); err != nil {
		t.Fatal(err)
	}
	if payload["installation"] == nil {
		payload["installation"] = map[string]int{"id": 99}
	}
	if comment, ok := payload["comment"].(map[string]any); ok {
		comment["body"] = "/ork status"
	}
	body, err := json.Marshal(payload)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// trySample returns the number of events that a payload leads to.
func trySample(t *testing.T, name, kind string, body []byte) int {
	var s sample
	if err := json.Unmarshal(body, &s); err != nil {
		t.Fatal(err)
	}
	owner, repos := s.Installation.Account.Login, slices.Concat(s.Repositories, s.Added, s.Removed)
	if s.Repository != nil {
		owner, repos = s.Repository.Owner.Login, []sampleRepo{*s.Repository}
	}
	if strings.HasPrefix(kind, "check_") && s.Action != "rerequested" || kind == "issue_comment" && s.Action != "created" {
		repos = nil
	}
	var want, got []queue.Repo
	for _, r := range repos {
		want = append(want, queue.Repo{Installation: s.Installation.ID, ID: r.ID, Owner: owner, Name: r.Name})
	}

	events := &store{}
	h, err := server.New(server.Options{Secret: githubtest.Secret, Owners: []string{owner}}, events)
	if err != nil {
		t.Fatal(err)
	}
	if w := serve(h, webhook(kind, string(body))); w.Code != http.StatusOK && w.Code != http.StatusAccepted {
		t.Errorf("%s got %d %s", name, w.Code, w.Body)
	}
	for _, e := range events.take() {
		got = append(got, e.Repo)
		if head := s.Run.Head + s.Suite.Head; head != "" && (e.Rerun == nil || e.Rerun.Head != head) {
			t.Errorf("%s asks for a re-run of %s, but gave %+v", name, head, e.Rerun)
		}
		if id := s.Comment.ID; id != 0 && (e.Comment == nil || e.Comment.ID != id) {
			t.Errorf("%s has the comment %d, but gave %+v", name, id, e.Comment)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s (%s) is about\n%+v, but gave\n%+v", name, s.Action, want, got)
	}
	return len(got)
}
