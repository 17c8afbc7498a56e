package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"ork/app/ledger"
	"ork/checks/gate"
)

// Audit is what recomputing a ledger found.
type Audit struct {
	Attempts int      `json:"attempts"`
	Verdicts int      `json:"verdicts"`
	Merges   int      `json:"merges"`
	Problems []string `json:"problems"`
}

// auditor gathers what one attempt alone can't show.
type auditor struct {
	Audit
	view   *ledger.View
	places map[string][]place // by campaign
	passed map[string]bool    // by attempt
}

type place struct {
	ledger.Standing
	key string
}

// Recompute replays every attempt's raw trials through the gate, and checks
// each verdict, each bar and each merge against what the ledger says.
func Recompute(ctx context.Context, view *ledger.View) (Audit, error) {
	au := &auditor{Audit: Audit{Problems: []string{}}, view: view, places: map[string][]place{}, passed: map[string]bool{}}
	rewritten, err := view.Rewritten(ctx)
	if err != nil {
		return Audit{}, err
	}
	for _, path := range rewritten {
		au.problem("%s was changed or removed after it was written", path)
	}
	keys, err := view.Keys("")
	if err != nil {
		return Audit{}, err
	}
	for _, key := range keys {
		if err := ctx.Err(); err != nil {
			return Audit{}, err
		}
		au.Attempts++
		if err := au.attempt(key); err != nil {
			au.problem("attempt %.8s: %v", key, err)
		}
	}
	for name, places := range au.places {
		au.campaign(name, places)
	}
	if err := errors.Join(au.merges(), au.survivals()); err != nil {
		au.problem("%v", err)
	}
	slices.Sort(au.Problems)
	au.Problems = slices.Compact(au.Problems) // a survival is kept under several names
	return au.Audit, nil
}

func (au *auditor) problem(format string, args ...any) {
	au.Problems = append(au.Problems, fmt.Sprintf(format, args...))
}

func (au *auditor) attempt(key string) error {
	a, err := loadHeader(au.view, key)
	if a == nil {
		return cmp.Or(err, errors.New("it has no attempt.json"))
	}
	for _, s := range a.Standings {
		au.places[s.Campaign] = append(au.places[s.Campaign], place{s, key})
	}
	if a.Key != key || a.DeriveKey() != key {
		return errors.New("its design does not match its key")
	}
	if err := checkBars(a.Attempt); err != nil {
		return err
	}
	err = au.view.Events(key, 0, func(event ledger.Event) error {
		if err := a.apply(event); err != nil || event.Kind != ledger.Verdict {
			return err
		}
		au.Verdicts++
		return sameVerdict(*event.Verdict, a.decide())
	})
	au.passed[key] = err == nil && a.verdict != nil && a.verdict.State == gate.Passed
	return err
}

func checkBars(a ledger.Attempt) error {
	for _, claim := range a.Design.Claims {
		want := gate.Bar(1, 0)
		if i := slices.IndexFunc(a.Standings, func(s ledger.Standing) bool { return s.Aim == claim.Aim }); i >= 0 {
			want = gate.Bar(a.Standings[i].Attempts, a.Standings[i].Passes)
		} else if a.Purpose == ledger.ForGate && !a.Design.Identical {
			return errors.New("it is counted in no campaign")
		}
		if !near(&claim.Bar, &want) {
			return fmt.Errorf("the bar on %s is %v, but its campaign gives %v", claim.Metric, claim.Bar, want)
		}
	}
	return nil
}

func sameOutcome(recorded, again gate.Verdict) error {
	if recorded.State != again.State || recorded.Reason != again.Reason {
		return fmt.Errorf("it says %s (%s), but the trials give %s (%s)", recorded.State, recorded.Reason, again.State, again.Reason)
	}
	return nil
}

