package textfile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"ork/recipes/textfile"
)

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	out, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestDecode(t *testing.T) {
	const western, wide = "id\nGrüße, café: “5 €” – l’été\n", "id\n日本 😀\n"
	for name, c := range map[string]struct{ data, want string }{
		"UTF-8":         {wide, wide},
		"two marks":     {"\ufeff\ufeff" + wide, wide},
		"line ends":     {"a\r\nb\rc\r\r\nd\n\r\n", "a\nb\nc\nd\n\n"},
		"UTF-16LE":      {encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), wide), wide},
		"UTF-16BE":      {encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), wide), wide},
		"UTF-16, plain": {encode(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), wide), wide},
		"Windows-1252":  {encode(t, charmap.Windows1252, western), western},
		"empty":         {"", ""},
	} {
		if got, err := textfile.Decode("f", []byte(c.data)); err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestDecodeRefusesToGuess(t *testing.T) {
	const neither = "f:2: the text is neither all UTF-8 nor plainly Windows-1252"
	for name, c := range map[string]struct{ data, want string }{
		"mixed":          {"café\ncaf\xe9\n", neither},
		"Cyrillic":       {encode(t, charmap.Windows1251, "id\nпривет"), neither},
		"Shift JIS":      {encode(t, japanese.ShiftJIS, "id\r\nこんにちは"), neither},
		"Mac Roman":      {encode(t, charmap.Macintosh, "id\rcafé"), neither},
		"DOS":            {encode(t, charmap.CodePage850, "id\ncafé"), neither},
		"binary":         {"a\nb\x00", "f:2: the file holds a NUL byte"},
		"workbook":       {"PK\x03\x04", "f:1: this is a workbook"},
		"UTF-32":         {"\xff\xfe\x00\x00a\x00\x00\x00", "f:1: the text is UTF-32"},
		"odd UTF-16":     {"\xff\xfea\x00\n\x00b", "f:2: the UTF-16 text is damaged"},
		"lone surrogate": {"\xff\xfe\x3d\xd8a\x00", "f:1: the UTF-16 text is damaged"},
	} {
		if got, err := textfile.Decode("f", []byte(c.data)); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s: got %q, %v; want %s", name, got, err, c.want)
		}
	}
}

func readYAML(text string) (*textfile.Node, error) {
	var m textfile.Mistakes
	n := textfile.YAML("f", []byte(text), 1<<20, &m)
	return n, m.Err()
}

