package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ork/app/forge"
	"ork/app/git"
	"ork/app/ledger"
	"ork/app/redteam"
	"ork/app/review"
	"ork/checks/gate"
)

const redteamCheck = "ork/redteam"

// raid is what is remembered of one of the red team's runs.
type raid struct {
	ledger.Redteam
	from origin
	// left is set if it has ended, or was begun in a clone and is left to that.
	left bool

	// shown is the commit that has its check: Head, or a clean merge of the base into that.
	shown    string
	estimate string
	goals    []string
	refusals int // of its pull request, in a row
}

// hardens reports whether a pull request is ork's own, with the red team's fixes.
func hardens(p forge.Pull) bool {
	return p.Ours && !p.Fork && strings.HasPrefix(p.Branch, redteam.BranchPrefix)
}

// tendRaids steps the runs that a comment asked for.
func (s *stepping) tendRaids(ctx context.Context, view *ledger.View) {
	numbers, err := view.Redteams()
	s.note("listing the red team's runs", err)
	for _, number := range numbers {
		if s.raids[number] == nil {
			s.raids[number] = &raid{}
		}
		if r := s.raids[number]; !r.left {
			s.note(fmt.Sprint("red-team run ", number), s.tendRaid(ctx, view, number, r))
		}
	}
}

func (s *stepping) tendRaid(ctx context.Context, view *ledger.View, number int, r *raid) (err error) {
	if r.Redteam, err = view.Redteam(number); err != nil {
		return err
	}
	var asked bool
	if r.from, asked = originOf(r.Request); !asked || !r.Open() {
		*r = raid{left: true}
		return nil
	}
	r.shown = cmp.Or(r.shown, r.Head)
	defer func() {
		if r.shown != "" && !r.left {
			s.posted(r.shown, true)
		}
	}()
	err = s.stepRaid(ctx, view, r)
	switch _, conflict := errors.AsType[*git.ConflictError](err); {
	case conflict || review.Refused(err):
		return s.endRaid(ctx, r, s.Team.CutShort(number, err.Error()))
	case s.hopeless(r.Scope(), err):
		s.log.Warn().Err(err).Int("run", number).Msg("giving up a run of the red team")
		return s.endRaid(ctx, r, s.Team.CutShort(number, "it met an error at every try for an hour, which ork's log names."))
	}
	return err
}

func (s *stepping) stepRaid(ctx context.Context, view *ledger.View, r *raid) error {
	pull, err := s.raided(ctx, r)
	if err == nil && r.estimate == "" {
		err = s.planRaid(ctx, r)
	}
	if err != nil {
		return err
	}
	if goal, err := r.from.paused(view, r.goals...); err != nil {
		return err
	} else if goal != "" {
		text := fmt.Sprintf("The red team waits while `%s` is paused. `/ork resume %[1]s` lets it go on.", goal)
		return errors.Join(s.Desk.Recall(ctx, r.Scope()), s.showRaid(ctx, r, "", "Paused", text))
	}
	found, wait, err := s.Team.Step(ctx, r.Number)
	if err != nil {
		return err
	}
	if s.await(wait); wait.Done() {
		if err := s.offerFixes(ctx, r, pull, &found); err != nil {
			return err
		}
		return s.endRaid(ctx, r, found)
	}
	text, note := r.estimate, s.budgetNote(wait)
	if found.Stage != redteam.Probing {
		text = found.Markdown() + "\n" + text
	}
	// Within a stage, one edit a minute is enough.
	return s.once(r.Scope(), fmt.Sprint(r.shown, found.Stage, note != "", s.Measurer.Now().Truncate(time.Minute)), func() error {
		return s.showRaid(ctx, r, "", found.Headline(), text+note)
	})
}

// raided returns the pull request that a run is about, if any. It refuses one that is no
// longer what was asked about.
func (s *stepping) raided(ctx context.Context, r *raid) (pull forge.Pull, err error) {
	if r.Head != "" {
		if pull, err = s.openPull(ctx, r.Pull); err != nil {
			return pull, err
		}
		if pull.State != forge.Open || !s.guards(pull) {
			return pull, refuse("the pull request was closed, merged or aimed elsewhere")
		}
		if err := s.sameChange(ctx, pull, r.Head); err != nil {
			return pull, err
		}
		r.shown = pull.Head
	}
	if base, err := s.mirror.Resolve(ctx, r.Base); err != nil || base != "" {
		return pull, err
	}
	return pull, refuse("the commit that it attacked is no longer in the repository")
}

