package sources

import (
	"fmt"
	"slices"
	"strings"

	"ork/recipes/config"
)

// Variable is where whoever runs ork lists the sources that repositories may use.
const Variable = "ORK_CASE_SOURCES"

// Grants is that list. The zero value allows nothing.
type Grants []grant

type grant struct {
	repository string // OWNER/NAME, or "" for every one
	url        string
}

// ParseGrants reads entries that are each URL or OWNER/NAME=URL, between commas or spaces.
func ParseGrants(text string) (Grants, error) {
	var grants Grants
	for i, entry := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		repository, url, named := strings.Cut(entry, "=")
		if !named {
			repository, url = "", entry
		}
		owner, name, _ := strings.Cut(repository, "/")
		if !config.IsSource(url) || named && (owner == "" || name == "" || strings.ContainsAny(owner+name, "/*:")) {
			return nil, fmt.Errorf("entry %d of %s must be OWNER/NAME=https://HOST/PATH, or the URL alone for every repository, with no password or wildcard", i+1, Variable)
		}
		grants = append(grants, grant{repository, config.SourceName(url)})
	}
	return grants, nil
}

func (grants Grants) allow(repository, url string) bool {
	return slices.ContainsFunc(grants, func(g grant) bool {
		return g.url == config.SourceName(url) && (g.repository == "" || strings.EqualFold(g.repository, repository))
	})
}
