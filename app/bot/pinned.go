package bot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/config"
	"ork/recipes/plan"
)

const (
	pinnedTitle = "ork dashboard"
	// How many of each the pinned issue lists.
	shownIterations = 10
	shownWaiting    = 20
	minute          = "2006-01-02 15:04 UTC"
)

// pinnedIssue writes the pinned issue, or "" while no goal has anything to show.
// Others' text goes in lists, never in a table, where a bar would end its span.
func (s *stepping) pinnedIssue(view *ledger.View, goals []string) (string, error) {
	var sections strings.Builder
	for _, name := range goals {
		latest, err := view.Latest(name)
		if err != nil {
			return "", err
		}
		if goal := s.goal(name); latest.Number == 0 && (goal == nil || goal.Schedule == "") {
			continue
		}
		section, err := goalSection(view, name, s.goal(name), s.Measurer.Now())
		if err != nil {
			return "", err
		}
		sections.WriteString(section)
	}
	if sections.Len() == 0 {
		return "", nil
	}
	var budget config.DailyBudget
	if s.config != nil {
		budget = s.config.Budget
	}
	spend, err := spendLine(view, budget, s.Measurer.Now())
	return s.waiting() + sections.String() + spend + "ork edits this issue in place. Comment `/ork help` for its commands, or close the issue to do without it.", err
}

