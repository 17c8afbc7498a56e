package main

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

type stepKind int

const (
	stepRun    stepKind = iota // a line of a `sh` block
	stepQuote                  // a `text` block: lines that the block before it printed
	stepWrite                  // any other block, after a paragraph that ends with its `path`:
	stepAppend                 // the same, where the paragraph says "end of `path`:"
	stepByHand                 // <!-- by hand: NAME -->, for what the prose asks of its reader
	stepNotRun                 // a block after <!-- not run: REASON -->
)

// guideStep is one thing that a guide tells its reader to do, or to expect.
type guideStep struct {
	kind  stepKind
	line  int
	text  string
	path  string
	code  int  // that a command exits with: 0, unless it ends in "# exits N"
	first bool // of its block's commands
}

var (
	guideMark    = regexp.MustCompile(`^<!-- (by hand|not run): (\S.*) -->$`)
	guideCaption = regexp.MustCompile("(end of )?`([^` ]+)`:$")
	guideExit    = regexp.MustCompile(`# exits (\d)`)
)

// readGuide refuses whatever it would otherwise have to pass over.
func readGuide(source []byte) (steps []guideStep, err error) {
	var before string // the block above the one in hand
	err = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || n.Type() != ast.TypeBlock || n.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		body, line := string(n.Lines().Value(source)), 1+bytes.Count(source[:n.Lines().At(0).Start], []byte("\n"))
		switch n := n.(type) {
		case *ast.FencedCodeBlock:
			found := fencedSteps(string(n.Language(source)), body, before, line)
			if len(found) == 0 {
				return ast.WalkStop, fmt.Errorf("line %d: make this block `sh` or `text`, or end the paragraph above it with its `path`", line)
			}
			steps = append(steps, found...)
		case *ast.CodeBlock:
			return ast.WalkStop, fmt.Errorf("line %d: an indented block would not be run; put a fence around it", line)
		case *ast.HTMLBlock:
			mark := guideMark.FindStringSubmatch(strings.TrimSpace(body))
			if mark == nil {
				return ast.WalkStop, fmt.Errorf("line %d: a comment must begin with `by hand:` or `not run:`", line)
			} else if mark[1] == "by hand" {
				steps = append(steps, guideStep{kind: stepByHand, line: line, text: mark[2]})
			}
		}
		before = strings.TrimSpace(body)
		return ast.WalkContinue, nil
	})
	return steps, err
}

func fencedSteps(language, body, before string, line int) (steps []guideStep) {
	caption := guideCaption.FindStringSubmatch(before)
	switch {
	case strings.HasPrefix(before, "<!-- not run:"):
		return []guideStep{{kind: stepNotRun, line: line, text: body}}
	case language == "text":
		return []guideStep{{kind: stepQuote, line: line, text: body}}
	case language == "sh":
		for i, command := range strings.Split(strings.TrimSuffix(body, "\n"), "\n") {
			step := guideStep{kind: stepRun, line: line + i, text: command, first: i == 0}
			if exit := guideExit.FindStringSubmatch(command); exit != nil {
				step.code, _ = strconv.Atoi(exit[1]) // it is a digit
			}
			steps = append(steps, step)
		}
		return steps
	case caption == nil:
		return nil
	case caption[1] != "":
		return []guideStep{{kind: stepAppend, line: line, text: body, path: caption[2]}}
	}
	return []guideStep{{kind: stepWrite, line: line, text: body, path: caption[2]}}
}

// figure matches what differs from run to run: a hash, or a number with its unit.
var figure = regexp.MustCompile(`\b[0-9a-f]{7,}\b|(\B[-+])?\d+([.,]\d+)*( (ns|µs|ms|s|min|h|B|[KMG]iB)\b)?`)

// unquoted returns the first line of a quote that is not in the output, after the
// lines above it. Figures and spacing may differ, and "..." stands for any text.
func unquoted(quote, output string) (missing string) {
	shape := func(line string) string { return figure.ReplaceAllString(strings.Join(strings.Fields(line), " "), "0") }
	rest := strings.Split(output, "\n")
next:
	for line := range strings.Lines(quote) {
		want := shape(line)
		if want == "" || want == "..." {
			continue
		}
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*") + "$")
		for i, got := range rest {
			if pattern.MatchString(shape(got)) {
				rest = rest[i+1:]
				continue next
			}
		}
		return strings.TrimSpace(line)
	}
	return ""
}

func TestAQuoteMayDifferOnlyInItsFigures(t *testing.T) {
	const output = "passed (improved)\n  time  1.2 ms  +93.0%\nBase 0a774c94; 14 trials.\n"
	for quote, want := range map[string]string{
		"passed (improved)\ntime 870 µs -3%\n\nBase ffee0011; 9 trials.": "",
		"passed ...\n...\nBase ...":                                      "",
		"Base ...; 3 trial.":                                             "Base ...; 3 trial.",
		"failed (improved)":                                              "failed (improved)",
		"passed":                                                         "passed",
		"wall 1.2 ms +93.0%":                                             "wall 1.2 ms +93.0%",
		"Base ...\npassed (improved)":                                    "passed (improved)",
		"passed ...\npassed (improved)":                                  "passed (improved)",
	} {
		if got := unquoted(quote, output); got != want {
			t.Errorf("of %q, %q is missing; want %q", quote, got, want)
		}
	}
}

func TestNoBlockOfAGuideIsPassedOver(t *testing.T) {
	for source, want := range map[string]string{
		"Run:\n\n```bash\nls\n```\n":             "line 4: make this block",
		"1. Run:\n\n   ```bash\n   ls\n   ```\n": "line 4: make this block",
		"Run:\n\n    ls\n":                       "line 3: an indented block",
		"<!-- skip -->\n```sh\nls\n```\n":        "line 1: a comment",
	} {
		if _, err := readGuide([]byte(source)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}
