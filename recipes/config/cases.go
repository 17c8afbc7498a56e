package config

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"ork/recipes/textfile"
)

// Cases says where a goal's cases are: one path in All for ork to split, or a
// path for each split, or nothing. A path in another repository starts with its Pin's Dir.
type Cases struct {
	All                     string
	Train, Heldout, Reserve string
	// Awaited says that All is a recipe's default, where there may be nothing yet.
	Awaited bool `json:",omitempty"`
	// Selection is nil for all the cases at paths of this repository.
	Selection *Selection `json:",omitempty"`
}

// Selection is what `cases` says beside paths.
type Selection struct {
	Pins []Pin
	// Picks are by the key that has them: a split, or "cases", which holds for all splits.
	Picks map[string]Pick
}

// Pins lists the other repositories that the cases are in.
func (c Cases) Pins() []Pin {
	if c.Selection == nil {
		return nil
	}
	return c.Selection.Pins
}

// Pick returns the patterns that a key has: "cases", or a split.
func (c Cases) Pick(key string) Pick {
	if c.Selection == nil {
		return Pick{}
	}
	return c.Selection.Picks[key]
}

func (c Cases) hold(path string) bool {
	return within(path, c.All) || within(path, c.Train) || within(path, c.Heldout) || within(path, c.Reserve)
}

// Pick chooses cases by their ids. The zero value takes all.
type Pick struct{ Only, Except Globs }

// Takes reports whether the case with this id is chosen.
func (p Pick) Takes(id string) bool {
	return (p.Only == nil || p.Only.Match(id)) && !p.Except.Match(id)
}

func (p Pick) all() bool { return p.Only == nil && p.Except == nil }

// apart reports whether no id could be taken by both. In doubt it says no.
func (p Pick) apart(q Pick) bool {
	leaves := func(a, b Pick) bool {
		return a.Only != nil && !slices.ContainsFunc(a.Only, func(pattern string) bool { return !slices.Contains(b.Except, pattern) })
	}
	meets := func(a string) bool { return slices.ContainsFunc(q.Only, func(b string) bool { return mayMeet(a, b) }) }
	return leaves(p, q) || leaves(q, p) || p.Only != nil && q.Only != nil && !slices.ContainsFunc(p.Only, meets)
}

// mayMeet judges two patterns by what comes before their first wildcards.
func mayMeet(a, b string) bool {
	i, j := strings.IndexAny(a, wild), strings.IndexAny(b, wild)
	switch {
	case i < 0:
		return match(b, a)
	case j < 0:
		return match(a, b)
	}
	return strings.HasPrefix(a[:i], b[:j]) || strings.HasPrefix(b[:j], a[:i])
}

// split is one of the paths in Cases, with the key that gives it.
type split struct {
	key, path string
	pick      Pick
	// repository names the other one that it is in, whatever the commit, and inner is its path there.
	repository, inner string
}

func (c Cases) splits() []split {
	var given []split
	for _, s := range []split{{key: "cases", path: c.All}, {key: "train", path: c.Train}, {key: "heldout", path: c.Heldout}, {key: "reserve", path: c.Reserve}} {
		s.pick, s.inner = c.Pick(s.key), s.path
		for _, pin := range c.Pins() {
			if within(s.path, pin.Dir()) {
				s.repository, s.inner = SourceName(pin.URL), "top"+s.path[len(pin.Dir()):]
			}
		}
		if s.path != "" {
			given = append(given, s)
		}
	}
	return given
}

func (s split) overlaps(other split) bool {
	return s.repository == other.repository && (within(s.inner, other.inner) || within(other.inner, s.inner))
}

// source is what `cases`, or a split in it, says of where its cases are.
type source struct {
	Pin
	Pick
	path string
}

func sourceKeys() []string { return []string{"path", "git", "commit", "only", "except"} }

func (p *parser) cases(f field, at map[string]int) Cases {
	const example = "{train: eval/train, heldout: eval/heldout}"
	if list := items(f); len(list) == 1 && list[0].Value.Kind == textfile.Scalar {
		return Cases{All: p.casePath(list[0], false)}
	}
	if f.Value.Kind != textfile.Map {
		p.wrong(f, "one path, or a path for each split", example)
		return Cases{}
	}
	c := Cases{Selection: &Selection{Picks: map[string]Pick{}}}
	paths := map[string]*string{"train": &c.Train, "heldout": &c.Heldout, "reserve": &c.Reserve}
	entries := p.keys(f, example, append([]string{"train", "heldout", "reserve"}, sourceKeys()...)...)
	splits := slices.DeleteFunc(slices.Clone(entries), func(e field) bool { return paths[e.Key] == nil })
	shared := p.source(f, entries, source{})
	if len(splits) == 0 && len(entries) > 0 {
		c.All = p.place(f, shared, c.Selection)
	} else if !misspelled(f.Value, "heldout") {
		p.refuse(f.Line, "`cases` has no `heldout`, which is what the gate measures", "add it, or write `cases: PATH` for ork to split one list")
	}
	if !shared.all() {
		c.Selection.Picks[f.Key] = shared.Pick
	}
	for _, e := range splits {
		own := source{Pin: shared.Pin, path: shared.path}
		if e.Value.Kind == textfile.Map {
			own = p.source(e, p.keys(e, "", sourceKeys()...), own)
		} else if own.path = p.casePath(e, own.URL != ""); own.path == "" {
			continue
		}
		*paths[e.Key], at[e.Key] = p.place(e, own, c.Selection), e.Line
		p.checkOverlap(e, c)
	}
	if len(c.Selection.Pins)+len(c.Selection.Picks) == 0 {
		c.Selection = nil
	}
	return c
}

