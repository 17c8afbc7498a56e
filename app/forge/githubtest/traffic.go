package githubtest

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// traffic records requests, each as "METHOD /path", and tampers with them.
type traffic struct {
	seen        []string
	faults      []fault
	down        bool
	chaos       func(request string) (status int, act bool)
	limited     time.Time // until
	notModified int
	remaining   int       // of the quota
	quotaReset  time.Time // zero if replies give no quota
}

type fault struct {
	match  *regexp.Regexp
	before func()
	status int       // if not 0, the answer in place of the true one
	act    bool      // whether the request takes effect
	reset  time.Time // of the rate limit, if that is the fault
}

// Requests counts the requests so far that match a pattern. Here and below, a
// pattern is a regular expression that is sought in "METHOD /path", such as
// "PUT .*/merge" or "git-receive-pack".
func (s *Server) Requests(pattern string) int {
	return s.count(regexp.MustCompile(pattern).MatchString)
}

// APICalls counts the requests so far other than git's.
func (s *Server) APICalls() int {
	return s.count(func(request string) bool { return !isGit(request) })
}

// NotModified counts those of the APICalls that got 304, which on GitHub costs
// none of the rate limit.
func (s *Server) NotModified() int {
	defer s.lock()()
	return s.traffic.notModified
}

func (s *Server) count(match func(string) bool) (n int) {
	defer s.lock()()
	for _, request := range s.traffic.seen {
		if match(request) {
			n++
		}
	}
	return n
}

// FailNext answers the next matching request with a status, and does nothing.
func (s *Server) FailNext(pattern string, status int) {
	s.inject(pattern, fault{status: status})
}

// LoseNextReply carries out the next matching request, but answers 502.
func (s *Server) LoseNextReply(pattern string) {
	s.inject(pattern, fault{status: http.StatusBadGateway, act: true})
}

// BeforeNext calls f just before the next matching request is carried out, to
// stage a race. f may call the methods of Server and Repo.
func (s *Server) BeforeNext(pattern string, f func()) {
	s.inject(pattern, fault{before: f, act: true})
}

// SetDown starts or ends an outage, in which every request gets 503.
func (s *Server) SetDown(down bool) {
	defer s.lock()()
	s.traffic.down = down
}

// RateLimit refuses every API call, but not git, until a time, which GitHub
// rounds up to a second.
func (s *Server) RateLimit(until time.Time) {
	defer s.lock()()
	s.traffic.limited = until.Add(time.Second - 1).Truncate(time.Second)
}

// SetQuota has replies to an installation say that so many of its 5000 calls
// remain until a time. It counts nothing and refuses nothing.
func (s *Server) SetQuota(remaining int, reset time.Time) {
	defer s.lock()()
	s.traffic.remaining, s.traffic.quotaReset = remaining, reset
}

func (s *Server) reportQuota(w http.ResponseWriter, c *call) {
	if c.token == nil || s.traffic.quotaReset.IsZero() {
		return
	}
	resource := "core"
	if !isREST(c.URL.Path) {
		resource = "graphql"
	}
	setQuota(w, resource, s.traffic.remaining, s.traffic.quotaReset)
}

func setQuota(w http.ResponseWriter, resource string, remaining int, reset time.Time) {
	w.Header().Set("X-RateLimit-Resource", resource)
	w.Header().Set("X-RateLimit-Limit", "5000")
	w.Header().Set("X-RateLimit-Remaining", strconv.Itoa(remaining))
	w.Header().Set("X-RateLimit-Reset", strconv.FormatInt(reset.Unix(), 10))
}

// SetFaults has f decide the fate of every request that meets no other fault. A
// status other than 0 replaces the answer, and act then says whether the request
// takes effect all the same. Calls of f never overlap, and f must not call the
// methods of Server or Repo. A nil f ends it.
func (s *Server) SetFaults(f func(request string) (status int, act bool)) {
	defer s.lock()()
	s.traffic.chaos = f
}

// inject fails the test if the fault is never met, as it then proved nothing.
func (s *Server) inject(pattern string, f fault) {
	f.match = regexp.MustCompile(pattern)
	s.t.Cleanup(func() {
		defer s.lock()()
		if slices.ContainsFunc(s.traffic.faults, func(left fault) bool { return left.match == f.match }) {
			s.t.Errorf("githubtest: no request matched %q", pattern)
		}
	})
	defer s.lock()()
	s.traffic.faults = append(s.traffic.faults, f)
}

// admit records a request and takes the first fault that awaits it.
func (s *Server) admit(request string) fault {
	defer s.lock()()
	t := &s.traffic
	t.seen = append(t.seen, request)
	if t.down {
		return fault{status: http.StatusServiceUnavailable}
	}
	if time.Now().Before(t.limited) && !isGit(request) {
		return fault{status: http.StatusForbidden, reset: t.limited}
	}
	for i, f := range t.faults {
		if f.match.MatchString(request) {
			t.faults = slices.Delete(t.faults, i, i+1)
			return f
		}
	}
	var f fault
	if t.chaos != nil {
		f.status, f.act = t.chaos(request)
	}
	return f
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	f := s.admit(r.Method + " " + r.URL.Path)
	if f.before != nil {
		f.before()
	}
	if f.status == 0 {
		s.dispatch(w, r)
		return
	}
	if f.act {
		s.dispatch(httptest.NewRecorder(), r)
	}
	message := http.StatusText(f.status)
	if !f.reset.IsZero() {
		message = "API rate limit exceeded for installation."
		setQuota(w, "core", 0, f.reset)
	}
	refuse(f.status, message).write(w)
}

func (s *Server) dispatch(w http.ResponseWriter, r *http.Request) {
	if isGit(r.URL.Path) {
		s.serveGit(w, r)
		return
	}
	s.routes.ServeHTTP(w, r)
}

func isGit(path string) bool {
	return strings.HasSuffix(path, ".git/info/refs") || strings.Contains(path, ".git/git-")
}
