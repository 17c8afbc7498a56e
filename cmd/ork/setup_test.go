package main

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ork/app/forge/githubtest"
	"ork/app/setup"
)

// site is a person at a terminal, in a clone of acme/widget on the stand-in.
type site struct {
	*project
	t    *testing.T
	hub  *githubtest.Server
	repo *githubtest.Repo
	// admin and app are the variables that hold those credentials.
	admin, app []string
}

func newSite(t *testing.T) *site {
	s := &site{t: t, hub: githubtest.New(t)}
	files := map[string]string{".github/ork.yml": "version: 1\ngoals:\n  g: {run: echo}\n"}
	s.project, s.repo = newProject(t, files), s.hub.CreateRepo("acme/widget", files)
	s.repo.SetRole("boss", "admin")
	s.repo.SetRole("writer", "write")
	s.Git("remote", "add", "origin", s.repo.CloneURL())
	s.admin, s.app = []string{"GH_TOKEN=" + s.hub.PersonToken("boss")}, s.hub.Env()
	return s
}

// begin starts ork with none of the credentials of whoever runs the tests.
func (s *site) begin(env []string, args ...string) *process {
	s.env = append([]string{
		"GH_TOKEN=", "GITHUB_TOKEN=", "ORK_APP_ID=", "ORK_PRIVATE_KEY_FILE=", "ORK_WEBHOOK_SECRET=", "ORK_OWNERS=",
		"ORK_GITHUB_URL=" + s.hub.URL, "HOME=" + s.cache, "XDG_CONFIG_HOME=",
	}, env...)
	return s.start(args...)
}

