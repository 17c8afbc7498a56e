package config

import (
	"slices"
	"strings"
)

// botSuffix ends the login of every App's account, and of no person's.
const botSuffix = "[bot]"

// Trusts reports whether a login is that of a bot whose code may run unasked.
func (c *Config) Trusts(login string) bool { return slices.Contains(c.Trust, strings.ToLower(login)) }

// trust takes names with or without the suffix, whose brackets YAML would trip on.
func (p *parser) trust(f field) []string {
	bots := []string{}
	for _, name := range p.words(f, "[dependabot, renovate]") {
		bots = append(bots, strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(name), "@"), botSuffix)+botSuffix)
	}
	return bots
}
