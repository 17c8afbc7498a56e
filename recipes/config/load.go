package config

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// ErrMissing means that a commit has no config.
var ErrMissing = errors.New("no config")

// missing is both ErrMissing and an *Error, and reads as the latter.
type missing struct{ mistake *Error }

func (m missing) Error() string   { return m.mistake.Error() }
func (m missing) Unwrap() []error { return []error{ErrMissing, m.mistake} }

// Load reads a commit's config, as Parse does, and checks the paths that it
// names against that commit's files.
func Load(repo tree.Tree, recipes Recipes) (*Config, error) {
	file, ok := repo.Find(Path)
	switch {
	case !ok:
		return nil, missing{absent(repo)}
	case !file.IsFile():
		return nil, &Error{File: Path, Problem: "the config is a link or a submodule", Fix: "commit the file itself"}
	case file.Size > maxSize:
		return nil, tooLarge(file.Size)
	}
	data, err := file.Read()
	if err != nil {
		return nil, err
	}
	p := parser{recipes: recipes}
	c := p.parse(data)
	if err := p.mistakes.Err(); err != nil {
		return nil, err
	}

	check := checker{parser: &p, config: c, repo: repo, hidden: repo.Filter(c.Hidden)}
	for _, n := range p.needs {
		check.need(n)
	}
	if err := p.mistakes.Err(); err != nil { // a recipe may have made other keys of these
		return nil, err
	}
	for i := range c.Goals {
		if err := check.goal(&c.Goals[i]); err != nil {
			return nil, err
		}
	}
	if err := p.mistakes.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

func absent(repo tree.Tree) *Error {
	const problem = "not found in this commit"
	for _, f := range repo {
		folder, name := path.Split(strings.ToLower(f.Path))
		if slices.Contains([]string{"", ".github/", ".github/workflows/", "github/", ".ork/"}, folder) &&
			slices.Contains([]string{"ork.yml", "ork.yaml", "ork.yml.txt"}, strings.TrimPrefix(name, ".")) {
			return &Error{File: Path, Problem: problem + ", though " + f.Path + " is", Fix: "rename that file to " + Path + " and commit it on the base branch"}
		}
	}
	return &Error{File: Path, Problem: problem, Fix: "ork reads it from the base branch, not the working tree, so commit one there. `ork init` writes one, such as:" + minimal}
}

// checker holds a parsed config to a repository's files.
type checker struct {
	*parser
	config       *Config
	repo, hidden tree.Tree
	searched     int64 // bytes, for knobs
}

func (c *checker) goal(g *Goal) error {
	for i := range g.Parts {
		if err := c.goal(&g.Parts[i].Goal); err != nil {
			return err
		}
	}
	at := c.lines[g.Name]
	for _, pattern := range g.Verifier {
		if firstMatch(c.hidden, Globs{pattern}) == "" {
			c.refuse(at["verifier "+pattern], fmt.Sprintf("the pattern %q in `verifier` matches no file", pattern), c.suggestPath(pattern))
		}
	}
	for _, pattern := range g.Pinned { // a recipe's own patterns have no line, and need not match
		if line := at["pinned "+pattern]; line > 0 && firstMatch(c.repo, Globs{pattern}) == "" {
			c.refuse(line, fmt.Sprintf("the pattern %q in `pinned` matches no file", pattern), c.suggestPath(pattern))
		}
	}
	for _, s := range g.Cases.splits() {
		if _, ok := c.repo.Find(s.path); !ok && s.repository == "" && len(c.repo.Under(s.path)) == 0 && !g.Cases.Awaited {
			c.refuse(at[s.key], fmt.Sprintf("the path %q in `%s` matches no file", s.path, s.key), c.suggestPath(s.path))
		}
	}
	// Every change would pass such a goal as unaffected.
	if g.Watch != nil && firstMatch(c.repo, slices.Concat(g.Watch, g.Edit)) == "" {
		c.refuse(at["watch"], "`watch` matches no file", c.suggestPath(g.Watch[0]))
	}
	for _, pattern := range g.Edit {
		if hidden := c.hiddenIn(pattern); hidden != "" {
			c.refuse(at["edit "+pattern], fmt.Sprintf("the pattern %q in `edit` covers %s, which is %s", pattern, hidden, c.owner(hidden)),
				"narrow `edit` or move those files, since a proposal must not change what judges it")
		}
	}
	for _, k := range g.Proposer.Tune {
		if err := c.knob(g, k); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) need(n need) {
	pattern := Globs{n.pattern}
	bad := func(why, fix string) {
		c.refuse(n.line, fmt.Sprintf("the pattern %q in `%s` %s", n.pattern, n.key, why), fix)
	}
	files := c.repo.Filter(pattern.Match)
	link := slices.IndexFunc(files, func(f tree.File) bool { return !f.IsFile() })
	switch hidden := c.hiddenIn(n.pattern); {
	case len(files) == 0:
		bad("matches no file", c.suggestPath(n.pattern))
	case hidden != "":
		bad("covers "+hidden+", which is "+c.owner(hidden), "narrow it or move those files, since a candidate never sees what judges it")
	case link >= 0:
		bad("covers "+files[link].Path+", which is a link or a submodule", "name the file that it stands for")
	}
}

func firstMatch(files tree.Tree, globs Globs) string {
	if i := slices.IndexFunc(files, func(f tree.File) bool { return globs.Match(f.Path) }); i >= 0 {
		return files[i].Path
	}
	return ""
}

// hiddenIn returns a hidden path that pattern covers: a file, or the place
// where the pattern lets new files be made.
func (c *checker) hiddenIn(pattern string) string {
	if file := firstMatch(c.hidden, Globs{pattern}); file != "" {
		return file
	}
	if place := stem(pattern); place != "" && c.config.Hidden(place) {
		return place
	}
	return ""
}

// owner says why a path is hidden.
func (c *checker) owner(hidden string) string {
	for _, g := range c.config.Graded() {
		if g.Cases.hold(hidden) {
			return fmt.Sprintf("in the cases of the goal %q", g.Name)
		}
		if g.Verifier.Match(hidden) {
			return fmt.Sprintf("in the verifier of the goal %q", g.Name)
		}
	}
	return "the config"
}

// suggestPath says what to do about a pattern or path that matches nothing. It
// follows the path for as long as it exists, and looks at what is there.
func (c *checker) suggestPath(pattern string) string {
	files, folder := c.repo, ""
	for name := range strings.SplitSeq(stem(pattern), "/") {
		if f, ok := files.Find(folder + name); ok && !f.IsFile() {
			return f.Path + " is a link or a submodule, which ork does not follow: commit the files themselves"
		}
		if under := files.Under(folder + name); len(under) > 0 {
			files, folder = under, folder+name+"/"
			continue
		}
		var names []string
		for _, f := range files {
			first, _, _ := strings.Cut(f.Path[len(folder):], "/")
			names = append(names, first)
		}
		if near, ok := textfile.Nearest(name, slices.Compact(names)); ok && name != "" && near != name {
			return fmt.Sprintf("did you mean %q?", folder+near+pattern[len(folder+name):])
		}
		break
	}
	if deeper := firstMatch(c.repo, Globs{"**/" + pattern}); deeper != "" {
		return "paths start at the top of the repository, and " + deeper + " is further down"
	}
	return "correct it, starting from the top of the repository, or commit the files"
}
