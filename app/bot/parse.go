package bot

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const prefix = "/ork"

// quotingTag finds the tags of HTML that quote, list, strike out or fold away what they
// enclose. It also matches a comment, so as to pass over the tags in it.
var quotingTag = regexp.MustCompile(`(?is)<!--.*?-->|<(/?)(blockquote|q|pre|code|kbd|samp|tt|ul|ol|table|details|del|s|strike)[\s>]`)

// commandIn returns the words of a comment's first command, starting with the
// prefix, or nil. A command is a line of plain text: in a quote, a list, a table,
// code or HTML, someone is only talking about one.
func commandIn(body string) []string {
	// In Markdown a lone CR ends a line too, but goldmark reads on.
	source := []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(body))
	parser := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough)).Parser()
	open := openTags{}
	for block := parser.Parse(text.NewReader(source)).FirstChild(); block != nil; block = block.NextSibling() {
		if html, ok := block.(*ast.HTMLBlock); ok {
			raw := html.Lines().Value(source)
			if html.HasClosure() {
				raw = slices.Concat(raw, html.ClosureLine.Value(source))
			}
			open.follow(raw)
		} else if block.Kind() == ast.KindParagraph {
			if words := commandInParagraph(block, source, open); words != nil {
				return words
			}
		}
	}
	return nil
}

func commandInParagraph(paragraph ast.Node, source []byte, open openTags) []string {
	plain := map[int]bool{} // where text starts that is in no span
	for inline := paragraph.FirstChild(); inline != nil; inline = inline.NextSibling() {
		switch node := inline.(type) {
		case *ast.RawHTML:
			open.follow(node.Segments.Value(source))
		case *ast.Text:
			plain[node.Segment.Start] = len(open) == 0
		}
	}
	for i := range paragraph.Lines().Len() {
		line := paragraph.Lines().At(i)
		line = line.TrimLeftSpace(source)
		if words := strings.Fields(string(line.Value(source))); plain[line.Start] && len(words) > 0 && strings.EqualFold(words[0], prefix) {
			return words
		}
	}
	return nil
}

// openTags counts the quoting tags that are yet to be closed, by name. Markdown's own
// parser does not pair them, and takes what lies between for plain text.
type openTags map[string]int

func (open openTags) follow(html []byte) {
	for _, tag := range quotingTag.FindAllSubmatch(html, -1) {
		switch name, closes := strings.ToLower(string(tag[2])), len(tag[1]) > 0; {
		case name == "":
		case !closes:
			open[name]++
		case open[name] > 1:
			open[name]--
		default:
			delete(open, name)
		}
	}
}
