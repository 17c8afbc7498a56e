package bot

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/app/rsi"
	"ork/checks/compound"
)

func rsiCommand() command {
	return command{name: "rsi", args: "[GOAL] [generations=N] [steps=N] [replicates=N] [tokens=N] [usd=N]", most: 6, run: runRSI,
		help: "Runs generations of improvers on the goal's harness, and says whether they came to improve better."}
}

// runRSI replies with the estimate, which progress and then the report replace.
func runRSI(ctx context.Context, r *repo, o order) (string, error) {
	wanted, err := rsiOrder(o.args)
	if err != nil {
		return "", err
	} else if r.tip == "" {
		return "", refuse("this repository has no commit yet")
	}
	wanted.Base, wanted.Request = r.tip, o.request()
	view, err := r.Ledger.Read(ctx)
	if err != nil {
		return "", err
	}
	all, err := view.RSIs()
	for _, run := range all {
		if run.Request == wanted.Request { // this comment, handled twice
			return "", nil
		} else if run.Open && run.Request != "" {
			return fmt.Sprintf("RSI run %d is under way. Ask again once it has reported.", run.Number), nil
		}
	}
	if err != nil {
		return "", err
	}
	plan, err := r.Lab.Plan(ctx, wanted)
	if err == nil {
		_, err = r.Lab.Ask(ctx, plan)
	}
	return plan.Text(), err
}

func rsiOrder(args []string) (o ledger.RSIOrder, err error) {
	o = rsi.Defaults()
	counts := map[string]*int{"generations": &o.Generations, "steps": &o.Steps, "replicates": &o.Replicates}
	for i, arg := range args {
		switch key, value, set := strings.Cut(strings.Trim(arg, "`"), "="); {
		case !set && i == 0:
			o.Goal = key
		case counts[key] != nil:
			*counts[key], err = strconv.Atoi(value)
		case key == "tokens":
			o.Tokens, err = strconv.ParseInt(value, 10, 64)
		case key == "usd":
			if o.USD, err = strconv.ParseFloat(strings.TrimPrefix(value, "$"), 64); o.USD == 0 {
				err = strconv.ErrRange
			}
		default:
			err = strconv.ErrSyntax
		}
		if err != nil {
			return o, refuse("%q is not understood; write %s, with numbers above 0", arg, rsiCommand().usage())
		}
	}
	return o, nil
}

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
