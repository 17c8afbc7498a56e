package assert

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// noLoader keeps a schema from reading files or URLs, in the App above all.
type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errors.ErrUnsupported }

// hugeNumber finds one whose every digit the library would work out.
var hugeNumber = regexp.MustCompile(`[:,\[]-?[\d.]+[eE][-+]?\d{4,}[,\]}]`)

func compileSchema(text string) (*jsonschema.Schema, error) {
	const name = "case:///schema"
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	keywords, isObject := doc.(map[string]any)
	if !isObject {
		return nil, errors.New("it is not an object")
	}
	// An example of an answer is a valid schema too, and one that any JSON fits.
	usual := strings.Fields("type properties required items const enum $ref allOf anyOf oneOf not if")
	if len(keywords) > 0 && !slices.ContainsFunc(usual, func(keyword string) bool { _, has := keywords[keyword]; return has }) {
		return nil, errors.New("it has no `type`")
	}
	if hugeNumber.MatchString(text) {
		return nil, errors.New("a number in it has an exponent of 1000 or more")
	}
	c := jsonschema.NewCompiler()
	c.DefaultDraft(jsonschema.Draft2020) // or else an upgrade of the library could change scores
	c.AssertFormat()
	c.UseLoader(noLoader{})
	if err := c.AddResource(name, doc); err != nil {
		return nil, err
	}
	schema, err := c.Compile(name)
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("it refers to %s, and ork fetches no schema", strings.TrimPrefix(load.URL, "case:///"))
	} else if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, firstCause(invalid.Err)
	}
	return schema, err
}

// firstCause cuts a tree of faults down to one line.
func firstCause(err error) error {
	fault, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	for len(fault.Causes) > 0 {
		fault = fault.Causes[0]
	}
	return errors.New(strings.TrimPrefix(fault.Error(), "at '': "))
}

// fenced matches an answer that is nothing but one block of Markdown.
var fenced = regexp.MustCompile("(?is)^```(?:json)?[ \t]*\n(.*)\n```$")

// fitsSchema returns what keeps an answer from being JSON that fits.
func fitsSchema(schema *jsonschema.Schema, answer string) error {
	if fenced.MatchString(answer) { // a program that wants JSON would choke on it too
		return errors.New("it is in a code fence")
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(answer))
	if err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	return firstCause(schema.Validate(value))
}
