package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ork/recipes/textfile"
)

const (
	settingsFile = "harness.yml"
	version      = 1
	maxTools     = 32
)

// Both providers take such a name for a tool, and a shell for a variable.
var nameForm = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)

func (r reader) settings(h *Harness, text []byte) {
	if text == nil {
		return
	}
	root := textfile.YAML(r.file, text, 4*maxText, r.mistakes)
	if root == nil {
		return
	}
	i := slices.IndexFunc(root.Fields, func(f field) bool { return f.Key == "version" })
	if i < 0 {
		r.refuse(root.Line, "the harness has no `version`", "add `version: 1` as its first line")
		return
	}
	// The keys of a newer format would only be reported as mistakes.
	if f := root.Fields[i]; number(f) > version {
		r.refuse(f.Line, fmt.Sprintf("the harness is version %s, and this ork reads only version %d", f.Value.Text, version), "upgrade ork")
		return
	}
	r.keys(field{Key: settingsFile, Value: root}, keys{
		"version": func(f field) {
			if number(f) != version {
				r.wrong(f, "1", "1")
			}
		},
		"search": func(f field) { r.search(f, &h.Search) },
		"solve":  func(f field) { r.solve(f, &h.Solve) },
		"agent":  func(f field) { r.agent(f, &h.Agent) },
		"tools":  func(f field) { h.Tools = r.tools(f) },
	})
}

func (r reader) search(f field, s *Search) {
	r.keys(f, keys{
		"steps":       r.count(&s.Steps, 1, 1000),
		"drafts":      r.count(&s.Drafts, 1, 1000),
		"debug_depth": r.count(&s.DebugDepth, 0, 100),
		"parallel":    r.count(&s.Parallel, 1, 64),
		"policy":      func(f field) { s.Policy = r.text(f, `python3 "$ORK_HARNESS/policy.py"`) },
		"debug_chance": func(f field) {
			if s.DebugChance = number(f); s.DebugChance < 0 || s.DebugChance > 1 {
				r.wrong(f, "a number from 0 to 1", "0.5")
			}
		},
	})
}

func (r reader) solve(f field, s *Solve) {
	r.keys(f, keys{
		"steps":  r.count(&s.Steps, 1, 100),
		"drafts": r.count(&s.Drafts, 1, 100),
		"check":  func(f field) { s.Check = r.text(f, "make test") },
	})
}

func (r reader) agent(f field, a *Agent) {
	r.keys(f, keys{
		"turns":          r.count(&a.Turns, 1, 1000),
		"context_tokens": r.count(&a.ContextTokens, 1000, 10_000_000),
		"reply_tokens":   r.count(&a.ReplyTokens, 16, 1_000_000),
		"tool_bytes":     r.count(&a.ToolBytes, 200, 1<<20),
		"tool_time": func(f field) {
			var err error
			if a.ToolTime, err = time.ParseDuration(f.Value.Text); err != nil || a.ToolTime <= 0 {
				r.wrong(f, "a time with its unit", "2m")
			}
		},
	})
	if 2*a.ReplyTokens > a.ContextTokens {
		r.refuse(f.Line, fmt.Sprintf("a reply of %d tokens would take over half of the context of %d", a.ReplyTokens, a.ContextTokens), "lower `reply_tokens`, or raise `context_tokens`")
	}
}

func (r reader) tools(f field) []Tool {
	var tools []Tool
	for _, e := range r.named(f) {
		if slices.Contains([]string{"bash", "file_read", "file_write", "file_edit"}, e.Key) {
			r.refuse(e.Line, "`"+e.Key+"` is built in", "give this tool another name")
		}
		t, before := Tool{Name: e.Key}, r.mistakes.Len()
		r.keys(e, keys{
			"about": func(f field) { t.About = r.text(f, "Lists a file's functions.") },
			"run":   func(f field) { t.Run = r.text(f, `sh "$ORK_HARNESS/outline.sh"`) },
			"args": func(f field) {
				for _, arg := range r.named(f) {
					t.Args = append(t.Args, Arg{Name: arg.Key, About: r.text(arg, "The file to look at.")})
				}
			},
		})
		if r.mistakes.Len() == before && (t.About == "" || t.Run == "") {
			r.refuse(e.Line, "the tool `"+e.Key+"` lacks `about` or `run`", "say what it does in `about`, and give its command in `run`")
		}
		tools = append(tools, t)
	}
	return tools
}

// named returns the entries of a map whose keys are the author's to choose.
func (r reader) named(f field) []field {
	entries := r.entries(f)
	if len(entries) > maxTools {
		r.refuse(f.Line, "`"+f.Key+"` has more than "+strconv.Itoa(maxTools)+" entries", "remove some: each is paid for at every turn")
		return nil
	}
	for _, e := range entries {
		if !nameForm.MatchString(e.Key) {
			r.refuse(e.Line, textfile.Quote(e.Key)+" can't be a name in `"+f.Key+"`", "use up to 40 small letters, digits and _, starting with a letter")
		}
	}
	return entries
}

func (r reader) text(f field, example string) string {
	if f.Value.Kind != textfile.Scalar || f.Value.Null() || strings.TrimSpace(f.Value.Text) == "" {
		r.wrong(f, "a text", example)
	}
	return strings.TrimSpace(f.Value.Text)
}
