package bot

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ork/checks/report"
)

func TestAMentionedCommandIsInertAndHidesNoLaterOne(t *testing.T) {
	mention := rapid.Map(rapid.SampledFrom([]string{
		"> %s", "> They wrote:\n%s", "- %s", "1. A step\n\n   %s", "# %s", "A paragraph\n\n    %s", "```\n%s\n```", "Like so:\n~~~sh\n\n%s\n~~~",
		"Try `this:\n%s` once", "Not *this\n%s*", "Not ~~this\n%s~~", "See [this\n%s](url)", "| Command |\n|---|\n%s", "<!--\n\n%s\n\n-->", "<pre>\n\n%s\n\n</pre>",
		"<blockquote>\n\n%s\n\n</blockquote>", "<details><summary>Help</summary>\n\n%s\n\n</details>", "<UL><li>\n\n%s\n\n</li></UL>",
		"Try <code>\n%s\n</code>", "Try <kbd class=\"x\">\n%s</kbd>", "<blockquote><blockquote>\n\nText\n\n</blockquote>\n\n%s\n\n</blockquote>",
	}), func(form string) string { return fmt.Sprintf(form, "/ork waive quoted") })
	prose := rapid.SampledFrom([]string{
		"Looks fine.", "A Vec<T>, a<b, and a <br>.", "Use `<code>` there.", "<!-- <blockquote> -->", "</details>", "```html\n<pre><code>\n```", "<codec>", "---",
	})
	blocks := rapid.SliceOfN(rapid.OneOf(mention, prose), 1, 4)
	for seed := range 600 {
		end := []string{"\n", "\r\n", "\r"}[seed%3]
		talk := strings.Join(blocks.Example(seed), "\n\n")
		if body := strings.ReplaceAll(talk, "\n", end); commandIn(body) != nil {
			t.Fatalf("%q gave %q", body, commandIn(body))
		}
		body := strings.ReplaceAll(talk+"\n\n/ork pause g\n/ork resume\n\n"+talk, "\n", end)
		if got := commandIn(body); !slices.Equal(got, []string{prefix, "pause", "g"}) {
			t.Fatalf("%q gave %q", body, got)
		}
	}
}

func FuzzComment(f *testing.F) {
	for _, seed := range []string{
		"/ork help", "Fine.\r\n /ORK waive a *good* cause", "x\r/ork pause", "x\r~~~\n/ork pause", "```\n/ork pause\n```\n/ork stauts", "<code>\n\n/ork pause", "\t/ork\n===",
	} {
		f.Add(seed)
	}
	lineEnd := regexp.MustCompile(`\r\n|\r|\n`)
	f.Fuzz(func(t *testing.T, body string) {
		lines, words := lineEnd.Split(body, -1), commandIn(body)
		if words != nil {
			if !strings.EqualFold(words[0], prefix) || !slices.ContainsFunc(lines, func(line string) bool { return slices.Equal(strings.Fields(line), words) }) {
				t.Fatalf("%q is no line that starts with the prefix", words)
			}
			if cmd, args := lookUp(words); !cmd.readOnly && (!strings.HasPrefix(strings.ToLower(words[1]), cmd.name) || !slices.Equal(args, words[2:])) {
				t.Fatalf("%q was taken for %s %q", words, cmd.name, args)
			}
		}
		if got := commandIn(strings.Join(lines, "\n")); !slices.Equal(got, words) {
			t.Fatalf("it gives %q, but with other line ends %q", words, got)
		}
		fence := strings.Repeat("`", strings.Count(body, "`")+3)
		for _, quoted := range []string{
			"> " + strings.Join(lines, "\n> "), "    " + strings.Join(lines, "\n    "), fence + "\n" + body + "\n" + fence,
			report.Block(body), report.Code(body), // as ork quotes, which people copy
		} {
			if got := commandIn(quoted); got != nil {
				t.Fatalf("%q gave %q", quoted, got)
			}
		}
	})
}
