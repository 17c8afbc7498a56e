package review

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/critic"
	"ork/recipes"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/agent"
)

const (
	// mostTries bounds the jobs that one asking pays for.
	mostTries = 5
	// firstPause follows an outage, and each later one is four times the last.
	firstPause = time.Minute
	// leastUSD is the smallest part of its cap that an agent is started with.
	leastUSD = 1
)

// reading is how far the agent has come with a diff.
type reading struct {
	ledger.Review
	running bool
	// trouble says why it has no opinion, though one is due.
	trouble string
	// mends is set if that needs no word from anyone.
	mends bool
}

// read takes the agent's review as far as it can go without waiting. Unless one is
// due, it begins none.
func (r *Reviewer) read(ctx context.Context, d *dossier, due bool) (reading, measure.Wait, error) {
	for {
		record, err := r.reviewOf(ctx, d.name)
		if err != nil {
			return reading{}, measure.Wait{}, err
		}
		var wait measure.Wait
		switch last := record.Last(); {
		case last.Kind == ledger.ReviewBegan:
			wait, err = r.collect(ctx, record)
		case last.Opinion != nil || !due:
			return reading{Review: record}, wait, nil
		case d.unreadable != "":
			return reading{Review: record, trouble: d.unreadable}, wait, nil
		case last.Kind == ledger.ReviewEnded && (last.Retry.IsZero() || r.measurer.Now().Before(last.Retry)):
			if r.venue.Hosted { // in a clone, nobody would sit through the pause
				wait.Until = last.Retry
			}
			return reading{Review: record, trouble: last.Trouble, mends: !wait.Done()}, wait, nil
		default:
			wait, err = r.dispatch(ctx, d, record)
		}
		switch {
		case runner.Unavailable(err):
			return reading{Review: record, trouble: err.Error(), mends: r.venue.Hosted}, measure.Wait{}, nil
		case errors.Is(err, ledger.ErrBehind):
		case err != nil || !wait.Done():
			return reading{Review: record, running: true}, wait, err
		}
	}
}

func (r *Reviewer) reviewOf(ctx context.Context, name string) (ledger.Review, error) {
	view, err := r.ledger.Read(ctx)
	if err != nil {
		return ledger.Review{}, err
	}
	return view.Review(name)
}

// dispatch writes a try down, with its allowance, and submits it.
func (r *Reviewer) dispatch(ctx context.Context, d *dossier, record ledger.Review) (measure.Wait, error) {
	base, err := r.ground(ctx, d.Base)
	if err != nil {
		return measure.Wait{}, err
	}
	began := ledger.ReviewEvent{
		Kind: ledger.ReviewBegan, Time: r.measurer.Now(), Job: "review-" + ledger.Hash(rand.Text()), Token: rand.Text()[:12],
		Subject: d.Subject, Base: d.Base, Head: d.Head, Model: d.agent.Model, CLI: d.agent.CLI, Command: d.agent.Command,
	}
	trees := tree.Set{}
	task := d.task(trees.Add(open(d.config, base.files)), began.Token)
	// Tries share the cap. A lost one is charged in full, and must leave some for the next.
	_, spent := triesOf(record)
	task.Harness, task.USD = r.harness, max(task.USD-spent, task.USD/100)/2
	wanted := agent.Job(*d.agent, task, tree.Set{})
	if wait, err := measure.AwaitMachine(ctx, r.pool, wanted.Needs); err != nil || !wait.Done() {
		return wait, err
	}
	var wait measure.Wait
	if task.USD, wait, err = r.measurer.Afford(ctx, d.config.Budget, leastUSD, wanted.USD); err != nil || !wait.Done() {
		return wait, err
	}
	began.Allowance, began.Short = ledger.Spend{Seconds: task.Box.Limits.Time.Seconds(), USD: task.USD}, task.USD < wanted.USD
	err = r.ledger.Append(ctx, func(tx *ledger.Tx) error {
		return errors.Join(tx.AddToReview(record, began), tx.Reserve(began.Time, began.Allowance, d.config.Budget.USD))
	})
	if err != nil {
		return measure.Wait{}, err
	}
	job := agent.Job(*d.agent, task, trees)
	job.ID, job.Background = began.Job, d.proposal()
	r.readings[d.name] = true
	return measure.Wait{Job: job.ID}, r.pool.Submit(ctx, job, trees)
}

// task puts the agent among the base's files, with no setup run, so that nothing
// of the change runs or is taken for the agent's own instructions. Of the goal's
// runner it takes only the image and the limits.
func (d *dossier) task(files tree.Digest, token string) agent.Task {
	goal := &d.config.Goals[0]
	if len(d.goals) > 0 {
		goal = d.goals[0]
	}
	limits := recipes.For(goal).Workspace(goal, files).Limits
	limits.CPUs, limits.Memory = 1, min(limits.Memory, 8<<30)
	return agent.Task{
		Text: critic.Task(d.goals, d.diff.Show(), token), Reply: true, USD: d.agent.Cap(),
		Builds: []plan.Build{{Tree: files, Image: goal.Runner.Image, Limits: limits}},
		Box:    plan.Box{Image: goal.Runner.Image, Limits: limits, Env: map[string]string{"ORK_REVIEW": token}},
	}
}

