package github

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v93/github"
)

// queueRefusal is GitHub's reason for keeping a pull request out of a merge queue.
type queueRefusal string

func (e queueRefusal) Error() string { return string(e) }

const undecided = queueRefusal("GitHub has yet to say whether the merge queue takes it")

func refusedByQueue(err error) bool {
	_, ok := errors.AsType[queueRefusal](err)
	return ok
}

// enqueue puts a pull request in its base's merge queue, unless it is there.
func (r *Repo) enqueue(ctx context.Context, p pull) error {
	if r.app.workflowToken != "" {
		return queueRefusal("a person must add it to the merge queue, since with a workflow's token that would start none of the queue's checks")
	}
	h, err := r.locate(ctx)
	if err != nil {
		return err
	}
	result, _, err := r.api.PullRequests.MergeAsync(ctx, h.owner, h.name, p.Number,
		gh.PullRequestMergeAsyncRequest{SHA: &p.Head, MergeAction: new("merge_queue")})
	if accepted, ok := errors.AsType[*gh.AcceptedError](err); ok {
		err = json.Unmarshal(accepted.Raw, &result)
	}
	switch status(err) {
	case http.StatusNotFound: // Enterprise Server lacks the call
		return r.enqueueByGraphQL(ctx, p)
	case http.StatusConflict: // an earlier request is still under way
		return undecided
	case http.StatusBadRequest:
		return queueRefusal("the pull request is closed or a draft")
	}
	// GitHub applies the branch's rules only now, in the background. If that
	// takes long, the next Merge learns how it ended.
	for try := 0; err == nil && result.GetStatus() == "pending" && try < retries; try++ {
		if err = r.app.wait(ctx, try); err == nil {
			result, _, err = r.api.PullRequests.GetMergeAsyncResult(ctx, h.owner, h.name, p.Number, result.GetDetails().GetUUID())
		}
	}
	switch {
	case err != nil:
		return err
	case result.GetStatus() == "failed":
		return queueRefusal(result.GetDetails().GetMessage())
	case result.GetStatus() == "pending":
		return undecided
	default:
		return nil
	}
}

func (r *Repo) enqueueByGraphQL(ctx context.Context, p pull) error {
	err := r.mutate(ctx,
		"mutation($id: ID!, $head: GitObjectID!) { enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId } }",
		map[string]string{"id": p.node, "head": p.Head})
	refusal, ok := errors.AsType[mutationError](err)
	switch {
	case !ok:
		return err
	case strings.Contains(string(refusal), "already in the queue"):
		return nil
	}
	return queueRefusal(refusal)
}
