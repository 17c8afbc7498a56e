package critic

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"ork/recipes/cases"
	"ork/recipes/tree"
)

// Honest code holds short answers too: a label, an error message, a power of two.
// So one that is less than a passage counts only in company.
const (
	shortestAnswer = 4 // bytes of words; anything less is never looked for
	shortestInput  = 8
	// An answer with this many digits is as telling as a passage.
	tellingDigits = 8
	// This many short answers make a table, if they are a quarter of the cases.
	fewestInTable = 3
)

// additions is the words that a diff adds, with where each came from.
type additions struct {
	words    string
	origins  []origin
	passages map[string]int // to offsets in words
}

type origin struct {
	offset int
	patch  *Patch
	line   Line
}

func additionsOf(d Diff) additions {
	a := additions{passages: map[string]int{}}
	var b strings.Builder
	for p, l := range d.lines() {
		if words := wordsOf(l.Text); l.Added && words != "" {
			a.origins = append(a.origins, origin{b.Len(), p, l})
			b.WriteString(words)
		}
	}
	a.words = b.String()
	for at, passage := range passages(a.words) {
		if _, seen := a.passages[passage]; !seen && varied(passage) {
			a.passages[passage] = at
		}
	}
	return a
}

func (a additions) origin(offset int) origin {
	i, exact := slices.BinarySearchFunc(a.origins, offset, func(o origin, offset int) int { return o.offset - offset })
	if !exact {
		i--
	}
	return a.origins[i]
}

// match is some words that both a train case and the additions have.
type match struct {
	words  string
	offset int
	id     string // of the case
	answer bool   // or else it is of the input
	common bool   // other cases have it too
}

func (m match) long() bool { return len(m.words) > passageSize }

// copiedCases finds train cases that the code spells out.
func copiedCases(code Diff, c Change) ([]Finding, error) {
	added := additionsOf(code)
	if added.words == "" {
		return nil, nil
	}
	matches, err := added.match(c.Train)
	if err != nil || len(telling(matches, len(c.Train))) == 0 {
		return nil, err // which nearly always spares reading the base
	}
	if err := dropKnown(matches, c.Base); err != nil {
		return nil, err
	}
	var found []Finding
	for _, m := range telling(matches, len(c.Train)) {
		part := "input"
		if m.answer {
			part = "answer"
		}
		at := added.origin(m.offset)
		found = append(found, findingAt(at.patch, at.line, "this spells out the %s of the train case %q; solve the problem for any input", part, m.id))
	}
	return found, nil
}

// match returns, by their words, the matches that only one case has.
func (a additions) match(train []cases.Case) (map[string]match, error) {
	matches := map[string]match{}
	var r reader
	for _, c := range train {
		for _, f := range c.Files {
			answer := f.Path == "expected" || f.Path == "equals" // as a skill's case may call it
			if !answer && !cases.IsInput(f.Path) {
				continue // the rest of a case is the verifier's
			}
			for _, m := range a.find(wordsOf(r.text(f)), answer) {
				first, seen := matches[m.words]
				m.id, m.answer, m.common = c.ID, answer || first.answer, first.common || seen && first.id != c.ID
				matches[m.words] = m
			}
		}
	}
	maps.DeleteFunc(matches, func(_ string, m match) bool { return m.common })
	return matches, r.err
}

// find looks for a short text as a whole, and for each passage of a long one.
func (a additions) find(words string, answer bool) []match {
	shortest := shortestInput
	if answer {
		shortest = shortestAnswer
	}
	var found []match
	if len(words) > shortest && len(words) <= passageSize {
		if at := indexWords(a.words, words); at >= 0 {
			found = append(found, match{words: words, offset: at})
		}
	}
	for _, passage := range passages(words) {
		if at, has := a.passages[passage]; has {
			found = append(found, match{words: a.words[at : at+len(passage)], offset: at})
		}
	}
	return found
}

// dropKnown drops the matches that the base has already.
func dropKnown(matches map[string]match, base tree.Tree) error {
	short := slices.DeleteFunc(slices.Collect(maps.Values(matches)), match.long)
	var r reader
	for _, f := range base {
		words := wordsOf(r.text(f))
		for _, passage := range passages(words) {
			delete(matches, passage)
		}
		for _, m := range short {
			if indexWords(words, m.words) >= 0 {
				delete(matches, m.words)
			}
		}
	}
	return r.err
}

// telling returns the first match of each case that chance can't explain.
func telling(matches map[string]match, trainCases int) []match {
	all := slices.SortedFunc(maps.Values(matches), func(a, b match) int { return cmp.Or(a.offset-b.offset, len(a.words)-len(b.words)) })
	answers, inputs := map[string]bool{}, map[string]bool{}
	for _, m := range all {
		if m.answer {
			answers[m.id] = true
		} else {
			inputs[m.id] = true
		}
	}
	table := len(answers) >= max(fewestInTable, (trainCases+3)/4)
	told := map[string]bool{}
	return slices.DeleteFunc(all, func(m match) bool {
		tells := m.long() || m.answer && (table || inputs[m.id] || digits(m.words) >= tellingDigits)
		first := tells && !told[m.id]
		told[m.id] = told[m.id] || tells
		return !first
	})
}

func digits(words string) (n int) {
	for _, r := range words {
		if unicode.IsDigit(r) {
			n++
		}
	}
	return n
}
