package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ork/app/forge/github"
	"ork/app/queue"
	"ork/app/review"
)

// workflowJob is what ork needs to know of the job that it is a step of.
type workflowJob struct {
	repository  string // owner/name
	temp        string
	summaryFile string
	private     []string // what no sandbox may see

	app        *github.App
	credential string       // in words
	rerun      *queue.Rerun // if that is what started the job
}

// workflowEvent is the little that ork reads of the event that started the job.
type workflowEvent struct {
	Action      string
	Sender      struct{ Login string }
	Repository  struct{ ID int64 }
	PullRequest *struct {
		Head struct{ Repo struct{ ID int64 } }
	} `json:"pull_request"`
	CheckRun struct {
		Head string `json:"head_sha"`
		App  struct{ ID int64 }
	} `json:"check_run"`
}

func readWorkflowJob() (j workflowJob, err error) {
	// GITHUB_API_URL has no default, which would send Enterprise Server's token elsewhere.
	required := []string{"GITHUB_REPOSITORY", "GITHUB_API_URL", "GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH", "RUNNER_TEMP"}
	if unset := slices.DeleteFunc(required, func(name string) bool { return os.Getenv(name) != "" }); len(unset) > 0 {
		return j, refuse("this is no step of a GitHub Actions workflow, which would have %s; in a clone, use `ork gate` or `ork improve`", strings.Join(unset, ", "))
	}
	j.repository, j.summaryFile = os.Getenv("GITHUB_REPOSITORY"), os.Getenv("GITHUB_STEP_SUMMARY")
	if j.temp, err = filepath.Abs(os.Getenv("RUNNER_TEMP")); err != nil {
		return j, err
	}
	j.private = privatePaths(j.temp)

	var event workflowEvent
	text, err := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH"))
	if err == nil {
		err = json.Unmarshal(text, &event)
	}
	if err != nil {
		return j, refuse("GITHUB_EVENT_PATH must name the JSON of the workflow's event: %w", err)
	}
	kind := os.Getenv("GITHUB_EVENT_NAME")
	if kind != "pull_request_target" && event.PullRequest != nil && event.PullRequest.Head.Repo.ID != event.Repository.ID {
		return j, refuse("a %s workflow for a fork gets no secrets and a read-only token, so ork could post nothing; trigger it on pull_request_target, as deploy/ork.yml does", kind)
	}
	appID, err := j.signIn()
	if appID != 0 && event.CheckRun.App.ID == appID && event.Action == "rerequested" {
		j.rerun = &queue.Rerun{Head: event.CheckRun.Head, Sender: event.Sender.Login}
	}
	return j, err
}

// signIn takes the credentials out of the environment, so that no program that
// ork starts inherits them. It returns the App's id, or 0 for the workflow's token.
func (j *workflowJob) signIn() (int64, error) {
	id, keyFile, url := strings.TrimSpace(os.Getenv("ORK_APP_ID")), os.Getenv("ORK_PRIVATE_KEY_FILE"), os.Getenv("GITHUB_API_URL")
	key, token := []byte(strings.TrimSpace(os.Getenv("ORK_PRIVATE_KEY"))), strings.TrimSpace(os.Getenv("GITHUB_TOKEN"))
	err := errors.Join(os.Unsetenv("ORK_PRIVATE_KEY"), os.Unsetenv("GITHUB_TOKEN"))
	switch hasKey := len(key) > 0 || keyFile != ""; {
	case err != nil:
		return 0, err
	case id == "" && !hasKey:
		j.credential = "commit statuses, with the workflow's token"
		if j.app, err = github.NewWorkflow(token, url); err != nil {
			return 0, review.Refuse(err)
		}
		return 0, nil
	// Falling back on the token would post under a name that no rule is pinned to.
	case !hasKey:
		return 0, refuse("ORK_APP_ID is set, but ORK_PRIVATE_KEY is empty: check the secret's name, and that this run may read it")
	case len(key) > 0 && keyFile != "":
		return 0, refuse("set ORK_PRIVATE_KEY or ORK_PRIVATE_KEY_FILE, not both")
	case keyFile != "":
		if key, err = os.ReadFile(keyFile); err != nil {
			return 0, refuse("ORK_PRIVATE_KEY_FILE must name the App's private key: %w", err)
		}
	}
	appID, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return 0, refuse("with a private key, ORK_APP_ID must be the number that the App's settings page calls App ID")
	}
	j.credential = "Check Runs, as App " + id
	if j.app, err = github.NewApp(github.Options{AppID: appID, PrivateKey: key, URL: url}); err != nil {
		return 0, review.Refuse(err)
	}
	return appID, nil
}

// privatePaths lists where a runner and earlier steps leave credentials. A
// sandbox shows few of the host's folders, but a runner may be installed in one.
// The rest of the runner's folder stays, since toolchains are there.
func privatePaths(temp string) []string {
	paths := []string{temp}
	for _, name := range []string{"GITHUB_WORKSPACE", "RUNNER_WORKSPACE", "ORK_PRIVATE_KEY_FILE"} {
		if path, err := filepath.Abs(os.Getenv(name)); err == nil && os.Getenv(name) != "" {
			paths = append(paths, path)
		}
	}
	for dir := temp; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".runner")); err == nil {
			for _, name := range []string{".credentials", ".credentials_rsaparams", ".credentials_migrated", ".env", "_diag"} {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	return paths
}
