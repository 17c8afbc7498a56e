package starter

import (
	"errors"
	"fmt"

	"ork/app/review"
	"ork/recipes"
	"ork/recipes/tree"
)

// ForTasks drafts a config with only the goals whose cases bring their own solutions.
// Other code among the files is a task's, and no goal.
func ForTasks(files tree.Tree) (*Draft, error) {
	d := &Draft{}
	for _, name := range recipes.Names() {
		for _, s := range recipes.Detect(name, files) {
			with := *d
			if err := with.add(files, name, s); err != nil {
				return nil, err
			}
			if n := len(d.Goals); len(with.Goals) == n || recipes.HasReference(&with.rules.Config.Goals[n]) {
				*d = with
			}
		}
	}
	switch {
	case len(d.Goals) > 0:
		return d, nil
	case len(d.Dropped) > 0:
		return nil, review.Refuse(fmt.Errorf("the recipe %s found %s, but its goal does not load:\n%s", d.Dropped[0].Recipe, d.Dropped[0].Why, d.Dropped[0].Error))
	}
	return nil, review.Refuse(errors.New("no recipe finds tasks in this folder; name one that holds tasks with their solutions, such as Harbor's, or give it a .github/ork.yml"))
}
