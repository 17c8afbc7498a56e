package model

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// pattern is PROVIDER/NAME, whose name may end in a * that stands for anything.
type pattern string

func (p pattern) valid() bool {
	provider, name, _ := strings.Cut(string(p), "/")
	return slices.Contains(Names(), provider) && name != "" && !strings.Contains(name[:len(name)-1], "*")
}

func (p pattern) matches(model string) bool {
	prefix, open := strings.CutSuffix(string(p), "*")
	return model == prefix || open && strings.HasPrefix(model, prefix)
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func parseAllowed(text string) (allowed []pattern, _ error) {
	for _, entry := range splitList(text) {
		if !pattern(entry).valid() {
			return nil, fmt.Errorf("%s has %q; write entries like anthropic/claude-haiku-4-5 or openai/gpt-5*", allowedVariable, entry)
		}
		allowed = append(allowed, pattern(entry))
	}
	return allowed, nil
}

// Allow fails unless the operator lets repositories use the model.
func (p *Providers) Allow(model string) error {
	switch {
	case slices.Contains(p.allowed, pattern(model)):
		return nil
	case containsAny(model, "-search", "deep-research", ":online"):
		return fmt.Errorf("the model %q searches the web, so a runner's operator must name it in full in %s", model, allowedVariable)
	case len(p.allowed) > 0 && !slices.ContainsFunc(p.allowed, func(a pattern) bool { return a.matches(model) }):
		return fmt.Errorf("the model %q is not among the runner's %s, which are %s", model, allowedVariable, p.allowed)
	}
	return nil
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// among reports whether word is one of a list with spaces between.
func among(word, list string) bool {
	for w := range strings.FieldsSeq(list) {
		if w == word {
			return true
		}
	}
	return false
}
