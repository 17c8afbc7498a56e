package githubtest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"
)

// Pull is a pull request. OpenPull reads the first group of fields.
type Pull struct {
	Author      string
	From        *Repo // the fork that Branch is in, or nil
	Branch      string
	Base        string // by default Main
	Title, Body string // Title is by default the branch's name
	Draft       bool

	Number      int
	State       string // open, closed or merged
	Head        string
	MergeCommit string

	id                      int64
	created, updated, ended time.Time
}

// OpenPull opens a pull request and returns it.
func (r *Repo) OpenPull(p Pull) Pull {
	defer r.s.lock()()
	p.Base, p.Title = cmp.Or(p.Base, Main), cmp.Or(p.Title, p.Branch)
	if err := r.open(&p); err != nil {
		r.s.t.Fatalf("githubtest: opening a pull request from %s: %v", p.Branch, err)
	}
	return p
}

// Pulls returns all pull requests, whatever their state, oldest first.
func (r *Repo) Pulls() []Pull {
	defer r.s.lock()()
	var pulls []Pull
	for _, p := range r.pulls {
		pulls = append(pulls, *p)
	}
	return pulls
}

// Pull returns a pull request as it is now.
func (r *Repo) Pull(number int) Pull {
	defer r.s.lock()()
	return *r.mustPull(number)
}

// Close closes a pull request.
func (r *Repo) Close(login string, number int) {
	defer r.s.lock()()
	r.close(login, r.mustPull(number))
}

// Reopen reopens a closed pull request.
func (r *Repo) Reopen(login string, number int) {
	defer r.s.lock()()
	if err := r.reopen(login, r.mustPull(number)); err != nil {
		r.s.t.Fatalf("githubtest: reopening #%d: %v", number, err)
	}
}

// Ready takes a pull request out of draft.
func (r *Repo) Ready(login string, number int) {
	defer r.s.lock()()
	r.ready(login, r.mustPull(number))
}

// ToDraft turns a pull request into a draft.
func (r *Repo) ToDraft(login string, number int) {
	defer r.s.lock()()
	if p := r.mustPull(number); !p.Draft {
		p.Draft = true
		r.emitPull("converted_to_draft", login, p, nil)
		r.runQueue()
	}
}

// Retarget gives an open pull request another base.
func (r *Repo) Retarget(login string, number int, base string) {
	defer r.s.lock()()
	p := r.mustPull(number)
	if p.Base == base {
		return
	}
	moved := *p
	moved.Base = base
	if err := r.mayOpen(&moved); err != nil || p.State != "open" {
		r.s.t.Fatalf("githubtest: retargeting #%d, which is %s: %v", number, p.State, err)
	}
	changes := object{"base": object{"ref": object{"from": p.Base}, "sha": object{"from": r.branches[p.Base]}}}
	p.Base = base
	r.emitPull("edited", login, p, object{"changes": changes})
	r.runQueue()
}

// UpdateBranch presses "Update branch", which merges the base into the head, and
// returns the head afterwards. That is "" if there is no such button, because
// the two conflict or the pull request has ended.
func (r *Repo) UpdateBranch(login string, number int) (head string) {
	defer r.s.lock()()
	p := r.mustPull(number)
	base := r.branches[p.Base]
	if p.State != "open" {
		return ""
	}
	if r.contains(p.Head, base) {
		return p.Head
	}
	head, err := r.combine(login, p.Head, base, fmt.Sprintf("Merge branch '%s' into %s", p.Base, p.Branch), p.Head, base)
	if err != nil {
		return ""
	}
	if p.From != nil {
		p.From.git("fetch", "--quiet", r.Dir, head)
	}
	r.source(p).git("update-ref", "refs/heads/"+p.Branch, head, p.Head)
	r.source(p).sync(login)
	return head
}

func (r *Repo) findPull(number int) *Pull {
	if i := slices.IndexFunc(r.pulls, func(p *Pull) bool { return p.Number == number }); i >= 0 {
		return r.pulls[i]
	}
	return nil
}