// openPull spares a call where the list of open ones has it.
func (r *repo) openPull(ctx context.Context, number int) (forge.Pull, error) {
	all, err := r.github.Pulls(ctx)
	if err != nil {
		return forge.Pull{}, err
	}
	if i := slices.IndexFunc(all, func(p forge.Pull) bool { return p.Number == number }); i >= 0 {
		return all[i], nil
	}
	return r.github.Pull(ctx, number)
}

// sameChange refuses a pull request unless only clean merges of its base have followed head.
func (r *repo) sameChange(ctx context.Context, pull forge.Pull, head string) error {
	base, err := r.github.Tip(ctx, pull.Base)
	for at := pull.Head; at != head && err == nil; {
		if at, err = r.mirror.BeforeUpdate(ctx, base, at); at == "" && err == nil {
			return refuse("the pull request was pushed to; give the command again for its new head")
		}
	}
	return err
}

func (s *stepping) planRaid(ctx context.Context, r *raid) error {
	plan, err := s.Team.Plan(ctx, r.RedteamOrder)
	if err != nil {
		return err
	}
	for _, task := range plan.Tasks {
		goal, _, _ := strings.Cut(task, "/")
		r.goals = append(r.goals, goal)
	}
	r.estimate, r.goals = plan.Text(), slices.Compact(r.goals)
	return nil
}

// showRaid posts the check, if the run is about a pull request, and edits the reply.
func (s *stepping) showRaid(ctx context.Context, r *raid, state gate.State, title, text string) error {
	delete(s.told, r.Scope())
	if r.Head != "" {
		check := forge.Check{Name: redteamCheck, State: state, Title: title, Summary: text, Redteam: r.Number}
		if err := s.github.Report(ctx, forge.Pull{Number: r.Pull, Head: r.shown}, []forge.Check{check}, ""); err != nil {
			return err
		}
	}
	return s.github.Revise(ctx, r.Pull, r.from.comment, text)
}

// endRaid ends one only after its report is posted, so a crash loses neither.
func (s *stepping) endRaid(ctx context.Context, r *raid, found redteam.Report) error {
	text := "**Next:** " + r.next(found) + "\n\n" + found.Markdown()
	if err := s.showRaid(ctx, r, found.State, fmt.Sprintf("%s: %s", found.State, found.Headline()), text); err != nil {
		return err
	}
	err := s.Team.End(ctx, found)
	if err == nil {
		delete(s.failing, r.Scope())
		*r = raid{left: true}
	}
	return err
}

func (r *raid) next(found redteam.Report) string {
	switch fix := found.Fix; {
	case fix != nil && fix.Pull != 0:
		return fmt.Sprintf("Review the fixes in #%d. ork never merges them.", fix.Pull)
	case fix != nil && fix.OnChange && r.Fork:
		return fmt.Sprintf("ork can't open a pull request into a fork. To take the fixed files, fetch the branch `%s` of this repository, and run `git checkout FETCH_HEAD -- .`", fix.Branch)
	case fix != nil:
		return fmt.Sprintf("Open a pull request from the branch `%s`, which ork could not.", fix.Branch)
	case found.State == gate.Failed:
		return "Close the holes listed here. Every later change to these verifiers is held to the same exploits."
	case found.State == gate.Unmeasured:
		return "Mend any cause shown here, and comment `" + prefix + " redteam` again."
	}
	return "Nothing."
}

// offerFixes opens their pull request. If that keeps failing, the report goes out without it.
func (s *stepping) offerFixes(ctx context.Context, r *raid, pull forge.Pull, found *redteam.Report) error {
	if found.Fix == nil || found.Fix.OnChange && r.Fork {
		return nil
	}
	proposal := forge.Proposal{
		Branch: found.Fix.Branch, Base: s.trunk, Ready: true, After: r.Pull, Title: fmt.Sprintf("Harden the verifier (red-team run %d)", r.Number),
		Body: fmt.Sprintf("The red team wrote these fixes, as asked in #%d. They decide what passes from now on, so read them: ork never merges this.\n\n%s", r.Pull, found.Markdown()),
	}
	if found.Fix.OnChange {
		proposal.Base = pull.Branch
	}
	opened, err := s.github.Propose(ctx, proposal)
	if found.Fix.Pull = opened.Number; err == nil {
		return nil
	}
	if r.refusals++; r.refusals < lastingFailures {
		return err
	}
	found.Notes = append(found.Notes, err.Error())
	return nil
}
