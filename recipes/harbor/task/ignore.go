package task

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ork/recipes/tree"
)

// ignoreFile keeps files of tests/ and solution/ out of the container, in git's syntax.
const ignoreFile = ".harborignore"

type rule struct {
	glob               string
	keeps, foldersOnly bool
}

// uploaded returns what a container is given of a folder of tests, or of a solution.
func (l *loader) uploaded(dir string) tree.Tree {
	files, rules := l.files.Sub(dir), map[string][]rule{}
	for _, f := range files {
		if folder, name := path.Split(f.Path); name == ignoreFile {
			rules[folder] = parseRules(l.text(dir + "/" + f.Path))
		}
	}
	return files.Filter(func(file string) bool {
		for i, c := range file {
			if c == '/' && ignored(rules, file[:i], true) { // nothing in an ignored folder can be kept
				return false
			}
		}
		return path.Base(file) != ignoreFile && !ignored(rules, file, false)
	})
}

func parseRules(text string) []rule {
	var rules []rule
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \r\n"); line == "" || line[0] == '#' {
			continue
		}
		var r rule
		line, r.keeps = strings.CutPrefix(line, "!")
		line, r.foldersOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		} else if strings.HasSuffix(line, "/**") {
			line += "/*" // git means what is in the folder, and not the folder
		}
		r.glob = strings.ReplaceAll(strings.TrimPrefix(line, "/"), "{", `\{`)
		rules = append(rules, r)
	}
	return rules
}

// ignored goes by the last rule that fits, those of deeper folders coming later.
func ignored(rules map[string][]rule, name string, isFolder bool) (is bool) {
	folder := ""
	for part := range strings.SplitSeq(name, "/") {
		for _, r := range rules[folder] {
			if (isFolder || !r.foldersOnly) && doublestar.MatchUnvalidated(r.glob, name[len(folder):]) {
				is = !r.keeps
			}
		}
		folder += part + "/"
	}
	return is
}
