package suite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
)

// separator is in no part's key, so in the order of their ids a part's cases stand together.
const separator = ":"

// Cases gathers those of a suite's parts, each under the id PART:ID. A case stays
// in the split that its own id gives it, as it would in any other goal.
func Cases(goal *config.Goal, load func(part *config.Goal) (cases.Set, error)) (cases.Set, error) {
	all := cases.Set{SelfContained: true}
	var errs error
	for i := range goal.Parts {
		part := &goal.Parts[i]
		set, err := load(&part.Goal)
		if errs = errors.Join(errs, err); err == nil && len(set.Heldout) == 0 {
			errs = errors.Join(errs, &config.Error{
				File: config.Path, Line: part.Goal.Line,
				Problem: fmt.Sprintf("the part %q has no held-out case that can be scored", part.Key), Fix: "give it one, or remove the part",
			})
		}
		add := func(to *[]cases.Case, own []cases.Case) {
			for _, c := range own {
				c.ID = part.Key + separator + c.ID
				*to = append(*to, c)
			}
			slices.SortFunc(*to, func(a, b cases.Case) int { return strings.Compare(a.ID, b.ID) })
		}
		add(&all.Train, set.Train)
		add(&all.Heldout, set.Heldout)
		add(&all.Reserve, set.Reserve)
		add(&all.Ungraded, set.Ungraded)
		all.SelfContained = all.SelfContained && set.SelfContained
	}
	if errs != nil {
		return cases.Set{}, errs
	}
	return all, nil
}

// PartOf returns the goal that grades a case, and the id that the case has there.
// For a goal that is no suite, those are the same.
func PartOf(goal *config.Goal, id string) (_ *config.Goal, own string) {
	if part, own := partOf(goal, id); part != nil {
		return &part.Goal, own
	}
	return goal, id
}

func partOf(goal *config.Goal, id string) (_ *config.Part, own string) {
	key, own, _ := strings.Cut(id, separator)
	if i := slices.IndexFunc(goal.Parts, func(p config.Part) bool { return p.Key == key }); i >= 0 {
		return &goal.Parts[i], own
	}
	return nil, id
}

// Run is the cases that a part has in a list.
type Run struct {
	Part  *config.Part
	Cases int
}

// Runs says how a list in the order of its ids falls into parts. It leaves out a
// part with no case there, and is empty for a goal that is no suite.
func Runs(goal *config.Goal, list []cases.Case) []Run {
	var runs []Run
	for _, c := range list {
		switch part, _ := partOf(goal, c.ID); {
		case part == nil:
		case len(runs) > 0 && runs[len(runs)-1].Part == part:
			runs[len(runs)-1].Cases++
		default:
			runs = append(runs, Run{part, 1})
		}
	}
	return runs
}
