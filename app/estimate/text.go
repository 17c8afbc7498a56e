package estimate

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"ork/checks/gate"
	"ork/checks/power"
	"ork/checks/report"
	"ork/recipes/plan"
)

// Text writes the estimate for a terminal.
func (v Verdict) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: one verdict on %s\n", report.Line(v.Goal), report.Count(v.Cases, "case"))
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		if v.USD.Source == Free {
			cells = cells[:len(cells)-1]
		}
		fmt.Fprintln(table, "  "+strings.Join(cells, "\t"))
	}
	row("", "trials", "time", "models")
	for i, c := range []Cost{v.Fewest, v.Typical, v.Most} {
		row([]string{"fewest", "typical", "most"}[i], fmt.Sprint(c.Trials), v.Seconds.Time(c.Seconds), v.USD.Dollars(c.USD))
	}
	_ = table.Flush() // a Builder never fails
	for _, section := range []struct {
		label string
		lines []string
	}{{"Cap", append(v.stops(), v.advice()...)}, {"Shows", []string{v.Shows()}}, {"Would help", v.Helps()}, {"Assumes", v.Assumes}} {
		for _, line := range section.lines {
			fmt.Fprintf(&b, "  %s: %s\n", section.label, line)
		}
	}
	return b.String()
}

// Line is the estimate in brief, for just before models are paid for, or hours are.
func (v Verdict) Line() string {
	cost := fmt.Sprintf("typically %s for %s, and at most %s", v.USD.Dollars(v.Typical.USD), report.Count(v.Typical.Trials, "trial"), plan.Dollars(v.Most.USD))
	if v.USD.Source == Bound {
		cost = fmt.Sprintf("an unknown sum for typically %s, and at most %s", report.Count(v.Typical.Trials, "trial"), plan.Dollars(v.Most.USD))
	}
	if v.USD.Source == Free {
		cost = fmt.Sprintf("typically %s for %s, and at most %s", v.Seconds.Time(v.Typical.Seconds), report.Count(v.Typical.Trials, "trial"), report.Seconds(v.Most.Seconds))
	}
	return fmt.Sprintf("%s: a verdict costs %s. %s", report.Line(v.Goal), cost, strings.Join(append(v.advice(), v.Shows()), " "))
}

func (v Verdict) advice() []string {
	if v.AdviceUSD == 0 {
		return nil
	}
	return []string{"A model's advice adds up to " + plan.Dollars(v.AdviceUSD) + " (`advice_usd`)."}
}

// Time words seconds that were worked out from the rate.
func (r Rate) Time(seconds float64) string {
	if r.Source == Bound {
		return "unknown, at most " + report.Seconds(seconds)
	}
	return report.Seconds(seconds)
}

// Dollars words a sum that was worked out from the rate.
func (r Rate) Dollars(usd float64) string {
	if r.Source == Bound {
		return "unknown, at most " + plan.Dollars(usd)
	}
	return plan.Usage{USD: usd, Unpriced: r.Source == Unpriced}.Cost()
}

func (c Cap) String() string {
	switch c.Key {
	case trialsKey:
		return "`" + c.Key + "`"
	case hoursKey:
		return fmt.Sprintf("`%s` (%g)", c.Key, c.Limit)
	default:
		return fmt.Sprintf("`%s` (%s)", c.Key, plan.Dollars(c.Limit))
	}
}

func (v Verdict) stops() []string {
	var lines []string
	if v.Stop != nil {
		lines = append(lines, fmt.Sprintf("%s stops it at %s.", v.Stop, report.Count(v.Most.Trials, "trial")))
	}
	for _, c := range v.Risks {
		each := "costs more than " + plan.Dollars(c.Limit/float64(v.Most.Trials))
		if c.Key == hoursKey {
			each = "takes more than " + report.Seconds(c.Limit*3600/float64(v.Most.Trials))
		}
		lines = append(lines, fmt.Sprintf("%s comes before trial %d if a trial %s.", c, v.Most.Trials, each))
	}
	if len(lines) == 0 {
		return []string{"The gate ends before any cap does."}
	}
	return lines
}

// Shows says in a sentence what the verdict can show.
func (v Verdict) Shows() string {
	it := "It"
	for _, c := range v.Risks {
		if c.Key != hoursKey { // which few trials come near
			it = "If the money lasts, it"
		}
	}
	switch {
	case v.Cases == 0:
		return "No held-out case can be scored, so no change can pass."
	case !v.Possible:
		return "No change can pass, however good it is."
	case v.Metric == "":
		return it + " checks only that the head is as right as the base."
	case v.Claim == gate.Improve && v.Smallest == nil && v.baseScore != nil:
		return fmt.Sprintf("The base scores %.2f, and even a perfect score would %s.", *v.baseScore, seldom("pass", v.atLargest))
	case v.Claim == gate.Improve && v.Smallest == nil:
		return fmt.Sprintf("It can show next to nothing: even a gain in %s of %s would %s.", v.Metric, v.size(v.largest), seldom("pass", v.atLargest))
	case v.Claim == gate.Improve && v.exact:
		return fmt.Sprintf("%s passes any gain in %s of more than %s.", it, v.Metric, v.size(*v.Smallest))
	case v.Claim == gate.Improve:
		return fmt.Sprintf("%s passes a gain in %s of %s or more, %s of the time.", it, v.Metric, v.size(*v.Smallest), percent(power.Chance))
	}
	harmless := fmt.Sprintf("%s passes a harmless change %s of the time", it, percent(v.Unchanged))
	switch {
	case v.Smallest == nil:
		return fmt.Sprintf("%s, and even a loss in %s of %s would %s.", harmless, v.Metric, v.size(v.largest), seldom("fail", v.atLargest))
	case v.exact:
		return fmt.Sprintf("%s, and fails any loss in %s of more than %s.", harmless, v.Metric, v.size(*v.Smallest))
	default:
		return fmt.Sprintf("%s, and fails a loss in %s of %s or more %s of the time.", harmless, v.Metric, v.size(*v.Smallest), percent(power.Chance))
	}
}

