// Package starter writes a repository's first config, from what the recipes find in it.
package starter

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"ork/app/estimate"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/app/review"
	"ork/checks/scope"
	"ork/recipes"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Draft is a config that loads, with its cases. Its JSON's field names are a contract.
type Draft struct {
	Config string `json:"config"`
	Goals  []Goal `json:"goals"`
	// Dropped holds what a recipe suggested, but ork could not load.
	Dropped []Dropped `json:"dropped,omitempty"`

	// Files are further ones that the config needs.
	Files tree.Tree `json:"-"`

	rules *measure.Rules
}

// Goal is one goal of a Draft.
type Goal struct {
	Name   string `json:"name"`
	Recipe string `json:"recipe"`
	Why    string `json:"why"`
	// Needs says what a person must still do before it gives verdicts.
	Needs []string `json:"needs,omitempty"`
	// Estimate is nil until Draft.Estimate, and for a goal with no cases.
	Estimate *estimate.Verdict `json:"estimate"`

	suggestion plan.Suggestion
	cases      int // that can be scored, in all splits
}

// Dropped is a suggestion that was left out.
type Dropped struct {
	Recipe string `json:"recipe"`
	Why    string `json:"why"`
	Error  string `json:"error"`
}

const (
	defaultRecipe = "command"
	header        = "# What ork measures. After an edit, `ork doctor` tries each goal.\n" +
		"# `ork schema --help` says how an editor can complete and explain the keys.\n" +
		"version: 1\ngoals:\n"
)

// Write drafts a config for a commit's files, in place of any that they have.
// If only is set, it asks that recipe alone.
func Write(files tree.Tree, only string) (*Draft, error) {
	names := recipes.Names()
	if only != "" && !slices.Contains(names, only) {
		return nil, review.Refuse(fmt.Errorf("there is no recipe %q; the recipes are %s", only, strings.Join(names, ", ")))
	}
	if folder, taken := files.Find(".github"); taken {
		return nil, review.Refuse(fmt.Errorf("%s is a file, a link or a submodule, so %s can't be committed; make it a folder", folder.Path, config.Path))
	}
	files = files.Filter(func(path string) bool { return path != config.Path })
	d := &Draft{}
	if only == harnessRecipe { // there is nothing to find: it brings its own files
		var err error
		if d, err = forHarness(files); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		if only != "" && only != name {
			continue
		}
		for _, s := range recipes.Detect(name, files) {
			if err := d.add(files, name, s); err != nil {
				return nil, err
			}
		}
	}
	if only == "" || only == defaultRecipe {
		if err := d.fallBack(files); err != nil {
			return nil, err
		}
	}
	switch {
	case len(d.Goals) > 0:
		return d, nil
	case len(d.Dropped) > 0:
		return nil, review.Refuse(fmt.Errorf("the recipe %s found %s, but its goal does not load:\n%s", d.Dropped[0].Recipe, d.Dropped[0].Why, d.Dropped[0].Error))
	}
	return nil, review.Refuse(fmt.Errorf("the recipe %s finds nothing in the committed files; commit what it is to measure, or leave out --recipe", only))
}

func (d *Draft) fallBack(files tree.Tree) error {
	if s, found := usualCommand(files); found && !slices.ContainsFunc(d.Goals, func(g Goal) bool { return g.cases > 0 }) {
		if err := d.add(files, defaultRecipe, s); err != nil {
			return err
		}
	}
	if len(d.Goals) > 0 {
		return nil
	}
	return d.add(files, defaultRecipe, example())
}

// add keeps a suggestion if the config still loads with it. One goal may well
// edit what another hides, so that is not known of a goal alone.
func (d *Draft) add(files tree.Tree, recipe string, s plan.Suggestion) error {
	g := Goal{Name: d.freeName(s.Goal), Recipe: recipe, Why: s.Why, suggestion: s}
	rules, err := measure.LoadWholeRules(WithConfig(files, []byte(render(append(slices.Clip(d.Goals), g)))))
	if review.Refused(err) {
		d.Dropped = append(d.Dropped, Dropped{Recipe: recipe, Why: s.Why, Error: err.Error()})
		return nil
	} else if err != nil {
		return err
	}
	if err := g.survey(rules, &rules.Config.Goals[len(d.Goals)]); err != nil {
		return err
	}
	d.Goals, d.rules = append(d.Goals, g), rules
	d.Config = render(d.Goals)
	return nil
}

