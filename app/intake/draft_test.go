package intake

import (
	"fmt"
	"testing"

	"ork/app/journal"
)

func TestDrafts(t *testing.T) {
	for e, want := range map[journal.Entry]string{
		{Expected: "VERDICT: bug", Output: "no idea"}:  `[contains "VERDICT: bug"]`,
		{Expected: "feature", Output: "not a feature"}: `[equals "feature"]`,
		{Expected: "no"}:                                             `[equals "no"]`,
		{Expected: `{"a":1}`}:                                        `[json_schema "{\"const\": {\"a\":1}}"]`,
		{Expected: "One line.\nAnd another."}:                        `[rubric "Says in substance: One line.\nAnd another."]`,
		{Failure: "missing the NO_CHANGE token"}:                     `[contains "NO_CHANGE"]`,
		{Failure: "`Done:` was missing, and it didn't say 'thanks'"}: `[contains "Done:" contains "thanks"]`,
		{Failure: `expected "yes" but got "maybe"`}:                  `[contains "yes" not_contains "maybe"]`,
		{Failure: "Shouldn't mention “refund”. Invalid JSON"}:        `[json_schema "{\"type\": [\"object\", \"array\"]}" not_contains "refund"]`,
		{Failure: `expected "yes"`, Output: "yes and no"}:            `[not_equals "yes and no"]`,
		{Failure: `no luck. File "a.txt" timed out`}:                 `[rubric "Does not go wrong like this: no luck. File \"a.txt\" timed out"]`,
		{}: `[rubric "Does what the input asks."]`,
	} {
		if got := fmt.Sprint(draft(e)); got != want {
			t.Errorf("%+v\ngot  %s\nwant %s", e, got, want)
		}
	}
}

func TestADraftRulesOutTheOtherLabels(t *testing.T) {
	var failures []journal.Entry
	for i, expected := range []string{"a bug", "a bug", "a wish", "a wish", "not a bug", "not a bug", "Paris"} {
		failures = append(failures, journal.Entry{Input: fmt.Sprint(i), Expected: expected})
	}
	failures = append(failures, failures[6]) // the same input again makes no label
	labels := labelsOf(failures)
	for e, want := range map[journal.Entry]string{
		{Expected: "a wish"}:                          `[not_contains "a bug" not_contains "not a bug"]`,
		{Expected: "not a bug"}:                       `[not_contains "a wish"]`,
		{Expected: "a wish", Failure: `said "a bug"`}: `[not_contains "not a bug"]`, // the draft has the other
		{Expected: "a bug", Output: "a bug or two"}:   `[]`,                         // it asks for `equals`
		{Expected: "Paris"}:                           `[]`,
	} {
		if got := fmt.Sprint(labels.against(e)); got != want {
			t.Errorf("%+v\ngot  %s\nwant %s", e, got, want)
		}
	}
	for i := range 2 * mostLabels {
		failures = append(failures, journal.Entry{Input: fmt.Sprint(i), Expected: fmt.Sprint("label ", i/2)})
	}
	if many := labelsOf(failures); many != nil {
		t.Errorf("so many are no labels: %q", many)
	}
}