// Helps says, a sentence each, what it would take to see more.
func (v Verdict) Helps() []string {
	if len(v.Help) == 0 && v.Claim == gate.Improve && v.Smallest == nil && v.baseScore != nil {
		return []string{"Held-out cases that the base fails would leave more to gain."}
	}
	var lines []string
	for _, h := range v.Help {
		effect := "gain"
		if v.Claim == gate.Guard {
			effect = "loss"
		}
		cases := "no more cases"
		if h.MoreCases > 0 {
			cases = "about " + report.Count(h.MoreCases, "more held-out case")
		}
		line := fmt.Sprintf("Seeing a %s of %s takes %s, and up to %s", effect, v.size(h.Effect), cases, report.Count(h.Trials, "trial"))
		if v.USD.known() {
			line += " (" + v.USD.Dollars(h.USD) + ")"
		} else if v.Seconds.known() {
			line += " (" + v.Seconds.Time(h.Seconds) + ")"
		}
		if len(h.Raise) > 0 {
			line += ": raise `" + strings.Join(h.Raise, "` and `") + "`"
		}
		lines = append(lines, line+".")
	}
	return lines
}

// size writes the size of an effect to the two figures that a simulation supports.
func (v Verdict) size(effect float64) string {
	if v.Absolute {
		return fmt.Sprintf("%.2g", effect)
	}
	return percent(effect)
}

func seldom(verb string, chance float64) string {
	if chance < 0.01 {
		return "hardly ever " + verb
	}
	return verb + " only " + percent(chance) + " of the time"
}

func percent(x float64) string {
	if x < 0.0995 {
		return fmt.Sprintf("%.2g%%", 100*x)
	}
	return fmt.Sprintf("%.0f%%", math.Round(100*x))
}

func (b Basis) assumptions(lead gate.Claim, most Cost) []string {
	lines := []string{}
	add := func(applies bool, format string, args ...any) {
		if applies {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	scored := lead.Kind == gate.NoisyScore || lead.Kind == gate.FixedScore && lead.Aim == gate.Improve
	add(scored && len(b.Noise.Scores) == 0, "Cases pass or fail, range evenly from hard to easy, and the base passes half. `ork calibrate` measures that.")
	add(scored && lead.Kind == gate.FixedScore, "A better change fixes some cases and breaks none.")
	add(lead.Kind == gate.Noisy && len(b.Noise.Ratios[lead.Metric]) == 0, "%s varies by %s from trial to trial. `ork calibrate` measures that.", lead.Metric, percent(power.AssumedSpread))
	add(scored && len(b.Noise.Scores) > 0 || lead.Kind == gate.Noisy && len(b.Noise.Ratios[lead.Metric]) > 0, "%s varies as it did when `ork calibrate` ran.", lead.Metric)
	add(lead.Each && lead.Kind == gate.Noisy && b.Design.Cases > 1, "The gain or loss is on one case alone, and no case has sub-benchmarks.")
	add(lead.Bar > gate.Bar(1, 0), "The bar stays at %.0f, where the campaign's earlier attempts put it.", lead.Bar)
	add(b.USD.Source == Stated, "A trial costs %s, as stated.", plan.Dollars(b.USD.Each))
	add(b.USD.Source == Measured || b.USD.Source == Unpriced, "A trial costs %s, as in the goal's latest attempt.", b.USD.Dollars(b.USD.Each))
	add(b.USD.Source == Bound, "No trial has been priced yet. `runner.usd` caps one at %s.", plan.Dollars(b.USD.Each))
	add(b.Seconds.Source == Measured, "A trial takes %s, as in the goal's latest attempt; one runs at a time, and builds are extra.", report.Seconds(b.Seconds.Each))
	add(b.USD.Source == Expected, "A trial costs %s, which is the recipe's guess.", plan.Dollars(b.USD.Each))
	add(b.USD.Source == Tried, "A trial costs %s, as the one that was tried did.", plan.Dollars(b.USD.Each))
	add(b.Seconds.Source == Expected, "A trial takes %s, which is the recipe's guess, and builds are extra. `ork doctor` times one.", report.Seconds(b.Seconds.Each))
	add(b.Seconds.Source == Budgeted, "A trial takes its whole budget of %s; one runs at a time, and builds and scoring are extra.", report.Seconds(b.Seconds.Each))
	add(b.Seconds.Source == Tried, "A trial takes %s, as the one that was tried did; one runs at a time, and builds are extra.", report.Seconds(b.Seconds.Each))
	add(b.Daily.USD > 0 && most.USD > b.Daily.USD, "It may take days, as work waits at `budget.usd_per_day` (%s).", plan.Dollars(b.Daily.USD))
	add(b.Daily.Hours > 0 && b.Seconds.known() && most.Seconds > 3600*b.Daily.Hours, "It may take days, as work waits at `budget.hours_per_day` (%g).", b.Daily.Hours)
	return lines
}
