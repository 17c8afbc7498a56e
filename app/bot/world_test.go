package bot

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"ork/app/forge/github"
	"ork/app/forge/githubtest"
	"ork/app/git"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/queue"
	"ork/app/server"
	"ork/app/sources"
	"ork/recipes/config"
	"ork/runner"
)

const (
	trunk  = githubtest.Main
	gated  = "ork/gate"
	critic = "ork/critic"
	goalG  = "ork/goal/g"

	passed     = "success"
	failed     = "failure"
	unmeasured = "action_required"
	inProgress = ""
)

// world is the real bot, webhook handler and GitHub client, on one protected
// repository of the stand-in. The test is the queue and the clock, so nothing
// happens but when it says so.
type world struct {
	*githubtest.Repo
	t    testing.TB
	hub  *githubtest.Server
	pool *pool

	bot       *Bot
	dir, api  string
	onboard   int // as in Options
	grants    sources.Grants
	webhooks  http.Handler
	delivered int
	inbox     []queue.Event
	ahead     time.Duration // of the real time
	again     time.Duration // as the last step said
}

// configWith is a goal whose cost is to fall, with more keys.
func configWith(keys ...string) string {
	return `version: 1
goals:
  g:
    edit: [src]
    verifier: [check.sh]
    run: ./work
    verify: sh check.sh
    metrics: {cost: {improve: 0, better: lower, deterministic: true}}
    proposer: {command: ./propose}
    ` + strings.Join(keys, "\n    ") + "\n"
}

func newWorld(t *testing.T, keys ...string) *world {
	t.Parallel()
	return worldOf(t, files{config.Path: configWith(keys...)})
}