// survey finds what stands between a goal that loads and its first verdict.
func (g *Goal) survey(rules *measure.Rules, goal *config.Goal) error {
	set, err := rules.Cases(goal)
	if err != nil {
		return err
	}
	if g.cases = len(set.Heldout); !set.None {
		g.cases += len(set.Train) + len(set.Reserve)
	}
	if g.suggestion.Next != "" {
		g.Needs = append(g.Needs, g.suggestion.Next)
	}
	if g.cases == 0 {
		g.Needs = append(g.Needs, "Write cases in "+goal.Cases.All+", or make them with `ork cases import JOURNAL`.")
	}
	lacking, err := scope.Unsupported(goal, rules.Files)
	if len(lacking) > 0 {
		g.Needs = append(g.Needs, "Give it a `watch` that leaves out what ork does not fetch: "+lacking[0]+".")
	}
	return err
}

var unfitForAName = regexp.MustCompile(`[^a-z0-9_]+`)

// freeName makes a name, which may come from a path, fit for a goal.
func (d *Draft) freeName(wanted string) string {
	const longest = 40
	stem := unfitForAName.ReplaceAllString(strings.ToLower(wanted), "-")
	if stem = strings.Trim(stem[:min(len(stem), longest)], "-_"); stem == "" {
		stem = "goal"
	}
	name := stem
	for n := 2; slices.ContainsFunc(d.Goals, func(g Goal) bool { return g.Name == name }); n++ {
		name = fmt.Sprint(stem, "-", n)
	}
	return name
}

func render(goals []Goal) string {
	const indent = "  "
	var b strings.Builder
	b.WriteString(header)
	for i, g := range goals {
		if i > 0 {
			b.WriteString("\n")
		}
		for _, comment := range append([]string{"Found: " + g.Why + "."}, g.Needs...) {
			b.WriteString(indent + plan.Comment(comment) + "\n")
		}
		b.WriteString(strings.TrimSuffix(plan.Map(g.Name).YAML(indent), " {}\n") + "\n")
		if g.Recipe != defaultRecipe {
			b.WriteString(plan.Text("recipe", g.Recipe).YAML(indent + indent))
		}
		for _, line := range g.suggestion.Lines {
			b.WriteString(line.YAML(indent + indent))
		}
	}
	return b.String()
}

// WithConfig returns a commit's files as they would be with this config committed.
func WithConfig(files tree.Tree, text []byte) tree.Tree {
	others := files.Filter(func(path string) bool { return path != config.Path })
	return tree.New(append(others, tree.Text(config.Path, text))...)
}

// Soundness foresees the check that a change which adds the config must pass: each
// case is run twice. Where a recipe has no guess, a trial counts at its time limit.
func (d *Draft) Soundness() (trials int, took time.Duration, callsModels bool) {
	for i, g := range d.Goals {
		goal := &d.rules.Config.Goals[i]
		trials += 2 * g.cases
		took += time.Duration(g.cases) * cmp.Or(g.suggestion.Trial, goal.Runner.Timeout) // a no-op takes little
		callsModels = callsModels || g.cases > 0 && len(goal.Runner.Models) > 0 && !recipes.HasReference(goal)
	}
	return trials, took, callsModels
}

// Estimate says of each goal what a verdict will cost and show. It runs and writes nothing.
func (d *Draft) Estimate(ctx context.Context, l *ledger.Ledger) error {
	for i := range d.Goals {
		g := &d.Goals[i]
		if g.cases == 0 {
			continue
		}
		basis, err := estimate.Ahead(ctx, l, d.rules, &d.rules.Config.Goals[i])
		if err != nil {
			return err
		}
		basis.Assume(estimate.Expected, g.suggestion.Trial.Seconds(), g.suggestion.USD)
		g.Estimate = new(basis.Verdict())
	}
	return nil
}
