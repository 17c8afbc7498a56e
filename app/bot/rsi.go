package bot

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/app/rsi"
	"ork/checks/compound"
)

// tendRSI steps the runs that a comment asked for. One that was begun in a clone is left
// to that clone.
func (s *stepping) tendRSI(ctx context.Context, view *ledger.View) {
	all, err := view.RSIs()
	s.note("listing RSI runs", err)
	for _, run := range all {
		at, asked := originOf(run.Request)
		if !asked || !run.Open {
			continue
		}
		err := s.stepRSI(ctx, view, run, at)
		if review.Refused(err) {
			err = s.endRSI(ctx, run, at, rsi.CutShort(run, err.Error()))
		} else if s.hopeless(run.Scope(), err) {
			err = errors.Join(err, s.endRSI(ctx, run, at, rsi.CutShort(run, "It met an error at every try for an hour, which ork's log names.")))
		}
		s.note(fmt.Sprint("RSI run ", run.Number), err)
	}
}

func (s *stepping) stepRSI(ctx context.Context, view *ledger.View, run ledger.RSI, at origin) error {
	show := func(key, text string) error {
		return s.once(run.Scope(), key, func() error { return s.github.Revise(ctx, at.number, at.comment, text) })
	}
	if goal, err := at.paused(view, run.Goal); err != nil {
		return err
	} else if goal != "" {
		text := fmt.Sprintf("RSI run %d waits while `%s` is paused. `/ork resume %[2]s` lets it go on.", run.Number, run.Goal)
		return errors.Join(s.Desk.Recall(ctx, run.Scope()), show("paused", text))
	}
	if s.config == nil {
		return refuse("the default branch has no config that works, and so no budget")
	}
	p, err := s.Lab.Step(ctx, run.Number, s.config.Budget)
	if err != nil {
		return err
	} else if len(p.Waits) == 0 {
		return s.endRSI(ctx, run, at, p)
	}
	s.await(p.Waits...)
	// One edit in five minutes is enough, and until the first, the estimate says more.
	const every = 5 * time.Minute
	text, age := fmt.Sprintf("RSI run %d is %s. It stops at $%.2f.", run.Number, p.Activity, run.USD), s.Measurer.Now().Sub(run.Asked)
	if note := s.budgetNote(measure.Soonest(p.Waits)); note != "" {
		return show("broke", text+note)
	} else if age < every {
		return nil
	}
	return show(fmt.Sprint(int64(age/every)), text)
}

// endRSI ends one only after its report is posted, so a crash loses neither.
func (s *stepping) endRSI(ctx context.Context, run ledger.RSI, at origin, p rsi.Progress) error {
	delete(s.told, run.Scope())
	delete(s.failing, run.Scope()) // it can be asked for again
	again := func(replicates, usd string) string {
		return fmt.Sprintf("comment `%s rsi %s generations=%d steps=%d tokens=%d replicates=%s%s`", prefix, run.Goal, run.Generations, run.Steps, run.Tokens, replicates, usd)
	}
	rsi.Venue{
		Again: again(strconv.Itoa(run.Replicates), fmt.Sprintf(" usd=%.2f", run.USD)), Replicates: again("%d", ""), Cap: again(strconv.Itoa(run.Replicates), fmt.Sprintf(" usd=%.2f", 2*run.USD)),
		Merge: "To make it the proposer, open a pull request from the branch `%s`.",
	}.Advise(&p.Report)
	if p.Report.Offer != "" {
		s.offerProposer(ctx, at, &p.Report)
	}
	if err := s.github.Revise(ctx, at.number, at.comment, p.Report.Markdown()); err != nil {
		return err
	}
	return s.Lab.End(ctx, p)
}

// offerProposer opens the pull request. If that fails, the report still names the branch.
func (s *stepping) offerProposer(ctx context.Context, at origin, found *compound.Report) {
	carried := *found
	carried.Next = "Read the harness, and merge this if it should write this repository's proposals. ork never merges it."
	opened, err := s.github.Propose(ctx, forge.Proposal{
		Branch: found.Offer, Base: s.trunk, Ready: true, After: at.number, Title: fmt.Sprintf("Make a better improver the proposer (RSI run %d)", found.Run),
		Body: carried.Markdown(),
	})
	if err != nil {
		s.log.Warn().Err(err).Int("run", found.Run).Msg("offering a better improver")
		return
	}
	found.Next = fmt.Sprintf("To make it the proposer, review #%d. ork never merges it.", opened.Number)
}
