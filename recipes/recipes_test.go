package recipes_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"ork/recipes"
	"ork/recipes/config"
)

// FuzzConfigOfAnyRecipe starts from the examples in the recipes' pages.
func FuzzConfigOfAnyRecipe(f *testing.F) {
	pages, _ := filepath.Glob("../docs/recipes/*.md")
	example, seeds := regexp.MustCompile("(?s)```yaml\n(version: 1\n.*?)```"), 0
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			f.Fatal(err)
		}
		for _, match := range example.FindAllSubmatch(text, -1) {
			f.Add(string(match[1]))
			seeds++
		}
	}
	if seeds < len(recipes.Names()) {
		f.Fatalf("the pages have only %d examples", seeds)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := config.Parse([]byte(text), recipes.All())
		if err != nil {
			if mistake, ok := errors.AsType[*config.Error](err); !ok || mistake.Problem == "" || mistake.Fix == "" {
				t.Fatalf("not a mistake with a fix: %v", err)
			}
			return
		}
		// A goal's hash is in its evidence, and JSON refuses numbers that are not finite.
		again, _ := config.Parse([]byte(text), recipes.All())
		if _, err := json.Marshal(c); err != nil || !reflect.DeepEqual(c, again) {
			t.Fatalf("read as %+v, and then as %+v: %v", c, again, err)
		}
		for _, g := range c.Goals {
			if recipes.For(&g) == nil || g.Runner.Timeout <= 0 || g.Runner.CPUs < 1 || strings.ContainsAny(g.Name, "/ ") {
				t.Fatalf("accepted %+v", g)
			}
			checkMetrics(t, g.Metrics)
		}
	})
}

func checkMetrics(t *testing.T, metrics []config.Metric) {
	seen, improving := map[string]bool{}, 0
	for _, m := range metrics {
		if m.Improve {
			improving++
		}
		// A tolerance of the whole would hold any loss.
		if seen[m.Name] || improving > 1 || m.Margin < 0 || m.Tolerance < 0 || m.Higher && m.Tolerance >= 1 {
			t.Fatalf("accepted the metrics %+v", metrics)
		}
		seen[m.Name] = true
	}
}
