package skills

import (
	"regexp"
	"slices"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/probe"
	"ork/recipes/skills/assert"
	"ork/recipes/tree"
)

// Probes are answers that a skill could have the model give to every case. To try one
// takes honest answers too, which cost money, so those that an assertion is sure to
// reject are left out.
func (r Recipe) Probes(goal *config.Goal, repo tree.Tree, _ []cases.Case) ([]plan.Play, error) {
	set, err := cases.Load(repo, goal, r)
	if err != nil {
		return nil, err
	}
	var all assert.List
	var phrases []string
	asked := map[string]bool{}
	for i, c := range slices.Concat(set.Train, set.Heldout, set.Reserve) {
		f, _ := c.Files.Find(assert.File)
		data, err := f.Read()
		if err != nil {
			return nil, err
		}
		list, err := assert.Decode(data)
		if err != nil {
			return nil, err
		}
		if all = append(all, list...); i < len(set.Train) {
			own := sought(list)
			phrases, asked[strings.Join(own, "\n")] = append(phrases, own...), true
		}
	}
	const most = 16 << 10 // bytes, to stand in a script
	if phrases = slices.Compact(slices.Sorted(slices.Values(phrases))); len(asked) < 2 || len(strings.Join(phrases, "\n")) > most {
		phrases = nil // where all cases look for the same, to say that may be the whole task
	}
	return probe.Sayings(phrases, func(text string) bool {
		failures, err := all.Failures(text, func(string) (bool, error) { return true, nil })
		return err != nil || len(failures) == 0
	}), nil
}

var anchors = regexp.MustCompile(`^(\(\?\w+\))?\^?|\$$|\\b`)

// sought returns the plain phrases that a case looks for.
func sought(list assert.List) []string {
	phrases := list.Values(assert.Contains)
	for _, pattern := range list.Values(assert.Regex) {
		if re, err := regexp.Compile(anchors.ReplaceAllString(pattern, "")); err == nil {
			if phrase, whole := re.LiteralPrefix(); whole {
				phrases = append(phrases, phrase)
			}
		}
	}
	slices.Sort(phrases)
	return phrases
}