func worldOf(t testing.TB, more files) *world {
	w := &world{t: t, hub: githubtest.New(t), pool: &pool{}, dir: t.TempDir()}
	all := files{"check.sh": "strict", "src/cost": "100\n"}
	maps.Copy(all, more)
	w.Repo, w.api = w.hub.CreateRepo("acme/widget", all), w.hub.URL
	w.Protect(trunk, gated, critic)
	for login, role := range map[string]string{"keeper": "maintain", "writer": "write", "reader": "triage"} {
		w.SetRole(login, role)
	}
	var err error
	w.webhooks, err = server.New(server.Options{Secret: githubtest.Secret, Owners: []string{"acme"}}, w)
	w.check(err)
	w.restart()
	t.Cleanup(func() { w.bot.end() })
	return w
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// restart loses all that is in memory, as kill -9 does.
func (w *world) restart() {
	app, err := github.NewApp(github.Options{AppID: githubtest.AppID, PrivateKey: w.hub.PrivateKey, URL: w.api, RetryPause: time.Microsecond})
	w.check(err)
	w.pool.results, w.pool.pending = map[string]runner.Result{}, nil
	w.bot = New(Options{
		App: app, Pool: w.pool, Dir: w.dir, Log: zerolog.Nop(), Onboard: w.onboard, Grants: w.grants,
		Wake: func(context.Context, queue.Repo) error { return nil },
		Now:  func() time.Time { return time.Now().Add(w.ahead) },
	})
}

// wipe also loses the data folder.
func (w *world) wipe() {
	w.dir, w.inbox = w.t.TempDir(), nil
	w.restart()
}

func (w *world) Add(_ context.Context, events ...queue.Event) error {
	w.inbox = append(w.inbox, events...)
	return nil
}

func (w *world) Known(int64) []queue.Repo { return []queue.Repo{w.ref()} }

func (w *world) ref() queue.Repo {
	return queue.Repo{Installation: w.Installation, ID: w.ID, Owner: w.Owner, Name: w.Name}
}

// news takes the webhooks that GitHub has sent since the last call.
func (w *world) news() []githubtest.Delivery {
	news := w.hub.Deliveries()[w.delivered:]
	w.delivered += len(news)
	return news
}

func (w *world) receive(deliveries ...githubtest.Delivery) {
	for _, d := range deliveries {
		mac := hmac.New(sha256.New, []byte(githubtest.Secret))
		mac.Write(d.Body)
		req := httptest.NewRequest(http.MethodPost, "/webhook", bytes.NewReader(d.Body))
		req.Header.Set("X-GitHub-Event", d.Event)
		req.Header.Set("X-GitHub-Delivery", d.GUID)
		req.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		reply := httptest.NewRecorder()
		if w.webhooks.ServeHTTP(reply, req); reply.Code >= http.StatusBadRequest {
			w.t.Fatalf("a %s webhook got %d: %s", d.Event, reply.Code, reply.Body)
		}
	}
}

// work handles the stored events, keeping those that fail, and steps once.
func (w *world) work() (errs error) {
	w.inbox = slices.DeleteFunc(w.inbox, func(e queue.Event) bool {
		err := w.bot.Handle(w.t.Context(), e)
		errs = errors.Join(errs, err)
		return err == nil
	})
	var err error
	w.again, err = w.bot.Step(w.t.Context(), w.ref())
	return errors.Join(errs, err)
}

// step lets ork hear the news and start what it will, but finishes no job.
func (w *world) step() {
	w.t.Helper()
	w.receive(w.news()...)
	w.check(w.work())
}

// settle lets ork work until it waits for a person, or for a later time.
func (w *world) settle() {
	w.t.Helper()
	w.receive(w.news()...)
	for range 200 {
		w.check(w.work())
		w.receive(w.news()...)
		if w.again > 0 && w.again <= shortWait {
			w.ahead += w.again
		} else if !w.pool.finish() && len(w.inbox) == 0 {
			return
		}
	}
	w.t.Fatal("ork never came to rest")
}

// grind gives ork some steps, whatever fails in them.
func (w *world) grind(steps int) {
	for range steps {
		w.receive(w.news()...)
		_ = w.work()
		w.pool.finish()
	}
}

// refuse has GitHub fail every request that matches a pattern.
func (w *world) refuse(pattern string, status int) {
	w.hub.SetFaults(func(request string) (int, bool) {
		if regexp.MustCompile(pattern).MatchString(request) {
			return status, false
		}
		return 0, true
	})
}

// begin takes an iteration as far as an open pull request that is being measured.
func (w *world) begin(change files) int {
	w.t.Helper()
	w.pool.proposals = []files{change}
	w.Comment("writer", w.OpenIssue(), "/ork improve")
	w.step()
	w.pool.finish()
	w.step()
	return w.last().Number
}

// forked opens a pull request from a reader's fork.
func (w *world) forked(change files) (*githubtest.Repo, int) {
	fork := w.Fork("reader")
	fork.Commit("reader", "idea", "An idea", change)
	return fork, w.OpenPull(githubtest.Pull{Author: "reader", From: fork, Branch: "idea"}).Number
}

func (w *world) wait(d time.Duration) {
	w.t.Helper()
	w.ahead += d
	w.settle()
}

func (w *world) sweep() {
	w.t.Helper()
	w.check(w.bot.sweepOnce(w.t.Context(), []string{"acme"}, func(int64) bool { return true }))
	w.settle()
}

// say comments, lets ork settle, and returns its reply, if it gave one.
func (w *world) say(login string, number int, body string) string {
	w.t.Helper()
	id := w.Comment(login, number, body)
	w.settle()
	for _, c := range w.Comments(number) {
		if strings.HasPrefix(c.Body, fmt.Sprintf("<!-- ork:reply %d ", id)) {
			return c.Body
		}
	}
	return ""
}

// offer opens a pull request from a branch of the repository.
func (w *world) offer(author, branch string, change files) int {
	w.Commit(author, branch, "Change it", change)
	return w.OpenPull(githubtest.Pull{Author: author, Branch: branch}).Number
}

func (w *world) pushMain(change files) string { return w.Commit("acme", trunk, "Push", change) }

// improve runs an iteration that proposes a change, and returns its pull request.
func (w *world) improve(change files) githubtest.Pull {
	w.t.Helper()
	before := len(w.Pulls())
	w.pool.proposals = append(w.pool.proposals, change)
	if reply := w.say("writer", w.OpenIssue(), "/ork improve"); len(w.Pulls()) == before {
		w.t.Fatalf("no pull request was opened: %s", reply)
	}
	return w.Pulls()[before]
}

func (w *world) last() githubtest.Pull { return w.Pulls()[len(w.Pulls())-1] }

// expect checks a check on a pull request's head, and what its text holds.
func (w *world) expect(number int, name, conclusion string, texts ...string) {
	w.t.Helper()
	run := w.Check(w.Pull(number).Head, name)
	if run.ID == 0 || run.Conclusion != conclusion {
		w.t.Fatalf("%s on #%d should be %q: %+v", name, number, conclusion, run)
	}
	w.holds(run.Title+"\n"+run.Summary, texts...)
}

func (w *world) expectState(number int, state string) {
	w.t.Helper()
	if p := w.Pull(number); p.State != state {
		w.t.Fatalf("#%d is %s, and should be %s: %+v", number, p.State, state, w.Check(p.Head, gated))
	}
}

func (w *world) holds(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func (w *world) merge(number int) {
	w.t.Helper()
	_, err := w.Merge("writer", number)
	w.check(err)
}

// measuresNothing fails the test if any trial is run during do.
func (w *world) measuresNothing(do func()) {
	w.t.Helper()
	before := w.pool.trials
	if do(); w.pool.trials != before {
		w.t.Fatalf("ork ran %d trials, and should have run none", w.pool.trials-before)
	}
}

func (w *world) pinnedIssue() githubtest.Issue {
	w.t.Helper()
	ours := slices.DeleteFunc(w.Issues(), func(i githubtest.Issue) bool { return i.Author != githubtest.Bot })
	if len(ours) != 1 {
		w.t.Fatalf("want one issue of ork's: %+v", ours)
	}
	return ours[0]
}

// ledger reads the ledger as GitHub has it.
func (w *world) ledger() *ledger.View {
	w.t.Helper()
	clone, err := git.Discover(w.t.Context(), w.Dir)
	w.check(err)
	w.t.Cleanup(clone.Close)
	view, err := ledger.New(clone.Repo, clone.Repo, git.Identity{}).Read(w.t.Context())
	w.check(err)
	return view
}

func (w *world) iteration(number int) ledger.Iteration {
	w.t.Helper()
	it, _, err := w.ledger().Iteration("g", number)
	w.check(err)
	return it
}

func (w *world) expectStage(number int, stage ledger.Stage) {
	w.t.Helper()
	if it := w.iteration(number); it.Stage != stage {
		w.t.Fatalf("g/%d should be %s: %+v", number, stage, it)
	}
}

func (w *world) audit() {
	w.t.Helper()
	audit, err := measure.Recompute(w.t.Context(), w.ledger())
	if w.check(err); len(audit.Problems) > 0 {
		w.t.Fatalf("the audit finds: %q", audit.Problems)
	}
}
