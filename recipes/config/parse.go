package config

import (
	"fmt"
	"slices"
	"strings"

	"ork/recipes/textfile"
)

// The limits on a config. Anyone who opens a pull request can have one read.
const (
	maxSize     = 256 << 10
	maxGoals    = 100
	maxPatterns = 1000
)

// version is the newest format that this program reads.
const version = 1

const minimal = `

  version: 1
  goals:
    speed:
      run: ./benchmark.sh
      metrics:
        wall: {guard: 5%}`

// Parse reads a config and fills in its defaults. Load also checks it against a
// repository.
func Parse(data []byte, recipes Recipes) (*Config, error) {
	p := parser{recipes: recipes}
	c := p.parse(data)
	if err := p.mistakes.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

type parser struct {
	// undirected holds the present goal's metrics that have no `better`, until its recipe
	// has named those that it measures.
	undirected []field
	measured   []string

	recipes  Recipes
	mistakes textfile.Mistakes
	patterns int // read so far
	needs    []need
	probe    *probe // nil, unless it is being asked for its outline
	// lines says, for each goal, where it has a key ("run"), a pattern
	// ("edit src/**") or a part of a knob ("match size"). Goal does not, so that
	// it holds what the file means and little of how it is laid out.
	lines map[string]map[string]int
}

func (p *parser) refuse(line int, problem, fix string) {
	p.mistakes.Add(&Error{File: Path, Line: line, Problem: problem, Fix: fix})
}

func tooLarge(size int64) *Error {
	return &Error{
		File:    Path,
		Problem: "the config is " + textfile.Size(size) + ", over the limit of " + textfile.Size(maxSize),
		Fix:     "move scripts and data into files of their own",
	}
}

func (p *parser) parse(data []byte) *Config {
	if len(data) > maxSize {
		p.mistakes.Add(tooLarge(int64(len(data))))
		return nil
	}
	text, err := textfile.Decode(Path, data)
	if err != nil {
		p.mistakes.Add(err)
		return nil
	}
	root := textfile.YAML(Path, text, 4*maxSize, &p.mistakes)
	if root == nil {
		return nil
	}
	if root.Kind != textfile.Map {
		p.refuse(root.Line, "the config has no `version` and no `goals`", "start from this:"+minimal)
		return nil
	}
	return p.read(root)
}

func (p *parser) read(root *textfile.Node) *Config {
	// As in Compose, keys that start with x- are a place to keep anchors.
	root.Fields = slices.DeleteFunc(root.Fields, func(f field) bool { return strings.HasPrefix(f.Key, "x-") })
	if !p.version(root) {
		return nil
	}

	c := &Config{Trust: []string{"dependabot" + botSuffix}}
	for _, f := range p.keys(field{Key: "ork.yml", Value: root}, "", "version", "goals", "agents", "budget", "trust") {
		switch f.Key {
		case "goals":
			c.Goals = p.goals(f)
		case "agents":
			c.Agents = p.agents(f)
		case "budget":
			c.Budget = p.dailyBudget(f)
		case "trust":
			c.Trust = p.trust(f)
		}
	}
	if goals, ok := find(root, "goals"); !ok && !misspelled(root, "goals") || ok && isEmpty(goals.Value) {
		p.refuse(max(goals.Line, root.Line), "the config has no goals", "add one, as in:"+minimal)
	}
	p.checkLeaks(c)
	return c
}

// version reports whether the rest of the file is worth reading: the keys of a
// newer format would only be reported as mistakes.
func (p *parser) version(root *textfile.Node) bool {
	f, ok := find(root, "version")
	switch n, isNumber := number(f.Value.Text); {
	case !ok && !misspelled(root, "version"):
		p.refuse(root.Line, "the config has no `version`", "add `version: 1` as its first line")
	case isNumber && n > version:
		p.refuse(f.Line, fmt.Sprintf("the config is version %s, and this ork reads only version %d", f.Value.Text, version), "upgrade ork")
		return false
	case ok && n != version:
		p.wrong(f, "1", "1")
	}
	return true
}

// find returns a map's field. One that is not there has an empty value.
func find(n *textfile.Node, key string) (field, bool) {
	if i := slices.IndexFunc(n.Fields, func(f field) bool { return f.Key == key }); i >= 0 {
		return n.Fields[i], true
	}
	return field{Key: key, Value: &textfile.Node{}}, false
}

// misspelled reports whether a map has key, or a slip for it. A slip is
// reported as such, and need not be reported again as a missing key.
func misspelled(n *textfile.Node, key string) bool {
	return slices.ContainsFunc(n.Fields, func(f field) bool {
		_, near := textfile.Nearest(f.Key, []string{key})
		return near
	})
}

func isEmpty(n *textfile.Node) bool {
	return n.Null() || n.Kind == textfile.Map && len(n.Fields) == 0
}

func (p *parser) goals(f field) []Goal {
	entries := p.entries(f, "{speed: {run: ./benchmark.sh}}")
	if len(entries) > maxGoals {
		p.refuse(f.Line, fmt.Sprintf("there are %d goals, over the limit of %d", len(entries), maxGoals), "make similar goals the cases of one")
		return nil
	}
	var goals []Goal
	seen := map[string]int{}
	p.lines = map[string]map[string]int{}
	for _, e := range entries {
		if e.Value.Kind != textfile.Map && slices.Contains(goalKeys(), e.Key) {
			p.refuse(e.Line, "`"+e.Key+"` stands where a goal's name should", "indent it under the name of a goal")
		} else if p.name(e, "goal", seen) {
			goals = append(goals, p.goal(e))
		}
	}
	return goals
}

func (p *parser) dailyBudget(f field) DailyBudget {
	var b DailyBudget
	for _, e := range p.keys(f, "{hours_per_day: 8}", "usd_per_day", "hours_per_day") {
		if e.Key == "usd_per_day" {
			b.USD = p.amount(e)
		} else {
			b.Hours = p.amount(e)
		}
	}
	return b
}
