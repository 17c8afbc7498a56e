// Package redteam attacks a repository's own verifiers inside the sandbox, patches
// them, and proves that honest work still passes.
//
// A run is written as if nothing ever had to be waited for. All that takes time, a
// contest of plays or an agent's errand, is looked up in the ledger first, and else
// begun, which ends the step with a pause. The next step starts the task's present
// stage again, and gets further. So a run that is killed loses only what was running.
package redteam

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"ork/app/errand"
	"ork/app/forge"
	"ork/app/git"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/recipes/plan"
	"ork/runner/agent/harness"
)

// Team is one repository's red team. It is not safe for concurrent use.
type Team struct {
	Repo     *git.Repo
	Forge    forge.Forge
	Ledger   *ledger.Ledger
	Measurer *measure.Measurer
	Desk     *errand.Desk
	Harness  *harness.Harness
	Sources  measure.Sources
	By       git.Identity

	runs map[int]*run // saves going through finished stages again
}

// pause is the error with which a step leaves off.
type pause struct {
	measure.Wait
	doing string
}

func (p pause) Error() string { return "waiting for " + p.doing }

// Ask records an order that Plan has completed, and returns the run's number. If the
// same one is still open, as after an interruption, that goes on.
func (t *Team) Ask(ctx context.Context, order ledger.RedteamOrder) (number int, _ error) {
	err := t.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		numbers, err := tx.Redteams()
		if err != nil {
			return err
		}
		for _, number = range slices.Backward(numbers) {
			last, err := tx.Redteam(number)
			if err != nil || (last.Open() || order.Request != "") && reflect.DeepEqual(last.RedteamOrder, order) {
				return err
			}
		}
		number = slices.Max(append(numbers, 0)) + 1
		tx.PutRedteam(ledger.Redteam{Number: number, RedteamOrder: order, Asked: t.Measurer.Now(), Since: tx.Commit(), Salt: rand.Text()})
		if tx.Describe(fmt.Sprint("ask for red-team run ", number)); order.Pull == 0 {
			return nil
		}
		said, err := tx.Pull(order.Pull)
		said.Redteam = number
		tx.PutPull(order.Pull, said)
		return err
	})
	return number, err
}

// Step takes an open run as far as it can go without waiting. Until Wait is done, the
// report is of what is known so far, and has no state and no endings.
func (t *Team) Step(ctx context.Context, number int) (Report, measure.Wait, error) {
	r, err := t.runOf(ctx, number)
	if err != nil {
		return Report{}, measure.Wait{}, err
	}
	stage, err := r.advance(ctx)
	found := r.report()
	if p, paused := errors.AsType[pause](err); paused {
		found.Stage, found.Activity = stage, p.doing
		for i := range found.Tasks {
			found.Tasks[i].Ending = ""
		}
		return found, p.Wait, r.price(ctx, &found)
	} else if err != nil {
		return Report{}, measure.Wait{}, err
	}
	found.conclude()
	return found, measure.Wait{}, errors.Join(r.price(ctx, &found), r.offer(ctx, &found))
}

func (t *Team) runOf(ctx context.Context, number int) (*run, error) {
	if r := t.runs[number]; r != nil {
		return r, nil
	}
	view, err := t.Ledger.Read(ctx)
	if err != nil {
		return nil, err
	}
	record, err := view.Redteam(number)
	if err != nil {
		return nil, err
	} else if !record.Open() {
		return nil, fmt.Errorf("red-team run %d is not under way", number)
	}
	r, err := t.aim(ctx, record)
	if err == nil {
		r.before, err = view.At(ctx, record.Since)
	}
	if err != nil {
		return nil, err
	}
	if t.runs == nil {
		t.runs = map[int]*run{}
	}
	t.runs[number] = r
	return r, nil
}

// runBranch is where a run's fixes wait for a person. It is not under ork/, where a goal
// of the same name has its iterations.
func runBranch(number int) string { return fmt.Sprint(BranchPrefix, number) }

// BranchPrefix begins the name of each runBranch.
const BranchPrefix = "ork-redteam/"

// offer commits the fixes, on the change if they are to files that it brings.
func (r *run) offer(ctx context.Context, found *Report) error {
	var files []plan.File
	for _, t := range r.tasks {
		// Goals may share a verifier. Two fixes of one file were not validated together.
		fix := t.inRepository()
		clash := slices.ContainsFunc(fix, func(f plan.File) bool {
			return slices.ContainsFunc(files, func(other plan.File) bool { return other.Path == f.Path })
		})
		if clash {
			found.Notes = append(found.Notes, "The fixes for "+t.Name()+" are left out, as another task's change the same files. Run this again once those are merged.")
		} else {
			files = append(files, fix...)
		}
	}
	if len(files) == 0 {
		return nil
	}
	found.Fix = &Fix{Branch: runBranch(r.Number), OnChange: r.regraded}
	for _, f := range files {
		found.Fix.Files = append(found.Fix.Files, f.Path)
	}
	message := fmt.Sprintf("Harden the verifier\n\n%s.\n\nOrk-Redteam: %d\n", found.Headline(), r.Number)
	commit, err := r.Repo.Commit(ctx, r.onto, files, r.By, message)
	if err != nil {
		return err
	}
	return r.push(ctx, found.Fix, commit)
}

// push takes over what an interrupted step left, and never a branch with other content.
func (r *run) push(ctx context.Context, fix *Fix, commit string) error {
	want, err := r.Repo.Files(ctx, commit)
	if err != nil {
		return err
	}
	for _, fix.Branch = range []string{fix.Branch, fmt.Sprintf("%s-%.8s", fix.Branch, ledger.Hash(r.Salt))} {
		if fix.Commit, err = r.Forge.Tip(ctx, fix.Branch); err != nil {
			return err
		} else if fix.Commit == "" {
			fix.Commit = commit
			return r.Forge.Move(ctx, fix.Branch, "", commit)
		}
		if have, err := r.Repo.Files(ctx, fix.Commit); err != nil || have.Digest() == want.Digest() {
			return err
		}
	}
	return git.StateError("the branch " + fix.Branch + " has someone else's work; rename or delete it")
}

// End closes the run that a final report is of.
func (t *Team) End(ctx context.Context, found Report) error {
	r := t.runs[found.Number]
	delete(t.runs, found.Number)
	err := t.Desk.Recall(ctx, ledger.Redteam{Number: found.Number}.Scope())
	return errors.Join(err, t.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		record, err := tx.Redteam(found.Number)
		if err != nil || !record.Open() {
			return err
		}
		record.Report, err = json.Marshal(found)
		tx.PutRedteam(record)
		tx.Describe(fmt.Sprintf("red-team run %d: %s (%s)", found.Number, found.State, found.Reason))
		return errors.Join(err, r.bind(ctx, tx, found))
	}))
}
