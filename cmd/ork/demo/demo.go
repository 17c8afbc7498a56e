// Package demo writes the small project that `ork demo` improves.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed project.txtar
var project string

// Create makes dir a git repository whose one commit holds the project.
func Create(ctx context.Context, dir string) error {
	files := txtar.Parse([]byte(project)).Files
	// Only held-out cases have accents, so a shortcut that mishandles them looks
	// right to anyone who has only the train cases.
	const plain = "the quick brown fox jumps over a lazy dog, and measures twice. Then it merges!"
	for i, c := range []struct{ name, words string }{
		{"train/fable", plain},
		{"train/notes", "ship small changes; keep the record: trust no single run"},
		{"heldout/essay", plain},
		{"heldout/menu", "naïve crème brûlée, jalapeño and smörgåsbord at the café"},
		{"heldout/story", "once upon a time, a noisy benchmark fooled them all"},
	} {
		files = append(files, newCase("eval/"+c.name, strings.Fields(c.words), uint64(i))...)
	}
	for _, f := range files {
		path := filepath.Join(dir, f.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, f.Data, 0o644); err != nil {
			return err
		}
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch=main"},
		{"add", "--all"},
		{"commit", "--quiet", "--message=Count words"},
	} {
		if _, err := Git(ctx, dir, args...); err != nil {
			return err
		}
	}
	return nil
}

// newCase makes a text of about half a megabyte, and its answer.
func newCase(dir string, words []string, seed uint64) []txtar.File {
	random := rand.New(rand.NewPCG(seed, 0))
	count := 90_000 + random.IntN(20_000)
	var text []byte
	for i := range count {
		text = append(text, words[random.IntN(len(words))]...)
		text = append(text, " \n"[i%12/11]) // twelve words to a line
	}
	return []txtar.File{{Name: dir + "/input", Data: text}, {Name: dir + "/expected", Data: []byte(strconv.Itoa(count) + "\n")}}
}

// Git runs git in the project, whatever the user's own config says.
func Git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "user.name=ork demo", "-c", "user.email=ork@localhost"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, out)
	}
	return string(out), nil
}
