package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ork/recipes/textfile"
)

// Part is one benchmark of a goal that combines several. It is a goal in its own
// right, named GOAL/KEY, but is only ever measured with the others.
type Part struct {
	Key    string
	Weight float64
	Goal   Goal
}

// Graded returns the goals whose cases and verifiers grade this one: its parts, or itself.
func (g *Goal) Graded() []*Goal {
	if len(g.Parts) == 0 {
		return []*Goal{g}
	}
	parts := make([]*Goal, len(g.Parts))
	for i := range g.Parts {
		parts[i] = &g.Parts[i].Goal
	}
	return parts
}

// Graded returns those of all goals.
func (c *Config) Graded() []*Goal {
	var all []*Goal
	for i := range c.Goals {
		all = append(all, c.Goals[i].Graded()...)
	}
	return all
}

// hides reports whether a path is among the verifier or cases of the goal or a part.
func (g *Goal) hides(path string) bool {
	return g.Verifier.Match(path) || g.Cases.hold(path) || g.somePart(func(part *Goal) bool { return part.hides(path) })
}

func (g *Goal) somePart(is func(*Goal) bool) bool {
	for i := range g.Parts {
		if is(&g.Parts[i].Goal) {
			return true
		}
	}
	return false
}

// Parts reads a map of parts, each of one of these recipes. A part starts as a copy
// of the goal as it is now. Its recipe also gets those of shared that it knows.
func (s Setting) Parts(recipes []string, shared []Setting) []Part {
	const most, longest = 20, 32 // a key becomes the start of its cases' ids
	p := s.form.p
	entries := p.entries(s.field, "{math: {cases: eval/math.csv}, code: {recipe: polyglot, cases: eval/code}}")
	if isEmpty(s.field.Value) || len(entries) > most {
		p.refuse(s.field.Line, fmt.Sprintf("there are %d parts", len(entries)), fmt.Sprintf("list from 1 to %d", most))
		return nil
	}
	var parts []Part
	seen := map[string]int{}
	for _, e := range entries {
		if len(e.Key) > longest {
			p.refuse(e.Line, "the name of the part "+textfile.Quote(e.Key)+" is too long", fmt.Sprintf("use up to %d characters", longest))
		} else if p.name(e, "part", seen) {
			parts = append(parts, s.form.part(e, recipes, shared))
		}
	}
	return parts
}

func (f Form) part(e field, recipes []string, shared []Setting) Part {
	p, part := f.p, Part{Key: e.Key, Weight: 1, Goal: *f.Goal}
	g, at := &part.Goal, maps.Clone(f.at)
	g.Name, g.Line, g.Recipe, g.With, g.Proposer = f.Goal.Name+"/"+e.Key, e.Line, commandRecipe, nil, Agent{}
	g.Edit, g.Watch, g.Metrics, g.Runner.Models = slices.Clone(g.Edit), slices.Clone(g.Watch), slices.Clone(g.Metrics), slices.Clone(g.Runner.Models)
	maps.DeleteFunc(at, func(key string, _ int) bool {
		return key == "with" || key == "proposer" || strings.HasPrefix(key, "with ")
	})
	at["metric "+score], p.lines[g.Name] = e.Line, at

	for _, key := range p.keys(e, "{recipe: polyglot, cases: eval/code}", "recipe", "weight", "with", "cases", "run", "verify", "verifier", "runner") {
		switch at[key.Key] = key.Line; key.Key {
		case "recipe":
			g.Recipe = p.choice(key, recipes...)
		case "weight":
			part.Weight = p.amount(key)
		default:
			p.goalKey(g, key, at)
		}
	}
	if !misspelled(e.Value, "cases") {
		p.refuse(e.Line, fmt.Sprintf("the part %q has no `cases`", e.Key), "name a table or a folder of them")
		return part
	}
	// Copies, since anchors let parts share a node.
	written := &textfile.Node{Kind: textfile.Map, Fields: slices.Clip(e.Value.Fields)}
	if f.Has("run") {
		written.Fields = append(written.Fields, field{Key: "run"})
	}
	with, _ := find(e.Value, "with")
	with.Value = &textfile.Node{Kind: textfile.Map, Fields: slices.Clip(with.Value.Fields)}
	if fill := p.recipes[g.Recipe]; fill != nil {
		fill(Form{Goal: g, p: p, with: with, metrics: f.metrics, at: at, shared: shared})
	} else if g.Recipe == commandRecipe {
		p.checkCommandGoal(g, written, at)
	}
	return part
}

// share adds to a part's `with` the keys that its goal gives for all, of those that are known.
func (f Form) share(known []string) {
	for _, s := range f.shared {
		if _, own := find(f.with.Value, s.Key); !own && slices.Contains(known, s.Key) {
			f.with.Value.Fields = append(f.with.Value.Fields, s.field)
		}
	}
}
