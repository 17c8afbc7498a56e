package bot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"ork/app/forge"
	"ork/app/git"
	"ork/app/ledger"
	"ork/app/review"
	"ork/app/starter"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

const (
	// onboardingBranch is outside ork/, where any name may be a goal's. GitHub keeps the
	// pull request from it for good, which is all the record that there was one.
	onboardingBranch = "ork-onboarding"
	// dearMarker is in the description of one whose checks wait to be asked for.
	dearMarker = "<!-- ork:dear -->"
	dearAbove  = 15 * time.Minute
)

// onboarding saves asking GitHub again about a repository with no config.
type onboarding struct {
	settled  bool
	failures int
	after    time.Time // when to try again, once failures have lasted
}

// dueOnboarding reports whether ork may offer a config without being asked. It makes no call.
func (r *repo) dueOnboarding(ctx context.Context) bool {
	if r.config != nil || r.tip == "" || r.onboarding.settled || r.Measurer.Now().Before(r.onboarding.after) {
		return false
	}
	// With a ledger, ork has been in use here, and its config was removed on purpose.
	used, err := r.github.Tip(ctx, ledger.Branch)
	return err == nil && used == ""
}

// onboardUnasked gives up for a while on a failure that lasts, such as a rule against
// new branches, which would otherwise have the repository stepped without end.
func (r *repo) onboardUnasked(ctx context.Context) (opened bool, err error) {
	o := &r.onboarding
	fork, err := r.github.IsFork(ctx)
	if err == nil && !fork {
		_, opened, err = r.onboard(ctx)
	}
	if err == nil || review.Refused(err) {
		o.settled = true
		return opened, nil
	}
	if o.failures++; o.failures < lastingFailures {
		return false, fmt.Errorf("onboarding: %w", err)
	}
	o.after = r.Measurer.Now().Add(time.Hour)
	r.log.Warn().Err(err).Msg("onboarding keeps failing, and will be tried again in an hour")
	return false, nil
}

// onboard returns the repository's one onboarding pull request, opening it if there never was one.
func (r *repo) onboard(ctx context.Context) (pull forge.Pull, opened bool, err error) {
	if r.tip == "" {
		return pull, false, refuse("this repository has no commit yet")
	}
	if _, err := r.mirror.ReadFile(r.tip, config.Path); err == nil {
		return pull, false, refuse("the default branch has %s already", config.Path)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return pull, false, err
	}
	if pull, err = r.github.Proposed(ctx, onboardingBranch); err != nil || pull.Number != 0 {
		return pull, false, err
	}
	files, err := r.mirror.Files(ctx, r.tip)
	if err != nil {
		return pull, false, err
	}
	draft, err := starter.Write(files, "")
	if err == nil {
		err = r.pushOnboarding(ctx, draft.Config)
	}
	if err == nil {
		err = draft.Estimate(ctx, r.Ledger)
	}
	if err != nil {
		return pull, false, err
	}
	pull, err = r.github.Propose(ctx, forge.Proposal{Branch: onboardingBranch, Base: r.trunk, Title: "Set up ork", Body: onboardingBody(draft), Ready: true})
	if err == nil {
		r.log.Info().Int("pull", pull.Number).Msg("offered a first config")
	}
	return pull, err == nil, err
}

// pushOnboarding takes over what an interrupted try left, and never a person's branch.
func (r *repo) pushOnboarding(ctx context.Context, text string) error {
	by, err := r.github.Identity(ctx)
	if err != nil {
		return err
	}
	left, err := r.github.Tip(ctx, onboardingBranch)
	if err != nil {
		return err
	}
	if left != "" {
		committer, err := r.mirror.Run(ctx, git.Cmd{Args: []string{"log", "-1", "--format=%ce", left, "--"}})
		if err != nil {
			return err
		} else if committer != by.Email {
			return refuse("the branch %s has someone else's work; rename or delete it", onboardingBranch)
		}
		if was, err := r.mirror.ReadFile(left, config.Path); err == nil && string(was) == text {
			return nil
		}
	}
	commit, err := r.mirror.Commit(ctx, r.tip, []plan.File{{Path: config.Path, Kind: tree.Regular, Content: []byte(text)}}, by, "Set up ork\n")
	if err != nil {
		return err
	}
	return r.github.Move(ctx, onboardingBranch, left, commit)
}

func onboardingBody(draft *starter.Draft) string {
	var b strings.Builder
	trials, took, paid := draft.Soundness()
	checks := "ork is checking that the config works: it runs each case with the repository's code or the case's own solution, " +
		"which must pass, and with a command that does nothing, which must not."
	if paid || took > dearAbove {
		cost := "may take " + report.Seconds(took.Seconds())
		if paid {
			cost += ", and calls a model, up to the goal's `budget.usd`"
		}
		b.WriteString(dearMarker + "\n")
		checks = "Comment `/ork measure` to have ork check that the config works. It waits to be asked, because that " + cost + "."
	}
	b.WriteString("This adds `" + config.Path + "`, which says what ork is to measure here.\n\n## What ork found\n\n")
	for _, g := range draft.Goals {
		fmt.Fprintf(&b, "- `%s`, by the recipe `%s`: %s\n", g.Name, g.Recipe, report.Passage(g.Why))
	}
	b.WriteString("\n## What a verdict will cost, and what it can show\n\n" + report.Block(draft.Text()))
	fmt.Fprintf(&b, "## Before you merge\n\n%s That is %s, recorded on the branch `%s`. "+
		"To change the config, push to this branch. In a clone, `ork doctor` explains a goal that does not run.\n\n", checks, report.Count(trials, "trial"), ledger.Branch)
	b.WriteString("## After you merge\n\n" +
		"- ork measures each pull request that touches what a goal watches, and reports on it. That is advice until you give the goal `people: require`.\n" +
		"- It proposes and merges nothing until you give a goal a `proposer`.\n\n" +
		"ork never merges this itself. Close it, and ork will not offer another.")
	return b.String()
}
