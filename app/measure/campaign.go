package measure

import (
	"context"
	"fmt"
	"slices"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/recipes/cases"
)

// enter counts a new attempt in its campaigns, and sets its bars from them.
// Improve claims are counted for each goal and metric, and guards for each
// pull request.
func enter(tx *ledger.Tx, e *Experiment, a *ledger.Attempt) error {
	if a.Purpose != ledger.ForGate || a.Design.Identical {
		return nil
	}
	for i, claim := range a.Design.Claims {
		at := slices.IndexFunc(a.Standings, func(s ledger.Standing) bool { return s.Aim == claim.Aim })
		if at < 0 {
			name := "guard/" + a.Goal + "/" + a.Subject
			var err error
			if claim.Aim == gate.Improve && e.Apart {
				name = "apart/" + a.Goal + "/" + a.Subject
			} else if claim.Aim == gate.Improve {
				if name, err = joinCampaign(tx, e, claim.Metric); err != nil {
					return err
				}
			}
			s, err := takePlace(tx, ledger.Standing{Aim: claim.Aim, Campaign: name, Change: e.Change}, a)
			if err != nil {
				return err
			}
			at, a.Standings = len(a.Standings), append(a.Standings, s)
		}
		a.Design.Claims[i].Bar = gate.Bar(a.Standings[at].Attempts, a.Standings[at].Passes)
	}
	return nil
}

// takePlace counts an attempt, unless it is a known change on a moved base.
func takePlace(tx *ledger.Tx, s ledger.Standing, a *ledger.Attempt) (ledger.Standing, error) {
	entry, known, err := tx.Entry(s.Campaign, s.Change)
	if err != nil {
		return s, err
	}
	if known && entry.Base != a.Content.Base {
		entry.Moved = true
		return entry.Standing, nil
	}
	tally, err := tx.Tally(s.Campaign)
	tally.Attempts++
	s.Attempts, s.Passes = tally.Attempts, tally.Passes
	tx.PutTally(tally)
	tx.PutEntry(ledger.Entry{Standing: s, Base: a.Content.Base, Passed: entry.Passed})
	return s, err
}

// countPass lowers later bars, once for each change.
func countPass(tx *ledger.Tx, a *ledger.Attempt) error {
	for _, s := range a.Standings {
		entry, known, err := tx.Entry(s.Campaign, s.Change)
		if err != nil {
			return err
		}
		if !known || entry.Passed {
			continue
		}
		tally, err := tx.Tally(s.Campaign)
		if err != nil {
			return err
		}
		entry.Passed = true
		tally.Passes++
		tx.PutEntry(entry)
		tx.PutTally(tally)
	}
	return nil
}

func campaignName(goal, metric string, c ledger.Campaign) string {
	return fmt.Sprintf("improve/%s/%s/%d", goal, metric, c.Number)
}

// joinCampaign brings the metric's campaign up to date, and returns its name.
func joinCampaign(tx *ledger.Tx, e *Experiment, metric string) (string, error) {
	campaign, seen, err := presentCampaign(tx.View, e, metric)
	if err != nil {
		return "", err
	}
	name := campaignName(e.Goal.Name, metric, campaign)
	tally, err := tx.Tally(name)
	if tally.Passes == 0 { // no win has used any tolerance yet
		campaign.Start = e.Base.Commit
	}
	tx.PutCampaign(e.Goal.Name, metric, campaign)
	if seen != nil {
		tx.PutSeenCases(e.Goal.Name, metric, seen)
	}
	return name, err
}

// presentCampaign returns the campaign that an attempt would now join: a new
// one if most held-out cases are new. seen is nil unless the cases changed.
func presentCampaign(view *ledger.View, e *Experiment, metric string) (c ledger.Campaign, seen []string, err error) {
	c, err = view.Campaign(e.Goal.Name, metric)
	if err != nil || c.Cases == e.stage.content.Cases {
		return c, nil, err
	}
	known, err := view.SeenCases(e.Goal.Name, metric)
	seen = slices.Clone(known)
	for _, one := range e.stage.cases {
		hash := inputHash(one)
		if _, met := slices.BinarySearch(known, hash); !met {
			seen = append(seen, hash)
		}
	}
	if fresh := len(seen) - len(known); 2*fresh > len(e.stage.cases) {
		c = ledger.Campaign{Number: c.Number + 1}
	}
	c.Cases = e.stage.content.Cases
	slices.Sort(seen)
	return c, slices.Compact(seen), err
}

// inputHash ignores a case's id and answer: changing those makes no new case.
func inputHash(c cases.Case) string { return string(c.Input().Digest()[:16]) }

// Foresee returns the design, at its campaign's present bar, and the budget that
// the experiment's attempt would have if its sides differed. It writes nothing.
func (m *Measurer) Foresee(ctx context.Context, e *Experiment) (design gate.Design, _ ledger.Budget, err error) {
	if err := e.prepare(); err != nil {
		return design, ledger.Budget{}, err
	}
	view, err := m.ledger.Read(ctx)
	if err == nil {
		design, err = e.design(view)
	}
	design.Identical = false
	if i := slices.IndexFunc(design.Claims, func(c gate.Claim) bool { return c.Aim == gate.Improve }); err == nil && i >= 0 && e.Purpose == ledger.ForGate {
		design.Claims[i].Bar, err = presentBar(view, e, design.Claims[i].Metric)
	}
	return design, e.budget(), err
}

func presentBar(view *ledger.View, e *Experiment, metric string) (float64, error) {
	campaign, _, err := presentCampaign(view, e, metric)
	if err != nil {
		return 0, err
	}
	tally, err := view.Tally(campaignName(e.Goal.Name, metric, campaign))
	return gate.Bar(tally.Attempts+1, tally.Passes), err
}

// CasesNeeded returns how many held-out cases the experiment would need to
// reach its campaign's present bar, or 0 if it has enough.
func (m *Measurer) CasesNeeded(ctx context.Context, e *Experiment) (int, error) {
	design, _, err := m.Foresee(ctx, e)
	if ok, needed := gate.Reachable(design); err == nil && !ok {
		return max(needed, design.Cases+1), nil
	}
	return 0, err
}
