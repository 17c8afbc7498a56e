package model

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"ork/recipes/plan"
)

// price is in dollars for a million tokens.
type price struct {
	input, output, cacheRead, cacheWrite float64
	long                                 surcharge
}

// surcharge multiplies a whole call's price if its prompt is above a length.
type surcharge struct {
	above         int64
	input, output float64
}

// builtIn holds standard rates as of December 2026. docs/models.md has the sources.
func builtIn() map[string]price {
	var flat surcharge
	gpt := surcharge{272_000, 2, 1.5}
	return map[string]price{
		"anthropic/claude-fable-5-1":  {10, 50, 0.25, 12.5, flat},
		"anthropic/claude-opus-5-5":   {4, 20, 0.2, 5, flat},
		"anthropic/claude-opus-5":     {5, 25, 0.5, 6.25, flat},
		"anthropic/claude-sonnet-5-5": {2, 10, 0.1, 2.5, flat},
		"anthropic/claude-sonnet-5":   {2, 10, 0.2, 2.5, flat},
		"anthropic/claude-sonnet-4-6": {3, 15, 0.3, 3.75, flat},
		"anthropic/claude-haiku-5-5":  {0.1, 0.5, 0.01, 0.125, surcharge{100_000, 5, 5}},
		"anthropic/claude-haiku-4-5":  {1, 5, 0.1, 1.25, flat},
		"openai/gpt-6-astra":          {10, 50, 1, 12.5, gpt},
		"openai/gpt-6.1-sol":          {2, 10, 0.1, 2.5, gpt},
		"openai/gpt-6-sol":            {2, 10, 0.2, 2.5, gpt},
		"openai/gpt-6-luna":           {0.1, 0.5, 0.01, 0.125, gpt},
		"openai/gpt-5.5":              {5, 30, 0.5, 5, gpt},
		"openai/gpt-5.4":              {2.5, 15, 0.25, 2.5, gpt},
		"openai/gpt-5.4-mini":         {0.75, 4.5, 0.075, 0.75, flat},
	}
}

// tokens is what one call took.
type tokens struct {
	input, cacheRead, cacheWrite, output int64
	hourWrite                            int64 // those of cacheWrite that are kept for an hour
}

func (t tokens) prompt() int64 { return t.input + t.cacheRead + t.cacheWrite }

func (p price) of(t tokens) float64 {
	hour := min(t.hourWrite, t.cacheWrite)
	in := float64(t.input)*p.input + float64(t.cacheRead)*p.cacheRead + float64(t.cacheWrite-hour)*p.cacheWrite + float64(hour)*max(2*p.input, p.cacheWrite)
	out := float64(t.output) * p.output
	if p.long.above > 0 && t.prompt() > p.long.above {
		in, out = in*p.long.input, out*p.long.output
	}
	return (in + out) / 1e6
}

// prices holds the operator's, which come first, and the built-in ones.
type prices struct {
	own     map[pattern]price
	builtIn map[string]price
}

var snapshotDate = regexp.MustCompile(`-\d{4}-?\d\d-?\d\d$`)

func (p prices) find(model string) (price, bool) {
	if exact, found := p.own[pattern(model)]; found {
		return exact, true
	}
	var longest pattern
	for candidate := range p.own {
		if candidate.matches(model) && len(candidate) > len(longest) {
			longest = candidate
		}
	}
	if longest != "" {
		return p.own[longest], true
	}
	known, found := p.builtIn[snapshotDate.ReplaceAllString(model, "")]
	return known, found
}

// bill prices one call.
func (p prices) bill(model string, t tokens) plan.Usage {
	known, found := p.find(model)
	u := plan.Usage{Calls: 1, Input: t.input, CacheRead: t.cacheRead, CacheWrite: t.cacheWrite, Output: t.output, USD: known.of(t), Unpriced: !found}
	if !found {
		for _, other := range p.builtIn {
			u.USD = max(u.USD, other.of(t))
		}
	}
	return u
}

func parsePrices(text string) (prices, error) {
	p := prices{map[pattern]price{}, builtIn()}
	for _, entry := range splitList(text) {
		name, rates, _ := strings.Cut(entry, "=")
		own, ok := parsePrice(rates)
		if !ok || !pattern(name).valid() {
			return p, fmt.Errorf("%s has %q; write PROVIDER/NAME=INPUT/OUTPUT in dollars for a million tokens, like openai/mine=0.5/2, or =0 for a free model", pricesVariable, entry)
		}
		p.own[pattern(name)] = own
	}
	return p, nil
}

// parsePrice reads 0, or INPUT/OUTPUT[/CACHE_READ[/CACHE_WRITE]].
func parsePrice(text string) (price, bool) {
	var rates []float64
	for part := range strings.SplitSeq(text, "/") {
		rate, err := strconv.ParseFloat(part, 64)
		if err != nil || math.IsNaN(rate) || rate < 0 || rate > 1e9 {
			return price{}, false
		}
		rates = append(rates, rate)
	}
	if len(rates) == 1 || len(rates) > 4 {
		return price{}, len(rates) == 1 && rates[0] == 0
	}
	// What is left out errs high: no discount for reading, the usual premium for writing.
	all := []float64{0, 0, rates[0], 1.25 * rates[0]}
	copy(all, rates)
	return price{input: all[0], output: all[1], cacheRead: all[2], cacheWrite: all[3]}, true
}
