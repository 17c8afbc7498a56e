// Package schema describes the config in JSON Schema, for editors. Keys, types
// and choices come from the parser itself. Only the words are written here.
package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"ork/recipes"
	"ork/recipes/config"
)

// node is a schema of draft 7, which editors know best.
type node struct {
	Schema      string `json:"$schema,omitempty"`
	Description string `json:"description,omitempty"`

	Type    []string        `json:"type,omitempty"`
	Const   json.RawMessage `json:"const,omitempty"`
	Enum    []string        `json:"enum,omitempty"`
	Meaning []string        `json:"enumDescriptions,omitempty"` // an editors' extension
	Pattern string          `json:"pattern,omitempty"`
	Minimum *int            `json:"minimum,omitempty"`
	Above   *int            `json:"exclusiveMinimum,omitempty"`
	Maximum *int            `json:"maximum,omitempty"`
	Below   *int            `json:"exclusiveMaximum,omitempty"`

	Items      *node            `json:"items,omitempty"`
	Required   []string         `json:"required,omitempty"`
	Fewest     int              `json:"minProperties,omitempty"`
	Properties map[string]*node `json:"properties,omitempty"`
	Patterns   map[string]*node `json:"patternProperties,omitempty"`
	Others     *bool            `json:"additionalProperties,omitempty"`

	AllOf []*node `json:"allOf,omitempty"`
	If    *node   `json:"if,omitempty"`
	Then  *node   `json:"then,omitempty"`
	Not   *node   `json:"not,omitempty"`
}

// JSON returns the schema. It has no $id and no $ref, so nothing is ever fetched for it.
func JSON() []byte {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	_ = enc.Encode(whole()) // it always encodes, and a buffer always takes it
	return b.Bytes()
}

// anyName stands, in a path, for a name of the user's choice.
const anyName = "*"

func whole() *node {
	all := recipes.All()
	root := build(config.OutlineOf(all), nil, meaning)
	root.Schema, root.Description = "http://json-schema.org/draft-07/schema#", "The config of ork, "+config.Path+"."
	root.Type, root.Required = []string{"object"}, []string{"version", "goals"}
	root.Patterns = map[string]*node{"^x-": {Description: "Ignored. A place for YAML anchors."}}
	root.Properties["version"].Const = json.RawMessage("1")

	goals := root.Properties["goals"]
	goals.Type, goals.Fewest = []string{"object"}, 1
	goal := goals.Patterns[anyKey]
	goal.Type = []string{"object"}
	cases := goal.Properties["cases"]
	cases.If, cases.Then = &node{Not: &node{AllOf: []*node{lacks("train"), lacks("reserve")}}}, &node{Required: []string{"heldout"}}
	metrics := goal.Properties["metrics"]
	metrics.Properties = map[string]*node{}
	for name, what := range builtInMetrics() {
		metric := *metrics.Patterns[anyKey] // in a key that is listed, editors don't complete from a pattern
		metric.Description, metrics.Properties[name] = what, &metric
	}
	goal.Properties["with"].Type, goal.Properties["with"].Patterns = nil, nil // each recipe has its own
	choice := goal.Properties["recipe"]
	for _, recipe := range choice.Enum {
		about, _ := recipes.Describe(recipe)
		if all[recipe] == nil {
			about = plainRecipe
		}
		choice.Meaning, goal.AllOf = append(choice.Meaning, about), append(goal.AllOf, rulesOf(all, recipe))
	}
	return root
}

func lacks(key string) *node { return &node{Not: &node{Required: []string{key}}} }

// rulesOf is what holds for a goal of one recipe.
func rulesOf(all config.Recipes, recipe string) *node {
	is := &node{Properties: map[string]*node{"recipe": {Enum: []string{recipe}}}}
	if all[recipe] == nil { // the default, which takes the keys as they are
		return &node{If: is, Then: &node{Required: []string{"run"}, Not: &node{Required: []string{"with"}}}}
	}
	is.Required = []string{"recipe"}
	_, words := recipes.Describe(recipe)
	outline, required := config.OutlineWith(all, recipe)
	with := build(outline, nil, func(path []string) string {
		if own := words[strings.Join(path, ".")]; own != "" || len(path) < 4 {
			return own
		}
		return meaning(path) // of a part's cases or runner, which are written as a goal's are
	})
	then := &node{Properties: map[string]*node{"with": with}}
	if with.Required = required; len(required) > 0 {
		then.Required = []string{"with"}
	}
	return &node{If: is, Then: then}
}

// anyKey is a pattern. Unlike additionalProperties, it also holds for the keys that are listed.
const anyKey = "^"

func build(o *config.Outline, path []string, words func(path []string) string) *node {
	n := scalar(o.Scalar)
	if o.Item != nil {
		n.Type, n.Items = append(n.Type, "array"), build(o.Item, path, words)
		n.Items.Description = ""
		n.Enum = nil // which would refuse the list
	}
	if o.Keys != nil || o.Named != nil {
		n.Type, n.Enum = append(n.Type, "object", "null"), nil
	}
	if o.Keys != nil {
		n.Properties, n.Others = map[string]*node{}, new(false)
		for _, key := range slices.Sorted(maps.Keys(o.Keys)) {
			n.Properties[key] = build(o.Keys[key], append(slices.Clip(path), key), words)
		}
	} else if o.Named != nil {
		n.Patterns = map[string]*node{anyKey: build(o.Named, append(slices.Clip(path), anyName), words)}
	}
	if len(path) > 0 && path[len(path)-1] != anyName {
		n.Description = words(path)
	}
	return n
}

// scalar takes the usual spellings. The parser also takes `Yes`, `AUTO` and '2' in quotes.
func scalar(s *config.Scalar) *node {
	const decimal = `(\d+\.?\d*|\.\d+)`
	if s == nil {
		return &node{}
	}
	switch s.Kind {
	case config.Choice:
		return &node{Type: []string{"string"}, Enum: s.Choices}
	case config.Switch:
		return &node{Type: []string{"boolean"}}
	case config.Count:
		return &node{Type: []string{"integer"}, Minimum: &s.Least, Maximum: &s.Most}
	case config.Amount:
		return &node{Type: []string{"number"}, Above: new(0), Maximum: &s.Most}
	case config.Number:
		return &node{Type: []string{"number"}, Minimum: new(0)}
	case config.Size:
		return &node{Type: []string{"string"}, Pattern: `^` + decimal + ` ?([KMGTkmgt][Ii]?[Bb]?|[Bb])$`}
	case config.Duration:
		return &node{Type: []string{"string"}, Pattern: `^(` + decimal + ` *(ms|s|m|h) *)+$`}
	case config.Model:
		return &node{Type: []string{"string"}, Pattern: `^[^/\s,]+/[^\s,]+$`}
	case config.Fraction:
		return &node{Type: []string{"string", "number", "boolean", "null"}, Pattern: `^` + decimal + ` *%$`, Minimum: new(0), Below: new(1)}
	default: // the parser keeps 007 and true as they are written
		return &node{Type: []string{"string", "number", "boolean"}}
	}
}