func sameVerdict(recorded, again gate.Verdict) error {
	if err := sameOutcome(recorded, again); err != nil {
		return err
	}
	same := recorded.Trials == again.Trials && recorded.Final == again.Final &&
		slices.EqualFunc(recorded.Metrics, again.Metrics, func(a, b gate.MetricResult) bool {
			return a.State == b.State && a.Reason == b.Reason && a.Pairs == b.Pairs &&
				near(a.Base, b.Base) && near(a.Head, b.Head) && near(a.Effect, b.Effect) && near(a.Low, b.Low) && near(a.High, b.High)
		})
	if !same {
		return errors.New("its figures are not those that the trials give")
	}
	return nil
}

// near allows for the last digits of floating point, which differ by processor.
func near(a, b *float64) bool {
	if a == nil || b == nil {
		return a == b
	}
	return math.Abs(*a-*b) <= 1e-6*max(1e-3, math.Abs(*a))
}

// campaign checks that no attempt went uncounted, and that none claims more
// passes before it than there were.
func (au *auditor) campaign(name string, places []place) {
	slices.SortStableFunc(places, func(a, b place) int { return a.Attempts - b.Attempts })
	counted, winners := 0, map[string]bool{}
	for _, p := range places {
		if !p.Moved {
			counted++
			if p.Attempts != counted {
				au.problem("campaign %s: attempt %.8s has place %d, where %d was due", name, p.key, p.Attempts, counted)
				return
			}
		}
		if p.Passes > len(winners) {
			au.problem("campaign %s: attempt %.8s counts %d earlier passes, but there were %d", name, p.key, p.Passes, len(winners))
		}
		if au.passed[p.key] {
			winners[p.Change] = true
		}
	}
	if tally, err := au.view.Tally(name); err != nil {
		au.problem("%v", err)
	} else if tally.Attempts != counted || tally.Passes != len(winners) {
		au.problem("campaign %s: its tally says %d attempts and %d passes, but there are %d and %d", name, tally.Attempts, tally.Passes, counted, len(winners))
	}
}

// merges checks that what merged as a proven gain was one.
func (au *auditor) merges() error {
	goals, err := au.view.Goals()
	if err != nil {
		return err
	}
	for _, goal := range goals {
		iterations, err := au.view.Iterations(goal, 0)
		if err != nil {
			return err
		}
		record, err := au.view.Goal(goal)
		if err != nil {
			return err
		}
		if record.Total != nil {
			au.outcome("the total of goal "+goal, &record.Total.Outcome)
		}
		for _, it := range iterations {
			au.outcome("the recheck of "+it.Name(), it.Recheck)
			au.outcome("the reserve check of "+it.Name(), it.Reserve)
			if it.Merge == "" || it.State != gate.Passed {
				continue // the ledger itself says so where a person merged without a pass
			}
			au.Merges++
			if !au.allPassed(it.Attempts) {
				au.problem("iteration %s merged as passed, but the attempts that it names did not pass", it.Name())
			}
		}
	}
	return nil
}

// survivals checks what the gate was told of changes under hardened verifiers.
func (au *auditor) survivals() error {
	goals, err := au.view.SurvivedGoals()
	for i := 0; i < len(goals) && err == nil; i++ {
		var all map[string]ledger.Survival
		all, err = au.view.Survivals(goals[i])
		for _, s := range all {
			// An unmeasured attempt may have passed since, and a sound verifier took none.
			if s.State != gate.Unmeasured && s.Reason != gate.Sound && au.passed[s.Attempt] != (s.State == gate.Passed) {
				au.problem("red-team run %d says that a change to %s %s under the hardened verifier, but the attempt that it names did not", s.Run, goals[i], s.State)
			}
		}
	}
	return err
}

// outcome checks that what is said to have held did.
func (au *auditor) outcome(what string, o *ledger.Outcome) {
	if o != nil && o.State == gate.Passed && !au.allPassed(o.Attempts) {
		au.problem("%s is said to have passed, but the attempts that it names did not", what)
	}
}

func (au *auditor) allPassed(keys []string) bool {
	return len(keys) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return !au.passed[key] })
}
