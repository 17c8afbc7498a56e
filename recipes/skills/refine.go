package skills

import (
	"slices"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/skills/assert"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// The parts of a case that the recipe reads, beside those named for a kind of assertion.
const (
	approved = "assert"
	// Draft holds assertions that nobody has approved. They are not even read.
	Draft    = "draft"
	expected = "expected"
)

// Refine gathers a case's assertions into one file, so that a mistake in them shows
// before anything is spent, and the verifier has one form to read.
func (Recipe) Refine(goal *config.Goal, c *cases.Written) cases.Refined {
	var list assert.List
	reader := &assert.Reader{Mistakes: c.Mistakes()}
	before, drafted, dropped := c.Mistakes().Len(), false, []string{assert.File}
	for _, part := range c.Parts() {
		if part.Name == Draft {
			drafted, dropped = true, append(dropped, part.Path)
		} else {
			list = append(list, assertionsIn(part, reader)...)
		}
		if part.Name == approved {
			dropped = append(dropped, part.Path)
		}
	}
	name := "the case " + textfile.Quote(c.ID)
	_, isText := c.Files.Find("input")
	switch {
	case c.Mistakes().Len() > before:
	case len(list) == 0 && !drafted && !goal.Advice.Compare:
		c.Refuse(name+" has no assertions", "give it `assert` or `expected`, or one of "+strings.Join(assert.Kinds(), ", "))
	case len(list.Values(assert.Rubric)) > 0 && goal.Advice.Grader == "":
		c.Refuse(name+" has a `rubric`, but the goal has no model to grade it", "add `grader: PROVIDER/NAME` to the goal's `with`")
	case !isText && strings.HasPrefix(goal.Run, self):
		c.Refuse(name+" has a folder for its `input`, and only text can be sent to a model", "make it a file, or give the goal a `run` that reads the folder")
	}
	files := c.Files.Filter(func(path string) bool { return !slices.Contains(dropped, path) })
	// The critic looks for a train case's `expected` in a diff.
	if _, has := files.Find(expected); !has && len(files.Under(expected)) == 0 && len(list.Values(assert.Equals)) > 0 {
		files = append(files, tree.Text(expected, []byte(list.Values(assert.Equals)[0])))
	}
	return cases.Refined{
		Files:    tree.New(append(files, tree.Text(assert.File, list.Encode()))...),
		Ungraded: len(list.Scored()) == 0, SelfContained: len(list.Values(assert.Command)) == 0,
	}
}

// assertionsIn reads a part, if its name says that it holds assertions.
func assertionsIn(part cases.Part, reader *assert.Reader) assert.List {
	reader.File = part.File
	known := append(assert.Kinds(), approved, expected)
	switch {
	case part.Name == approved:
		if n := part.Document(); n != nil {
			return reader.List(n)
		}
	case slices.Contains(known, part.Name):
		if n := part.Value(); n != nil {
			return reader.Of(assert.Kind(strings.Replace(part.Name, expected, string(assert.Equals), 1)), n)
		}
	default:
		// Any other part is for a command to read. One that is meant as an assertion
		// would be passed over, and its author would not know.
		near, slip := textfile.Nearest(part.Name, known)
		if strings.HasPrefix(part.Name, approved) {
			near, slip = approved, true
		}
		if slip && part.Name != "comment" && part.Name != "comments" {
			part.Refuse("nothing reads "+textfile.Quote(part.Name), "did you mean `"+near+"`? If not, give it a name that is less alike")
		}
	}
	return nil
}
