package cases

import (
	"fmt"

	"ork/recipes/config"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// Finder is a recipe whose cases have a format of their own.
type Finder interface {
	// Find adds the cases at a path of repo: a file, a folder, or "" if the goal names
	// no cases. Its error is a failure to read; a user's mistake goes to found.Refuse.
	Find(goal *config.Goal, repo tree.Tree, path string, found *Found) error
}

// Found takes the cases of a Finder.
type Found struct {
	loader *loader
	to     split
}

// Wants reports whether the goal picks the case with this id. Add asks too, so a Finder
// need ask only to spare itself reading a case, or refusing one that is left out.
func (f *Found) Wants(id string) bool { return f.loader.wants(id) }

// Add keeps the case that is written at a line of a file, or in a folder, with line 0.
// What a candidate may see of it must be its `input`. Cases with the same family, if
// that is set, fall in the same split. Add reports whether there is room for more.
func (f *Found) Add(file string, line int, c Case, family string) bool {
	l, at, to := f.loader, place{file, line}, f.to
	if !l.wants(c.ID) {
		return true
	} else if !l.room(at) {
		return false
	}
	if family != "" && to == byHash {
		to = splitOf(family)
	}
	for _, own := range c.Files {
		own.Path = file + "/" + own.Path
		l.checkKind(own)
	}
	if e, ok := l.entry(at, c.ID, c.Files, to); ok {
		if line == 0 && len(l.repo.Under(file)) > 0 {
			e.Folder = file
		}
		l.keep(e)
	}
	return true
}

// Refuse reports a mistake at a line of a file, or in a folder.
func (f *Found) Refuse(file string, line int, problem, fix string) {
	f.loader.refuse(place{file, line}, problem, fix)
}

// Mistakes takes those that a reader of the recipe's finds.
func (f *Found) Mistakes() *textfile.Mistakes { return &f.loader.mistakes }

// unnamed returns the cases of a goal that names none, so that nothing is held out.
func (l *loader) unnamed() (Set, error) {
	if l.finder == nil {
		empty := Case{ID: "default", Files: tree.New(tree.Text(input, nil))}
		return Set{Train: []Case{empty}, Heldout: []Case{empty}, None: true}, nil
	}
	if err := l.finder.Find(l.goal, l.repo, "", &Found{l, heldout}); err != nil {
		return Set{}, err
	}
	if l.mistakes.Len() == 0 && len(l.entries) == 0 {
		l.refuse(place{config.Path, l.goal.Line}, fmt.Sprintf("the recipe %s finds nothing to measure for the goal %q", l.goal.Recipe, l.goal.Name), "correct its `with`, or name its `cases`")
	}
	if err := l.checkApart(); err != nil {
		return Set{}, err
	}
	set := l.set()
	set.Train, set.None = set.Heldout, true
	return set, l.mistakes.Err()
}
