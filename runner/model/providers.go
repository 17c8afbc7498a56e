// Package model lets a box call models without holding a key. A Gateway stands
// between one box and the operator's Providers: it vets each request, counts
// what it costs, stops at a cap, and tells a provider's failures from the box's.
package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

// The providers.
const (
	anthropic = "anthropic"
	openai    = "openai"
)

// The variables that an operator sets, besides each provider's key and URL.
const (
	pricesVariable  = "ORK_MODEL_PRICES"
	allowedVariable = "ORK_ALLOWED_MODELS"
)

// modelsVariable lists a box's models, with commas between them.
const modelsVariable = "ORK_MODELS"

// Names lists the providers that a runner can offer.
func Names() []string { return []string{anthropic, openai} }

// KeyVariable names the variable that holds a provider's key.
func KeyVariable(provider string) string { return strings.ToUpper(provider) + "_API_KEY" }

func urlVariable(provider string) string { return strings.ToUpper(provider) + "_BASE_URL" }

// TakeEnv removes providers' keys and URLs from this process's environment, so
// that no program inherits them, and returns a Getenv that still has them. In a
// box they are a gateway's, and stay.
func TakeEnv() func(string) string {
	taken := map[string]string{}
	if os.Getenv(modelsVariable) != "" {
		return os.Getenv
	}
	for _, provider := range Names() {
		for _, name := range []string{KeyVariable(provider), urlVariable(provider)} {
			taken[name] = os.Getenv(name)
			_ = os.Unsetenv(name) // which fails only on Windows
		}
	}
	return func(name string) string { return cmp.Or(taken[name], os.Getenv(name)) }
}

// Providers is what a runner's operator has set up. It is safe for concurrent use.
type Providers struct {
	byName    map[string]provider
	prices    prices
	allowed   []pattern // all, if there are none
	patience  patience
	transport *http.Transport
}

// provider is a server, and the key to it. Both are secret.
type provider struct {
	name, key string
	root      *url.URL
}

// Configure reads the operator's variables. A provider with a key or a URL is on offer.
func Configure(getenv func(string) string) (*Providers, error) {
	p := &Providers{byName: map[string]provider{}, patience: usualPatience(), transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 4 * mostCalls, IdleConnTimeout: time.Minute,
		DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext, TLSHandshakeTimeout: 10 * time.Second,
	}}
	for name, usual := range map[string]string{anthropic: "https://api.anthropic.com", openai: "https://api.openai.com/v1"} {
		key, address := strings.TrimSpace(getenv(KeyVariable(name))), strings.TrimSpace(getenv(urlVariable(name)))
		if key == "" && address == "" {
			continue
		}
		root, err := url.Parse(cmp.Or(address, usual))
		if err != nil || root.Scheme != "http" && root.Scheme != "https" || root.Host == "" || root.User != nil || root.RawQuery != "" {
			return nil, fmt.Errorf("%s must be a URL with no user or query, such as %s", urlVariable(name), usual)
		}
		if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return nil, fmt.Errorf("%s holds a space or a character that no key has; copy it again", KeyVariable(name))
		}
		p.byName[name] = provider{name, key, root}
	}
	var badPrice, badPattern error
	p.prices, badPrice = parsePrices(getenv(pricesVariable))
	p.allowed, badPattern = parseAllowed(getenv(allowedVariable))
	return p, errors.Join(badPrice, badPattern)
}

// Offered names the providers that are set up.
func (p *Providers) Offered() []string { return slices.Sorted(maps.Keys(p.byName)) }

// Close drops idle connections.
func (p *Providers) Close() { p.transport.CloseIdleConnections() }

// redact removes the key from what a provider sent. Local servers take any key,
// and one like "none" is no secret but may well be part of an answer.
func (p provider) redact(text string) string {
	if len(p.key) < 12 {
		return text
	}
	return strings.ReplaceAll(text, p.key, "[key]")
}

// redactError also removes where the provider is.
func (p provider) redactError(text string) string {
	if text = strings.ReplaceAll(p.redact(text), p.root.String(), "[provider]"); strings.ContainsAny(p.root.Host, ".:") {
		text = strings.ReplaceAll(text, p.root.Host, "[provider]")
	}
	return text
}
