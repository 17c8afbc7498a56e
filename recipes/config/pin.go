package config

import (
	"path"
	"regexp"
	"strings"
)

// Pin is one commit of another repository, which holds cases.
type Pin struct{ URL, Commit string }

// Dir is the folder that stands for the pin's files in paths and in messages.
func (p Pin) Dir() string {
	const short = 12
	return path.Base(SourceName(p.URL)) + "@" + p.Commit[:min(short, len(p.Commit))]
}

var (
	// sourceForm leaves no room for a password, another protocol, an option of git's,
	// or a path that a server would resolve to another.
	sourceForm = regexp.MustCompile(`^https?://[A-Za-z0-9][A-Za-z0-9.-]*(:\d+)?(/\.?[\w~-][\w.~-]*)+/?$`)
	commitForm = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// IsSource reports whether cases could be fetched from a URL.
func IsSource(url string) bool {
	const longest = 512
	return len(url) <= longest && sourceForm.MatchString(url)
}

// SourceName is the same for the usual ways to write one repository's URL.
func SourceName(url string) string { return strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git") }

func (p *parser) sourceURL(f field) string {
	const example = "https://HOST/OWNER/NAME"
	url := strings.TrimSpace(p.text(f, example))
	if url == "" || IsSource(url) {
		return url
	}
	// The value is not quoted, as it may hold a password.
	p.refuse(f.Line, "`git` must be a repository's https URL, with no user, password or query", "write it like `git: "+example+"`; in a clone, git's `url.BASE.insteadOf` can send that over SSH")
	return ""
}

func (p *parser) commit(f field) string {
	id := strings.ToLower(strings.TrimSpace(p.text(f, "SHA")))
	if id == "" || commitForm.MatchString(id) {
		return id
	}
	p.refuse(f.Line, "`commit` must be a commit's full id of 40 digits, since a branch or a tag can move", "write the id that `git rev-parse HEAD` prints in a clone of that repository")
	return ""
}
