package githubtest

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
)

// object is a JSON object. Replies are spelled out, not built from a client
// library's types, so that the stand-in does not share that library's mistakes.
type object map[string]any

// call is an authenticated request to the API.
type call struct {
	*http.Request
	body  []byte
	token *token // unless the App itself calls
}

type reply struct {
	status int
	body   any
	link   string
}

type handler func(*call) reply

func (s *Server) route() *http.ServeMux {
	const repo = "/repos/{owner}/{repo}"
	mux := http.NewServeMux()
	routes := map[string]handler{
		"GET /app":               s.asApp(s.getApp),
		"GET /app/installations": s.asApp(s.listInstallations),
		"POST /app/installations/{id}/access_tokens": s.asApp(s.createToken),

		"GET /installation/repositories": s.asInstallation(s.listRepositories),
		"GET /users/{login}":             s.asInstallation(s.getUser),

		"GET " + repo: s.inRepo((*Repo).getRepository),
		"GET " + repo + "/collaborators/{login}/permission": s.inRepo((*Repo).getPermission),

		"GET " + repo + "/pulls":            s.inRepo((*Repo).listPulls),
		"POST " + repo + "/pulls":           s.inRepo((*Repo).createPull),
		"GET " + repo + "/pulls/{id}":       s.inPull((*Repo).getPull),
		"PATCH " + repo + "/pulls/{id}":     s.inPull((*Repo).updatePull),
		"PUT " + repo + "/pulls/{id}/merge": s.inPull((*Repo).mergePull),

		"POST " + repo + "/check-runs":              s.inRepo((*Repo).createCheck),
		"PATCH " + repo + "/check-runs/{id}":        s.inRepo((*Repo).updateCheck),
		"GET " + repo + "/commits/{ref}/check-runs": s.inRepo((*Repo).listChecks),

		"GET " + repo + "/issues/{id}/comments":            s.inRepo((*Repo).listComments),
		"POST " + repo + "/issues/{id}/comments":           s.inRepo((*Repo).createComment),
		"PATCH " + repo + "/issues/comments/{id}":          s.inRepo((*Repo).updateComment),
		"POST " + repo + "/issues/comments/{id}/reactions": s.inRepo((*Repo).createReaction),
	}
	maps.Copy(routes, s.protectionRoutes())
	for pattern, h := range routes {
		mux.Handle(pattern, s.endpoint(h))
		mux.Handle(strings.Replace(pattern, " /", " /api/v3/", 1), s.endpoint(h))
	}
	mux.Handle("POST /graphql", s.endpoint(s.asInstallation(s.graphQL)))
	mux.Handle("POST /api/graphql", s.endpoint(s.asInstallation(s.graphQL)))
	mux.Handle("/", s.endpoint(func(*call) reply { return notFound() }))
	return mux
}

func (s *Server) endpoint(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || len(body) > 0 && !json.Valid(body) {
			refuse(http.StatusBadRequest, "Problems parsing JSON").write(w)
			return
		}
		defer s.lock()()
		h(&call{Request: r, body: body}).write(w)
	}
}

// decode reports whether the body fits v.
func (c *call) decode(v any) bool { return len(c.body) == 0 || json.Unmarshal(c.body, v) == nil }

// id is the number in the path, or 0, which nothing has.
func (c *call) id() int64 {
	id, _ := strconv.ParseInt(c.PathValue("id"), 10, 64)
	return id
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	if r.link != "" {
		w.Header().Set("Link", r.link)
	}
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r.body) // it fails only if the client has gone
}

func ok(body any) reply      { return reply{status: http.StatusOK, body: body} }
func created(body any) reply { return reply{status: http.StatusCreated, body: body} }
func notFound() reply        { return refuse(http.StatusNotFound, "Not Found") }

func refuse(status int, message string) reply {
	return reply{status: status, body: errorJSON(status, message)}
}

func invalid(message string) reply {
	body := errorJSON(http.StatusUnprocessableEntity, "Validation Failed")
	body["errors"] = []object{{"code": "custom", "message": message}}
	return reply{status: http.StatusUnprocessableEntity, body: body}
}

func errorJSON(status int, message string) object {
	return object{"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(status)}
}

// page answers with the page of items that the call asks for: as a list, or
// under key in an object that also gives the total.
func (s *Server) page(c *call, key string, items []object) reply {
	query := c.URL.Query()
	number := func(name string, otherwise int) int {
		if n, err := strconv.Atoi(query.Get(name)); err == nil && n > 0 {
			return n
		}
		return otherwise
	}
	size, page := min(number("per_page", 30), s.pageSize), number("page", 1)
	part := append([]object{}, items[min((page-1)*size, len(items)):min(page*size, len(items))]...)
	r := ok(part)
	if key != "" {
		r.body = object{"total_count": len(items), key: part}
	}
	if page*size < len(items) {
		link := func(page int, rel string) string {
			query.Set("page", strconv.Itoa(page))
			return fmt.Sprintf("<%s%s?%s>; rel=%q", s.URL, c.URL.EscapedPath(), query.Encode(), rel)
		}
		r.link = link(page+1, "next") + ", " + link((len(items)+size-1)/size, "last")
	}
	return r
}

// orNull is how GitHub gives text that is absent.
func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
