package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ork/runner/agent/shell"
	"ork/runner/model/chat"
)

// maxFile is the largest file that is read whole.
const maxFile = 16 << 20

// files has the tools for files. They don't confine paths: bash could reach the same ones.
type files struct {
	dir   string
	bytes int // that one read shows
}

func (f files) tools() []tool {
	path := chat.Param{Name: "path", Type: "string", About: "The file: absolute, or relative to the workspace. Variables are not expanded."}
	return []tool{
		{chat.Tool{Name: "file_read", About: "Shows a text file. Each line follows its number and a tab, which are not part of it.", Params: []chat.Param{
			path,
			{Name: "from", Type: "integer", About: "The first line to show, counting from 1.", Optional: true},
			{Name: "lines", Type: "integer", About: "How many lines to show.", Optional: true},
		}}, f.read},
		{chat.Tool{Name: "file_write", About: "Creates a file and its folders, or replaces all that it holds.", Params: []chat.Param{
			path,
			{Name: "content", Type: "string", About: "All of the file's text."},
		}}, f.write},
		{chat.Tool{Name: "file_edit", About: "Replaces a piece of a file, and leaves the rest as it is.", Params: []chat.Param{
			path,
			{Name: "old", Type: "string", About: "The exact text to replace, white space included. It must occur only once, unless `all` is true."},
			{Name: "new", Type: "string", About: "What to put in its place."},
			{Name: "all", Type: "boolean", About: "Replace it wherever it occurs.", Optional: true},
		}}, f.edit},
	}
}

// locate refuses what is not a plain file, since opening a pipe could block for ever.
func (f files) locate(path string) (_ string, size int64, _ error) {
	full := path
	if !filepath.IsAbs(path) {
		full = filepath.Join(f.dir, path)
	}
	info, err := os.Stat(full)
	if err != nil {
		return full, 0, nil //nolint:nilerr // it may be a new one; if not, opening it will say why
	} else if !info.Mode().IsRegular() {
		return "", 0, fmt.Errorf("%q is not a plain file; use bash", path)
	}
	return full, info.Size(), nil
}

func (f files) load(path string) (full, text string, _ error) {
	full, size, err := f.locate(path)
	if err != nil {
		return "", "", err
	} else if size > maxFile {
		return "", "", fmt.Errorf("%s is too large for this tool; use bash", path)
	}
	content, err := os.ReadFile(full)
	if slices.Contains(content, 0) {
		return "", "", fmt.Errorf("%s is not text; use bash", path)
	}
	return full, string(content), err
}

func (f files) read(_ context.Context, in args) (string, error) {
	_, text, err := f.load(in["path"])
	if err != nil || text == "" {
		return "", err
	}
	lines := slices.Collect(strings.Lines(text))
	from, count := max(1, in.integer("from", 1)), max(1, in.integer("lines", len(lines)))
	if from > len(lines) {
		return "", fmt.Errorf("%s has only %d lines", in["path"], len(lines))
	}
	var shown strings.Builder
	for i, line := range lines[from-1:] {
		line = fmt.Sprintf("%d\t%s\n", from+i, shell.Clip(strings.TrimRight(line, "\r\n"), f.bytes))
		if i == count || i > 0 && shown.Len()+len(line) > f.bytes {
			fmt.Fprintf(&shown, "[It has %d lines. Go on from %d.]\n", len(lines), from+i)
			break
		}
		shown.WriteString(line)
	}
	return shown.String(), nil
}

func (f files) write(_ context.Context, in args) (string, error) {
	full, _, err := f.locate(in["path"])
	if err == nil {
		err = os.MkdirAll(filepath.Dir(full), 0o755)
	}
	if err == nil {
		err = os.WriteFile(full, []byte(in["content"]), 0o644)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote %d bytes.", len(in["content"])), nil
}

func (f files) edit(_ context.Context, in args) (string, error) {
	full, text, err := f.load(in["path"])
	if err != nil {
		return "", err
	}
	old, replacement := in["old"], in["new"]
	if ends := strings.Count(text, "\n"); ends > 0 && ends == strings.Count(text, "\r\n") { // which read does not show
		crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		old, replacement = crlf.Replace(old), crlf.Replace(replacement)
	}
	n := strings.Count(text, old)
	switch {
	case old == "":
		return "", errors.New("`old` is empty; use file_write to replace a whole file")
	case n == 0:
		return "", errors.New("the file does not hold `old`; read it again, and copy the text exactly")
	case n > 1 && in["all"] != "true":
		return "", fmt.Errorf("`old` occurs %d times; add the lines around it, or set `all`", n)
	}
	if err := os.WriteFile(full, []byte(strings.ReplaceAll(text, old, replacement)), 0o644); err != nil {
		return "", err
	}
	before, _, _ := strings.Cut(text, old)
	return fmt.Sprintf("Replaced %d, the first on line %d.", n, 1+strings.Count(before, "\n")), nil
}