// waiting lists what only a person can move on.
func (s *stepping) waiting() string {
	var lines []string
	if s.config == nil {
		lines = append(lines, "- The default branch has no `"+config.Path+"` that loads. `/ork status` says why.")
	}
	for _, what := range s.failed {
		lines = append(lines, "- ork keeps failing at "+what+". Whoever runs ork can find the cause in its log.")
	}
	for _, p := range s.pulls {
		switch review := p.Review; {
		case p.Running():
		case p.Ours && (p.Proven() || p.Waived):
			lines = append(lines, fmt.Sprintf("- #%d waits to be merged: %s.", p.Number, review.Headline()))
		case p.Ours || review.Reason == gate.NotAsked && !p.Waived:
			lines = append(lines, fmt.Sprintf("- #%d is %s: %s. %s", p.Number, review.State, review.Headline(), review.Next))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	if len(lines) > shownWaiting {
		lines = append(lines[:shownWaiting], fmt.Sprintf("- and %d more", len(lines)-shownWaiting))
	}
	return "## Waiting for a person\n\n" + strings.Join(lines, "\n") + "\n\n"
}

// goalSection shows one goal, whose config is nil if the default branch lacks it.
func goalSection(view *ledger.View, name string, goal *config.Goal, now time.Time) (string, error) {
	record, err := view.Goal(name)
	if err != nil {
		return "", err
	}
	iterations, err := view.Iterations(name, shownIterations)
	var b strings.Builder
	fmt.Fprintf(&b, "## %s\n\n", name)
	if len(iterations) > 0 {
		b.WriteString(gainLine(record) + "\n\n")
	}
	b.WriteString(stateLine(name, record, goal, now) + "\n\n")
	for _, it := range slices.Backward(iterations) {
		b.WriteString(iterationLine(it) + "\n")
	}
	return b.String() + "\n", err
}

// gainLine is the headline: what held on cases that nothing was chosen by.
// The gate's own figures are those of winners, and so run high.
func gainLine(record ledger.Goal) string {
	total := record.Total
	switch {
	case total == nil:
		return "**No gain has been shown to hold yet.**"
	case total.Cases == 0:
		return "**No total is quoted,** since the goal has no reserve cases to measure one on."
	}
	basis := fmt.Sprintf("on %s, from %s to %s", report.Count(total.Cases, "reserve case"), total.Start, total.Head)
	if len(record.Unsummed) > 0 || record.Summing != nil {
		basis += ". Later merges are not in this yet"
	}
	if total.State == gate.Passed {
		return fmt.Sprintf("**Gain that held: %s,** %s.", total.Effect, basis)
	}
	return fmt.Sprintf("**No gain is shown to hold:** %s (%s), %s.", total.Headline, cmp.Or(total.Effect, string(total.Reason)), basis)
}

func stateLine(name string, record ledger.Goal, goal *config.Goal, now time.Time) string {
	resume := " `/ork resume " + name + "` ends that."
	switch pause := record.Pause; {
	case pause != nil && pause.By != "":
		return "Paused by " + report.Code(pause.By) + "." + resume
	case pause != nil:
		return "It has paused itself: " + report.Passage(pause.Why) + "." + resume
	case goal == nil:
		return "The default branch no longer has this goal."
	case goal.Schedule == "":
		if _, improves := goal.Improves(); !improves {
			return "It only guards."
		}
		return "It has no `schedule`. `/ork improve " + name + "` runs an iteration."
	case record.Ticked.IsZero():
		return "Its schedule is about to start."
	case !goal.Schedule.Next(record.Ticked).After(now):
		return "The next iteration is due, and begins once the last has ended, with its recheck and any revert."
	}
	line := "The next iteration is due at " + goal.Schedule.Next(record.Ticked).Format(minute) + "."
	if record.Idle != "" {
		line += " The last was not begun: " + report.Passage(record.Idle)
	}
	return line
}

func iterationLine(it ledger.Iteration) string {
	parts := []string{string(it.Stage)}
	switch {
	case it.Stage == ledger.Empty:
		parts[0] = "found nothing worth a pull request"
	case it.Stage == ledger.Rejected && it.State != "" && it.State != gate.Passed:
		parts[0] += " (`" + string(it.Reason) + "`)"
	}
	for _, check := range []struct {
		outcome *ledger.Outcome
		where   string
	}{{it.Recheck, "on fresh seeds"}, {it.Reserve, "on reserve cases"}} {
		if o := check.outcome; o != nil {
			words := map[gate.State]string{gate.Passed: "held", gate.Failed: "did not hold", gate.Unmeasured: "undecided"}[o.State]
			parts = append(parts, fmt.Sprintf("%s %s (%s)", words, check.where, cmp.Or(o.Effect, o.Headline)))
		}
	}
	if undo := it.Undo; undo != nil && undo.Note != "" {
		parts = append(parts, "not reverted: "+report.Passage(undo.Note))
	} else if undo != nil && undo.Pull != 0 {
		parts = append(parts, fmt.Sprintf("see #%d", undo.Pull))
	}
	if it.Blocked != "" && it.Stage != ledger.Reverted {
		parts = append(parts, report.Passage(it.Blocked))
	}
	for _, text := range []string{it.Hypothesis, it.Note, it.Cut} {
		if text != "" {
			parts = append(parts, report.Code(text))
		}
	}
	name := "`" + it.Name() + "`"
	if it.Pull != 0 {
		name += fmt.Sprintf(" (#%d)", it.Pull)
	}
	return "- " + name + ": " + strings.Join(parts, "; ")
}

func spendLine(view *ledger.View, budget config.DailyBudget, now time.Time) (string, error) {
	const days = 30
	var today ledger.Spend
	var all float64
	var models plan.Usage
	for ago := days - 1; ago >= 0; ago-- {
		spend, err := view.Spend(now.AddDate(0, 0, -ago))
		if err != nil {
			return "", err
		}
		today, all, models = spend, all+spend.Seconds, models.Plus(plan.Usage{USD: spend.USD, Unpriced: spend.Unpriced})
	}
	limit := "There is no `budget.hours_per_day`."
	if most := budget.Hours * 3600; most > 0 {
		if limit = "The cap is " + report.Seconds(most) + " a day."; today.Seconds >= most {
			limit += " Work waits until midnight UTC."
		}
	}
	text := fmt.Sprintf("## Spend\n\nRunner time: %s today (UTC), and %s in %d days. %s\n\n", report.Seconds(today.Seconds), report.Seconds(all), days, limit)
	if models.USD == 0 {
		return text, nil
	}
	if limit = "There is no `budget.usd_per_day`."; budget.USD > 0 {
		limit = "The cap is " + plan.Dollars(budget.USD) + " a day."
	}
	return text + fmt.Sprintf("Models, with what running jobs may yet spend: %s today, and %s in %d days. %s\n\n",
		plan.Usage{USD: today.USD, Unpriced: today.Unpriced}.Cost(), models.Cost(), days, limit), nil
}
