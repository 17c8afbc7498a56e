package textfile

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	versionLine = regexp.MustCompile(`\A((?:#.*\n|\n)*)%YAML 1\.2`)
	parserError = regexp.MustCompile(`(?s)\A(?:yaml: )?(?:line (\d+): )?(.*)`)
	bareStar    = regexp.MustCompile(`(^\s*-\s+|:\s+|[\[,]\s*)\*[^\w]`)
)

// withoutVersion comments out a YAML 1.2 directive. The parser refuses it,
// though what differs from 1.1 is how scalars convert, and here none does.
func withoutVersion(text []byte) []byte {
	if !versionLine.Match(text) {
		return text
	}
	return versionLine.ReplaceAll(text, []byte("${1}#"))
}

// documents returns the root of each document that has one.
func documents(text []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for dec := yaml.NewDecoder(bytes.NewReader(text)); len(roots) < 2; {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if root := doc.Content[0]; root.Kind != yaml.ScalarNode || root.Value != "" {
			roots = append(roots, root)
		}
	}
	return roots, nil
}

// syntaxError puts a parser's error in an author's terms.
func syntaxError(file string, text []byte, err error) *Error {
	parts := parserError.FindStringSubmatch(err.Error())
	reported, _ := strconv.Atoi(parts[1]) // 0 if it names no line
	lines := bytes.SplitAfter(text, []byte("\n"))
	line := faultyLine(text, lines, reported, err)
	problem, fix := explain(parts[2], string(lines[max(line-2, 0)]), string(lines[line-1]))
	return &Error{File: file, Line: line, Problem: problem, Fix: fix}
}

// faultyLine finds the first line with which the text fails as it does in
// full. The parser's own number is often that of the enclosing block.
func faultyLine(text []byte, lines [][]byte, reported int, err error) int {
	ends := make([]int, len(lines))
	for i, at := 0, 0; i < len(lines); i++ {
		at += len(lines[i])
		ends[i] = at
	}
	skip := min(max(reported-1, 0), len(lines)-1)
	return skip + 1 + sort.Search(len(lines)-skip-1, func(i int) bool {
		_, partErr := documents(text[:ends[skip+i]])
		return partErr != nil && partErr.Error() == err.Error()
	})
}

func explain(message, above, line string) (problem, fix string) {
	const quoteIt = "put the whole value in single quotes"
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t\u00a0"))]
	says := func(s string) bool { return strings.Contains(message, s) }
	switch {
	case strings.HasPrefix(line, "<<<<<<<"), strings.HasPrefix(line, "======="), strings.HasPrefix(line, ">>>>>>>"):
		return "a merge conflict is still marked here", "resolve it"
	case strings.Contains(indent, "\t"), says("tab character"):
		return "a tab indents this line, which YAML does not allow", "indent with spaces"
	case strings.Contains(indent, "\u00a0"), strings.Contains(line, ":\u00a0"), strings.Contains(above, ":\u00a0"):
		return "this line or the one above has a no-break space where YAML needs a space", "type it again as an ordinary space"
	case strings.HasPrefix(line, "```"):
		return "a Markdown fence was pasted with the text", "remove it"
	case says("max depth"):
		return "values are nested too deep", "flatten them"
	case says("unknown anchor"):
		return message, "define it earlier with &NAME or, if this is text that starts with *, " + quoteIt
	case bareStar.MatchString(line):
		return "YAML reads a value that starts with * as an alias", quoteIt
	case says("escape"):
		return "YAML does not know a backslash escape in these double quotes", "use single quotes, which keep text as it is"
	case says("end of stream"):
		return "a quote is never closed", "close it"
	case says("expected ','"):
		return "a [ or { is not closed, or a comma is missing", "close it, and put single quotes around any value in it that holds one of , [ ] { }"
	case says("expected ':'"):
		return "this line is not `key: value`", "put a colon and a space after the key"
	case says("control characters"):
		return "this line holds a control character", "remove it, or write it as an escape in double quotes"
	case says("mapping values"):
		return "YAML does not expect a colon and a space here", "check the indentation of this line and the colon of the one above; if the colon is part of a value, " + quoteIt
	}
	return "this is not valid YAML (" + message + ")", "check the line's indentation; if a value starts with a quote or a sign, " + quoteIt
}
