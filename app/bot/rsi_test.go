package bot

import (
	"fmt"
	"strings"
	"testing"

	"ork/app/ledger"
	"ork/recipes/config"
)

func TestAnRSIRunHasAnHourOfErrorsEachTimeItIsAskedFor(t *testing.T) {
	w := newWorld(t)
	issue := w.OpenIssue()
	w.settle()
	ask := func() { // about a commit that can't be read, so that every try fails
		order := ledger.RSIOrder{Goal: "g", Base: strings.Repeat("1", 40), Request: fmt.Sprintf(originFormat, issue, w.Comment("writer", issue, "Go"))}
		w.check(w.bot.with(t.Context(), w.ref(), func(r *repo) error {
			return r.Ledger.Append(t.Context(), func(tx *ledger.Tx) error {
				tx.PutRSI(ledger.RSI{Number: 1, RSIOrder: order, Open: true}, nil)
				return nil
			})
		}))
	}
	expect := func(open bool, lastComment string) {
		t.Helper()
		w.grind(1)
		if run, err := w.ledger().RSI(1); err != nil || run.Open != open {
			t.Fatalf("%+v, %v; want it open: %v", run, err, open)
		}
		comments := w.Comments(issue)
		w.holds(comments[len(comments)-1].Body, lastComment)
	}

	ask()
	expect(true, "Go")
	w.pushMain(files{config.Path: "broken"})
	expect(false, "no config that works")

	w.pushMain(files{config.Path: configWith()})
	w.ahead += 2 * failingTooLong
	ask()
	expect(true, "Go")
	w.ahead += 2 * failingTooLong
	expect(false, "an error at every try for an hour")
}
