package improve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ork/app/estimate"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/plan"
)

// Forecast is what one iteration may take. Its JSON's field names are a contract.
type Forecast struct {
	Goal string `json:"goal"`
	// Candidates is how many the search makes at most, and Trials what it runs on train cases.
	Candidates int `json:"candidates"`
	Trials     int `json:"search_trials"`
	// These are caps, and are 0 where no model is called.
	SearchUSD float64 `json:"search_usd"`
	CriticUSD float64 `json:"critic_usd"`
	// MostUSD adds the verdict's cap, and allows for an answer to the critic.
	MostUSD  float64          `json:"most_usd"`
	DailyUSD float64          `json:"usd_per_day"`
	Verdict  estimate.Verdict `json:"verdict"`
}

// Forecast estimates a goal's next iteration. It runs and writes nothing.
func (im *Improver) Forecast(ctx context.Context, goal string) (Forecast, error) {
	_, tip, err := im.trunk(ctx)
	if err != nil {
		return Forecast{}, err
	}
	s, err := im.newSearch(ctx, ledger.Iteration{Goal: goal, Base: tip})
	if err != nil {
		return Forecast{}, err
	}
	set, err := s.rules.Cases(s.goal)
	if err != nil {
		return Forecast{}, err
	}
	proposer := s.goal.Proposer
	f := Forecast{Goal: goal, Candidates: s.settings().Steps, DailyUSD: s.rules.Config.Budget.USD}
	if proposer.Tune != nil {
		settings, err := s.untried()
		if f.Candidates = len(settings); err != nil {
			return Forecast{}, err
		}
	}
	if len(set.Train) > 0 && (searches(proposer) || f.Candidates > 1) {
		f.Trials = f.Candidates * trialsFor(s.goal, len(set.Train))
	}
	if hasBaseline(s.goal) {
		f.Trials += 2 * len(set.Train)
	}
	if proposer.Model != "" || len(s.goal.Runner.Models) > 0 {
		f.SearchUSD = proposer.Cap()
	}
	if critic := s.rules.Config.Agents["critic"]; critic.Model != "" {
		f.CriticUSD = critic.Cap()
	}
	view, err := im.Ledger.Read(ctx)
	if err == nil {
		f.Verdict, err = estimate.Of(ctx, im.Measurer, view, s.gateExperiment())
	}
	judging := s.goal.AttemptUSD() + f.Verdict.AdviceUSD + f.CriticUSD
	if slices.ContainsFunc(s.goal.Metrics, config.Metric.Drifts) {
		judging += 2 * s.goal.AttemptUSD() // for guards against the campaign's start
	}
	if f.MostUSD = f.SearchUSD + judging; proposer.Tune == nil {
		f.MostUSD += judging
	}
	return f, err
}

// gateExperiment stands for the one that will decide the candidate.
func (s *search) gateExperiment() *measure.Experiment {
	return &measure.Experiment{Rules: s.rules, Goal: s.goal, Base: s.base, Head: s.base, Aim: gate.Improve, Purpose: ledger.ForGate}
}

// Caps says in a line what an iteration can spend on models, or "" if nothing.
func (f Forecast) Caps() string {
	if f.MostUSD == 0 {
		return ""
	}
	daily := "There is no `budget.usd_per_day`."
	if f.DailyUSD > 0 {
		daily = "A day's cap is " + plan.Dollars(f.DailyUSD) + "."
	}
	return fmt.Sprintf("An iteration spends at most %s on models for this goal, %s of it on the search. %s", plan.Dollars(f.MostUSD), plan.Dollars(f.SearchUSD), daily)
}

// Text writes the forecast for a terminal.
func (f Forecast) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "== %s\nThe search makes up to %s, and runs up to %s on train cases", f.Goal, report.Count(f.Candidates, "candidate"), report.Count(f.Trials, "trial"))
	if rate := f.Verdict.USD; f.Trials > 0 && (rate.Source == estimate.Measured || rate.Source == estimate.Stated) {
		usd := float64(f.Trials) * rate.Each
		if fmt.Fprintf(&b, ", which cost about %s", plan.Dollars(usd)); usd > f.SearchUSD {
			b.WriteString(": its cap will cut it short")
		}
	}
	fmt.Fprintf(&b, ".\n%s\n\n%s\n", cmp.Or(f.Caps(), "No model is called."), f.Verdict.Text())
	return b.String()
}
