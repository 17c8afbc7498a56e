package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	gh "github.com/google/go-github/v93/github"
)

// Dispatch starts a run of a workflow, which is named by its file, in the
// repository "owner/name". An empty ref is the default branch. It is not safe
// to repeat: after an error other than a refusal, a run may have started.
func (a *App) Dispatch(ctx context.Context, repository, workflow, ref string, inputs map[string]string) error {
	if err := a.dispatch(ctx, repository, workflow, ref, inputs); err != nil {
		return fmt.Errorf("starting the workflow %s: %w", workflow, err)
	}
	return nil
}

func (a *App) dispatch(ctx context.Context, repository, workflow, ref string, inputs map[string]string) error {
	owner, name, err := splitName(repository)
	if err != nil {
		return err
	}
	installation, err := a.installationOn(ctx, owner, name)
	if err != nil {
		return err
	}
	api, err := a.client(patient{a, installation, &tokens{app: a, installation: installation, scope: gh.InstallationTokenOptions{
		Repositories: []string{name},
		Permissions:  &gh.InstallationPermissions{Actions: new("write"), Metadata: new("read")},
	}}})
	if err != nil {
		return err
	}
	if ref == "" {
		repo, _, err := api.Repositories.Get(ctx, owner, name)
		if err != nil {
			return explainDispatch(err, repository)
		}
		ref = repo.GetDefaultBranch()
	}
	event := gh.CreateWorkflowDispatchEventRequest{Ref: ref, Inputs: map[string]any{}}
	for key, value := range inputs {
		event.Inputs[key] = value
	}
	_, _, err = api.Actions.CreateWorkflowDispatchEventByFileName(ctx, owner, name, url.PathEscape(workflow), event)
	return explainDispatch(err, repository)
}

func explainDispatch(err error, repository string) error {
	const invalid = http.StatusUnprocessableEntity
	var fix string
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errNotGranted), refused(err, http.StatusForbidden, "not accessible"):
		return fmt.Errorf("%s: the App lacks the permission Actions: write, which `ork setup` does not ask for: "+
			"add it in the App's settings, then accept it in those of the installation", repository)
	case errors.Is(err, ErrGone):
		return fmt.Errorf("%s: %w: check that this is its present name, and that the App's installation is not suspended", repository, ErrGone)
	case status(err) == http.StatusNotFound:
		return fmt.Errorf("%s has no such workflow: give the name of a file in .github/workflows on its default branch, such as a copy of ork's deploy/ork-runner.yml", repository)
	case refused(err, invalid, "input"), refused(err, invalid, "does not have 'workflow_dispatch'"):
		fix = "give the workflow the trigger and the inputs of ork's deploy/ork-runner.yml"
	case refused(err, invalid, "no ref found"):
		fix = "name a branch or a tag that it has"
	case refused(err, invalid, "disabled"):
		fix = "enable the workflow on the repository's Actions tab"
	default:
		return fmt.Errorf("%s: %w", repository, err)
	}
	return fmt.Errorf("%s: GitHub says: %s; %s", repository, reason(err), fix)
}
