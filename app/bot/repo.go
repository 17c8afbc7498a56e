package bot

import (
	"context"
	"errors"
	"io/fs"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"ork/app/fleet"
	"ork/app/forge/github"
	"ork/app/git"
	"ork/app/improve"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/queue"
	"ork/app/review"
	"ork/app/sources"
	"ork/checks/report"
	"ork/recipes/config"
)

// witnessRef keeps, in the mirror, the newest commit that the ledger has had.
const witnessRef = "refs/ork/witness"

// repo is one repository that ork serves. All that it holds could be lost at no
// greater cost than some calls.
type repo struct {
	Loops
	keeper  *improve.Keeper
	mirror  *git.Repo
	sources *sources.Store
	github  *github.Repo
	pool    Pool
	ref     queue.Repo // as of the latest call; written under Bot.mu
	log     zerolog.Logger

	trunk, tip string
	// config is that of the commit configOf. It is nil if there is none that loads.
	config   *config.Config
	configOf string

	sweep      atomic.Bool // events may have been missed
	lookAgain  time.Time   // when to ask again, in case the API lagged behind an event
	packed     time.Time
	witness    string
	jobs       []string               // that the last step waited for
	roles      map[string]github.Role // by login, for the length of one wake
	strangers  map[opened]bool
	logged     map[opened]string
	unfinished map[string]bool // commits with checks in progress
	heard      map[int64]bool  // comments that need no more attention
	told       map[string]string
	board      board
	onboarding onboarding
	raids      map[int]*raid        // by the number of the red team's run
	failures   int                  // steps in a row
	failing    map[string]time.Time // since when, by goal or by the scope of a run
}

func (b *Bot) open(ctx context.Context, ref queue.Repo) (*repo, error) {
	opts := b.opts
	mirror, err := git.Init(ctx, b.MirrorDir(ref.ID))
	if err != nil {
		return nil, err
	}
	r := &repo{
		mirror: mirror, ref: ref, log: opts.Log.With().Str("repo", ref.Owner+"/"+ref.Name).Logger(), packed: opts.Now(),
		raids: map[int]*raid{}, roles: map[string]github.Role{}, strangers: map[opened]bool{}, unfinished: map[string]bool{}, heard: map[int64]bool{}, told: map[string]string{}, failing: map[string]time.Time{},
	}
	r.sweep.Store(true)
	if r.github, err = opts.App.Open(ctx, github.Ref(ref), mirror); err != nil {
		return nil, err
	}
	by, err := r.github.Identity(ctx)
	if err != nil {
		return nil, err
	}
	if r.pool = opts.Pool; opts.Fleet != nil {
		r.pool = opts.Fleet.For(fleet.Repo{ID: ref.ID, Name: func() string { return r.ref.Owner + "/" + r.ref.Name }, Wake: func() {
			b.mu.Lock()
			ref := r.ref
			b.mu.Unlock()
			b.wake(ref)
		}})
	}
	access := sources.Served{Grants: opts.Grants, Host: r.github, Repository: func() string { return r.ref.Owner + "/" + r.ref.Name }}
	r.sources = sources.New(b.casesDir(ref), access, opts.Now)
	r.Loops = NewLoops(Setting{
		Repo: mirror, Forge: r.github, Pool: r.pool, By: by, Harness: opts.Harness, Sources: r.sources,
		Venue: report.Venue{
			Hosted: true,
			Again:  "comment `/ork measure`", Merge: "Nothing more is needed from the gate.",
			Waive: "A maintainer can also comment `/ork waive REASON`.", Attack: "comment `/ork redteam`",
		},
		Measure: measure.Options{Batch: 4 * time.Second, Fill: true, Roving: opts.Fleet != nil, Concluded: opts.Concluded, Now: opts.Now, Draw: opts.Draw},
	})
	r.keeper = improve.NewKeeper(r.Improver, r.github)
	return r, nil
}

// wake reads where the branches are, and what the default branch's config says.
func (r *repo) wake(ctx context.Context) (err error) {
	if err := r.github.Look(ctx); err != nil {
		return err
	}
	if r.trunk, err = r.github.DefaultBranch(ctx); err != nil {
		return err
	}
	if r.tip, err = r.github.Tip(ctx, r.trunk); err != nil {
		return err
	}
	if !r.Ledger.Guarded() {
		if err := r.guardLedger(ctx); err != nil {
			return err
		}
	}
	return r.readConfig(ctx)
}

// guardLedger has two witnesses of what the ledger held: the mirror, and where
// that is new, ork's last merge.
func (r *repo) guardLedger(ctx context.Context) (err error) {
	if r.witness, err = r.mirror.Resolve(ctx, witnessRef); err != nil {
		return err
	}
	merged, err := r.lastMerged(ctx)
	if err == nil {
		r.Ledger.Guard(r.witness, merged)
	}
	return err
}

// lastMerged returns the ledger's commit as of ork's last merge, or "".
func (r *repo) lastMerged(ctx context.Context) (string, error) {
	if r.tip == "" {
		return "", nil
	}
	return r.mirror.LastTrailer(ctx, r.tip, r.github.Login(), improve.LedgerTrailer)
}

func (r *repo) readConfig(ctx context.Context) error {
	if r.configOf == r.tip {
		return nil
	}
	r.config = nil
	// Most repositories have none, which this finds without listing their files.
	if _, err := r.mirror.ReadFile(r.tip, config.Path); err == nil {
		rules, err := r.Reviewer.Rules(ctx, r.tip)
		if err == nil {
			r.config = rules.Config
		} else if !review.Refused(err) {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r.configOf = r.tip
	return nil
}

// rest leaves an idle repository with no process and little memory.
func (r *repo) rest(ctx context.Context) error {
	clear(r.roles)
	r.github.Rest()
	r.close()
	newest := r.Ledger.Newest()
	if newest == r.witness || newest == "" {
		return nil
	}
	if err := r.mirror.Keep(context.WithoutCancel(ctx), witnessRef, newest); err != nil {
		return err
	}
	r.witness = newest
	return nil
}

// close ends the processes that read files.
func (r *repo) close() {
	r.mirror.Close()
	r.sources.Close()
}

// view returns the ledger, or else what it has lost.
func (r *repo) view(ctx context.Context) (*ledger.View, *ledger.LostError, error) {
	view, err := r.Ledger.Read(ctx)
	if lost, ok := errors.AsType[*ledger.LostError](err); ok {
		return nil, lost, nil
	}
	return view, nil, err
}

// role asks GitHub, but only once in a wake.
func (r *repo) role(ctx context.Context, login string) (github.Role, error) {
	if role, asked := r.roles[login]; asked {
		return role, nil
	}
	role, err := r.github.Role(ctx, login)
	if err == nil {
		r.roles[login] = role
	}
	return role, err
}

// goal returns a goal of the default branch, or nil.
func (r *repo) goal(name string) *config.Goal {
	if r.config == nil {
		return nil
	}
	goal, _ := r.config.Goal(name)
	return goal
}