// exits runs ork, wants an exit code, and returns all that it printed.
func (s *site) exits(code int, env []string, args ...string) string {
	s.t.Helper()
	proc := s.begin(env, args...)
	got := proc.exitCode()
	out := proc.stdout.String() + proc.stderr.String()
	if got != code {
		s.t.Fatalf("ork %s exited with %d, want %d:\n%s", strings.Join(args, " "), got, code, out)
	}
	return out
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// browse wants a status, and returns the page.
func (s *site) browse(status int, link string) string {
	s.t.Helper()
	resp, err := http.Get(link)
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != status {
		s.t.Fatalf("%s gave %s, %v, want %d:\n%s", link, resp.Status, err, status, page)
	}
	return string(page)
}

func (s *site) printedLink(proc *process) string {
	link := regexp.MustCompile(`(http://127\.0\.0\.1:\d+/\?state=\w+)\n`)
	eventually(s.t, "a link", func() bool { return link.MatchString(proc.stderr.String()) })
	return link.FindStringSubmatch(proc.stderr.String())[1]
}

// confirm opens the link that ork printed, and presses the buttons there and on
// GitHub. It returns the manifest, and the link that GitHub sends the browser to.
func (s *site) confirm(proc *process) (manifest, back string) {
	s.t.Helper()
	page := s.browse(http.StatusOK, s.printedLink(proc))
	form := regexp.MustCompile(`<form method="post" action="(.*?)">\s*<input type="hidden" name="manifest" value="(.*?)">`).FindStringSubmatch(page)
	if form == nil {
		s.t.Fatalf("there is no form in:\n%s", page)
	}
	manifest = html.UnescapeString(form[2])
	back, err := s.hub.SubmitManifest("boss", html.UnescapeString(form[1]), manifest)
	if err != nil {
		s.t.Fatal(err)
	}
	return manifest, back
}

func TestSetupFromNothingToAnEnforcedGate(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.hub.MakeOrganisation("acme")
	dir := filepath.Join(t.TempDir(), `it's "$new"`)
	proc := s.begin([]string{"ORK_GITHUB_URL=" + s.hub.URL + "/api/v3/"}, "setup", "--org", "acme", "--webhook-url", "https://ork.example.com", "--dir", dir)
	manifest, back := s.confirm(proc)

	var asked struct {
		Public      bool
		Hook        struct{ URL string } `json:"hook_attributes"`
		Permissions map[string]string    `json:"default_permissions"`
		Events      []string             `json:"default_events"`
		Callbacks   []string             `json:"callback_urls"`
	}
	if err := json.Unmarshal([]byte(manifest), &asked); err != nil || fmt.Sprint(asked) != "{false {https://ork.example.com/webhook} "+
		"map[checks:write contents:write issues:write merge_queues:read metadata:read pull_requests:write statuses:write] "+
		"[check_run check_suite issue_comment merge_group pull_request push repository] [https://ork.example.com/ui/-/callback]}" {
		t.Errorf("the manifest is %s (%v)", manifest, err)
	}

	// With the wrong state nothing is shown or spent, and the real link still works.
	first, _, _ := strings.Cut(s.printedLink(proc), "?")
	stateless, state, _ := strings.Cut(back, "&state=")
	for _, link := range []string{first, stateless, stateless + "&state=" + state[1:], back + "X"} {
		if page := s.browse(http.StatusForbidden, link); strings.Contains(page, state) {
			t.Errorf("%s gives the state away", link)
		}
	}
	if s.hub.Requests("conversions") > 0 {
		t.Error("the code was spent without the state")
	}
	s.hub.FailNext("conversions", http.StatusBadGateway)
	wantText(t, s.browse(http.StatusBadGateway, back), "Reload")
	install := s.hub.URL + "/apps/ork/installations/new"
	page := s.browse(http.StatusOK, back)
	wantText(t, page, install)
	if code := proc.exitCode(); code != 0 {
		t.Fatalf("ork exited with %d:\n%s", code, proc.stderr.String())
	}
	wantText(t, proc.stdout.String(), install, "ork serve", "ork setup --repo acme/", "docker --env-file")
	if shown := page + proc.stdout.String() + proc.stderr.String(); strings.Contains(shown, githubtest.Secret) || strings.Contains(shown, githubtest.ClientSecret) || strings.Contains(shown, "PRIVATE KEY") {
		t.Errorf("a secret is shown:\n%s", shown)
	}
	for _, name := range []string{"app.pem", "ork.env"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}

	env := loadEnvFile(t, filepath.Join(dir, "ork.env"))
	wantText(t, strings.Join(env, "\n")+"\n", "ORK_WEBHOOK_SECRET="+githubtest.Secret+"\n", "ORK_OWNERS=acme\n", "ORK_GITHUB_URL="+s.hub.URL+"/api/v3\n",
		"ORK_PUBLIC_URL=https://ork.example.com\n", "ORK_CLIENT_ID="+githubtest.ClientID+"\n", "ORK_CLIENT_SECRET="+githubtest.ClientSecret+"\n")
	env = append(env, s.admin...)
	s.exits(1, env, "doctor", "--sandbox", "none")
	wantText(t, s.exits(0, env, "setup", "--repo", "acme/widget"), "main requires ork/gate and ork/critic from the App 4242", "while ork is not running")
	wantText(t, s.exits(0, env, "doctor", "--sandbox", "none"), "Only the App may push ork-ledger", "Problems: 0.")
	s.wantGate(true)
	wantText(t, s.exits(2, nil, "setup", "--no-webhook", "--dir", dir), "never overwrites")
}

func TestSetupForTheActionAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	proc := s.begin(nil, "setup", "--no-webhook", "--json", "--dir", filepath.Join(s.cache, "secrets"))
	manifest, back := s.confirm(proc)
	if strings.Contains(manifest, "hook_attributes") || strings.Contains(manifest, "default_events") {
		t.Errorf("the manifest is %s", manifest)
	}

	// A secret that appears meanwhile is kept, and so is the code.
	key := filepath.Join(s.cache, "secrets", "app.pem")
	if err := os.WriteFile(key, []byte("another"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantText(t, s.browse(http.StatusBadGateway, back), "never overwrites")
	if text, _ := os.ReadFile(key); string(text) != "another" || s.hub.Requests("conversions") > 0 {
		t.Errorf("the key is now %q, or the code was spent", text)
	}
	if err := os.Remove(key); err != nil {
		t.Fatal(err)
	}
	s.browse(http.StatusOK, back)

	var got setup.Registered
	envFile := filepath.Join(s.cache, "secrets", "ork.env")
	want := setup.Registered{
		ID: githubtest.AppID, Slug: "ork", Owner: "boss", KeyFile: key, EnvFile: envFile, InstallURL: s.hub.URL + "/apps/ork/installations/new", Notes: []string{},
	}
	if proc.exitCode() != 0 || json.Unmarshal([]byte(proc.stdout.String()), &got) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("ork printed:\n%s%s", proc.stdout.String(), proc.stderr.String())
	}
	// Docker takes each line as it stands.
	if text, _ := os.ReadFile(envFile); string(text) != "ORK_APP_ID=4242\nORK_PRIVATE_KEY_FILE="+key+"\nORK_GITHUB_URL="+s.hub.URL+"\nORK_OWNERS=boss\n" {
		t.Errorf("the env file is:\n%s", text)
	}
}

func TestSetupThroughATunnelAndInterrupted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	proc := s.begin(nil, "setup", "--no-webhook")
	for host, want := range map[string]string{"localhost:9": "http://localhost:9/done", "example.com": "on loopback"} {
		req, _ := http.NewRequest(http.MethodGet, s.printedLink(proc), nil)
		req.Host = host // only the header: the connection is to the printed address
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		page, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		wantText(t, string(page), want)
	}
	link, _ := url.Parse(s.printedLink(proc))
	wantText(t, s.browse(http.StatusBadGateway, "http://"+link.Host+"/done?code=stale&"+link.RawQuery), "spent or over an hour old")

	if err := proc.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if code := proc.exitCode(); code != 3 || !strings.Contains(proc.stderr.String(), "nothing is saved") {
		t.Errorf("ork exited with %d:\n%s", code, proc.stderr.String())
	}
	s.printedLink(s.begin(nil, "setup", "--no-webhook")) // nothing is left in the way
}

