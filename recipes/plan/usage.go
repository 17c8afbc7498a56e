package plan

import (
	"fmt"
	"slices"
	"strings"
)

// Usage is what calls to models took, as the gateway counted them.
type Usage struct {
	Calls int64 `json:"calls"`
	// These are tokens. Input leaves out what was read from a cache, or written to one.
	Input      int64 `json:"input,omitempty"`
	CacheRead  int64 `json:"cache_read,omitempty"`
	CacheWrite int64 `json:"cache_write,omitempty"`
	Output     int64 `json:"output,omitempty"`
	// USD is what counts against caps. It is the cost, unless Unpriced is set: then
	// some calls had no known price, and were counted at the highest that is known.
	USD      float64 `json:"usd,omitempty"`
	Unpriced bool    `json:"unpriced,omitempty"`
}

// Plus returns the sum of both.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Calls: u.Calls + v.Calls, Input: u.Input + v.Input, CacheRead: u.CacheRead + v.CacheRead, CacheWrite: u.CacheWrite + v.CacheWrite,
		Output: u.Output + v.Output, USD: u.USD + v.USD, Unpriced: u.Unpriced || v.Unpriced,
	}
}

// Minus returns what u has used since it stood at v.
func (u Usage) Minus(v Usage) Usage {
	return u.Plus(Usage{Calls: -v.Calls, Input: -v.Input, CacheRead: -v.CacheRead, CacheWrite: -v.CacheWrite, Output: -v.Output, USD: -v.USD})
}

// Tokens counts those of every kind.
func (u Usage) Tokens() int64 { return u.Input + u.CacheRead + u.CacheWrite + u.Output }

// Cost words the dollars for people.
func (u Usage) Cost() string {
	if u.Unpriced {
		return "an unknown sum, counted as " + Dollars(u.USD)
	}
	return Dollars(u.USD)
}

// Dollars writes a sum to the cent, or more finely where that would show nothing.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.00995 {
		return fmt.Sprintf("$%.4f", max(usd, 0.0001))
	}
	return fmt.Sprintf("$%.2f", max(usd, 0))
}

// Providers lists those of some models, each of which is PROVIDER/NAME.
func Providers(models ...string) []string {
	var providers []string
	for _, model := range models {
		if provider, _, _ := strings.Cut(model, "/"); provider != "" {
			providers = append(providers, provider)
		}
	}
	slices.Sort(providers)
	return slices.Compact(providers)
}