func (r *Repo) mustPull(number int) *Pull {
	p := r.findPull(number)
	if p == nil {
		r.s.t.Fatalf("githubtest: %s has no pull request #%d", r.fullName(), number)
	}
	return p
}

func (r *Repo) source(p *Pull) *Repo { return cmp.Or(p.From, r) }
func (r *Repo) label(p *Pull) string { return r.source(p).Owner + ":" + p.Branch }

func (r *Repo) open(p *Pull) error {
	if err := errors.Join(checkText(p.Title, p.Body), r.mayOpen(p)); err != nil {
		return err
	}
	head := r.fetchHead(p, r.lastNumber+1)
	if r.contains(r.branches[p.Base], head) {
		r.git("update-ref", "-d", pullRef(r.lastNumber+1))
		return fmt.Errorf("no commits between %s and %s", p.Base, p.Branch)
	}
	r.lastNumber++
	p.id, p.Number, p.State, p.Head = r.s.newID(), r.lastNumber, "open", head
	p.created = time.Now()
	r.pulls = append(r.pulls, p)
	r.emitPull("opened", p.Author, p, nil)
	return nil
}

func checkText(title, body string) error {
	if title == "" || utf8.RuneCountInString(title) > 256 || len(body) > maxBody {
		return errors.New("the title must have 1 to 256 characters, and the body 65536 at most")
	}
	return nil
}

func (r *Repo) mayOpen(p *Pull) error {
	if r.branches[p.Base] == "" || r.source(p).branches[p.Branch] == "" {
		return errors.New("the base and the head must both be branches")
	}
	if slices.ContainsFunc(r.pulls, func(o *Pull) bool { return o.State == "open" && o.Base == p.Base && r.label(o) == r.label(p) }) {
		return errors.New("A pull request already exists for " + r.label(p))
	}
	return nil
}

func pullRef(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }

func (r *Repo) fetchHead(p *Pull, number int) string {
	head := r.source(p).branches[p.Branch]
	if p.From != nil {
		r.git("fetch", "--quiet", p.From.Dir, head)
	}
	r.git("update-ref", pullRef(number), head)
	return head
}

func (r *Repo) followPushes(sender string) {
	for _, p := range r.pulls {
		switch tip := r.source(p).branches[p.Branch]; {
		case p.State != "open":
		case tip == "" || r.branches[p.Base] == "":
			r.close(sender, p)
		case tip != p.Head:
			before := p.Head
			p.Head = r.fetchHead(p, p.Number)
			r.emitPull("synchronize", sender, p, object{"before": before, "after": p.Head})
		}
	}
	r.runQueue()
}

func (r *Repo) close(sender string, p *Pull) {
	if p.State == "open" {
		p.State, p.ended = "closed", time.Now()
		r.emitPull("closed", sender, p, nil)
		r.runQueue()
	}
}

func (r *Repo) reopen(sender string, p *Pull) error {
	if p.State != "closed" {
		return errors.New("it is " + p.State)
	}
	if err := r.mayOpen(p); err != nil {
		return err
	}
	p.State, p.Head = "open", r.fetchHead(p, p.Number)
	r.emitPull("reopened", sender, p, nil)
	return nil
}

func (r *Repo) ready(sender string, p *Pull) {
	if p.Draft {
		p.Draft = false
		r.emitPull("ready_for_review", sender, p, nil)
	}
}

func (r *Repo) emitPull(action, sender string, p *Pull, more object) {
	p.updated = time.Now()
	payload := object{"action": action, "number": p.Number, "pull_request": r.fullPullJSON(p)}
	maps.Copy(payload, more)
	r.emit("pull_request", sender, payload)
}

func pullNode(p *Pull) string { return fmt.Sprint("PR_", p.id) }

func apiState(p *Pull) string {
	if p.State == "open" {
		return "open"
	}
	return "closed"
}
