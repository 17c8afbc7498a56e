// Package rsi runs generations of improvers, to ask whether an improved agent improves
// better. Each generation searches for a better harness, from the same baseline and with
// the same steps and caps. Its best on train cases is the next generation's improver.
//
// A run is written as if nothing ever had to be waited for. All that takes time is looked
// up in the ledger first, and else begun, which ends that search's step with a pause. So
// a run that is killed loses only what was running.
package rsi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"ork/app/errand"
	"ork/app/forge"
	"ork/app/git"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/compound"
	"ork/checks/gate"
	"ork/recipes/config"
	"ork/recipes/tree"
)

// Lab is one repository's runs. It is not safe for concurrent use.
type Lab struct {
	Repo     *git.Repo
	Forge    forge.Forge
	Ledger   *ledger.Ledger
	Measurer *measure.Measurer
	Desk     *errand.Desk
	Sources  measure.Sources
	By       git.Identity

	runs map[int]*run // saves reading finished work again
}

// Ask records a plan's order, and returns the run's number. If an earlier run asked the
// same question, that goes on, so asking again only adds to its evidence.
func (l *Lab) Ask(ctx context.Context, p Plan) (number int, _ error) {
	err := l.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		record, err := p.record(tx.View)
		if record.Asks == 0 {
			record.Asked = l.Measurer.Now()
		}
		number, record.Asks, record.Open = record.Number, record.Asks+1, true
		tx.PutRSI(record, nil)
		tx.Describe(fmt.Sprintf("ask for %d replicates of RSI run %d", record.Replicates, number))
		return err
	})
	delete(l.runs, number)
	return number, err
}

// Progress is how far a run has come.
type Progress struct {
	// Report is final once there are no Waits, and is blank before.
	Report   compound.Report
	Activity string
	Waits    []measure.Wait

	improver tree.Digest // that the verdict is of
}

// Step takes an open run as far as it can go without waiting. The daily budget is the
// repository's present one.
func (l *Lab) Step(ctx context.Context, number int, daily config.DailyBudget) (Progress, error) {
	r, err := l.runOf(ctx, number)
	if err != nil {
		return Progress{}, err
	}
	r.rules.Config.Budget, r.waits, r.doing = daily, nil, ""
	before, err := r.tab(ctx)
	if err == nil {
		err = r.advance(ctx)
	}
	cut, halted := errors.AsType[halt](err)
	switch paused := errors.Is(err, errPaused); {
	case paused && len(r.waits) > 0:
		tab, err := r.tab(ctx)
		return Progress{Waits: r.waits, Activity: fmt.Sprintf("%s; %d of %d replicates done; %s spent", r.doing, len(r.complete()), r.Replicates, tab.Usage.Cost())}, err
	case paused: // all that is left waits for dollars
		if now, err := r.tab(ctx); err != nil {
			return Progress{}, err
		} else if now != before { // some may have come free after they were asked for
			return l.Step(ctx, number, daily)
		}
		cut = r.broke()
	case err != nil && !halted:
		return Progress{}, err
	}
	return r.conclude(ctx, cut)
}

func (l *Lab) runOf(ctx context.Context, number int) (*run, error) {
	if r := l.runs[number]; r != nil {
		return r, nil
	}
	view, err := l.Ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	record, err := view.RSI(number)
	if err != nil {
		return nil, err
	} else if !record.Open {
		return nil, fmt.Errorf("RSI run %d is not under way", number)
	}
	s, err := l.setUp(ctx, record.RSIOrder)
	if err != nil {
		return nil, err
	}
	if l.runs == nil {
		l.runs = map[int]*run{}
	}
	l.runs[number] = &run{Lab: l, RSI: record, setup: s, sittings: map[string]*sitting{}}
	return l.runs[number], nil
}

// CutShort is the end of a run that can't go on.
func CutShort(record ledger.RSI, why string) Progress {
	found := compound.Run{}.Judge()
	found.Run, found.Goal, found.Branch = record.Number, record.Goal, runBranch(record.Number)
	found.State, found.Reason, found.Detail = gate.Unmeasured, gate.NoRunner, why
	return Progress{Report: found}
}

// End closes the run that a final report is of. It stays in the ledger, to be added to.
func (l *Lab) End(ctx context.Context, p Progress) error {
	found := p.Report
	delete(l.runs, found.Run)
	err := l.Desk.Recall(ctx, ledger.RSI{Number: found.Run}.Scope())
	return errors.Join(err, l.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		record, err := tx.RSI(found.Run)
		if err != nil || !record.Open {
			return err
		}
		if record.Open = false; found.Replicates >= record.Complete {
			record.State, record.Reason, record.Complete, record.Improver = found.Improver.State, found.Improver.Reason, found.Replicates, p.improver
		}
		report, err := json.Marshal(found)
		tx.PutRSI(record, report)
		tx.Describe(fmt.Sprintf("RSI run %d: %s (%s)", found.Run, found.State, found.Reason))
		return err
	}))
}

// Forget drops what it knows of runs, as when the ledger is lost.
func (l *Lab) Forget() { clear(l.runs) }
