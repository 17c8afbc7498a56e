package intake

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ork/app/journal"
	"ork/recipes/skills/assert"
)

var (
	// phrase finds what a complaint quotes, and tokens such as VERDICT or NO_CHANGE.
	phrase = regexp.MustCompile("\"([^\"\n]{1,80})\"|`([^`\n]{1,80})`|“([^”\n]{1,80})”|\\B'([^'\n]{1,80})'\\B|\\b([A-Z][A-Z_]{3,40})\\b")
	// cue finds the words before a phrase that say whether it is unwanted, in group 1, or wanted.
	cue = regexp.MustCompile(`(?i)\b(?:((?:must|should) ?(?:not|n['’]t|never)|leak\w*|unexpected|forbidden|got|said|answered|printed|contained)|` +
		`missing|expected|lack\w*|omit\w*|forgot|without|instead of|must|should|no|never \w+|(?:did|does) ?n[o'’]t|failed to)\b`)
	missingAfter = regexp.MustCompile(`(?i)^( \w+)?( is| was)? (missing|absent|expected)\b`)
	badJSON      = regexp.MustCompile(`(?i)(invalid|malformed|broken|not( valid)?|pars\w+|decod\w+|expected( valid)?) (as )?JSON|JSON ?(pars|decod|syntax)`)
)

// label is the longest text that a free answer could be expected to repeat.
const label = 80

// draft guesses at assertions that would have caught a failure. It needs no model,
// and is often wrong: that is why a person approves them.
func draft(e journal.Entry) assert.List {
	list := append(fromExpected(e), fromComplaint(e)...)
	if len(list.Scored()) == 0 && e.Output != "" && isLabel(e.Output) {
		list = append(list, assert.Assertion{Kind: assert.NotEquals, Value: e.Output})
	}
	switch {
	case len(list) > 0:
		return list
	case e.Failure != "":
		return assert.List{{Kind: assert.Rubric, Value: "Does not go wrong like this: " + clip(e.Failure)}}
	}
	return assert.List{{Kind: assert.Rubric, Value: "Does what the input asks."}}
}

func isLabel(text string) bool { return len(text) <= label && !strings.Contains(text, "\n") }

func fromExpected(e journal.Entry) assert.List {
	a := assert.Assertion{Value: e.Expected}
	switch {
	case e.Expected == "":
		return nil
	case strings.ContainsRune("{[", rune(e.Expected[0])) && json.Valid([]byte(e.Expected)) && len(e.Expected) <= maxNote:
		a = assert.Assertion{Kind: assert.JSONSchema, Value: `{"const": ` + e.Expected + "}"}
	case !isLabel(e.Expected):
		a = assert.Assertion{Kind: assert.Rubric, Value: "Says in substance: " + clip(e.Expected)}
	case strings.Contains(e.Output, e.Expected) || len(e.Expected) < 4: // containing it would be too easy
		a.Kind = assert.Equals
	default:
		a.Kind = assert.Contains
	}
	return assert.List{a}
}

// labels are the few answers that a journal expects again and again, as of a skill that sorts.
type labels []string

// mostLabels keeps a case's draft short enough to read.
const mostLabels = 10

func labelsOf(failures []journal.Entry) (found labels) {
	first := map[string]string{} // the input that each answer was first expected for
	for _, e := range failures {
		if input, seen := first[e.Expected]; !seen {
			first[e.Expected] = idOf(e.Input)
		} else if input != idOf(e.Input) && isContained(e) && !slices.Contains(found, e.Expected) {
			if found = append(found, e.Expected); len(found) > mostLabels {
				return nil
			}
		}
	}
	slices.Sort(found)
	return found
}

func isContained(e journal.Entry) bool { return len(fromExpected(e).Values(assert.Contains)) > 0 }

// against rules out the labels that are not e's, or else an answer that lists them all would pass.
func (l labels) against(e journal.Entry) (list assert.List) {
	if !slices.Contains(l, e.Expected) || !isContained(e) {
		return nil
	}
	drafted := fromComplaint(e)
	for _, other := range l {
		if a := (assert.Assertion{Kind: assert.NotContains, Value: other}); !strings.Contains(e.Expected, other) && !slices.Contains(drafted, a) {
			list = append(list, a)
		}
	}
	return list
}

func fromComplaint(e journal.Entry) (list assert.List) {
	complaint := clip(e.Failure)
	if badJSON.MatchString(complaint) {
		list = append(list, assert.Assertion{Kind: assert.JSONSchema, Value: `{"type": ["object", "array"]}`})
	}
	var from int
	for _, at := range phrase.FindAllStringIndex(complaint, -1) {
		a := assert.Assertion{Value: strings.Join(phrase.FindStringSubmatch(complaint[at[0]:at[1]])[1:], "")}
		lead := complaint[from:at[0]]
		cues := cue.FindAllStringSubmatch(lead[strings.LastIndexAny(lead, ".;\n")+1:], -1)
		switch from = at[1]; {
		case missingAfter.MatchString(complaint[from:]) || len(cues) > 0 && cues[len(cues)-1][1] == "":
			a.Kind = assert.Contains
		case len(cues) > 0:
			a.Kind = assert.NotContains
		}
		// An assertion that the failed answer passes did not catch the failure.
		passed := e.Output != "" && strings.Contains(e.Output, a.Value) == (a.Kind == assert.Contains)
		if a.Kind != "" && !passed && strings.TrimSpace(a.Value) != "" && !slices.Contains([]string{"JSON", e.Expected}, a.Value) && !slices.Contains(list, a) {
			list = append(list, a)
		}
	}
	return list
}

// maxNote bounds what a case keeps of an answer or a complaint, in characters.
const maxNote = 2000

func clip(text string) string {
	if short := fmt.Sprintf("%.*s", maxNote, text); short != text {
		return short + " [...]"
	}
	return text
}
