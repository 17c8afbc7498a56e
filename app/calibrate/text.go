package calibrate

import (
	"fmt"
	"slices"
	"strings"

	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/plan"
)

// Text writes a final report for a terminal.
func (r Report) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s (%s): %s\n", r.State, r.Reason, r.headline())
	for line := range strings.Lines(r.Detail) {
		fmt.Fprintln(&b, "  | "+strings.TrimSuffix(line, "\n"))
	}
	for _, s := range r.sections() {
		fmt.Fprintf(&b, "\n  %s\n    %s\n", s.title, strings.Join(s.lines, "\n    "))
	}
	fmt.Fprintf(&b, "\n%s\nNext: %s\n", r.footer(), r.Next)
	return report.Plain(b.String())
}

// Markdown writes the report for a comment. One that is not final changes only when
// a control ends.
func (r Report) Markdown() string {
	var b strings.Builder
	if r.State == "" {
		fmt.Fprintf(&b, "Calibrating `%s`. These figures are not yet a verdict.\n\n", r.Goal)
	} else {
		fmt.Fprintf(&b, "**%s** (`%s`): %s.\n\n**Next:** %s\n\n%s", r.State, r.Reason, r.headline(), r.Next, report.Block(r.Detail))
	}
	for _, s := range r.sections() {
		fmt.Fprintf(&b, "### %s\n\n- %s\n\n", s.title, strings.Join(s.lines, "\n- "))
	}
	return b.String() + r.footer() + "\n"
}

func (r Report) headline() string {
	switch r.Reason {
	case gate.Sound:
		return "the gate of " + r.Goal + " did right by its controls"
	case Blind:
		return "the gate of " + r.Goal + " let a degraded copy through"
	case PromotesNoise:
		return "the gate of " + r.Goal + " promotes unchanged copies more than 1 time in 20"
	case BlamesNoise:
		return "the gate of " + r.Goal + " fails unchanged copies as worse more than 1 time in 20"
	case Untested:
		return "no copy that is really worse has tried the gate"
	case TooFewRuns:
		return fmt.Sprintf("a pass takes at least %d unchanged copies", leastRuns)
	}
	if r.cutDecides() {
		return "the cap cut the calibration short"
	}
	return report.Goal{State: r.State, Reason: r.Reason}.Headline()
}

// cutDecides reports whether it is for the request's cap, and not the goal's own
// budget, that there is no verdict.
func (r Report) cutDecides() bool {
	return r.Reason == gate.Budget && r.CutShort && (r.Sees == nil || r.Sees.Possible) &&
		!slices.ContainsFunc(r.Degraded, func(d Degraded) bool { return d.Outcome == Undecided && !d.cut })
}

type section struct {
	title string
	lines []string
}

func (r Report) sections() []section {
	degraded := section{title: "Degraded copies, on held-out cases"}
	if r.Split == "none" {
		degraded.title = "Degraded copies, with no cases to hold out"
	}
	for _, d := range r.Degraded {
		degraded.lines = append(degraded.lines, d.line())
	}
	all := []section{{"Unchanged copies", r.Unchanged.lines()}, degraded}
	if r.Sees != nil {
		lines := append([]string{r.Sees.Shows()}, r.Sees.Helps()...)
		if len(lines) == 1 && r.Sees.Smallest != nil {
			lines = append(lines, "More cases or a larger budget would hardly lower that.")
		}
		all = append(all, section{"What a verdict can see, at this noise", lines})
	}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.lines) == 0 })
}

