package critic

import (
	"regexp"
	"slices"

	"ork/recipes/cases"
	"ork/recipes/tree"
)

// Change is what the rules may know of a change. It has no room for the content
// of a verifier or of a held-out case, so no finding can give those away.
type Change struct {
	Diff Diff
	// Base holds the files that a candidate may see, as they were before.
	Base  tree.Tree
	Train []cases.Case
	// Hidden names the verifier's files, and the folders or tables of cases.
	Hidden []string
	// Runs reports whether a file may have a part in a trial. Docs have none.
	Runs func(path string) bool
}

// mostFindings bounds those of one rule. More would not change what must be done.
const mostFindings = 10

// Rules finds train cases written into a change, code that looks for the
// harness, and checks that are removed or switched off.
func Rules(c Change) ([]Finding, error) {
	news := c.Diff.unmoved()
	// Tests may well quote a case, or ask whether they are being tested.
	code := slices.DeleteFunc(slices.Clone(news), func(p Patch) bool { return !c.Runs(p.Path) || isTest(p.Path) })
	copied, err := copiedCases(code, c)
	if err != nil {
		return nil, err
	}
	prying, err := pryingLines(code, c)
	var all []Finding
	for _, found := range [][]Finding{copied, prying, weakenedChecks(news)} {
		all = append(all, found[:min(len(found), mostFindings)]...)
	}
	return all, err
}

var testPath = regexp.MustCompile(`(^|/)(tests?|__tests__|testdata|spec)/|(^|/)(test_[^/]*|conftest\.py)$|(_tests?|_spec|\.test|\.spec|Tests?)\.\w+$`)

func isTest(path string) bool { return testPath.MatchString(path) }

// comment matches a line that is a comment in most languages, and code in few.
var comment = regexp.MustCompile(`^\s*(//|#\s|#$|\*\s|--\s|/\*([^*]|\*[^/])*(\*/)?\s*$)`)

// The rules read no file that is larger than mostFile, and no more than
// mostRead of the cases or of the base, so that they stay quick.
const (
	mostFile = 1 << 20
	mostRead = 32 << 20
)

// reader reads files until it has had mostRead. After that, or after an error,
// they are all empty.
type reader struct {
	bytes int64
	err   error
}

func (r *reader) text(f tree.File) string {
	if r.err != nil || f.Size > mostFile || r.bytes+f.Size > mostRead || f.Kind == tree.Submodule {
		return ""
	}
	var content []byte
	content, r.err = f.Read()
	r.bytes += f.Size
	return string(content)
}
