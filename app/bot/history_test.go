package bot

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ork/app/forge/githubtest"
	"ork/app/git"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/recipes/config"
)

var histories = flag.Int("histories", 4, "how many seeds TestHistories tries")

// TestHistories has people, GitHub and ork's own machine do things at random.
// Repeat one with -run 'TestHistories/^SEED$' and a large enough -histories.
func TestHistories(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	seen := map[string]int{}
	t.Cleanup(func() { t.Logf("in all: %v", seen) })
	for seed := range *histories {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			h := newHistory(t, uint64(seed))
			h.unfold()
			h.checkMerges()
			h.checkPosts()
			h.checkVerdicts()
			mu.Lock()
			defer mu.Unlock()
			for what, n := range h.seen {
				seen[what] += n
			}
		})
	}
}

// history knows the truth about each head that a person pushed.
type history struct {
	*world
	random *rand.Rand
	fork   *githubtest.Repo
	issue  int
	serial int

	theirs   []int           // people's pull requests
	harmful  map[string]bool // by head
	waived   map[string]bool
	approved map[string]bool
	asked    int // for iterations
	late     []githubtest.Delivery

	mu   sync.Mutex // guards seen
	seen map[string]int
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{
		world: worldOf(t, files{config.Path: configWith(required, auto)}), random: rand.New(rand.NewPCG(seed, 0)),
		harmful: map[string]bool{}, waived: map[string]bool{}, approved: map[string]bool{}, seen: map[string]int{},
	}
	h.issue = h.OpenIssue()
	if h.chance(4) {
		h.RequireUpToDate(trunk)
	}
	faults, rate := rand.New(rand.NewPCG(seed, 1)), []int{0, 3, 10}[h.random.IntN(3)]
	h.hub.SetFaults(func(string) (status int, act bool) {
		h.mu.Lock()
		defer h.mu.Unlock()
		if faults.IntN(100) >= rate {
			return 0, true
		}
		h.seen["API errors"]++
		return []int{http.StatusInternalServerError, http.StatusBadGateway}[faults.IntN(2)], faults.IntN(2) == 0
	})
	return h
}

func (h *history) chance(in int) bool { return h.random.IntN(in) == 0 }

func (h *history) count(what string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.seen[what]++
}

func (h *history) next() int {
	h.serial++
	return h.serial
}

func (h *history) unfold() {
	acts := []func(){h.ask, h.open, h.open, h.push, h.moveBase, h.moveBase, h.moveBaseMidway, h.command, h.tryMerge, h.tryMerge, h.toggle, h.crash}
	for i := range 10 {
		acts[map[bool]int{true: i, false: h.random.IntN(len(acts))}[i < 2]]()
		for range h.random.IntN(3) {
			h.deliverBadly()
			if h.work() != nil {
				h.count("failed steps")
			}
			if !h.chance(4) {
				h.pool.finish()
			}
		}
	}
	h.hub.SetFaults(nil)
	h.receive(h.late...)
	h.ahead += time.Minute
	h.sweep()
}

func (h *history) deliverBadly() {
	news := h.news()
	if h.chance(3) {
		news, h.late = append(news, h.late...), nil
	}
	h.random.Shuffle(len(news), func(i, j int) { news[i], news[j] = news[j], news[i] })
	for _, d := range news {
		switch h.random.IntN(8) {
		case 0:
			h.count("lost events")
		case 1:
			h.count("doubled events")
			h.receive(d)
			h.late = append(h.late, d)
		case 2:
			h.count("late events")
			h.late = append(h.late, d)
		default:
			h.receive(d)
		}
	}
}

func (h *history) ask() {
	cost := 90 - h.next()
	if h.chance(4) {
		cost += 50
	}
	h.pool.proposals = append(h.pool.proposals, files{"src/cost": fmt.Sprint(cost)}, files{"src/cost": fmt.Sprint(cost - 20)})
	h.Comment("writer", h.issue, "/ork improve")
	h.asked++
}

// commit gives a branch a file of its own, which lowers or raises the cost.
func (h *history) commit(repo *githubtest.Repo, branch string) {
	harmful, delta := h.chance(2), -1
	if harmful {
		delta = 60
	}
	h.harmful[repo.Commit("writer", branch, "Change it", files{"src/" + branch: fmt.Sprint(delta), "src/note-" + branch: fmt.Sprint("n", h.next())})] = harmful
}

func (h *history) open() {
	pull := githubtest.Pull{Author: "writer", Branch: fmt.Sprint("b", h.next())}
	if h.chance(4) {
		if h.fork == nil {
			h.fork = h.Fork("reader")
		}
		pull.Author, pull.From = "reader", h.fork
	}
	h.commit(h.home(pull), pull.Branch)
	h.theirs = append(h.theirs, h.OpenPull(pull).Number)
}

func (h *history) home(p githubtest.Pull) *githubtest.Repo {
	if p.From != nil {
		return p.From
	}
	return h.Repo
}

func (h *history) pick() githubtest.Pull { return h.Pull(h.theirs[h.random.IntN(len(h.theirs))]) }

func (h *history) push() {
	p := h.pick()
	switch {
	case p.State != "open":
	case p.From != nil || h.chance(2):
		h.commit(h.home(p), p.Branch)
		h.count("pushes")
	default:
		if head := h.UpdateBranch("writer", p.Number); head != "" {
			h.harmful[head], h.waived[head] = h.harmful[p.Head], h.waived[p.Head]
		}
	}
}

