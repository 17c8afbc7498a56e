package githubtest

import (
	"crypto/sha256"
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
	status   int
	body     any
	link     string
	location string
	unlocked func() // runs once the server's lock is free, before the reply is sent
}

type handler func(*call) reply

func (s *Server) route() *http.ServeMux {
	const repo = "/repos/{owner}/{repo}"
	mux := http.NewServeMux()
	routes := map[string]handler{
		"GET /app":               s.asApp(s.getApp),
		"GET /app/installations": s.asApp(s.listInstallations),
		"POST /app/installations/{id}/access_tokens": s.asApp(s.createToken),
		"GET " + repo + "/installation":              s.asApp(s.getInstallation),

		"GET /installation/repositories": s.asInstallation(s.listRepositories),
		"GET /users/{login}":             s.asInstallation(s.getUser),

		"GET " + repo: s.inRepo((*Repo).getRepository),
		"GET " + repo + "/collaborators/{login}/permission": s.inRepo((*Repo).getPermission),

		"GET " + repo + "/contents/{path}": s.needs(s.inRepo((*Repo).getContents), "contents"),

		"POST " + repo + "/actions/workflows/{workflow}/dispatches": s.needs(s.inRepo((*Repo).dispatchWorkflow), "actions"),

		"GET " + repo + "/pulls":        s.needs(s.inRepo((*Repo).listPulls), "pull_requests"),
		"POST " + repo + "/pulls":       s.needs(s.inRepo((*Repo).createPull), "pull_requests"),
		"GET " + repo + "/pulls/{id}":   s.needs(s.inPull((*Repo).getPull), "pull_requests", "contents"),
		"PATCH " + repo + "/pulls/{id}": s.needs(s.inPull((*Repo).updatePull), "pull_requests"),

		"GET " + repo + "/pulls/{id}/reviews":  s.needs(s.inPull((*Repo).listReviews), "pull_requests"),
		"POST " + repo + "/pulls/{id}/reviews": s.needs(s.inPull((*Repo).createReview), "pull_requests"),

		"PUT " + repo + "/pulls/{id}/merge":              s.needs(s.inPull((*Repo).mergePull), "contents"),
		"PUT " + repo + "/pulls/{id}/merge-async":        s.needs(s.inPull((*Repo).mergeAsync), "contents"),
		"GET " + repo + "/pulls/{id}/merge-async/{uuid}": s.needs(s.inPull((*Repo).getMergeResult), "contents"),

		"POST " + repo + "/check-runs":              s.needs(s.inRepo((*Repo).createCheck), "checks"),
		"PATCH " + repo + "/check-runs/{id}":        s.needs(s.inRepo((*Repo).updateCheck), "checks"),
		"GET " + repo + "/commits/{ref}/check-runs": s.needs(s.inRepo((*Repo).listChecks), "checks"),
		"POST " + repo + "/statuses/{ref}":          s.needs(s.inRepo((*Repo).createStatus), "statuses"),
		"GET " + repo + "/commits/{ref}/statuses":   s.needs(s.inRepo((*Repo).listStatuses), "statuses"),

		"GET " + repo + "/issues":        s.needs(s.inRepo((*Repo).listIssues), "issues"),
		"POST " + repo + "/issues":       s.needs(s.inRepo((*Repo).createIssue), "issues"),
		"PATCH " + repo + "/issues/{id}": s.needs(s.inRepo((*Repo).updateIssue), "issues"),

		"GET " + repo + "/issues/comments":                 s.needs(s.inRepo((*Repo).listAllComments), "issues", "pull_requests"),
		"GET " + repo + "/issues/{id}/comments":            s.needs(s.inRepo((*Repo).listComments), "issues", "pull_requests"),
		"POST " + repo + "/issues/{id}/comments":           s.needs(s.inRepo((*Repo).createComment), "issues", "pull_requests"),
		"PATCH " + repo + "/issues/comments/{id}":          s.needs(s.inRepo((*Repo).updateComment), "issues", "pull_requests"),
		"POST " + repo + "/issues/comments/{id}/reactions": s.needs(s.inRepo((*Repo).createReaction), "issues", "pull_requests"),
	}
	maps.Copy(routes, s.protectionRoutes())
	maps.Copy(routes, s.signedInRoutes())
	for pattern, h := range routes {
		mux.Handle(pattern, s.endpoint(h))
		mux.Handle(strings.Replace(pattern, " /", " /api/v3/", 1), s.endpoint(h))
	}
	mux.Handle("POST /graphql", s.endpoint(s.asInstallation(s.graphQL)))
	mux.Handle("POST /api/graphql", s.endpoint(s.asInstallation(s.graphQL)))
	mux.HandleFunc("GET /login/oauth/authorize", s.authorize)
	mux.HandleFunc("POST /login/oauth/access_token", s.tradeCode)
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
		answer := s.answer(w, h, &call{Request: r, body: body})
		if answer.unlocked != nil {
			answer.unlocked()
		}
		answer.write(w)
	}
}

// answer encodes the body too, which may point into state that the lock guards.
func (s *Server) answer(w http.ResponseWriter, h handler, c *call) reply {
	defer s.lock()()
	answer := h(c)
	body, err := json.Marshal(answer.body)
	if err != nil {
		s.t.Errorf("githubtest: encoding the answer to %s: %v", c.URL, err)
	}
	answer.body = json.RawMessage(body)
	if c.Method == http.MethodGet && answer.status == http.StatusOK && s.unchanged(w, c.Request, body) {
		answer.status = http.StatusNotModified
	}
	s.reportQuota(w, c)
	return answer
}

// unchanged tags an answer, and reports whether the client has it already. As
// on GitHub, a tag is good for one token only.
func (s *Server) unchanged(w http.ResponseWriter, r *http.Request, body []byte) bool {
	etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(append([]byte(r.Header.Get("Authorization")), body...)))
	w.Header().Set("ETag", etag)
	if r.Header.Get("If-None-Match") != etag {
		return false
	}
	s.traffic.notModified++
	return true
}

// enterprise reports whether the call came by an Enterprise Server's path.
func (c *call) enterprise() bool { return strings.HasPrefix(c.URL.Path, "/api/") }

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
	if r.location != "" {
		w.Header().Set("Location", r.location)
	}
	w.WriteHeader(r.status)
	if r.status != http.StatusNotModified && r.status != http.StatusNoContent {
		_ = json.NewEncoder(w).Encode(r.body) // it fails only if the client has gone
	}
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
