package bot

import (
	"cmp"
	"context"
	"errors"

	"ork/app/calibrate"
	"ork/app/errand"
	"ork/app/forge"
	"ork/app/git"
	"ork/app/improve"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/redteam"
	"ork/app/review"
	"ork/app/rsi"
	"ork/checks/report"
	"ork/runner/agent/harness"
)

// Loops is ork's loops for one repository. A local clone and the App differ
// only in the forge under them and in what wakes them.
type Loops struct {
	Ledger   *ledger.Ledger
	Measurer *measure.Measurer
	Reviewer *review.Reviewer
	Improver *improve.Improver

	Calibrator *calibrate.Calibrator
	Desk       *errand.Desk
	Team       *redteam.Team
	Lab        *rsi.Lab
}

// Setting is what the loops stand on.
type Setting struct {
	Repo    *git.Repo
	Forge   forge.Forge
	Pool    measure.Pool
	By      git.Identity
	Venue   report.Venue
	Measure measure.Options
	Harness *harness.Harness // of agents
	Sources measure.Sources  // of cases
	// These are as in improve.Improver.
	Local, Insists bool
}

// NewLoops wires the loops together.
func NewLoops(s Setting) Loops {
	l := Loops{Ledger: ledger.New(s.Repo, s.Forge, s.By)}
	l.Measurer = measure.New(l.Ledger, s.Pool, s.Measure)
	s.Harness = cmp.Or(s.Harness, harness.Default())
	l.Desk = errand.New(l.Ledger, s.Pool, l.Measurer)
	l.Team = &redteam.Team{Repo: s.Repo, Forge: s.Forge, Ledger: l.Ledger, Measurer: l.Measurer, Desk: l.Desk, Harness: s.Harness, Sources: s.Sources, By: s.By}
	l.Lab = &rsi.Lab{Repo: s.Repo, Forge: s.Forge, Ledger: l.Ledger, Measurer: l.Measurer, Desk: l.Desk, Sources: s.Sources, By: s.By}
	l.Reviewer = review.New(s.Repo, s.Forge, l.Ledger, l.Measurer, s.Pool, s.Harness, s.Venue)
	l.Reviewer.Sources = s.Sources
	l.Improver = &improve.Improver{
		Repo: s.Repo, Forge: s.Forge, Ledger: l.Ledger, Pool: s.Pool, Measurer: l.Measurer, Reviewer: l.Reviewer,
		Desk: l.Desk, By: s.By, Harness: s.Harness, Insists: s.Insists, Local: s.Local,
	}
	l.Calibrator = calibrate.New(s.Repo, l.Ledger, l.Measurer, l.Reviewer)
	return l
}

// Suspend stops every job of the loops, and records what each had done, as before an exit.
func (l Loops) Suspend(ctx context.Context) error {
	return errors.Join(l.Reviewer.Suspend(ctx), l.Improver.Suspend(ctx), l.Desk.Recall(ctx, ""))
}
