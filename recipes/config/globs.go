package config

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// wild holds the characters that make a pattern more than a path.
const wild = `*?[{\`

// Globs is a list of path patterns. A pattern that names a folder covers all
// that is in it.
type Globs []string

// Match reports whether a pattern matches path, or a folder that path is in.
func (g Globs) Match(path string) bool {
	for _, pattern := range g {
		if match(trim(pattern), path) {
			return true
		}
	}
	return false
}

func match(pattern, path string) bool {
	// A name such as app/[id] also stands for itself.
	if pattern == "." || within(path, pattern) {
		return true
	}
	fixed := strings.IndexAny(pattern, wild)
	if fixed < 0 || !strings.HasPrefix(path, strings.TrimSuffix(pattern[:fixed], "/")) {
		return false
	}
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		if doublestar.MatchUnvalidated(pattern, path[:end]) {
			return true
		}
	}
	return false
}

// trim drops a leading ./ and a trailing /.
func trim(pattern string) string {
	for len(pattern) > 2 && strings.HasPrefix(pattern, "./") {
		pattern = pattern[2:]
	}
	return strings.TrimRight(pattern, "/")
}

// within reports whether path is root or lies under it. Nothing is within "".
func within(path, root string) bool {
	return root != "" && strings.HasPrefix(path, root) && (len(path) == len(root) || path[len(root)] == '/')
}

// stem returns the part of a pattern that names one file or folder.
func stem(pattern string) string {
	if i := strings.IndexAny(pattern, wild); i >= 0 {
		return pattern[:max(strings.LastIndexByte(pattern[:i], '/'), 0)]
	}
	return pattern
}

// isDoc reports whether a file is surely there only for people to read. A
// change to it is never measured, so doubt means no: Markdown deep in a tree is
// as likely a prompt, a template or a fixture.
func isDoc(file string) bool {
	if within(path.Dir(file), "docs") || within(path.Dir(file), "doc") {
		return true
	}
	folder, name := path.Split(strings.ToLower(file))
	ext := path.Ext(name)
	name = strings.TrimSuffix(name, ext)
	prose := slices.Contains([]string{".md", ".markdown", ".rst", ".adoc"}, ext)
	if prose && (folder == "" || folder == ".github/" || folder == ".github/issue_template/") {
		return !strings.Contains(name, "prompt") && !strings.Contains(name, "instructions") &&
			!slices.Contains([]string{"agents", "claude", "gemini", "skill", "system"}, name)
	}
	if strings.Contains(folder, "testdata/") || strings.Contains(folder, "fixtures/") {
		return false
	}
	if ext == "" && path.Base(file) != strings.ToUpper(name) { // bin/license is a program
		return false
	}
	if kind, _, ok := strings.Cut(strings.ReplaceAll(name, ".", "-"), "-"); ok && (prose || ext == "") {
		name = kind // LICENSE-MIT, README.fr.md
	}
	// A list such as data/authors.txt is input, so only a README or a licence
	// is taken on trust below the top folder.
	anywhere := slices.Contains([]string{"readme", "license", "licence", "copying", "changelog"}, name)
	atTop := slices.Contains([]string{"notice", "authors", "contributors", "contributing", "changes"}, name)
	return (prose || ext == "" || ext == ".txt") && (anywhere || atTop && folder == "" && ext != ".txt")
}