func TestSetupRefusesBadCalls(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	both := slices.Concat(s.app, s.admin)
	gone := s.hub.CreateRepo("acme/gone", nil)
	gone.SetRole("boss", "admin")
	gone.Uninstall()
	empty := s.hub.CreateRepo("acme/empty", nil)
	empty.SetRole("boss", "admin")
	empty.Git("update-ref", "-d", "refs/heads/main")
	for _, c := range []struct {
		env        []string
		args, want string
	}{
		{nil, "", "--webhook-url URL"},
		{nil, "--no-webhook --webhook-url https://example.com", "either"},
		{nil, "--webhook-url example.com", "https://"},
		{nil, "--webhook-url http://localhost:8080", "can't send webhooks"},
		{nil, "--no-webhook --org acme/widget", "--org"},
		{nil, "--no-webhook --listen :0", "loopback"},
		{nil, "--no-webhook --dir .github/ork.yml/x", "nowhere to save"},
		{nil, "--no-webhook --dry-run", "needs --repo"},
		{[]string{"ORK_GITHUB_URL=example.com"}, "--no-webhook", "ORK_GITHUB_URL"},
		{both, "--repo acme/widget --org acme", "by itself"},
		{both, "--repo widget", "OWNER/NAME"},
		{both, "--repo acme/..", "OWNER/NAME"},
		{both, "--repo acme/typo", "there is no acme/typo"},
		{both, "--repo acme/gone", "/apps/ork/installations/new"},
		{both, "--repo acme/empty", "push it first"},
		{s.app, "--repo acme/widget", "GH_TOKEN"},
		{s.admin, "--repo acme/widget", "ORK_APP_ID"},
		{[]string{"GITHUB_TOKEN=stale"}, "--repo acme/widget --actions", "refuses the token"},
		{[]string{"GITHUB_TOKEN=" + s.hub.PersonToken("writer")}, "--repo acme/widget --actions", "an admin's"},
		{[]string{"GITHUB_TOKEN=" + s.hub.PersonToken("writer")}, "--repo acme/widget --actions --classic", "an admin's"},
	} {
		wantText(t, s.exits(2, c.env, append([]string{"setup"}, strings.Fields(c.args)...)...), c.want)
	}
	s.wantGate(false)
}