// source reads the keys that a source has among entries, in place of those of s.
// One that names a repository of its own inherits nothing.
func (p *parser) source(f field, entries []field, s source) source {
	own := misspelled(f.Value, "git")
	if own {
		s = source{}
	}
	for _, e := range entries {
		switch e.Key {
		case "path":
			s.path = cmp.Or(p.casePath(e, own || s.URL != ""), refused)
		case "git":
			s.URL = cmp.Or(p.sourceURL(e), refused)
		case "commit":
			s.Commit = cmp.Or(p.commit(e), refused)
		case "only":
			s.Only = p.idPatterns(e)
		case "except":
			s.Except = p.idPatterns(e)
		}
	}
	return s
}

// refused stands for a value that has been reported, so that it is not also missed.
const refused = "?"

// place adds a source to a selection, and returns its path.
func (p *parser) place(f field, s source, to *Selection) string {
	if !s.all() {
		to.Picks[f.Key] = s.Pick
	}
	switch {
	case slices.Contains([]string{s.path, s.URL, s.Commit}, refused):
	case s.URL != "" && s.Commit == "":
		p.refuse(f.Line, "`"+f.Key+"` has `git` but no `commit`", "add the full id that `git ls-remote "+s.URL+" HEAD` prints, since cases must not change under a verdict")
	case s.URL == "" && s.Commit != "":
		p.refuse(f.Line, "`"+f.Key+"` has `commit` but no `git`", "add the repository's URL, or remove `commit` for cases in this one")
	case s.URL == "" && s.path == "":
		p.refuse(f.Line, "`"+f.Key+"` does not say where its cases are", "add a `path`, or `git` and `commit`")
	case s.URL == "":
		return s.path
	default:
		if !slices.Contains(to.Pins, s.Pin) {
			to.Pins = append(to.Pins, s.Pin)
		}
		return path.Join(s.Dir(), s.path)
	}
	return ""
}

// checkOverlap refuses a split with the cases of another. Where either picks some,
// only reading them can tell.
func (p *parser) checkOverlap(f field, c Cases) {
	all := c.splits()
	i := slices.IndexFunc(all, func(s split) bool { return s.key == f.Key })
	for j, other := range all {
		if i >= 0 && i != j && all[i].overlaps(other) && all[i].pick.all() && other.pick.all() {
			p.refuse(f.Line, fmt.Sprintf("`%s` (%s) overlaps `%s` (%s), which puts a case in two splits", f.Key, all[i].path, other.key, other.path),
				"give each split a path of its own, or write `cases: PATH` for ork to split one list")
		}
	}
}

// casePath reads a path of cases. Only another repository can be cases as a whole.
func (p *parser) casePath(f field, elsewhere bool) string {
	if strings.Contains(f.Value.Text, "://") {
		p.wrong(f, "a path, or a repository with its commit", "{git: URL, commit: SHA}")
		return ""
	}
	path := p.path(f, "eval/cases")
	if path == "." && !elsewhere || strings.ContainsAny(path, "*?") {
		p.wrong(f, "the path of one table or one folder of cases", "eval/cases")
		return ""
	}
	return path
}

func (p *parser) idPatterns(f field) Globs {
	if len(items(f)) == 0 {
		p.wrong(f, "one id or more, or patterns for them", "[python-*]")
	}
	return p.globs(f, map[string]int{})
}

// leak returns a split of hides whose cases a proposer that trains on shows could see.
func leak(shows, hides Cases) (split, bool) {
	for _, seen := range shows.splits() {
		for _, hidden := range hides.splits() {
			switch {
			case seen.key != "train" && seen.key != "cases" || hidden.key == "train" || !seen.overlaps(hidden):
			case seen.key == "cases" && hidden.key == "cases": // one list is split the same way for every goal
			case seen.pick.apart(hidden.pick) || shows.Pick("cases").apart(hides.Pick("cases")):
			case reflect.DeepEqual(shows, hides): // reading them keeps the splits apart
			default:
				return hidden, true
			}
		}
	}
	return split{}, false
}