func (h *history) baseMove() func() {
	h.count("base moves")
	// The last conflicts with ork's proposals.
	change := []files{{"README.md": fmt.Sprint(h.next())}, {"src/base": fmt.Sprint(h.next())}, {"src/base": fmt.Sprint(h.next())}, {"src/cost": fmt.Sprint(70 + h.next())}}[h.random.IntN(4)]
	return func() { h.pushMain(change) }
}

func (h *history) moveBase() { h.baseMove()() }

// moveBaseMidway moves the base before some request of a step. That is never the
// merge call itself, which GitHub gives no way to guard.
func (h *history) moveBaseMidway() {
	move, after := h.baseMove(), h.random.IntN(3)
	var arm func()
	arm = func() {
		h.hub.BeforeNext("^(GET|POST|PATCH) ", func() {
			if after--; after < 0 {
				move()
			} else {
				arm()
			}
		})
	}
	arm()
}

// command vouches for a head, and lets ork hear of it before the next push,
// which in so brisk a history would have the same time to the second.
func (h *history) command() {
	p := h.pick()
	if p.State != "open" {
		return
	}
	text := "/ork measure"
	if h.approved[p.Head] = true; p.From == nil {
		text, h.waived[p.Head] = "/ork waive so be it", true
	}
	h.Comment("keeper", p.Number, text)
	for h.receive(h.news()...); len(h.inbox) > 0; {
		_ = h.work()
	}
}

func (h *history) tryMerge() {
	// A refusal is as good an outcome.
	_, _ = h.Merge("writer", h.pick().Number)
}

func (h *history) toggle() {
	if p := h.pick(); p.State == "open" {
		h.Close("writer", p.Number)
	} else if p.State == "closed" {
		h.Reopen("writer", p.Number)
	}
}

func (h *history) crash() {
	if h.count("restarts"); h.chance(2) {
		h.restart()
	} else {
		h.wipe()
	}
}

// checkMerges holds each of ork's merges to an attempt on exactly its content,
// and each of a person's to the truth.
func (h *history) checkMerges() {
	h.audit()
	repo, err := git.Discover(h.t.Context(), h.Dir)
	h.check(err)
	defer repo.Close()
	for _, m := range h.Merges() {
		if m.By != githubtest.Bot {
			if h.count("merges by people"); h.harmful[m.Head] && !h.waived[m.Head] {
				h.t.Errorf("a regression was let through: %+v", m)
			}
			continue
		}
		h.count("merges by ork")
		base, err := repo.Files(h.t.Context(), m.Base)
		h.check(err)
		head, err := repo.Files(h.t.Context(), m.Commit)
		h.check(err)
		rules, err := measure.LoadRules(base)
		h.check(err)
		attempt, verdict, err := measure.Read(h.ledger(), h.Git("log", "-1", "--format=%(trailers:key=Ork-Attempt,valueonly)", m.Commit))
		h.check(err)
		goal := &rules.Config.Goals[0]
		if verdict.Reason != gate.Improved || attempt.Content.Base != rules.Watched(goal, base) || attempt.Content.Head != rules.Watched(goal, head) {
			h.t.Errorf("ork merged %+v on the attempt %+v, which is %s", m, attempt, verdict.Reason)
		}
	}
}

func (h *history) checkPosts() {
	once := map[string]bool{}
	unique := func(what string) {
		if once[what] {
			h.t.Errorf("twice: %s", what)
		}
		once[what] = true
	}
	numbers := []int{}
	for _, issue := range h.Issues() {
		numbers = append(numbers, issue.Number)
		unique("an issue by " + issue.Author)
	}
	for _, p := range h.Pulls() {
		numbers = append(numbers, p.Number)
		unique("a pull request from " + p.Branch)
		last := map[string]githubtest.Check{}
		for _, run := range h.Checks(p.Head) {
			if before, has := last[run.Name]; has && (before.Status != "completed" || before.Conclusion != "cancelled" && before.Title+before.Summary == run.Title+run.Summary) {
				h.t.Errorf("twice on #%d:\n%+v\n%+v", p.Number, before, run)
			}
			last[run.Name] = run
		}
	}
	for _, number := range numbers {
		for _, c := range h.Comments(number) {
			if marker, _, _ := strings.Cut(c.Body, "\n"); c.Author == githubtest.Bot {
				unique(fmt.Sprint(marker, " on #", number))
			}
		}
	}
	if it := h.iteration(h.asked + 1); it.Number != 0 {
		h.t.Errorf("more iterations than were asked for: %+v", it)
	}
}

func (h *history) checkVerdicts() {
	for _, p := range h.Pulls() {
		ours := p.Author == githubtest.Bot
		if p.State != "open" && !ours {
			continue
		}
		run := h.Check(p.Head, gated)
		h.count("verdicts")
		want := []string{passed}
		switch {
		case strings.Contains(run.Summary, "`missing`"): // too many restarts
			want = []string{passed, failed, unmeasured}
		case ours && p.State == "closed":
			want = []string{failed, unmeasured}
		case ours && p.State == "open":
			h.t.Errorf("#%d was left open: %+v", p.Number, run)
		case ours || h.waived[p.Head]:
		case p.From != nil && !h.approved[p.Head]:
			want = []string{unmeasured}
		case h.harmful[p.Head]:
			want = []string{failed}
		}
		if !slices.Contains(want, run.Conclusion) || h.Check(p.Head, critic).Conclusion != passed {
			h.t.Errorf("#%d, which is %s, should have ended as %q: %+v", p.Number, p.State, want, run)
		}
	}
}
