package config

import (
	"slices"

	"ork/recipes/textfile"
)

// Outline is what the parser takes at one place in a config. It is found by having
// the parser read a probe there, so it can't differ from what the parser does.
type Outline struct {
	Scalar *Scalar  // if it takes one value
	Item   *Outline // if it takes a list
	// If it takes a map, that has either known Keys, or names of the user's choice.
	Keys  map[string]*Outline
	Named *Outline
}

// Scalar is a kind of single value, with its choices or its range.
type Scalar struct {
	Kind        ScalarKind
	Choices     []string
	Least, Most int
}

// ScalarKind names the parser's reader of a value.
type ScalarKind int

// The kinds of single value.
const (
	Text ScalarKind = iota
	Choice
	Switch
	Count
	Amount
	Size
	Duration
	Model
	Fraction
	Number
)

// OutlineOf returns the outline of a whole config, but for what is in `with`.
func OutlineOf(recipes Recipes) *Outline {
	return outline(recipes, func(n *textfile.Node) *textfile.Node { return n }, 0)
}

// OutlineWith returns the outline of a recipe's `with`, and the keys that it must
// have whatever else the goal says.
func OutlineWith(recipes Recipes, recipe string) (with *Outline, required []string) {
	goal := func(with *textfile.Node, more ...field) *textfile.Node {
		return mapOf("goals", mapOf(anyName, mapOf("recipe", &textfile.Node{Text: recipe}, append(more, field{Key: "with", Line: 1, Value: with})...)))
	}
	with = outline(recipes, func(n *textfile.Node) *textfile.Node { return goal(n) }, 0)
	empty := &textfile.Node{Kind: textfile.Map}
	required = sound(recipes, goal(empty), nil).required
	unless := func(key string, root *textfile.Node) {
		still := sound(recipes, root, nil).required
		required = slices.DeleteFunc(required, func(r string) bool { return r != key && !slices.Contains(still, r) })
	}
	for key := range with.Keys {
		unless(key, goal(mapOf(key, sample())))
	}
	for _, key := range goalKeys() {
		if key != "recipe" && key != "with" {
			unless("", goal(empty, field{Key: key, Line: 1, Value: sample()}))
		}
	}
	slices.Sort(required)
	return with, slices.Compact(required)
}

// anyName suits a goal, a metric and a knob.
const anyName = "wall"

// sample reads as text, a path and a model.
func sample() *textfile.Node { return &textfile.Node{Text: "a/b"} }

func mapOf(key string, value *textfile.Node, more ...field) *textfile.Node {
	return &textfile.Node{Kind: textfile.Map, Fields: append([]field{{Key: key, Line: 1, Value: value}}, more...)}
}

// outline tries a value of each shape in the place that within gives it.
func outline(recipes Recipes, within func(*textfile.Node) *textfile.Node, depth int) *Outline {
	const deepest = 10 // in case a reader calls itself
	o := &Outline{}
	if depth > deepest {
		return o
	}
	try := func(n *textfile.Node) *probe { return sound(recipes, within(n), n) }
	inner := func(wrap func(*textfile.Node) *textfile.Node) *Outline {
		return outline(recipes, func(n *textfile.Node) *textfile.Node { return within(wrap(n)) }, depth+1)
	}
	o.Scalar = try(sample()).scalar
	switch asked := try(&textfile.Node{Kind: textfile.Map}); {
	case asked.keys != nil:
		o.Keys = map[string]*Outline{}
		for _, key := range asked.keys {
			o.Keys[key] = inner(func(n *textfile.Node) *textfile.Node { return mapOf(key, n) })
		}
	case asked.names:
		o.Named = inner(func(n *textfile.Node) *textfile.Node { return mapOf(anyName, n) })
	}
	list := func(n *textfile.Node) *textfile.Node {
		return &textfile.Node{Kind: textfile.List, Items: []*textfile.Node{n}}
	}
	item := sample()
	if asked := sound(recipes, within(list(item)), item); asked.scalar != nil || asked.names {
		o.Item = inner(list)
	}
	return o
}

// probe notes what the parser's readers ask of one value.
type probe struct {
	value    *textfile.Node
	scalar   *Scalar
	names    bool
	keys     []string
	required []string
}

func sound(recipes Recipes, root, value *textfile.Node) *probe {
	p := parser{recipes: recipes, probe: &probe{value: value}}
	p.read(root)
	return p.probe
}

func (p *probe) is(f field) bool { return p != nil && f.Value == p.value }

// ask keeps the first, since a particular reader calls a more general one.
func (p *probe) ask(f field, s Scalar) {
	if p.is(f) && p.scalar == nil {
		p.scalar = &s
	}
}

func (p *probe) askNames(f field) {
	if p.is(f) {
		p.names = true
	}
}

func (p *probe) askKeys(f field, known []string) {
	if p.is(f) {
		p.keys = append([]string{}, known...)
	}
}

func (p *probe) require(key string) {
	if p != nil {
		p.required = append(p.required, key)
	}
}
