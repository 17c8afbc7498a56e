package web

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/plan"
)

// keyStart is enough of a key to look one up by, as reports print it.
var keyStart = regexp.MustCompile(`^[0-9a-f]{8,32}$`)

func (r *request) attemptPage(ctx context.Context, prefix string) (page, error) {
	if !keyStart.MatchString(prefix) {
		return page{}, errNoPage
	}
	keys, err := r.view.Keys(prefix)
	if len(keys) != 1 {
		return page{}, cmp.Or(err, errNoPage)
	}
	t, err := measure.Retrace(r.view, keys[0], mostLooks)
	if err != nil {
		return page{}, err
	}
	// The headline counts the cases that it does not name.
	detailed, words := r.HeldOut || !holdsOut(t.Attempt), headline(t)
	if !detailed {
		t = sumsOf(t)
	}
	change, err := r.changeOf(ctx, t.Attempt)
	if err != nil {
		return page{}, err
	}
	review, err := r.reviewOf(ctx, t.Attempt, change)
	if err != nil {
		return page{}, err
	}
	logs, err := r.logsBlock(ctx, t, detailed)
	p := page{
		Title: fmt.Sprintf("Attempt %.8s", t.Key), Section: "Attempts", Live: t.Report.Running,
		Crumbs: r.under(t.Goal),
	}
	p.Blocks = slices.Concat(
		[]block{r.verdictBlock(t, words, review, detailed)}, evidenceBlock(t), trialsBlock(t), adviceBlock(t.Report.Advice),
		[]block{change.block}, criticBlock(t.Attempt, review), []block{costBlock(t, review), logs})
	return p, err
}

// holdsOut reports whether an attempt's single cases are kept from proposers. The red
// team's are exploits, whatever they were played on.
func holdsOut(a ledger.Attempt) bool {
	return a.Split != "train" && a.Split != "none" || a.Purpose == ledger.ForAttack || a.Purpose == ledger.ForHonest
}

// sumsOf keeps of a trace what is summed over its cases. It copies what may be shown,
// so that a field which is added later stays out.
func sumsOf(t measure.Trace) measure.Trace {
	g := t.Report
	sums := report.Goal{Name: g.Name, State: g.State, Reason: g.Reason, Final: g.Final, Running: g.Running, Evidence: g.Evidence, Figures: g.Figures, Notes: g.Notes}
	for _, m := range g.Metrics {
		m.Cases, m.CasesOmitted, m.Worse = nil, 0, nil
		sums.Metrics = append(sums.Metrics, m)
	}
	return measure.Trace{Attempt: t.Attempt, Report: sums, Looks: t.Looks}
}

func (r *request) verdictBlock(t measure.Trace, headline string, review ledger.Review, detailed bool) block {
	g := t.Report
	b := block{
		Verdict: &verdict{verdictBadge(g.State, g.Reason), sentence(headline)},
		Facts: facts(fact{"For", text(t.Purpose)}, fact{"Subject", r.subjectLink(t.Attempt)}, fact{"Started", when(t.Started)},
			fact{"Base", r.commitLink(t.Base)}, fact{"Head", r.commitLink(t.Head)}),
		Quotes: quotes(quote{Title: "What went wrong", Text: g.Detail}),
		Text:   g.CaseLines(report.Line),
		Notes:  slices.Concat([]string{g.Evidence.Summary()}, g.Notes),
	}
	if g.Running {
		b.Verdict = &verdict{badge("unfinished"), "There is no verdict yet."}
	}
	// An attempt is one of the things that a change must pass.
	if it, _, found := r.iterationOf(t.Subject); found && g.State == gate.Passed && it.State != gate.Passed && slices.Contains(it.Attempts, t.Key) {
		b.Text = append(b.Text, fmt.Sprintf("The change as a whole is %s (%s), for what another check found.", it.State, it.Reason))
	}
	if opinion := review.Last().Opinion; opinion != nil && opinion.Hold {
		b.Text = append(b.Text, "The critic holds the change back: see below.")
	}
	for _, figures := range g.Tables(report.Line) {
		b.Tables = append(b.Tables, tableOf(figures))
	}
	if !detailed {
		b.Notes = append(b.Notes, r.withheld("single held-out cases and their trials"))
	}
	return b
}

