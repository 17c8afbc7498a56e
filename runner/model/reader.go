package model

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// mostFields is well beyond what any object of the APIs has, tools' own JSON aside.
const mostFields = 200

// reader goes through a request once. Agents send their whole history with every
// call, so a second pass would be most of what the gateway adds.
type reader struct {
	*jsontext.Decoder
	body []byte
}

func newReader(body []byte) reader {
	// What a model wrote may have either flaw. It is names that matter, and members sees to those.
	return reader{jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)), body}
}

// members reads an object, each of whose values visit must read. Parsers differ
// on a name that comes twice or in another case, so those are errors.
func (r reader) members(visit func(name string) error) error {
	if open, err := r.ReadToken(); err != nil || open.Kind() != '{' {
		return errors.New("the request, or a part of it, is not a JSON object")
	}
	seen := make([]string, 0, 8)
	for r.PeekKind() != '}' {
		token, err := r.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		if slices.Contains(seen, name) || strings.ContainsFunc(name, func(c rune) bool { return c < ' ' || c > '~' || c >= 'A' && c <= 'Z' }) {
			return fmt.Errorf("the field %.50q comes twice, or is not in lower case", name)
		}
		if seen = append(seen, name); len(seen) > mostFields {
			return errors.New("an object has too many fields")
		}
		if err := visit(name); err != nil {
			return err
		}
	}
	_, err := r.ReadToken()
	return err
}

// each has visit read the elements of a list, or else the value itself.
func (r reader) each(visit func() error) error {
	if r.PeekKind() != '[' {
		return visit()
	}
	_, err := r.ReadToken()
	for err == nil && r.PeekKind() != ']' {
		err = visit()
	}
	if err == nil {
		_, err = r.ReadToken()
	}
	return err
}

// skip reads a value and no more than validates it.
func (r reader) skip() error {
	_, err := r.ReadValue()
	return err
}

// word reads a value that should be a string. Anything else is given as it is written.
func (r reader) word() (string, error) {
	raw, err := r.ReadValue()
	return gjson.ParseBytes(raw).String(), err
}

// raw returns, as it is written, the value that read reads.
func (r reader) raw(read func() error) ([]byte, error) {
	from := r.InputOffset()
	err := read()
	return bytes.TrimLeft(r.body[from:r.InputOffset()], ": \t\r\n"), err
}

func (r reader) end() error {
	if _, err := r.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("the request is not a JSON object, as more follows it")
	}
	return nil
}
