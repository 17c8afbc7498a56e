package assert

import (
	"errors"
	"strings"
	"testing"
)

func TestFailures(t *testing.T) {
	const person = `{"type":"object","required":["age"],"properties":{"age":{"type":"integer"},"born":{"format":"date"}}}`
	for _, c := range []struct {
		kind                Kind
		value, answer, want string
	}{
		{Equals, "a\nb\n", "  a\r\nb\n", ""},
		{Equals, "yes", "Yes", `failed equals "yes"`},
		{Contains, "caf\u00e9", "a cafe\u0301", ""},
		{Contains, "done\n", "it is done", ""},
		{Contains, " no ", "snow", `failed contains " no "`},
		{Regex, `^VERDICT: \w+$`, "VERDICT: ok\n", ""},
		{Regex, `^b`, "a\nb", `failed regex "^b"`},
		{NotEquals, "no", "yes", ""},
		{NotContains, "sorry", "so sorry", `failed not_contains "sorry"`},
		{NotRegex, `(?i)sorry`, "fine", ""},
		{NotEquals, "no", "", `failed not_equals "no": the answer is empty`},
		{NotContains, "sorry", " \n", `failed not_contains "sorry": the answer is empty`},
		{NotRegex, `x`, "", `failed not_regex "x": the answer is empty`},
		{JSONSchema, person, `{"age": 3}`, ""},
		{JSONSchema, person, `{"age": 3.5}`, "at '/age': got number, want integer"},
		{JSONSchema, person, `{"age": 3, "born": "soon"}`, "at '/born'"},
		{JSONSchema, person, `{}`, ": missing property 'age'"},
		{JSONSchema, person, `{"age": 3} Done!`, "it is not JSON"},
		{JSONSchema, person, "```json\n{\"age\": 3}\n```", "it is in a code fence"},
		{JSONSchema, `{}`, "", "it is not JSON"},
		{Command, "true", "", ""},
		{Command, "false", "", `failed command "false"`},
		{Rubric, "is kind", "go away", ""},
	} {
		failures, err := List{{c.kind, c.value}}.Failures(c.answer, func(command string) (bool, error) { return command == "true", nil })
		if got := strings.Join(failures, "\n"); err != nil || !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s %q on %q: got %q, %v; want %q", c.kind, c.value, c.answer, got, err, c.want)
		}
	}
}

func TestWhatCannotBeCheckedIsAnErrorAndNoFailure(t *testing.T) {
	for _, a := range []Assertion{{Command, "x"}, {"similar", "x"}, {"not_similar", "x"}} {
		if failures, err := (List{a}).Failures("y", func(string) (bool, error) { return false, errors.New("not found") }); err == nil {
			t.Errorf("%s gave %q", a, failures)
		}
	}
	if _, err := Decode([]byte(`{"version": 2}`)); err == nil {
		t.Error("a newer format was read")
	}
}
