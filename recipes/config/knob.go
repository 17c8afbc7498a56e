package config

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"ork/recipes/textfile"
)

// A knob's file is searched once as it is, and once with each value in it.
const (
	maxKnobFile = 1 << 20
	maxSearched = 64 << 20
)

// knob checks that the tune proposer can set k, now and after any of its values
// has merged.
func (c *checker) knob(g *Goal, k Knob) error {
	at := c.lines[g.Name]
	bad := func(key, problem, fix string) {
		c.refuse(at[key+" "+k.Name], fmt.Sprintf("the knob %q %s", k.Name, problem), fix)
	}
	file, ok := c.repo.Find(k.File)
	work := file.Size * int64(len(k.Values)+1)
	switch {
	case !ok:
		bad("file", "is in "+k.File+", which is not a file in this commit", c.suggestPath(k.File))
	case !file.IsFile():
		bad("file", "is in "+k.File+", which is a link or a submodule", "name the file itself")
	case !g.Edit.Match(k.File):
		bad("file", "is in "+k.File+", which is outside `edit`", "add the file to `edit`")
	case c.config.Pins(k.File):
		bad("file", "is in "+k.File+", which is pinned to the base", "move the value to a file that proposals may change")
	case file.Size > maxKnobFile:
		bad("file", "is in a file over the limit of "+textfile.Size(maxKnobFile), "move the value to a smaller file")
	case c.searched+work > maxSearched:
		bad("values", "takes the text to search, over all knobs and values, past "+textfile.Size(maxSearched), "list fewer values, or move them to a smaller file")
	default:
		c.searched += work
		text, err := file.Read()
		if err != nil {
			return err
		}
		checkMatch(k, text, bad)
	}
	return nil
}

func checkMatch(k Knob, text []byte, bad func(key, problem, fix string)) {
	re := regexp.MustCompile(k.Match) // the parser has compiled it
	line := func(match []int) int { return bytes.Count(text[:match[0]], []byte("\n")) + 1 }
	found := re.FindAllSubmatchIndex(text, 2)
	switch {
	case len(found) == 0:
		bad("match", "matches nothing in "+k.File, "correct `match`, and start it with (?m) if ^ or $ should mean a line's ends")
	case len(found) > 1:
		bad("match", fmt.Sprintf("matches %s more than once, on lines %d and %d", k.File, line(found[0]), line(found[1])), "add enough around the group to single out one place")
	case found[0][2] < 0:
		bad("match", "matches "+k.File+" without using its group", "make the group a part that must match")
	default:
		from, to := found[0][2], found[0][3]
		for _, value := range k.Values {
			again := re.FindAllSubmatchIndex(slices.Concat(text[:from], []byte(value), text[to:]), 2)
			if len(again) != 1 || again[0][2] != from || again[0][3] != from+len(value) {
				bad("values", "could not be found again once set to "+textfile.Quote(value), "widen the group in `match` so that it fits every value")
				return
			}
		}
	}
}
