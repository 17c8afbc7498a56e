package openapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// ErrUnknown means that the description has no operation for a request.
var ErrUnknown = errors.New("GitHub has no such operation")

// Request is a request to the REST API, with its body read. Its path may start
// with Enterprise Server's /api/v3.
type Request struct {
	*http.Request
	Body []byte
}

// CheckRequest says how a request departs from the description. It is stricter
// than GitHub, which ignores a parameter or a field that it does not know: a
// misspelt one would do nothing, and nobody would be told.
func (d *Description) CheckRequest(r Request) error {
	return d.withOperation(r, func(in *openapi3filter.RequestValidationInput) error {
		errs := []error{openapi3filter.ValidateRequest(context.Background(), in)}
		op := in.Route.Operation
		for _, name := range slices.Sorted(maps.Keys(r.URL.Query())) {
			if slices.Concat(op.Parameters, in.Route.PathItem.Parameters).GetByInAndName(openapi3.ParameterInQuery, name) == nil {
				errs = append(errs, fmt.Errorf("%s has no query parameter %q", op.OperationID, name))
			}
		}
		var body any
		if op.RequestBody != nil && json.Unmarshal(r.Body, &body) == nil {
			for _, field := range undeclared("", body, op.RequestBody.Value.Content.Get("application/json").Schema) {
				errs = append(errs, fmt.Errorf("%s has no field %q", op.OperationID, field))
			}
		}
		return errors.Join(errs...)
	})
}

func (d *Description) withOperation(r Request, check func(*openapi3filter.RequestValidationInput) error) error {
	template, parameters := d.find(strings.TrimPrefix(r.URL.EscapedPath(), "/api/v3"))
	if template == "" {
		return ErrUnknown
	}
	return d.with(template, d.text.Paths[template], func(item *openapi3.PathItem) error {
		op := item.Operations()[r.Method]
		if op == nil {
			return ErrUnknown
		}
		req := r.Clone(context.Background())
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(r.Body)), int64(len(r.Body))
		if len(r.Body) == 0 {
			req.Header.Del("Content-Type") // or an absent body would be read as broken JSON
		}
		options := &openapi3filter.Options{MultiError: true, SkipSettingDefaults: true, RejectWhenRequestBodyNotSpecified: true}
		options.WithCustomSchemaErrorFunc(brief)
		return check(&openapi3filter.RequestValidationInput{
			Request: req, PathParams: parameters, Options: options,
			Route: &routers.Route{Spec: &openapi3.T{OpenAPI: d.text.OpenAPI}, Path: template, PathItem: item, Method: r.Method, Operation: op},
		})
	})
}

// brief leaves out the schema and the value, which run to thousands of lines.
func brief(err *openapi3.SchemaError) string {
	text := "/" + strings.Join(err.JSONPointer(), "/") + ": " + err.Reason
	if err.Origin != nil {
		text += " (" + err.Origin.Error() + ")"
	}
	return text
}

// undeclared lists the fields in a value that none of its schemas names. An
// object whose schemas name no field at all is free to have any.
func undeclared(at string, value any, refs ...*openapi3.SchemaRef) (fields []string) {
	schemas := applying(value, refs)
	switch value := value.(type) {
	case []any:
		var items []*openapi3.SchemaRef
		for _, s := range schemas {
			items = append(items, s.Items)
		}
		for i, item := range value {
			fields = append(fields, undeclared(fmt.Sprint(at, "/", i), item, items...)...)
		}
	case map[string]any:
		closed := slices.ContainsFunc(schemas, func(s *openapi3.Schema) bool { return len(s.Properties) > 0 })
		for _, name := range slices.Sorted(maps.Keys(value)) {
			var declared []*openapi3.SchemaRef
			for _, s := range schemas {
				if property := s.Properties[name]; property != nil {
					declared = append(declared, property)
				}
			}
			if closed && len(declared) == 0 {
				fields = append(fields, at+"/"+name)
			}
			fields = append(fields, undeclared(at+"/"+name, value[name], declared...)...)
		}
	}
	return fields
}

// applying returns the schemas, all of their parts, and those of their
// alternatives that the value fits.
func applying(value any, refs []*openapi3.SchemaRef) (schemas []*openapi3.Schema) {
	for _, ref := range refs {
		if ref == nil {
			continue
		}
		s := ref.Value
		fitting := slices.DeleteFunc(slices.Concat(s.OneOf, s.AnyOf), func(o *openapi3.SchemaRef) bool { return o.Value.VisitJSON(value) != nil })
		schemas = slices.Concat(schemas, []*openapi3.Schema{s}, applying(value, slices.Concat(s.AllOf, fitting)))
	}
	return schemas
}