// collect records what became of the open try and settles its cost, or waits for it.
func (r *Reviewer) collect(ctx context.Context, record ledger.Review) (measure.Wait, error) {
	began := record.Last()
	result, status, err := r.pool.Result(ctx, began.Job)
	if err != nil {
		return measure.Wait{}, err
	} else if status == runner.Pending {
		r.readings[record.Change] = true
		return measure.Wait{Job: began.Job}, nil
	}
	return measure.Wait{}, r.end(ctx, record, result, status, false)
}

// end writes a try's last event. stopped is set if ork itself cut the job short.
func (r *Reviewer) end(ctx context.Context, record ledger.Review, result runner.Result, status runner.Status, stopped bool) error {
	began, now := record.Last(), r.measurer.Now()
	tries, _ := triesOf(record)
	ended := ledger.ReviewEvent{Seconds: began.Allowance.Seconds, Usage: plan.Usage{USD: began.Allowance.USD}, Trouble: "its job was lost", Retry: now}
	if status == runner.Done {
		answer := agent.Read(result)
		switch ended = readAnswer(answer, began.Token); {
		case ended.Opinion != nil:
		case stopped:
			ended.Trouble, ended.Retry = "its job was stopped", now
		case answer.Void, answer.Capped && began.Short:
			ended.Retry = now.Add(firstPause << (2 * (tries - 1)))
		}
	}
	if ended.Kind, ended.Time = ledger.ReviewEnded, now; tries >= mostTries {
		ended.Retry = time.Time{}
	}
	rest := began.Allowance.Overrun(ended.Seconds, ended.Usage)
	err := r.ledger.Append(ctx, func(tx *ledger.Tx) error {
		return errors.Join(tx.AddToReview(record, ended), tx.Charge(began.Time, rest))
	})
	if err == nil {
		r.pool.Forget(began.Job)
		delete(r.readings, record.Change)
	}
	return err
}

// triesOf counts the tries since a person last asked, and what they cost.
func triesOf(record ledger.Review) (tries int, usd float64) {
	for _, e := range slices.Backward(record.Events) {
		if e.Kind == ledger.ReviewAgain {
			break
		} else if e.Kind == ledger.ReviewBegan {
			tries++
		}
		usd += e.Usage.USD
	}
	return tries, usd
}

// readAnswer takes a pass only from an agent that ended well, and a hold from any.
func readAnswer(answer agent.Answer, token string) ledger.ReviewEvent {
	said := strings.ToValidUTF8(answer.Said[max(0, len(answer.Said)-critic.MostReply):], "")
	ended := ledger.ReviewEvent{Seconds: answer.Seconds, Usage: answer.Usage, Reply: said}
	switch opinion, err := critic.ReadReply(said, token); {
	case err == nil && (opinion.Hold || answer.Trouble == ""):
		ended.Opinion = &opinion
	case answer.Trouble != "":
		ended.Trouble = answer.Trouble
	default:
		ended.Trouble = err.Error()
	}
	return ended
}

// readAgain allows more tries on a diff whose last gave no opinion. It reports
// whether the diff has an opinion, which nothing can replace.
func (r *Reviewer) readAgain(ctx context.Context, d *dossier) (settled bool, _ error) {
	if d == nil || d.agent == nil || d.name == "" {
		return false, nil
	}
	err := r.ledger.Append(ctx, func(tx *ledger.Tx) error {
		record, err := tx.Review(d.name)
		if settled = record.Last().Opinion != nil; err != nil || settled || record.Last().Kind != ledger.ReviewEnded {
			return err
		}
		return tx.AddToReview(record, ledger.ReviewEvent{Kind: ledger.ReviewAgain, Time: r.measurer.Now()})
	})
	return settled, err
}

// releaseReadings stops the jobs that nothing has waited for since the last call.
func (r *Reviewer) releaseReadings(ctx context.Context) (errs error) {
	for name, wanted := range r.readings {
		if r.readings[name] = false; !wanted {
			errs = errors.Join(errs, r.stopReading(ctx, name))
		}
	}
	return errs
}

func (r *Reviewer) stopReading(ctx context.Context, name string) error {
	defer delete(r.readings, name)
	record, err := r.reviewOf(ctx, name)
	if err != nil || record.Last().Kind != ledger.ReviewBegan {
		return err
	}
	if err := r.pool.Cancel(ctx, record.Last().Job); err != nil {
		return err
	}
	result, status, err := r.pool.Result(ctx, record.Last().Job)
	if err != nil || status == runner.Pending {
		return err
	}
	return r.end(ctx, record, result, status, true)
}

// reader names the agent of a try.
func reader(began ledger.ReviewEvent) string {
	return cmp.Or(began.Command, strings.TrimSpace(began.CLI+" "+began.Model))
}
