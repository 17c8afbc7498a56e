package rsi

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ork/app/ledger"
	"ork/checks/compound"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/plan"
)

// Defaults is the order of one who says nothing: the paper's own experiment.
func Defaults() ledger.RSIOrder {
	return ledger.RSIOrder{Generations: 2, Steps: 3, Replicates: 1, Tokens: 2_000_000}
}

// Plan is what a run would do and cost. Its JSON's field names are a contract.
type Plan struct {
	Run         int    `json:"run"`
	Goal        string `json:"goal"`
	Model       string `json:"improver_model"`
	Generations int    `json:"generations"`
	Steps       int    `json:"steps"`
	Replicates  int    `json:"replicates"`
	Done        int    `json:"replicates_done"` // by earlier calls
	Fewest      int    `json:"fewest_replicates"`
	// Searches and Trials are for the replicates that are not done.
	Searches int `json:"searches"`
	Trials   int `json:"trials"`
	// A step is capped by both.
	StepTokens int64   `json:"step_tokens"`
	StepUSD    float64 `json:"step_usd"`
	// TrialsUSD goes by the goal's latest attempt, and is nil if there has been none.
	TrialsUSD *float64 `json:"trials_usd"`
	WorstUSD  float64  `json:"worst_usd"` // if everything ran to its own cap
	MostUSD   float64  `json:"most_usd"`  // the cap on the run
	SpentUSD  float64  `json:"spent_usd"` // of that

	// Daily is the budget of the commit that was asked about, which may be newer than the run's.
	Daily config.DailyBudget `json:"-"`

	order    ledger.RSIOrder
	question string
}

// Plan checks an order, and estimates it. It runs and writes nothing.
func (l *Lab) Plan(ctx context.Context, order ledger.RSIOrder) (Plan, error) {
	if err := check(order); err != nil {
		return Plan{}, err
	}
	s, err := l.setUp(ctx, order)
	if err != nil {
		return Plan{}, err
	}
	order.Goal = s.goal.Name
	p := Plan{Goal: order.Goal, Model: s.agent.Model, Generations: order.Generations, Steps: order.Steps, StepTokens: order.Tokens, StepUSD: s.agent.USD, Daily: s.rules.Config.Budget, order: order}
	if p.question, err = s.question(order); err != nil {
		return Plan{}, err
	}
	view, err := l.Ledger.Read(ctx)
	if err != nil {
		return Plan{}, err
	}
	record, err := p.record(view)
	if err != nil {
		return Plan{}, err
	}
	tab, err := view.Tab(record.Scope())
	if err != nil {
		return Plan{}, err
	}
	p.Run, p.Replicates, p.Done, p.Fewest, p.SpentUSD = record.Number, record.Replicates, record.Complete, compound.Fewest(record.Bar), tab.Usage.USD
	pace, known, err := view.Pace(order.Goal)
	if p.estimate(s); known && !pace.Unpriced {
		p.TrialsUSD = new(pace.USD / 2 * float64(p.Trials))
	}
	if order.USD == 0 { // a run that was killed may hold dollars for replicates that are no longer asked for
		p.MostUSD += tab.Held
	}
	if p.Daily.USD > 0 && p.Daily.USD < p.StepUSD {
		return Plan{}, refuse("one step may spend %s, which is more than `budget.usd_per_day`; raise that, or lower the proposer's `usd`", plan.Dollars(p.StepUSD))
	}
	if p.order.USD = p.MostUSD; p.MostUSD < p.StepUSD {
		return Plan{}, refuse("one step may spend %s, which is more than the run's cap of %s; raise that, or lower the proposer's `usd`", plan.Dollars(p.StepUSD), plan.Dollars(p.MostUSD))
	}
	return p, err
}

func check(o ledger.RSIOrder) error {
	for _, n := range []struct {
		name             string
		value, low, high int64
	}{
		{"generations", int64(o.Generations), 1, 20}, {"steps", int64(o.Steps), 1, 1000},
		{"replicates", int64(o.Replicates), 1, 200}, {"tokens", o.Tokens, 100, 1e10},
	} {
		if n.value < n.low || n.value > n.high {
			return refuse("%s is %d, but must be from %d to %d", n.name, n.value, n.low, n.high)
		}
	}
	if !(o.USD >= 0 && o.USD < 1e9) {
		return refuse("usd must be a number of dollars above 0")
	}
	return nil
}

