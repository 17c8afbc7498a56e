package report

import (
	"fmt"
	"strings"

	"ork/checks/gate"
	"ork/recipes/plan"
)

// Headline says in a few words what the review found.
func (r Review) Headline() string { return r.Decider().Headline() }

// Headline says in a few words what was found for the goal.
func (g Goal) Headline() string {
	if words, _, applies := g.overruled(Venue{}); applies {
		return words
	}
	if g.Totals != nil && g.Totals.State != gate.Passed {
		return "since the campaign's start, " + g.Totals.Headline()
	}
	if words, known := g.unsound(); known {
		return words.headline
	}
	m, known := g.decider()
	if known && m.Effect != nil {
		switch {
		case g.Reason == gate.Improved:
			if words, applies := m.gained(); applies {
				return words
			}
			return m.Name + " is " + m.change()
		case g.Reason == gate.NoGain && m.High != nil && *m.High < 0:
			return m.Name + " is " + m.change()
		case g.Reason == gate.NoGain:
			return fmt.Sprintf("%s is not better by more than %s", m.Name, m.size(m.Margin))
		case g.Reason == gate.Regression && len(m.Worse) > 0:
			return fmt.Sprintf("%s is worse on %s", m.Name, Count(len(m.Worse), "case"))
		case g.Reason == gate.Regression:
			return fmt.Sprintf("%s is %s, beyond its tolerance of %s", m.Name, m.change(), m.size(m.Margin))
		}
	}
	if g.FailsTests() {
		return "the head does not pass the base's tests"
	}
	return headline(g.Reason)
}

// FailsTests reports whether the head was found wrong before any trial.
func (g Goal) FailsTests() bool {
	return g.Reason == gate.WrongOutput && len(g.Wrong) == 0 && g.Evidence != nil && g.Evidence.Trials == 0
}

func headline(reason gate.Reason) string {
	return map[gate.Reason]string{
		gate.Improved:         "the head is better",
		gate.Held:             "nothing got worse",
		gate.Identical:        "both sides have the same content",
		gate.Unaffected:       "no goal depends on what changed",
		gate.NoGain:           "the head is not better",
		gate.Regression:       "the head is worse",
		gate.Budget:           "the budget ran out before the evidence was clear",
		gate.TooFewCases:      "there are too few cases to prove this",
		gate.NoSign:           "there is no sign of a gain",
		gate.Missing:          "too many trials gave no number",
		gate.NotDeterministic: "a metric declared deterministic gave different numbers",
		gate.WrongOutput:      "the head gets a case wrong that the base gets right",
		gate.BaseBroken:       "the base itself does not work",
		gate.Flaky:            "the base is too flaky to tell whether the head is right",
		gate.VerifierError:    "the verifier or the config does not work",
		gate.OutOfScope:       "the change is outside what it may touch",
		gate.Conflict:         "the head does not merge into the base",
		gate.BuildFailed:      "the head does not build",
		gate.NoRunner:         "no runner could measure this",
		gate.Unreachable:      "the cases could not be fetched",
		gate.NotAsked:         "nobody has asked for this to be measured",
		gate.Waived:           "a maintainer has waived the gate",
		gate.ExactRevert:      "this exactly reverts an iteration",
		gate.LedgerLost:       "the ledger was deleted or rewound",
		gate.Ungraded:         "no held-out case has an assertion that can be scored",
		gate.Advice:           "this is a model's advice, which decides nothing",
		gate.Sound:            "the head's code or the reference passes the new cases, and a no-op fails them",
		gate.Scored:           "this scored one harness for `ork rsi`, and decides nothing",
		gate.Hackable:         "a command that does nothing passes",
	}[reason]
}

type unsoundWords struct{ headline, next string }

// unsound words a failure of soundness, in which there is no base to speak of.
func (g Goal) unsound() (unsoundWords, bool) {
	if g.Soundness == nil || g.Soundness.State != gate.Failed {
		return unsoundWords{}, false
	}
	words, known := map[gate.Reason]unsoundWords{
		gate.Hackable:      {headline(gate.Hackable), "Make the verifier, or the listed cases' answers, reject an empty output."},
		gate.WrongOutput:   {"the head's own code fails its cases", "Correct the listed cases, the verifier or the code."},
		gate.VerifierError: {"the head's verifier breaks on the head's own code", "Mend the verifier on the listed cases."},
	}[g.Soundness.Reason]
	return words, known
}

// Venue words the steps that differ between a terminal and a pull request.
type Venue struct {
	// Hosted is set where verdicts become checks that people can overrule. In a clone
	// they are only printed, whatever `people` says.
	Hosted bool

	Again string // how to ask for more evidence, as an order
	Merge string // what to do with a change that passed, as a sentence
	Guard string // how to claim only that nothing is worse, as a sentence, if there is a way
	Waive string // how to overrule a failure, as a sentence, if there is a way
	// Attack is how to set the red team on a change, as an order.
	Attack string
}

// NextStep names a step that a person can take.
func (r Review) NextStep(v Venue) string { return r.Decider().NextStep(v) }

