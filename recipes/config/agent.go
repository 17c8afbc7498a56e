package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ork/recipes/textfile"
)

func (p *parser) agents(f field) map[string]Agent {
	agents := map[string]Agent{}
	for _, e := range p.keys(f, "{critic: {model: PROVIDER/NAME}}", "critic", "hacker", "fixer", "solver", "judge", "evaluator") {
		agents[e.Key] = p.agent(e, nil)
	}
	return agents
}

// agent reads who fills the role f.Key. Only a proposer needs at.
func (p *parser) agent(f field, at map[string]int) Agent {
	known := []string{"command", "model", "cli"}
	settings := []string{"usd"}
	switch f.Key {
	case "proposer":
		known, settings = append(known, "tune"), append(settings, "steps", "drafts")
	case "critic":
		settings = append(settings, "advisory")
	}
	var (
		a     Agent
		kinds []string
	)
	entries := p.keys(f, "{command: ./agent.sh}", slices.Concat(known, settings)...)
	for _, e := range entries {
		switch e.Key {
		case "command":
			a.Command = p.text(e, "./agent.sh")
		case "tune":
			a.Tune = p.knobs(e, at)
		case "model":
			a.Model = p.model(e)
		default:
			p.agentSetting(&a, e)
			continue
		}
		kinds = append(kinds, e.Key)
	}
	switch {
	case len(kinds) > 1:
		p.refuse(f.Line, fmt.Sprintf("`%s` has both `%s` and `%s`", f.Key, kinds[0], kinds[1]), "keep one of them")
	case a.CLI != "" && !misspelled(f.Value, "model"):
		p.refuse(f.Line, fmt.Sprintf("`%s` has a `cli` but no `model`", f.Key), "add `model: PROVIDER/NAME`, or run the program as a `command`")
	case a.Tune != nil && a.Steps+a.Drafts > 0:
		p.refuse(f.Line, "`tune` tries the values that are listed, and has no `steps` or `drafts`", "remove those")
	case isEmpty(f.Value) || len(kinds) == 0 && len(entries) > 0 && len(entries) == len(f.Value.Fields):
		p.refuse(f.Line, "`"+f.Key+"` names no agent", "give it one of "+strings.Join(known, ", "))
	}
	return a
}

func (p *parser) agentSetting(a *Agent, f field) {
	const mostSteps = 1000
	switch f.Key {
	case "cli":
		a.CLI = p.word(f, "NAME")
	case "usd":
		a.USD = p.amount(f)
	case "steps":
		a.Steps = p.count(f, 1, mostSteps)
	case "drafts":
		a.Drafts = p.count(f, 1, mostSteps)
	case "advisory":
		a.Advisory = p.boolean(f)
	}
}

func (p *parser) model(f field) string {
	p.probe.ask(f, Scalar{Kind: Model})
	model := p.word(f, "PROVIDER/NAME")
	if provider, name, _ := strings.Cut(model, "/"); model != "" && (provider == "" || name == "") {
		p.wrong(f, "a provider and a model", "PROVIDER/NAME")
	}
	return model
}

const knobExample = `{file: src/cache.go, match: 'size = (\d+)', values: [64, 256]}`

func (p *parser) knobs(f field, at map[string]int) []Knob {
	const most = 100
	entries := p.entries(f, "{size: "+knobExample+"}")
	if isEmpty(f.Value) || len(entries) > most {
		p.refuse(f.Line, fmt.Sprintf("`tune` has %d knobs, but must have from 1 to %d", len(entries), most), "write each like `size: "+knobExample+"`")
		return nil
	}
	var knobs []Knob
	seen := map[string]int{}
	for _, e := range entries {
		if p.name(e, "knob", seen) {
			knobs = append(knobs, p.knob(e, at))
		}
	}
	return knobs
}

func (p *parser) knob(f field, at map[string]int) Knob {
	k := Knob{Name: f.Key}
	known := []string{"file", "match", "values"}
	for _, e := range p.keys(f, knobExample, known...) {
		at[e.Key+" "+k.Name] = e.Line
		switch e.Key {
		case "file":
			k.File = p.path(e, "src/cache.go")
		case "match":
			k.Match = p.expression(e)
		case "values":
			k.Values = p.knobValues(e)
		}
	}
	for _, key := range known {
		if (f.Value.Kind == textfile.Map || f.Value.Null()) && !misspelled(f.Value, key) {
			p.refuse(f.Line, fmt.Sprintf("the knob %q has no `%s`", k.Name, key), "write it like `"+knobExample+"`")
		}
	}
	return k
}

func (p *parser) expression(f field) string {
	const longest = 512
	text := p.text(f, `'size = (\d+)'`)
	if text == "" {
		return ""
	}
	if len(text) > longest {
		p.refuse(f.Line, fmt.Sprintf("`match` is longer than %d bytes", longest), "match only the value and what is just around it")
	} else if re, err := regexp.Compile(text); err != nil {
		p.refuse(f.Line, "`match` is not a regular expression ("+strings.TrimPrefix(err.Error(), "error parsing regexp: ")+")", "write it in RE2 syntax, in single quotes")
	} else if re.NumSubexp() != 1 {
		p.refuse(f.Line, fmt.Sprintf("`match` has %d groups, but must have one", re.NumSubexp()), "put ( ) around the text to replace, and write any other group as (?: )")
	}
	return text
}

func (p *parser) knobValues(f field) []string {
	const most = 1000
	list := items(f)
	if len(list) == 0 || len(list) > most {
		p.refuse(f.Line, fmt.Sprintf("`values` has %d values, but must have from 1 to %d", len(list), most), "list those worth trying, like `values: [64, 256]`")
		return nil
	}
	var values []string
	for _, item := range list {
		// null is a value like any other in the file that is being tuned.
		switch v := item.Value; {
		case v.Kind != textfile.Scalar || v.Null() && v.Text == "":
			p.refuse(item.Line, "one of `values` is missing, or is a list or a map", "put the text to write into the file in single quotes")
		case slices.Contains(values, v.Text):
			p.refuse(item.Line, "`values` has "+textfile.Quote(v.Text)+" twice", "remove one")
		default:
			values = append(values, v.Text)
		}
	}
	return values
}
