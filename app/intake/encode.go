package intake

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"ork/recipes/config"
	"ork/recipes/skills"
	"ork/recipes/skills/assert"
)

// newCase is a case as it is written. Beside its input it keeps what a person needs to
// judge its draft.
type newCase struct {
	ID      string                 `json:"id" yaml:"id"`
	Split   string                 `json:"split,omitempty" yaml:"split,omitempty"`
	Entry   text                   `json:"entry,omitempty" yaml:"entry,omitempty"` // the journal's own id
	Input   text                   `json:"input" yaml:"input"`
	Actual  text                   `json:"actual,omitempty" yaml:"actual,omitempty"`
	Failure text                   `json:"failure,omitempty" yaml:"failure,omitempty"`
	Draft   []map[assert.Kind]text `json:"draft" yaml:"draft"`

	line int // in the journal
}

// text is a string that reads back from YAML exactly.
type text string

// MarshalYAML writes lines as a block, and escapes what a block could lose.
func (t text) MarshalYAML() (any, error) {
	s := string(t)
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	first, _ := utf8.DecodeRuneInString(s)
	if unicode.IsSpace(first) || strings.HasSuffix(s, "\n\n") || strings.ContainsFunc(s, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n, nil
}

func encodeYAML[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	if err := enc.Encode(value); err != nil {
		return nil, err
	}
	err := enc.Close()
	return out.Bytes(), err
}

const yamlTitle = "# Cases made by `ork cases import`. A draft decides nothing: correct it, and then\n# approve it by renaming `draft` to `assert`. Later imports only add to this file.\n"

var firstItem = regexp.MustCompile(`(?m)^( *)-\s`)

// extend returns the files that add cases to a path, given those that are there. A
// table only grows at its end, so that a person's comments and layout stay as they are.
func extend(there files, at string, added []newCase) (files, error) {
	old := there[at]
	var more []byte
	var err error
	switch ext := strings.ToLower(path.Ext(at)); {
	case old == nil && !slices.Contains([]string{".yaml", ".yml", ".jsonl", ".ndjson", ".json", ".csv", ".tsv"}, ext):
		return folders(at, added)
	case !utf8.Valid(old):
		return nil, &config.Error{File: at, Problem: "this table is not UTF-8, so ork can't add to it", Fix: "save it as UTF-8"}
	case ext == ".yaml" || ext == ".yml":
		more, err = yamlItems(old, added)
	case ext == ".jsonl" || ext == ".ndjson":
		more, err = jsonLines(added)
	default:
		return nil, &config.Error{File: at, Problem: "ork can't add to this kind of table without rewriting it", Fix: "keep the goal's cases in a .yaml or .jsonl file, or in a folder"}
	}
	if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		more = append([]byte("\n"), more...)
	}
	if bytes.Contains(old, []byte("\r\n")) {
		more = bytes.ReplaceAll(more, []byte("\n"), []byte("\r\n"))
	}
	return files{at: append(bytes.Clone(old), more...)}, err
}

func yamlItems(old []byte, added []newCase) (more []byte, _ error) {
	var indent []byte
	if len(bytes.TrimSpace(old)) == 0 {
		more = []byte(yamlTitle)
	} else if m := firstItem.FindSubmatch(bytes.TrimPrefix(old, []byte("\ufeff"))); m != nil {
		indent = m[1]
	}
	for _, c := range added {
		item, err := encodeYAML([]newCase{c})
		if err != nil {
			return nil, err
		}
		more = append(more, '\n')
		for line := range bytes.Lines(item) {
			more = append(append(more, indent...), line...)
		}
	}
	return more, nil
}

func jsonLines(added []newCase) ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	for _, c := range added {
		if err := enc.Encode(c); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

func folders(at string, added []newCase) (files, error) {
	made := files{}
	for _, c := range added {
		dir := path.Join(at, c.ID) + "/"
		for name, content := range map[string]text{"split": text(c.Split), "entry": c.Entry, "actual": c.Actual, "failure": c.Failure} {
			if content != "" {
				made[dir+name] = []byte(content + "\n")
			}
		}
		drafted, err := encodeYAML(c.Draft)
		if err != nil {
			return nil, err
		}
		made[dir+"input"], made[dir+skills.Draft+".yaml"] = []byte(c.Input), drafted
	}
	return made, nil
}