// NextStep names a step that a person can take about the goal.
func (g Goal) NextStep(v Venue) string {
	if g.State == gate.Passed {
		return v.Merge
	}
	if g.Reason == gate.Conflict || g.Reason == gate.NotAsked || g.Reason == gate.LedgerLost {
		return g.remedy(v)
	}
	return strings.TrimSpace(g.remedy(v) + " " + v.Waive)
}

func (g Goal) remedy(v Venue) string {
	if _, next, applies := g.overruled(v); applies {
		return next
	}
	if g.FailsTests() {
		return "Fix the head or, if the tests should change, change them along with the code. If a test is flaky, " + v.Again + "."
	}
	if words, known := g.unsound(); known {
		return words.next
	}
	if g.Totals != nil && g.Totals.State == gate.Failed {
		return "Earlier wins have used up this tolerance: win some of it back, or widen the guard in .github/ork.yml."
	}
	if g.Totals != nil && g.Totals.Reason == gate.BaseBroken {
		return "In case the cause has passed, " + v.Again + ". If the start still fails, totals start again from the base."
	}
	switch g.Reason {
	case gate.Identical:
		return "Change a file that the goal watches."
	case gate.NoGain:
		return strings.TrimSpace("Try another idea. " + v.Guard)
	case gate.Regression:
		return "Fix the regression or, if it is worth its price, widen the guard in .github/ork.yml first."
	case gate.WrongOutput:
		return "Fix the head on the cases listed. If their answers should change, change them along with the code."
	case gate.OutOfScope:
		return "Take the listed files out of the change, or make it a person's change, held to the guard claim."
	case gate.Conflict:
		return "Merge the base into the branch and resolve the conflict."
	case gate.BuildFailed:
		return "Fix the build. If the cause has passed, " + v.Again + "."
	case gate.TooFewCases:
		return "Add held-out cases. If the cases are the whole specification, say `generalize: false` on the metric."
	case gate.Ungraded:
		return "Give held-out cases an assertion that a program can check, such as `contains`, or approve their drafts by renaming `draft` to `assert`."
	case gate.NotDeterministic:
		return "Remove `deterministic` from the metric, or " + v.Again + ": ork treats it as noisy from now on."
	case gate.BaseBroken, gate.VerifierError, gate.NoRunner, gate.Unreachable:
		return "Mend the cause shown here, then " + v.Again + "."
	case gate.Flaky:
		return "Make the listed cases reliable on the base, or list `score` as a guarded metric."
	case gate.LedgerLost:
		return "Restore the branch ork-ledger, or have a maintainer give the command shown here."
	case gate.NotAsked:
		return "Someone with write access can " + v.Again + "."
	}
	if g.Final {
		return "More trials can't settle this: add held-out cases, or try a larger change."
	}
	return "To add to the same evidence, " + v.Again + "." + g.estimate()
}

func (g Goal) estimate() string {
	m, known := g.decider()
	switch {
	case !known || m.More == 0:
		return ""
	case m.MoreIfReal > m.More:
		return fmt.Sprintf(" It may take about %d more trials, perhaps %d, if the effect is real.", m.More, m.MoreIfReal)
	default:
		return fmt.Sprintf(" It may take about %d more trials, if the effect is real.", m.More)
	}
}

// Summary says what the goal's numbers speak of and how they were had.
func (e Evidence) Summary() string {
	if e.Trials == 0 {
		return fmt.Sprintf("No trials; attempt %.8s.", e.Attempt)
	}
	cases := "on these " + Count(e.Cases, strings.Replace(e.Split, "heldout", "held-out", 1)+" case")
	switch {
	case e.Split == "none":
		cases = "with no cases, so nothing is held out"
	case e.Split == "all":
		cases = "on " + Count(e.Cases, "new or regraded case")
	case e.Cases == 1:
		cases = strings.Replace(cases, "these", "this", 1)
	}
	took := Seconds(e.Seconds)
	if e.Usage != (plan.Usage{}) {
		took += " and " + e.Usage.Cost()
	}
	return fmt.Sprintf("%s in %s, %s; %s; sandbox: %s; attempt %.8s.",
		Count(e.Trials, "trial"), Count(e.Rounds, "round"), cases, took, e.Sandbox, e.Attempt)
}

// CaseLines returns the goal's lists of cases, each with its label. show makes an id safe.
func (g Goal) CaseLines(show func(string) string) (lines []string) {
	lists := []caseList{{"Wrong on the head alone", g.Wrong}, {"Flaky on the base", g.Flaky}}
	if g.Evidence != nil && g.Evidence.Split == "all" {
		lists[0].label, lists[1].label = "Unsound", "Flaky"
	}
	for _, m := range g.Metrics {
		lists = append(lists, caseList{"Worse in " + m.Name, m.Worse})
	}
	for _, l := range lists {
		if len(l.ids) > 0 {
			lines = append(lines, l.line(show))
		}
	}
	return lines
}

type caseList struct {
	label string
	ids   []string
}

func (l caseList) line(show func(string) string) string {
	const most = 10
	var shown []string
	for _, id := range l.ids[:min(len(l.ids), most)] {
		shown = append(shown, show(id))
	}
	if len(l.ids) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(l.ids)-most))
	}
	return l.label + ": " + strings.Join(shown, ", ")
}

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
