// Package assert reads what a case asks of an answer, and holds an answer to it.
package assert

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"ork/recipes/textfile"
)

// Kind is what an assertion asks, as its key is written.
type Kind string

// The kinds of assertion.
const (
	Equals      Kind = "equals"
	Contains    Kind = "contains"
	Regex       Kind = "regex"
	NotEquals   Kind = "not_equals"
	NotContains Kind = "not_contains"
	NotRegex    Kind = "not_regex"
	JSONSchema  Kind = "json_schema"
	Command     Kind = "command"
	// Rubric is graded by a model, so it is advice and never part of a score.
	Rubric Kind = "rubric"
)

// Kinds lists their keys.
func Kinds() []string {
	var keys []string
	for _, k := range []Kind{Equals, Contains, Regex, NotEquals, NotContains, NotRegex, JSONSchema, Command, Rubric} {
		keys = append(keys, string(k))
	}
	return keys
}

// Assertion is one thing that an answer must do.
type Assertion struct {
	Kind  Kind   `json:"kind"`
	Value string `json:"value"`
}

func (a Assertion) String() string { return string(a.Kind) + " " + textfile.Quote(a.Value) }

// List is a case's assertions.
type List []Assertion

// Scored returns those that make the score.
func (l List) Scored() List {
	return slices.DeleteFunc(slices.Clone(l), func(a Assertion) bool { return a.Kind == Rubric })
}

// Values returns the values of those of one kind.
func (l List) Values(kind Kind) []string {
	var values []string
	for _, a := range l {
		if a.Kind == kind {
			values = append(values, a.Value)
		}
	}
	return values
}

// File is where a loaded case has its assertions, however they were written.
const File = "assert.json"

// version is that of File. A runner's ork, which reads it, may be older than the App's.
const version = 1

type stored struct {
	Version    int  `json:"version"`
	Assertions List `json:"assertions"`
}

// Encode returns the content of File.
func (l List) Encode() []byte {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false) // a proposer reads it too
	enc.SetIndent("", "  ")
	_ = enc.Encode(stored{version, l}) // strings always encode
	return []byte(text.String())
}

// Decode reads what Encode wrote.
func Decode(data []byte) (List, error) {
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, fmt.Errorf("reading %s: %w", File, err)
	}
	if s.Version != version {
		return nil, fmt.Errorf("%s has version %d, and this ork reads version %d; give the App and its runners the same ork", File, s.Version, version)
	}
	return s.Assertions, nil
}