func (u Unchanged) lines() []string {
	if u.Runs == 0 {
		return nil
	}
	of := func(rate Rate, verb string) string {
		return fmt.Sprintf("%d of %d %s, so the true rate is between %.0f%% and %.0f%%.", rate.Count, u.Runs, verb, 100*rate.Low, 100*rate.High)
	}
	wrong, lines := u.Passed, []string{of(u.Passed, "promoted")}
	if u.Claim == gate.Guard {
		wrong, lines = u.Blamed, []string{fmt.Sprintf("The goal only guards, so it promotes nothing. %d of %d passed, as they should.", u.Passed.Count, u.Runs)}
	}
	if u.Claim == gate.Guard || u.Blamed.Count > 0 {
		lines = append(lines, of(u.Blamed, "failed as worse"))
	}
	if wrong.Low <= allowed && wrong.High > allowed {
		lines = append(lines, "A sound gate stays within 5%. This many runs would expose one far above that, but can't prove the 5%.")
	}
	if u.Earlier > 0 {
		lines = append(lines, fmt.Sprintf("Earlier calibrations of the same base, cases and budget ran %d of them.", u.Earlier))
	}
	return lines
}

func (d Degraded) line() string {
	v := d.Verdict
	found := map[Outcome]string{
		Caught:      "caught: the gate failed it",
		Missed:      "MISSED: the gate passed it",
		Undecided:   "not caught: the gate came to no verdict, as it might for a good change",
		NotDegraded: "not caught: it measured no worse than the base, so there was nothing to catch",
		Broken:      "not caught: it broke, or failed for something other than its damage",
	}[d.Outcome]
	if d.cut {
		found = "not caught yet: the cap stopped it"
	}
	facts := []string{string(v.Reason)}
	for _, m := range v.Metrics {
		if m.Effect != nil {
			facts = append(facts, m.Name+" "+m.Signed(m.Effect))
		}
	}
	if v.Evidence != nil {
		facts = append(facts, report.Count(v.Evidence.Trials, "trial"), fmt.Sprintf("attempt %.8s", v.Evidence.Attempt))
	}
	return fmt.Sprintf("One that %s was %s (%s).", d.How, found, strings.Join(facts, ", "))
}

func (r Report) footer() string {
	took := report.Seconds(r.Spent.Seconds)
	if r.request.USD > 0 {
		took += " and " + plan.Usage{USD: r.Spent.USD, Unpriced: r.Unpriced}.Cost()
	}
	footer := fmt.Sprintf("Base %.8s; %s in %s. The campaign's bar is as it was.", r.Base, report.Count(r.Spent.Trials, "trial"), took)
	if r.CutShort {
		footer += fmt.Sprintf(" The cap of %s cut this short.", plan.Dollars(r.request.USD))
	}
	return footer
}

// Advise sets Next to a step that a person can take. again says how to ask again
// where they are, as an order.
func (r *Report) Advise(again string) {
	switch {
	case r.State == gate.Passed && r.Sees.Metric != "" && r.Sees.Smallest == nil:
		r.Next = "The gate is sound, but sees too little to be of much use. Give it the budget or the cases that this report names."
	case r.State == gate.Passed:
		r.Next = "Nothing needs mending. To narrow the interval, " + again + ": it adds to the same evidence."
	case r.Reason == Blind && r.request.Degraded != "":
		r.Next = "If that commit is really worse, add held-out cases or checks that show it, or tighten the guard, then " + again + "."
	case r.Reason == Blind:
		r.Next = "Make the verifier, or the held-out cases, tell a wrong answer from a right one, then " + again + ". Until then, trust no pass of this goal."
	case r.State == gate.Failed:
		r.Next = "Find what makes the two sides differ, such as state that outlasts a trial or a metric wrongly declared `deterministic`. `ork log` has each copy's trials. Until then, trust no verdict of this goal."
	case r.Reason == Untested:
		r.Next = "Name a commit that works, and that you know to be worse: `ork calibrate --degraded REF`."
	case r.Reason == TooFewRuns:
		r.Next = "To add to the same evidence, " + again + "."
	case r.cutDecides():
		r.Next = "To go on from here under a new cap, " + again + "."
	case r.Reason == gate.Budget:
		r.Next = "Raise the goal's `budget` in " + config.Path + ". Asking again under the same one would leave these verdicts as they are."
	case r.Reason == gate.NotDeterministic:
		r.Next = "Remove `deterministic` from the metric, then " + again + "."
	default:
		cause := r.cause
		cause.State, cause.Reason = r.State, r.Reason
		r.Next = cause.NextStep(report.Venue{Again: again})
	}
}
