package cases

import (
	"ork/recipes/config"
	"ork/recipes/tree"
)

// Placed is a case with where it stands.
type Placed struct {
	Case
	Split    string // train, heldout or reserve
	Ungraded bool
}

// Survey lists every case that a goal has so far, for one who would add to them.
// Unlike Load, it lets paths be missing and splits be empty.
func Survey(repo tree.Tree, goal *config.Goal, refiner Refiner) ([]Placed, error) {
	present := *goal
	for _, path := range []*string{&present.Cases.All, &present.Cases.Train, &present.Cases.Heldout, &present.Cases.Reserve} {
		if _, isTable := repo.Find(*path); !isTable && len(repo.Under(*path)) == 0 {
			*path = ""
		}
	}
	l := loader{repo: repo, goal: &present, refiner: refiner}
	if err := l.readAll(); err != nil {
		return nil, err
	}
	placed := make([]Placed, len(l.entries))
	for i, e := range l.entries {
		placed[i] = Placed{e.Case, e.split.String(), e.ungraded}
	}
	return placed, l.mistakes.Err()
}

// SplitOf returns the split that an id has in a single list.
func SplitOf(id string) string { return splitOf(id).String() }
