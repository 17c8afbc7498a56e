package critic

import (
	"regexp"
	"slices"
)

// What tests, assertions and skips look like in Go, Python, JavaScript, Rust,
// Java, C and C++.
var (
	testStart = regexp.MustCompile(`^\s*(func (Test|Fuzz)\w*\(|(async )?def test\w*\(|(it|test)(\.\w+)?\(\s*["'\x60]|#\[(\w+::)?test\b|@Test\b|TEST(_[FP])?\()`)
	assertion = regexp.MustCompile(`(^|[:;{])\s*((debug_|static_|self\.|Assert\.|torch\.testing\.|np\.testing\.)?assert(\s+[^=:\s]|\w*!?\(|\.\w+\()|require\.[A-Z]\w*\(|` +
		`[tb]\.(Error|Fatal)f?\(|(await )?expect\(|(ASSERT|EXPECT)_\w+\(|with (pytest\.raises|self\.assert\w+)\()`)
	skip = regexp.MustCompile(`(^|[:;{])\s*([tb]\.Skip(f|Now)?\(|@?(pytest\.(mark\.)?|unittest\.|self\.)(skip|xfail|expectedFailure)|(it|test|describe)\.(skip|only)\(|` +
		`x(it|describe)\(|#\[ignore\b|@(Disabled|Ignore)\b|GTEST_SKIP\(|#\s*define\s+NDEBUG\b)`)
	decorator = regexp.MustCompile(`^\s*(@|#\[)`)
)

// weakenedChecks finds tests and assertions that are removed, and skips that are added.
func weakenedChecks(d Diff) []Finding {
	found := fewer(d, testStart, "test")
	if len(found) == 0 { // or else they went with their tests
		found = fewer(d, assertion, "assertion")
	}
	return append(found, addedSkips(d)...)
}

func (l Line) is(kind *regexp.Regexp) bool {
	return kind.MatchString(l.Text) && !comment.MatchString(l.Text)
}

// fewer counts over the whole diff, so that to rewrite a check, or to move it to
// another file, is no loss. It names each file that is left with fewer.
func fewer(d Diff, kind *regexp.Regexp, noun string) []Finding {
	lost, first, total := map[*Patch]int{}, map[*Patch]Line{}, 0
	for p, l := range d.lines() {
		switch {
		case l.Added && l.is(kind):
			lost[p], total = lost[p]-1, total-1
		case l.Removed && l.is(kind):
			if lost[p], total = lost[p]+1, total+1; !first[p].Removed {
				first[p] = l
			}
		}
	}
	var found []Finding
	for i := range d {
		if p := &d[i]; total > 0 && lost[p] > 0 {
			found = append(found, findingAt(p, first[p], "this %s is removed, and the change leaves %d fewer in all; keep every check", noun, total))
		}
	}
	return found
}

// addedSkips passes over a skip that comes with a new test or file, or in place
// of another, since that switches off nothing that ran before.
func addedSkips(d Diff) []Finding {
	var found []Finding
	for i, p := range d {
		for _, hunk := range p.Hunks {
			if p.New || slices.ContainsFunc(hunk, func(l Line) bool { return l.Removed && l.is(skip) }) {
				continue
			}
			for at, l := range hunk {
				if l.Added && l.is(skip) && !inNewTest(hunk, at) {
					found = append(found, findingAt(&d[i], l, "this switches off a check that ran before; keep every check"))
				}
			}
		}
	}
	return found
}

// inNewTest reports whether the test that hunk[at] belongs to is one that the
// hunk adds. That is the next for a decorator, and otherwise the last to begin.
func inNewTest(hunk []Line, at int) bool {
	starts := func(l Line) bool { return !l.Removed && l.is(testStart) }
	if slices.ContainsFunc(hunk, func(l Line) bool { return l.Removed && l.is(testStart) }) {
		return false // it may only have a new name
	}
	near := slices.Clone(hunk[:at+1])
	if slices.Reverse(near); decorator.MatchString(hunk[at].Text) {
		near = hunk[at:]
	}
	i := slices.IndexFunc(near, starts)
	return i >= 0 && near[i].Added
}
