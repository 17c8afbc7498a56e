package model

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestPrices(t *testing.T) {
	p, err := parsePrices("openai/local*=0, openai/local-big*=2/4/1/3\nanthropic/claude-opus-5=1/2")
	if err != nil {
		t.Fatal(err)
	}
	some := tokens{input: 1000, cacheRead: 2000, cacheWrite: 4000, output: 100}
	for _, c := range []struct {
		model    string
		tokens   tokens
		micros   float64
		unpriced bool
	}{
		{"anthropic/claude-haiku-4-5-20251001", some, 1000 + 200 + 5000 + 500, false},
		{"anthropic/claude-haiku-4-5", tokens{cacheWrite: 300, hourWrite: 100}, 250 + 200, false},
		{"anthropic/claude-opus-5", some, 1000 + 2000 + 5000 + 200, false},
		{"openai/gpt-5.5", tokens{input: 300_000, output: 10}, 3_000_000 + 450, false},
		{"openai/local/tiny", some, 0, false},
		{"openai/local-big", some, 2000 + 2000 + 12000 + 400, false},
		{"openai/gpt-5.5-pro", some, 10000 + 2000 + 50000 + 5000, true},
	} {
		if u := p.bill(c.model, c.tokens); math.Abs(u.USD*1e6-c.micros) > 1e-6 || u.Unpriced != c.unpriced {
			t.Errorf("%s: got %+v, want %v millionths", c.model, u, c.micros)
		}
	}
}

func TestBadSettingsAreNamedButNotQuotedIfSecret(t *testing.T) {
	for name, values := range map[string][]string{
		"OPENAI_BASE_URL":   {"secret.invalid", "ftp://secret.invalid", "https://me:secret@a.invalid", "https://a.invalid?key=secret", "http://[secret"},
		"ANTHROPIC_API_KEY": {"secret key", "secret\nkey"},
		pricesVariable:      {"gpt=1/2", "openai/a", "openai/a=3", "openai/a=-1/2", "openai/a=NaN/1", "openai/a=1/Inf", "openai/a=1/2/3/4/5"},
		allowedVariable:     {"*", "openai/", "openai/*-mini"},
	} {
		for _, value := range values {
			if _, err := Configure(variables(name, value)); err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%s=%q: %v", name, value, err)
			}
		}
	}
}

func TestAnOperatorChoosesTheModels(t *testing.T) {
	p, err := Configure(variables("OPENAI_BASE_URL", "http://local.invalid", allowedVariable, "openai/gpt-5*,openai/a:online"))
	if err != nil || !slices.Equal(p.Offered(), []string{"openai"}) {
		t.Fatalf("offers %q: %v", p.Offered(), err)
	}
	for model, allowed := range map[string]bool{"openai/gpt-5.5": true, "openai/a:online": true, "openai/gpt-6-sol": false, "openai/gpt-5-search-api": false} {
		if err := p.Allow(model); (err == nil) != allowed {
			t.Errorf("%s: %v", model, err)
		}
	}
}

func TestKeysLeaveTheEnvironmentExceptInABox(t *testing.T) {
	for models, left := range map[string]string{"": "", "openai/small": "key"} {
		t.Setenv(modelsVariable, models)
		for _, name := range Names() {
			t.Setenv(KeyVariable(name), "key")
			t.Setenv(urlVariable(name), "key")
		}
		if getenv := TakeEnv(); getenv("OPENAI_API_KEY") != "key" || os.Getenv("OPENAI_API_KEY") != left || os.Getenv("ANTHROPIC_BASE_URL") != left {
			t.Errorf("with the models %q, %q is left", models, os.Getenv("OPENAI_API_KEY"))
		}
	}
}
