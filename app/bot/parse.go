package bot

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

const prefix = "/ork"

// commandIn returns the words of a comment's first command, starting with the
// prefix, or nil. A command is a line of plain text: in a quote, a list, code or
// HTML, someone is only talking about one.
func commandIn(body string) []string {
	source := []byte(body)
	for block := goldmark.DefaultParser().Parse(text.NewReader(source)).FirstChild(); block != nil; block = block.NextSibling() {
		if block.Kind() != ast.KindParagraph {
			continue
		}
		plain := map[int]bool{} // where text starts that is in no span
		for inline := block.FirstChild(); inline != nil; inline = inline.NextSibling() {
			if t, ok := inline.(*ast.Text); ok {
				plain[t.Segment.Start] = true
			}
		}
		for i := range block.Lines().Len() {
			line := block.Lines().At(i)
			line = line.TrimLeftSpace(source)
			if words := strings.Fields(string(line.Value(source))); plain[line.Start] && len(words) > 0 && strings.EqualFold(words[0], prefix) {
				return words
			}
		}
	}
	return nil
}
