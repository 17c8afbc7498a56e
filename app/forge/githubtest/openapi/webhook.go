package openapi

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// CheckWebhook says how a webhook's payload departs from the description.
func (d *Description) CheckWebhook(event string, body []byte) error {
	var payload map[string]any
	if err := json.Unmarshal(body, &payload); err != nil {
		return err
	}
	name := event
	if action, ok := payload["action"].(string); ok {
		name += "_" + action
	}
	name = strings.ReplaceAll(name, "_", "-")
	if d.text.Webhooks[name] == nil {
		return fmt.Errorf("GitHub has no webhook %s", name)
	}
	return d.with(name, d.text.Webhooks[name], func(item *openapi3.PathItem) error {
		schema := item.Post.RequestBody.Value.Content.Get("application/json").Schema.Value
		return schema.VisitJSON(payload, openapi3.MultiErrors(), openapi3.SetSchemaErrorMessageCustomizer(brief))
	})
}
