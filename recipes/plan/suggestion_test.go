package plan_test

import (
	"testing"

	"pgregory.net/rapid"

	"ork/recipes/plan"
	"ork/recipes/textfile"
)

func TestALineIsLaidOutAsAPersonWould(t *testing.T) {
	got := plan.Map("speed",
		plan.List("edit", "src/**", "**/*.go").Note("what may\nchange"),
		plan.Text("run", "go test ./... && true"),
		plan.Map("metrics", plan.Map("wall", plan.Text("improve", "2%"))),
	).YAML("")
	const want = `speed:
  edit: [src/**, '**/*.go']  # what may change
  run: go test ./... && true
  metrics:
    wall: {improve: 2%}
`
	if got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestAnyTextReadsBackAsItself(t *testing.T) {
	texts := rapid.OneOf(
		rapid.StringOfN(rapid.RuneFrom([]rune("a1 .-*&|!%@#:,'\"\\[]{}~\n\r\t\x00\u0085\u2028\ufeffé")), 0, 6, -1),
		rapid.SampledFrom([]string{"null", "NULL", "~", "<<", "...", "---", "a #b", "a: b"}))
	for seed := range 3000 {
		text := texts.Example(seed)
		written := plan.Map("top",
			plan.Text("one", text).Note(text), plan.List("list", text, text), plan.Map("map", plan.Text(text, text)),
		).YAML("")
		var mistakes textfile.Mistakes
		root := textfile.YAML("f", []byte(written), 1<<20, &mistakes)
		if err := mistakes.Err(); err != nil {
			t.Fatalf("%q: %v\n%s", text, err, written)
		}
		f := root.Fields[0].Value.Fields
		if inner := f[2].Value.Fields[0]; f[0].Value.Null() || f[0].Value.Text != text || f[1].Value.Items[1].Text != text || inner.Key != text || inner.Value.Text != text {
			t.Fatalf("%q was written as:\n%s", text, written)
		}
	}
}
