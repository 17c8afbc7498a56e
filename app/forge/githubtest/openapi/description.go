// Package openapi holds HTTP traffic to GitHub's official OpenAPI descriptions,
// so that ork and the stand-in cannot agree on something that GitHub would not.
package openapi

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
)

// Description is GitHub's description of its REST API, or of its webhooks. It
// is safe for concurrent use.
//
// Decoding one whole takes far longer than most tests, so it stays text, and
// each part is decoded when it is first needed.
type Description struct {
	text struct {
		OpenAPI         string
		Paths, Webhooks map[string]json.RawMessage
		Components      map[string]map[string]json.RawMessage
	}
	routes []route

	mu         sync.RWMutex // held for reading while a decoded part is in use
	items      map[string]*openapi3.PathItem
	components openapi3.Components
	decoded    map[string]bool // components, by reference
}

// Load reads a description in JSON.
func Load(file string) (*Description, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	d := &Description{items: map[string]*openapi3.PathItem{}, decoded: map[string]bool{}, components: openapi3.Components{
		Schemas: openapi3.Schemas{}, Parameters: openapi3.ParametersMap{}, Responses: openapi3.ResponseBodies{},
		Headers: openapi3.Headers{}, Examples: openapi3.Examples{},
	}}
	if err := json.Unmarshal(data, &d.text); err != nil {
		return nil, fmt.Errorf("%s is not an OpenAPI description in JSON: %w", file, err)
	}
	if len(d.text.Paths)+len(d.text.Webhooks) == 0 {
		return nil, fmt.Errorf("%s describes neither paths nor webhooks", file)
	}
	d.routes = routesOf(d.text.Paths)
	return d, nil
}

// with calls check on the path or the webhook that has this name and text.
func (d *Description) with(name string, text json.RawMessage, check func(*openapi3.PathItem) error) error {
	item, err := d.item(name, text)
	if err != nil {
		return fmt.Errorf("decoding the description of %s: %w", name, err)
	}
	d.mu.RLock()
	defer d.mu.RUnlock()
	return check(item)
}

func (d *Description) item(name string, text json.RawMessage) (*openapi3.PathItem, error) {
	d.mu.RLock()
	item := d.items[name]
	d.mu.RUnlock()
	if item != nil {
		return item, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.decode(text, &item); err != nil {
		return nil, err
	}
	part := &openapi3.T{OpenAPI: d.text.OpenAPI, Components: &d.components, Paths: openapi3.NewPaths(openapi3.WithPath("/", item))}
	if err := openapi3.NewLoader().ResolveRefsIn(part, nil); err != nil {
		return nil, err
	}
	d.items[name] = item
	return item, nil
}

var reference = regexp.MustCompile(`"#/components/(\w+)/([^"]+)"`)

// decode decodes text into v, and with it the components that it refers to.
func (d *Description) decode(text json.RawMessage, v any) error {
	for _, ref := range reference.FindAllSubmatch(text, -1) {
		if d.decoded[string(ref[0])] {
			continue
		}
		d.decoded[string(ref[0])] = true
		if err := d.decodeComponent(string(ref[1]), string(ref[2])); err != nil {
			return fmt.Errorf("%s: %w", ref[0], err)
		}
	}
	return json.Unmarshal(text, v)
}

func (d *Description) decodeComponent(kind, name string) error {
	c, text := &d.components, d.text.Components[kind][name]
	switch kind {
	case "schemas":
		return d.decode(text, add(c.Schemas, name))
	case "parameters":
		return d.decode(text, add(c.Parameters, name))
	case "responses":
		return d.decode(text, add(c.Responses, name))
	case "headers":
		return d.decode(text, add(c.Headers, name))
	case "examples": // they are long, and decide nothing
		add(c.Examples, name).Value = &openapi3.Example{}
		return nil
	}
	return fmt.Errorf("GitHub's descriptions had no %s when this was written; add them here", kind)
}

func add[T any](components map[string]*T, name string) *T {
	components[name] = new(T)
	return components[name]
}
