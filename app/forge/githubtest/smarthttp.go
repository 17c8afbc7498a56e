package githubtest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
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
	if !t.reaches(r) {
		http.Error(w, "Repository not found.", http.StatusNotFound)
		return
	}

	// Git refuses a push to a hidden ref. A protected branch is hidden only from
	// the push itself, so that the client still learns where it stands.
	pushing := service == "git-receive-pack" && !advertise
	args := []string{"-c", "receive.hideRefs=refs/pull"}
	if pushing {
		for branch := range r.branches {
			if r.policy(branch, Bot).noPush {
				args = append(args, "-c", "receive.hideRefs=refs/heads/"+branch)
			}
		}
	}
	args = append(args, strings.TrimPrefix(service, "git-"), "--stateless-rpc")
	var out bytes.Buffer
	kind := "result"
	if advertise {
		args, kind = append(args, "--advertise-refs"), "advertisement"
		banner := "# service=" + service + "\n"
		fmt.Fprintf(&out, "%04x%s0000", len(banner)+4, banner)
	}
	cmd := r.command(append(args, r.Dir)...)
	cmd.Env = append(cmd.Env, "GIT_PROTOCOL="+req.Header.Get("Git-Protocol"))
	cmd.Stdin, cmd.Stdout = bytes.NewReader(body), &out
	_ = cmd.Run() // the protocol itself tells the client what went wrong
	if pushing {
		r.sync(Bot)
	}
	w.Header().Set("Content-Type", "application/x-"+service+"-"+kind)
	_, _ = out.WriteTo(w)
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
