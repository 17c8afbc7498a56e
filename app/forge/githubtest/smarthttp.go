package githubtest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// serveGit speaks git's smart HTTP protocol.
func (s *Server) serveGit(w http.ResponseWriter, req *http.Request) {
	fullName, service, _ := strings.Cut(req.URL.Path[1:], ".git/")
	advertise := service == "info/refs"
	if advertise {
		service = req.URL.Query().Get("service")
	}
	body, err := readGitBody(req)
	if err != nil || service != "git-upload-pack" && service != "git-receive-pack" {
		http.Error(w, "This is not a smart HTTP request.", http.StatusBadRequest)
		return
	}

	defer s.lock()()
	user, password, _ := req.BasicAuth()
	t, r := s.liveToken(password), s.find(fullName)
	if t == nil || user != "x-access-token" {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		return
	}
	level := "read"
	if service == "git-receive-pack" {
		level = "write"
	}
	switch moved := s.renamedFrom(fullName); {
	case t.reaches(moved):
		http.Redirect(w, req, moved.CloneURL()+strings.TrimPrefix(req.URL.RequestURI(), "/"+fullName+".git"), http.StatusMovedPermanently)
	case !t.reaches(r):
		http.Error(w, "Repository not found.", http.StatusNotFound)
	case s.suspended(t.installation) || !s.permits(t, "contents", level) || r.settings.Archived && level == "write":
		http.Error(w, "Permission denied to "+t.login()+".", http.StatusForbidden)
	case advertise:
		w.Header().Set("Content-Type", "application/x-"+service+"-advertisement")
		fmt.Fprint(w, packet("# service="+service+"\n"), "0000")
		_, _ = w.Write(r.speak(req, service, nil, "--advertise-refs"))
	case level == "write":
		w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
		_, _ = w.Write(r.receive(t, body))
	default:
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
		_, _ = w.Write(r.speak(req, service, body))
	}
}

// speak has git itself answer a request.
func (r *Repo) speak(req *http.Request, service string, body []byte, flags ...string) []byte {
	cmd := r.command(slices.Concat([]string{strings.TrimPrefix(service, "git-"), "--stateless-rpc"}, flags, []string{r.Dir})...)
	cmd.Env = append(cmd.Env, "GIT_PROTOCOL="+req.Header.Get("Git-Protocol"))
	cmd.Stdin = bytes.NewReader(body)
	out, _ := cmd.Output() // the protocol itself tells the client what went wrong
	return out
}

func readGitBody(req *http.Request) ([]byte, error) {
	if req.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(req.Body)
	}
	body, err := gzip.NewReader(req.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(body)
}
