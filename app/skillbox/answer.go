// Package skillbox is the part of the skills recipe that runs inside a trial's
// boxes: asking the model, scoring its answer, and asking a grader for advice.
package skillbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ork/recipes/config"
	"ork/recipes/textfile"
	"ork/runner/model/chat"
)

// maxText is more than any model's context holds.
const maxText = 8 << 20

// Answer sends a skill as the system prompt and input as the message. An answer that
// was refused or cut off is still the skill's answer, and is scored like any other.
func Answer(ctx context.Context, model *chat.Model, skill string, input io.Reader, maxTokens int) (string, error) {
	message, err := readText("the case's input", input)
	if err != nil {
		return "", err
	}
	reply, err := model.Send(ctx, &chat.Conversation{System: skill, MaxTokens: maxTokens}, chat.Message{Text: message})
	return reply.Text, err
}

// Skill joins the text files that patterns match: in the order of the patterns, and
// then of the paths. A skill's folder may also hold pictures and programs. There may be
// no file at all: a change that adds a skill is measured against having none.
func Skill(files fs.FS, patterns []string) (string, error) {
	var paths, texts []string
	for _, pattern := range patterns {
		matched, err := matching(files, pattern)
		if err != nil {
			return "", err
		}
		for _, path := range matched {
			if slices.Contains(paths, path) {
				continue
			}
			paths = append(paths, path)
			if text, err := readFile(files, path); err == nil {
				texts = append(texts, strings.TrimRight(text, "\n"))
			} else if _, binary := errors.AsType[*textfile.Error](err); !binary || path == pattern {
				return "", err
			}
		}
	}
	return strings.Join(texts, "\n\n"), nil
}

func matching(files fs.FS, pattern string) ([]string, error) {
	root := pattern
	if _, err := fs.Stat(files, root); err != nil {
		root, _ = doublestar.SplitPattern(pattern)
	}
	var paths []string
	err := fs.WalkDir(files, root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && (config.Globs{pattern}).Match(path) {
			paths = append(paths, path)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return paths, err
}

func readFile(files fs.FS, path string) (string, error) {
	f, err := files.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return readText(path, f)
}

func readText(name string, r io.Reader) (string, error) {
	var data bytes.Buffer
	if n, err := data.ReadFrom(io.LimitReader(r, maxText+1)); err != nil {
		return "", fmt.Errorf("reading %s: %w", name, err)
	} else if n > maxText {
		return "", fmt.Errorf("%s is over the limit of %s for what is sent to a model", name, textfile.Size(maxText))
	}
	text, mistake := textfile.Decode(name, data.Bytes())
	if mistake != nil {
		return "", mistake
	}
	return string(text), nil
}
