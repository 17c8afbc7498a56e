package githubtest_test

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"ork/app/forge/githubtest"
)

const (
	mainBranch = githubtest.Main
	widgets    = "/repos/acme/widgets"
)

// client calls the stand-in with no library between them.
type client struct {
	t     *testing.T
	hub   *githubtest.Server
	token string

	meantInvalid bool
}

type answer struct {
	body []byte
	link string
}

// setup returns a repository and a client of its installation.
func setup(t *testing.T) (client, *githubtest.Repo) {
	t.Helper()
	hub := githubtest.New(t)
	r := hub.CreateRepo("acme/widgets", githubtest.Files{"a.txt": "one\n"})
	return client{t: t, hub: hub}.installed(r, ""), r
}

func (c client) with(token string) client { c.token = token; return c }

// invalid is for a request that GitHub's description does not allow.
func (c client) invalid() client { c.meantInvalid = true; return c }

func (c client) jwt(app int64, issued, expires time.Duration) string {
	block, _ := pem.Decode(c.hub.PrivateKey)
	key, err := x509.ParsePKCS1PrivateKey(block.Bytes)
	check(c.t, err)
	encode := base64.RawURLEncoding.EncodeToString
	now := time.Now()
	text := encode([]byte(`{"alg":"RS256"}`)) + "." +
		encode(fmt.Appendf(nil, `{"iss":%d,"iat":%d,"exp":%d}`, app, now.Add(issued).Unix(), now.Add(expires).Unix()))
	digest := sha256.Sum256([]byte(text))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	check(c.t, err)
	return text + "." + encode(signature)
}

func (c client) app() client { return c.with(c.jwt(githubtest.AppID, -time.Minute, 5*time.Minute)) }

func (c client) installed(r *githubtest.Repo, options string) client {
	return c.with(c.app().want(201, fmt.Sprintf("POST /app/installations/%d/access_tokens", r.Installation), options).field("token"))
}

// want sends "METHOD /path" with a body, and wants a status.
func (c client) want(status int, request, body string) answer {
	c.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.hub.URL+path, strings.NewReader(body))
	check(c.t, err)
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Content-Type", "application/json")
	if c.meantInvalid {
		req.Header.Set(githubtest.MeantInvalid, "true")
	}
	resp, err := http.DefaultClient.Do(req)
	check(c.t, err)
	defer resp.Body.Close()
	got, err := io.ReadAll(resp.Body)
	check(c.t, err)
	if resp.StatusCode != status {
		c.t.Errorf("%s %.100s: got %d %.300s, want %d", request, body, resp.StatusCode, got, status)
	}
	return answer{got, resp.Header.Get("Link")}
}

// field returns the value at a path of keys, as text.
func (a answer) field(keys ...string) string {
	value := json.RawMessage(a.body)
	for _, key := range keys {
		var object map[string]json.RawMessage
		if json.Unmarshal(value, &object) != nil {
			return ""
		}
		value = object[key]
	}
	return strings.Trim(string(value), `"`)
}

// git runs git in a folder, as the client.
func (c client) git(dir string, args ...string) (string, error) {
	credential := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + c.token))
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "http.extraHeader=Authorization: Basic " + credential}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("git %s: %w\n%s", args[0], err, out)
	}
	return strings.TrimSpace(string(out)), err
}

func openPull(r *githubtest.Repo, branch string) githubtest.Pull {
	r.Commit("person", branch, "Change "+branch, githubtest.Files{branch + ".txt": branch})
	return r.OpenPull(githubtest.Pull{Author: "person", Branch: branch})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