func TestYAML(t *testing.T) {
	for text, want := range map[string]string{
		"":                            `null`,
		"%YAML 1.2\n---\na: 1\n---\n": `{"a":1}`,
		"[1.10, 007, 0x1F, 1e3, no, True, ~, '1', !!str 2, <b>, 2024-01-02]": `[1.10,"007","0x1F",1e3,"no",true,null,"1","2","<b>","2024-01-02"]`,
		"b: x\ty\na: |\n  one  \n  two\n":                                    `{"b":"x\ty","a":"one  \ntwo\n"}`,
		"a: [[], {}, hi! there]":                                             `{"a":[[],{},"hi! there"]}`,
		"- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {<<: [*a, *b], x: 3}":       `[{"x":1,"y":1},{"y":2,"z":2},{"x":3,"y":1,"z":2}]`,
	} {
		if n, err := readYAML(text); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := string(n.JSON()); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func bomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	return text
}

func TestYAMLMistakes(t *testing.T) {
	chain := "a0: &a0 x\n"
	for i := 1; i < 60; i++ {
		chain += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	for _, c := range []struct{ text, want string }{
		{"a:\n  b: 1\n\tc: 2\n", "f:3: a tab indents"},
		{"a:\n  b: 1\n  c: 2\n  - x\nd: 1\n", "f:4: this is not valid YAML"},
		{"a:\n  b: 1\n c: 2\n", "f:3: this is not valid YAML"},
		{"a: 1\nb: \"$X\" y\nc: 1\n", "f:2: this is not valid YAML"},
		{"a: 1\nb: [x\nc: 1\n", "f:2: a [ or { is not closed"},
		{"a: 1\nb: {c: ${X}}\n", "f:2: a [ or { is not closed"},
		{"a: 1\nb: 'x\nc: 1\n", "f:2: a quote is never closed"},
		{"a: 1\nb: [**/x]\n", "f:2: YAML reads a value that starts with * as an alias"},
		{"a: 1\nb: *x\nc: 1\n", "f:2: unknown anchor 'x'"},
		{"a: 1\nb: \"\\d\"\n", "f:2: YAML does not know a backslash escape"},
		{"a: 1\nb: echo a: b\n", "f:2: YAML does not expect a colon"},
		{"a: 1\nb\nc: 1\n", "f:2: this line is not `key: value`"},
		{"a: 1\nb: \x1b[0m\n", "f:2: this line holds a control character"},
		{"a:\u00a01\nb: 2\n", "f:2: this line or the one above has a no-break space"},
		{"```yaml\na: 1\n", "f:1: a Markdown fence"},
		{"a: 1\n<<<<<<< HEAD\nb: 1\n", "f:2: a merge conflict"},
		{"a: 1\né: ! grep -q x\n", "f:2: YAML reads a value that starts with ! as a tag"},
		{"a: 1\nb: 'x\u0085y'\n", "f:2: this line holds the invisible line break U+0085"},
		{"a: !!binary aGk=\n", "f:1: YAML reads a value that starts with ! as a tag"},
		{"a: 1\nb: 2\n'a': 3\n", `f:3: the key "a" is already on line 1`},
		{"a: {{ x }}\n", "f:1: a key here is a list or a map"},
		{"a:\n  <<: 1\n", "f:2: `<<` merges something that is not a map"},
		{"a: 1\n---\nb: 1\n", "f:3: a second YAML document"},
		{"a: &a [*a]\n", "f:1: the alias *a is inside"},
		{bomb(), "aliases make the file larger than 1 MiB"},
		{chain, "f:52: values are nested more than 50 deep"},
		{strings.Repeat("[", 60) + strings.Repeat("]", 60), "f:1: values are nested more than 50 deep"},
		{strings.Repeat("[", 200_000), "f:1: values are nested too deep"},
	} {
		if _, err := readYAML(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestMistakesAreSortedAndBounded(t *testing.T) {
	var m textfile.Mistakes
	for line := 30; line > 0; line-- {
		m.Add(&textfile.Error{File: "f", Line: 30, Problem: "p", Fix: "x"})
		m.Add(&textfile.Error{File: "f", Line: line, Problem: "p", Fix: "x"})
	}
	if got := m.Err().Error(); !strings.HasPrefix(got, "f:6: p; x\nf:7: ") || !strings.HasSuffix(got, "f:29: p; x\nf:30: p; x\nand 5 more") {
		t.Errorf("got %s", got)
	}
}

func TestNearest(t *testing.T) {
	for word, want := range map[string]string{"RUN": "run", "rnu": "run", "verifer": "verifier", "verfy": "verify", "rejected": "", "x": "", "": ""} {
		if got, _ := textfile.Nearest(word, []string{"run", "verifier", "verify", "expected"}); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestSize(t *testing.T) {
	for n, want := range map[int64]string{5: "5 B", 256 << 10: "256 KiB", 256<<10 + 1: "256.1 KiB", 3 << 29: "1.5 GiB"} {
		if got := textfile.Size(n); got != want {
			t.Errorf("Size(%d) = %s, want %s", n, got, want)
		}
	}
}

func FuzzYAML(f *testing.F) {
	for _, seed := range []string{"a: [1, {b: c}]\r\n", "\xff\xfea\x00:\x00", "a: caf\xe9", "- &a {x: 1}\n- <<: *a", "a: ! b", "? [a]\n: b", bomb()} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, mistake := textfile.Decode("f", data)
		if mistake != nil {
			return
		}
		if !utf8.Valid(text) || bytes.ContainsAny(text, "\r\x00") {
			t.Fatalf("Decode gave %q", text)
		}
		if n, err := readYAML(string(text)); err == nil && !json.Valid(n.JSON()) {
			t.Fatalf("JSON gave %s", n.JSON())
		}
	})
}