// question leaves out the commit, so that a push to other files keeps what was paid for.
func (s *setup) question(o ledger.RSIOrder) (string, error) {
	parts := []string{o.Goal, s.agent.Model, string(s.first.Files.Digest()), fmt.Sprint(o.Generations, o.Steps, o.Tokens, s.agent.USD, s.benchmarks(s.cases.Heldout))}
	for _, purpose := range []ledger.Purpose{ledger.ForTraining, ledger.ForTesting} {
		inputs, err := s.experiment(purpose, s.base).Inputs()
		if parts = append(parts, inputs); err != nil {
			return "", err
		}
	}
	return ledger.Hash(parts...), nil
}

// record returns the run as the plan would leave it: an earlier one, or else a new one.
func (p Plan) record(view *ledger.View) (ledger.RSI, error) {
	all, err := view.RSIs()
	record := ledger.RSI{Number: len(all) + 1, RSIOrder: p.order, Question: p.question}
	if i := slices.IndexFunc(all, func(r ledger.RSI) bool { return r.Question == p.question }); i >= 0 {
		record = all[i]
		record.Replicates, record.USD, record.Request = max(record.Complete, p.order.Replicates), p.order.USD, p.order.Request
	}
	// Each other run that had its chance to pass, and did not, raises the bar.
	misses := slices.DeleteFunc(all, func(r ledger.RSI) bool {
		return r.Number == record.Number || r.Goal != record.Goal || r.State == gate.Passed || r.Complete < compound.Fewest(gate.Bar(1, 0))
	})
	if record.State != gate.Passed {
		record.Bar = max(record.Bar, gate.Bar(1+len(misses), 0))
	}
	return record, err
}

func (p *Plan) estimate(s *setup) {
	left, searches := p.Replicates-p.Done, p.Generations
	for g := range p.Generations {
		if s.controlled(g) {
			searches++
		}
	}
	p.Searches = left * searches
	p.Trials = left*(len(s.cases.Train)+len(s.cases.Heldout)) + p.Searches*(p.Steps*len(s.cases.Train)+len(s.cases.Heldout))
	p.WorstUSD = float64(p.Searches*p.Steps)*p.StepUSD + float64(p.Trials)*s.goal.Runner.TrialUSD()
	if p.MostUSD = p.order.USD; p.MostUSD == 0 { // each search gets what an iteration would, and each baseline a verdict's
		p.MostUSD = max(p.StepUSD, float64(p.Replicates)*(float64(searches)*(p.StepUSD+s.goal.AttemptUSD())+s.goal.AttemptUSD()))
	}
}

// Text words the plan, for a terminal or for Markdown.
func (p Plan) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "RSI run %d on `%s`: %s of %s, in %s", p.Run, p.Goal, report.Count(p.Generations, "generation"), report.Count(p.Steps, "step"), report.Count(p.Replicates, "replicate"))
	if p.Done > 0 {
		fmt.Fprintf(&b, ", of which it has done %d", p.Done)
	}
	fmt.Fprintf(&b, ".\n- To do, with the control arm: %s by an improver, and up to %s.\n", report.Count(p.Searches*p.Steps, "step"), report.Count(p.Trials, "trial"))
	fmt.Fprintf(&b, "- A step stops at %d tokens or %s.", p.StepTokens, plan.Dollars(p.StepUSD))
	if p.TrialsUSD != nil {
		fmt.Fprintf(&b, " Going by the goal's last attempt, the trials will cost %s.", plan.Dollars(*p.TrialsUSD))
	}
	fmt.Fprintf(&b, " If each step and trial ran to its own cap, that would be %s.\n- The run stops at %s", plan.Dollars(p.WorstUSD), plan.Dollars(p.MostUSD))
	if p.SpentUSD > 0 {
		fmt.Fprintf(&b, ", of which it has spent %s", plan.Dollars(p.SpentUSD))
	}
	b.WriteString(".")
	if p.Replicates < p.Fewest {
		fmt.Fprintf(&b, "\n- It can't show a better improver: that takes at least %d replicates. More can be added later.", p.Fewest)
	}
	return b.String()
}
