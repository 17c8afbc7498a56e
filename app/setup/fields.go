package setup

import (
	"encoding/json"
	"slices"
)

// fields is a JSON object in which what is not touched stays as it came.
type fields map[string]json.RawMessage

// field reads a key. One that is absent, or of another shape, is the zero value.
func field[T any](f fields, key string) (value T) {
	if json.Unmarshal(f[key], &value) != nil {
		return *new(T)
	}
	return value
}

// raw encodes one of this package's own values, which can't fail.
func raw[T any](value T) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}

// object is the object at a key, or a new one.
func (f fields) object(key string) fields {
	if o := field[fields](f, key); o != nil {
		return o
	}
	return fields{}
}

// entry finds the object of a list whose key has a value, and adds it if there
// is none.
func entry(items *[]fields, key, value string) fields {
	if i := slices.IndexFunc(*items, func(f fields) bool { return field[string](f, key) == value }); i >= 0 {
		return (*items)[i]
	}
	*items = append(*items, fields{key: raw(value)})
	return (*items)[len(*items)-1]
}

// edit tells whether setting keys has changed any of them.
type edit struct{ changed bool }

func set[T comparable](e *edit, f fields, key string, value T) {
	if field[T](f, key) != value {
		f[key], e.changed = raw(value), true
	}
}

// requireChecks adds ork's checks to a list of required ones. pin is the key
// that names the App, on which rulesets and classic protection differ.
func requireChecks(e *edit, checks []fields, pin string, app int64) []fields {
	for _, name := range requiredChecks() {
		set(e, entry(&checks, "context", name), pin, app)
	}
	return checks
}
