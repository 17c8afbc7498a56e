package compose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/mattn/go-shellwords"

	"ork/recipes/textfile"
)

// field is a key with its value, which is nil if the key is absent.
type field = textfile.Field

func find(fields []field, key string) field {
	if i := slices.IndexFunc(fields, func(f field) bool { return f.Key == key }); i >= 0 && !fields[i].Value.Null() {
		return fields[i]
	}
	return field{Key: key}
}

func absent(f field) bool { return f.Value == nil || f.Value.Null() }

func (r *reader) refuse(line int, problem, fix string) {
	r.mistakes.Add(&textfile.Error{File: r.file, Line: line, Problem: problem, Fix: fix})
}

func (r *reader) wrong(f field, want string) {
	r.refuse(f.Line, "ork cannot use this value of "+textfile.Quote(f.Key), "write "+want)
}

func (r *reader) unknown(f field) {
	if !strings.HasPrefix(f.Key, "x-") {
		r.refuse(f.Line, "ork does not run a task that sets "+textfile.Quote(f.Key)+" like this", "remove it, or leave the task out of the goal's cases")
	}
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,62}$`)

func (r *reader) name(f field) string {
	if !validName.MatchString(f.Key) {
		r.refuse(f.Line, textfile.Quote(f.Key)+" cannot be a name", "use up to 63 letters, digits, dots and dashes")
	}
	return f.Key
}

func (r *reader) fields(f field) []field {
	if absent(f) {
		return nil
	}
	if f.Value.Kind != textfile.Map {
		r.wrong(f, "keys with values")
	}
	return f.Value.Fields
}

// items reads a list, or one value as a list of one.
func (r *reader) items(f field) []field {
	switch {
	case absent(f):
		return nil
	case f.Value.Kind != textfile.List:
		return []field{f}
	}
	var items []field
	for _, item := range f.Value.Items {
		items = append(items, field{Key: f.Key, Line: item.Line, Value: item})
	}
	return items
}

// named reads a map, or a list of its keys.
func (r *reader) named(f field) []field {
	if !absent(f) && f.Value.Kind == textfile.Map {
		return f.Value.Fields
	}
	var entries []field
	for _, name := range r.texts(f) {
		entries = append(entries, field{Key: name, Line: f.Line})
	}
	return entries
}

// text reads a scalar, with its templates filled in.
func (r *reader) text(f field) string {
	if absent(f) {
		return ""
	}
	if f.Value.Kind != textfile.Scalar {
		r.wrong(f, "one value")
	}
	text, err := expand(f.Value.Text, r.Variables, 0)
	if err != nil {
		r.refuse(f.Line, err.Error(), "correct it, or give it a value in the goal's `with.env`, since a task cannot read the host's variables")
	}
	return text
}

func (r *reader) texts(f field) []string {
	var texts []string
	for _, item := range r.items(f) {
		texts = append(texts, r.text(item))
	}
	return texts
}

func (r *reader) truth(f field) bool {
	text := strings.ToLower(r.text(f))
	yes := slices.Contains([]string{"true", "yes", "on", "y"}, text)
	if !yes && !slices.Contains([]string{"", "false", "no", "off", "n"}, text) {
		r.wrong(f, "true or false")
	}
	return yes
}

func (r *reader) duration(f field) time.Duration {
	d, err := time.ParseDuration(r.text(f))
	if !absent(f) && (err != nil || d < 0 || d > 24*time.Hour) {
		r.wrong(f, "a time of up to a day, such as 5s")
	}
	return d
}

func (r *reader) size(f field) int64 {
	size, err := units.RAMInBytes(r.text(f))
	if err != nil {
		r.wrong(f, "a size, such as 256m")
	}
	return size
}

// command is nil only where the image's stands.
func (r *reader) command(f field) []string {
	if absent(f) {
		return nil
	}
	if f.Value.Kind != textfile.Scalar {
		return append([]string{}, r.texts(f)...)
	}
	words, err := new(shellwords.Parser).Parse(r.text(f)) // which expands and runs nothing
	if err != nil {
		r.wrong(f, "a command whose quotes are closed")
	}
	return append([]string{}, words...)
}

// variables reads a map, or a list of NAME=VALUE. A name alone takes the project's value, if any.
func (r *reader) variables(f field) map[string]string {
	env := map[string]string{}
	for _, entry := range r.named(f) {
		name, value, given := strings.Cut(entry.Key, "=")
		if !absent(entry) {
			value, given = r.text(entry), true
		} else if !given {
			value, given = r.Variables[name]
		}
		if name == "" || strings.ContainsRune(name+value, 0) {
			r.wrong(f, "NAME=VALUE")
		} else if given {
			env[name] = value
		}
	}
	return env
}

var assignment = regexp.MustCompile(`^(?:export\s+)?([\w.-]+)\s*=\s*(?:'([^']*)'|"((?:[^"\\]|\\.)*)"|(.*?))(?:\s+#.*)?$`)

// dotenv reads a file of variables, which is named at a line.
func (r *reader) dotenv(name string, at int, required bool) map[string]string {
	env := map[string]string{}
	text, found := r.read(name)
	if !found && required {
		r.refuse(at, "there is no "+textfile.Quote(name)+" in "+r.Dir, "commit it, or mark it `required: false`")
	}
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		parts := assignment.FindStringSubmatch(line)
		if parts == nil {
			r.mistakes.Add(&textfile.Error{File: r.Dir + "/" + name, Line: i + 1, Problem: "this line sets no variable", Fix: "write NAME=VALUE on one line"})
			continue
		}
		unescaped := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\\`, `\`, `\$`, "$$").Replace(parts[3])
		value, err := expand(unescaped+parts[4], merged(r.Variables, env), 0)
		if err != nil {
			r.mistakes.Add(&textfile.Error{File: r.Dir + "/" + name, Line: i + 1, Problem: err.Error(), Fix: "correct it"})
			break
		}
		if env[parts[1]] = parts[2] + value; len(env) > maxVariables {
			r.mistakes.Add(&textfile.Error{File: r.Dir + "/" + name, Problem: fmt.Sprintf("this sets more than the limit of %d variables", maxVariables), Fix: "set fewer"})
			break
		}
	}
	return env
}
