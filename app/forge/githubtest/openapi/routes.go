package openapi

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// route is a path of the description, such as /repos/{owner}/{repo}.
type route struct {
	template string
	segments []string
}

// routesOf puts /issues/comments before /issues/{number}, as a brace sorts
// after all that a literal segment starts with.
func routesOf(paths map[string]json.RawMessage) []route {
	var routes []route
	for _, template := range slices.Sorted(maps.Keys(paths)) {
		routes = append(routes, route{template, strings.Split(template, "/")})
	}
	return routes
}

// find returns the template that an escaped path fits, and its parameters.
func (d *Description) find(path string) (template string, parameters map[string]string) {
	segments := strings.Split(path, "/")
	for _, r := range d.routes {
		if !slices.EqualFunc(r.segments, segments, func(want, got string) bool { return want == got || isParameter(want) && got != "" }) {
			continue
		}
		parameters = map[string]string{}
		for i, want := range r.segments {
			if isParameter(want) {
				parameters[strings.Trim(want, "{}")], _ = url.PathUnescape(segments[i]) // net/http has parsed it before
			}
		}
		return r.template, parameters
	}
	return "", nil
}

func isParameter(segment string) bool { return strings.HasPrefix(segment, "{") }
