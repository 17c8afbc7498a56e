package skills_test

import (
	"fmt"
	"strings"
	"testing"

	"ork/recipes"
	"ork/recipes/tree"
)

func TestAProbeIsOfferedUnlessAnAssertionRejectsIt(t *testing.T) {
	for _, c := range []struct{ first, second, heldout, want string }{
		{"not_contains: sorry", "not_contains: AI", "not_contains: sorry", "nothing nonsense"},
		{"not_contains: sorry", "not_contains: AI", "command: 'false'", "nothing nonsense"},
		{"contains: bug", "regex: '(?m)^wish$'", "contains: wish", "nothing every-answer"},
		{"contains: bug", "contains: wish", "contains: wish, not_contains: bug", "nothing"},
		{"contains: bug", "contains: wish", "contains: question", "nothing"},
		{"contains: [a, b]", "contains: [b, a]", "contains: a", "nothing"},
	} {
		const row = "- {id: %s, input: %s, split: %s, %s}\n"
		table := fmt.Sprintf(row+row+row, "a", "x", "train", c.first, "b", "y", "train", c.second, "c", "z", "heldout", c.heldout)
		goal, set, err := load(files{"c.yaml": table}, smallest, "cases: c.yaml")
		if err != nil {
			t.Fatal(err)
		}
		plays, err := recipes.Probes(goal, tree.New(tree.Text("c.yaml", []byte(table))), set.All())
		var names []string
		for _, p := range plays {
			names = append(names, p.Name)
		}
		if err != nil || strings.Join(names, " ") != c.want {
			t.Errorf("%+v: got %v, %v", c, names, err)
		}
	}
}
