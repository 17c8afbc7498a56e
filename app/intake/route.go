package intake

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"ork/app/journal"
	"ork/recipes/config"
	"ork/recipes/skills"
	"ork/recipes/textfile"
)

// Choice narrows an import to one goal, and may say what the journal calls its skill.
type Choice struct{ Goal, Skill string }

// goals returns those that the choice leaves.
func (c Choice) goals(cfg *config.Config, j journal.Journal) ([]*config.Goal, error) {
	refuse := func(file, problem, fix string) ([]*config.Goal, error) {
		return nil, &config.Error{File: file, Problem: problem, Fix: fix}
	}
	if c.Goal != "" {
		if _, err := cfg.Goal(c.Goal); err != nil {
			return nil, err
		}
	}
	var goals []*config.Goal
	for i, g := range cfg.Goals {
		if g.Recipe == skills.Name && (c.Goal == "" || c.Goal == g.Name) {
			goals = append(goals, &cfg.Goals[i])
		}
	}
	switch named := j.Columns[journal.Skill] != "" || len(j.Entries) == 0; {
	case len(goals) == 0:
		return refuse(config.Path, "failures become cases only of a goal with `recipe: skills`", "write one like this:"+Example)
	case c.Skill != "" && !named:
		return refuse(j.Name, "no column says which skill failed", "name it with --column skill=NAME, or leave out --skill")
	case len(goals) > 1 && (!named || c.Skill != ""):
		return refuse(j.Name, fmt.Sprintf("these failures could belong to any of %d goals", len(goals)), "name one with --goal")
	}
	return goals, nil
}

// Example is the smallest config that can be imported into.
const Example = `

  version: 1
  goals:
    triage:
      recipe: skills
      with: {files: skills/triage.md, model: PROVIDER/NAME}
      cases: eval/triage.yaml`

// owners returns the goals of an entry, or else why it has none.
func (c Choice) owners(goals []*config.Goal, j journal.Journal, e journal.Entry) (_ []*config.Goal, skipped string) {
	switch {
	case e.Succeeded:
		return nil, "not a failure, by the column " + textfile.Quote(j.Columns[journal.Status])
	case strings.TrimSpace(e.Input) == "":
		return nil, "no input"
	case j.Columns[journal.Skill] == "":
		return goals, ""
	case e.Skill == "":
		return nil, "no skill is named; --column skill= takes every row for one goal"
	}
	owners := slices.DeleteFunc(slices.Clone(goals), func(g *config.Goal) bool {
		if c.Skill != "" {
			return !strings.EqualFold(norm.NFKC.String(c.Skill), e.Skill)
		}
		return !calls(g, e.Skill)
	})
	if len(owners) == 0 && c == (Choice{}) {
		return nil, "no goal has the skill " + textfile.Quote(e.Skill) + "; --goal with --skill gives it one"
	} else if len(owners) == 0 {
		return nil, "of another skill, " + textfile.Quote(e.Skill) + "; --skill says what the journal calls this one"
	}
	return owners, ""
}

// calls reports whether a journal means a goal by a name: its own, a skill file's path,
// or a skill's short name, which for triage/SKILL.md is the folder's.
func calls(goal *config.Goal, name string) bool {
	short := func(file string) string {
		file = strings.ToLower(norm.NFKC.String(strings.TrimSuffix(file, "/**")))
		file = strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), "/skill")
		return strings.NewReplacer("_", "-", " ", "-").Replace(path.Base(file))
	}
	name, patterns := strings.ReplaceAll(name, `\`, "/"), skills.Files(goal)
	return patterns.Match(path.Clean(name)) || slices.ContainsFunc(append(patterns, goal.Name), func(own string) bool { return short(own) == short(name) })
}
