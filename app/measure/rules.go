package measure

import (
	"slices"

	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/suite"
	"ork/recipes/tree"
)

// Rules is the grade book of one commit: its config, verifiers and cases.
type Rules struct {
	Config  *config.Config
	Files   tree.Tree // the whole commit, with nothing hidden
	cases   map[string]cases.Set
	fetched map[config.Pin]fetched
}

// LoadRules reads the config in a commit's files.
func LoadRules(files tree.Tree) (*Rules, error) {
	cfg, err := config.Load(files, recipes.All())
	if err != nil {
		return nil, err
	}
	return &Rules{Config: cfg, Files: files, cases: map[string]cases.Set{}, fetched: map[config.Pin]fetched{}}, nil
}

// Patched returns the rules with changes to a verifier's files. The config stays as it is.
func (r *Rules) Patched(changes []plan.File) *Rules {
	patched := *r
	patched.Files, patched.cases = plan.Overlay(r.Files, changes), map[string]cases.Set{}
	return &patched
}

// Cases returns a goal's cases, reading them on first use.
func (r *Rules) Cases(goal *config.Goal) (cases.Set, error) {
	if set, loaded := r.cases[goal.Name]; loaded {
		return set, nil
	}
	set, err := r.readCases(goal)
	if err == nil {
		r.cases[goal.Name] = set
	}
	return set, err
}

func (r *Rules) readCases(goal *config.Goal) (cases.Set, error) {
	if len(goal.Parts) > 0 {
		return suite.Cases(goal, r.Cases)
	}
	files, err := r.CaseFiles(goal)
	if err != nil {
		return cases.Set{}, err
	}
	return recipes.Cases(files, goal)
}

// Visible returns what a candidate or a proposer may see of files.
func (r *Rules) Visible(files tree.Tree) tree.Tree {
	return files.Filter(func(path string) bool { return !r.Config.Hidden(path) })
}

// pin returns files with the rules' version of all that the goal pins, and no other.
func (r *Rules) pin(goal *config.Goal, files tree.Tree) tree.Tree {
	if len(goal.Pinned) == 0 {
		return files
	}
	pinned := r.Files.Filter(goal.Pinned.Match)
	own := files.Filter(func(path string) bool { // one in the place of a pinned file's folder gives way too
		return !goal.Pinned.Match(path) && len(pinned.Under(path)) == 0
	})
	return tree.New(append(own, pinned...)...)
}

// Watched names the part of files that a goal's evidence is bound to.
func (r *Rules) Watched(goal *config.Goal, files tree.Tree) tree.Digest {
	return r.pin(goal, files).Filter(func(path string) bool { return goal.Watches(path) && !r.Config.Hidden(path) }).Digest()
}

// verifier names the files that may decide how a goal's trials are scored. If
// the goal does not list them, that is anything but docs.
func (r *Rules) verifier(goal *config.Goal) tree.Digest {
	anyGoal, graded := &config.Goal{}, r.Config.Graded()
	verified := slices.DeleteFunc(goal.Graded(), func(g *config.Goal) bool { return g.Verify == "" })
	lists := !slices.ContainsFunc(verified, func(g *config.Goal) bool { return len(g.Verifier) == 0 })
	return r.Files.Filter(func(path string) bool {
		unlisted := !lists && anyGoal.Watches(path) && !r.Config.Hidden(path)
		return len(verified) > 0 && (unlisted || slices.ContainsFunc(graded, func(g *config.Goal) bool { return g.Verifier.Match(path) }))
	}).Digest()
}
