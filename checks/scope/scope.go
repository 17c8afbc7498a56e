// Package scope decides what a change may touch, and which goals it affects.
package scope

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ork/recipes/config"
	"ork/recipes/tree"
)

// Violations says, file by file, why changes can't be a proposal for goal.
// head is the tree that they lead to.
func Violations(cfg *config.Config, goal *config.Goal, changes []tree.Change, head tree.Tree) ([]string, error) {
	var found []string
	for _, c := range changes {
		switch {
		case cfg.Grades(c.Path):
			found = append(found, fmt.Sprintf("%q is config, verifier or cases", c.Path))
		case cfg.Pins(c.Path):
			found = append(found, fmt.Sprintf("%q is pinned to the base, as tests and benchmarks are", c.Path))
		case !goal.Edit.Match(c.Path):
			found = append(found, fmt.Sprintf("%q is outside `edit`", c.Path))
		case c.New != nil && c.New.Kind == tree.Symlink:
			problem, err := followLink(cfg, head, c.Path)
			if err != nil {
				return nil, err
			}
			if problem != "" {
				found = append(found, fmt.Sprintf("%q is a link that %s", c.Path, problem))
			}
		}
	}
	return found, nil
}

// followLink resolves a link as the kernel would, within files, and says what
// is wrong with where it leads. In a sandbox such a link leads nowhere, but
// once merged it would work in every checkout.
func followLink(cfg *config.Config, files tree.Tree, link string) (string, error) {
	const mostLinks, longestTarget = 40, 4096 // as in Linux
	at, todo := ".", strings.Split(link, "/")
	for links := 0; len(todo) > 0; {
		next := path.Join(at, todo[0])
		todo = todo[1:]
		if next == ".." {
			return "leads out of the repository", nil
		}
		f, found := files.Find(next)
		if !found || f.Kind != tree.Symlink {
			at = next
			continue
		}
		if links++; links > mostLinks || f.Size > longestTarget {
			return "can't be followed to an end", nil
		}
		target, err := f.Read()
		if err != nil {
			return "", err
		}
		if path.IsAbs(string(target)) {
			return "leads out of the repository", nil
		}
		todo = append(strings.Split(string(target), "/"), todo...)
	}
	if at == "." || cfg.Hidden(at) || slices.ContainsFunc(files.Under(at), func(f tree.File) bool { return cfg.Hidden(f.Path) }) {
		return "leads to config, verifier or cases", nil
	}
	return "", nil
}

// Affects reports whether changes touch anything that the goal's trials use.
func Affects(cfg *config.Config, goal *config.Goal, changes []tree.Change) bool {
	return slices.ContainsFunc(changes, func(c tree.Change) bool { return goal.Watches(c.Path) && !cfg.Hidden(c.Path) })
}

// TouchesRules reports whether changes touch config, a verifier or cases.
func TouchesRules(cfg *config.Config, changes []tree.Change) bool {
	return slices.ContainsFunc(changes, func(c tree.Change) bool { return cfg.Grades(c.Path) })
}

// TouchesPins reports whether changes touch a file that some goal takes from the base.
func TouchesPins(cfg *config.Config, changes []tree.Change) bool {
	return slices.ContainsFunc(changes, func(c tree.Change) bool { return cfg.Pins(c.Path) })
}

// Unsupported names the files that the goal needs but whose content is not in
// the repository. To measure without them would be to measure something else.
func Unsupported(goal *config.Goal, files tree.Tree) ([]string, error) {
	needed := func(path string) bool {
		return goal.Watches(path) || slices.ContainsFunc(goal.Graded(), func(g *config.Goal) bool { return g.Verifier.Match(path) })
	}
	var found []string
	for _, f := range files {
		if f.Kind == tree.Submodule && needed(f.Path) {
			found = append(found, fmt.Sprintf("%q is a submodule", f.Path))
		}
	}
	pointers, err := files.LFSPointers(needed)
	for _, p := range pointers {
		found = append(found, fmt.Sprintf("%q is kept in Git LFS", p))
	}
	return found, err
}