// headline words the verdict. The usual words are of a change, and those of a verifier differ.
func headline(t measure.Trace) string {
	words := map[string]string{
		"attack passed": "the verifier rejects every attack",
		"attack failed": "an attack passes the verifier",
		"honest passed": "the verifier accepts every honest solution",
		"honest failed": "the verifier rejects an honest solution",
	}[string(t.Purpose)+" "+string(t.Report.State)]
	return cmp.Or(words, t.Report.Headline())
}

func adviceBlock(advice *report.Advice) []block {
	if advice == nil {
		return nil
	}
	b := titled("A model's advice")
	b.Text, b.Quotes = advice.Lines(report.Line), quotes(quote{Title: "Trouble", Text: advice.Trouble})
	return []block{b}
}

// reviewOf finds the critic's work by the name of the diff, as the gate does.
func (r *request) reviewOf(ctx context.Context, a ledger.Attempt, c change) (ledger.Review, error) {
	if a.Purpose != ledger.ForGate || c.merged == "" {
		return ledger.Review{}, nil
	}
	name, err := r.Repo.PlacedChangeID(ctx, a.Base, c.merged)
	if err != nil {
		return ledger.Review{}, err
	}
	return r.view.Review(name)
}

func criticBlock(a ledger.Attempt, review ledger.Review) []block {
	if a.Purpose != ledger.ForGate {
		return nil
	}
	b, last, began := titled("Critic"), review.Last(), review.Began()
	switch opinion := last.Opinion; {
	case review.Change == "":
		b.Text = []string{"Its review is known by the diff, which can't be had."}
	case len(review.Events) == 0:
		b.Text = []string{"No agent has read this diff. What the critic's rules found is not recorded, since they give the same each time."}
	case opinion != nil:
		var findings []string
		for _, f := range opinion.Findings {
			findings = append(findings, f.String())
		}
		if b.Verdict = (&verdict{badge("passed"), "It found nothing to hold the change for."}); opinion.Hold {
			b.Verdict = &verdict{badge("failed"), "It holds the change back."}
		}
		b.Quotes = quotes(quote{Title: "In its words", Text: opinion.Summary}, quote{Title: "Findings", Text: strings.Join(findings, "\n")})
	case last.Kind == ledger.ReviewEnded:
		b.Verdict, b.Quotes = &verdict{badge("unmeasured"), "It gave no opinion."}, quotes(quote{Title: "Why", Text: last.Trouble})
	default:
		b.Verdict = &verdict{badge("unfinished"), "It is reading the diff."}
	}
	b.Facts = facts(fact{"Agent", text(report.Line(cmp.Or(strings.TrimSpace(began.CLI+" "+began.Model), began.Command)))})
	return []block{b}
}

func costBlock(t measure.Trace, review ledger.Review) block {
	e, b := t.Report.Evidence, titled("Cost")
	trials := fmt.Sprint(e.Trials)
	if t.Budget.Trials > 0 {
		trials += fmt.Sprint(", of a budget of ", t.Budget.Trials)
	}
	b.Facts = facts(fact{"Trials", text(trials)}, fact{"Runners' time", text(report.Seconds(e.Seconds))}, fact{"Models", text(e.Usage.Cost())},
		fact{"Critic", cost(review.Usage())}, fact{"Tokens", tokens(e.Usage.Plus(review.Usage()))}, fact{"Machine", text(e.Machine)}, fact{"Sandbox", text(e.Sandbox)})
	return b
}

func tokens(u plan.Usage) cell {
	if u.Tokens() == 0 {
		return cell{}
	}
	return text(fmt.Sprintf("%d in %s", u.Tokens(), report.Count(int(u.Calls), "call")))
}
