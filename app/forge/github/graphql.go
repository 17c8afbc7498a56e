package github

import (
	"context"
	"net/http"
	"strings"
)

// mutationError is GitHub's refusal of a GraphQL request, which comes with status 200.
type mutationError string

func (e mutationError) Error() string { return string(e) }

// mutate does one of the few things that REST cannot.
func (r *Repo) mutate(ctx context.Context, mutation string, variables map[string]string) error {
	_, err := graphQL[struct{}](ctx, r, mutation, variables)
	return err
}

func graphQL[T any](ctx context.Context, r *Repo, query string, variables map[string]string) (data T, _ error) {
	req, err := r.api.NewRequest(ctx, http.MethodPost, r.app.graphQLURL(), struct {
		Query     string            `json:"query"`
		Variables map[string]string `json:"variables"`
	}{query, variables})
	if err != nil {
		return data, err
	}
	var reply struct {
		Data   T
		Errors []struct{ Type, Message string }
	}
	resp, err := r.api.Do(req, &reply)
	switch {
	case err != nil || len(reply.Errors) == 0:
		return reply.Data, err
	case strings.HasPrefix(reply.Errors[0].Type, "RATE_LIMIT"):
		return data, &rateLimited{resp.Rate.Reset.Time}
	}
	return data, mutationError(reply.Errors[0].Message)
}

func (a *App) graphQLURL() string {
	if host, enterprise := strings.CutSuffix(a.root.String(), "/api/v3/"); enterprise {
		return host + "/api/graphql"
	}
	return a.root.String() + "graphql"
}
