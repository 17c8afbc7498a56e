package git

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"ork/recipes/tree"
)

// Stat is the size of one file's change.
type Stat struct {
	Lines  int // added and removed
	Binary bool
}

// Stats measures each file that differs between two commits or git trees.
func (r *Repo) Stats(ctx context.Context, from, to string) (map[string]Stat, error) {
	out, err := r.run(ctx, "diff-tree", "-r", "-z", "--numstat", "--no-renames", from, to)
	stats := map[string]Stat{}
	for entry := range strings.SplitSeq(out, "\x00") {
		if fields := strings.SplitN(entry, "\t", 3); len(fields) == 3 {
			added, _ := strconv.Atoi(fields[0])
			removed, _ := strconv.Atoi(fields[1])
			stats[fields[2]] = Stat{Lines: added + removed, Binary: fields[0] == "-"}
		}
	}
	return stats, err
}

// ChangeID names a change by the lines that it adds and removes, so that it
// keeps its name on a moved base. Unlike git's patch id it minds white space:
// another indent is another candidate.
func (r *Repo) ChangeID(ctx context.Context, from, to string) (string, error) {
	return r.hashDiff(ctx, from, to, 0)
}

// PlacedChangeID is ChangeID with the lines around each hunk, since the same lines
// mean something else in another place.
func (r *Repo) PlacedChangeID(ctx context.Context, from, to string) (string, error) {
	return r.hashDiff(ctx, from, to, 3)
}

func (r *Repo) hashDiff(ctx context.Context, from, to string, around int) (string, error) {
	out, err := r.run(ctx, "diff-tree", "-r", "--patch", "--binary", "--unified="+strconv.Itoa(around), "--no-renames", "--no-ext-diff", "--no-textconv", from, to)
	h := sha256.New()
	for line := range strings.Lines(out) {
		if !strings.HasPrefix(line, "@@") && !strings.HasPrefix(line, "index ") {
			h.Write([]byte(line))
		}
	}
	return hex.EncodeToString(h.Sum(nil)[:16]), err
}

// Ignored returns those of paths that the .gitignore files in files exclude.
func (r *Repo) Ignored(ctx context.Context, files tree.Tree, paths []string) (map[string]bool, error) {
	dir, err := os.MkdirTemp("", "ork-ignore-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	for _, f := range files {
		if path.Base(f.Path) != ".gitignore" || f.Kind == tree.Symlink || f.Kind == tree.Submodule || !storable(f.Path) {
			continue
		}
		rules, err := f.Read()
		if err != nil {
			return nil, err
		}
		if err := os.MkdirAll(filepath.Join(dir, path.Dir(f.Path)), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(dir, f.Path), rules, 0o600); err != nil {
			return nil, err
		}
	}
	var in strings.Builder
	for _, p := range paths {
		in.WriteString("./" + p + "\x00") // a leading colon would be pathspec magic
	}
	out, _, err := r.answer(ctx, Cmd{
		Args:  []string{"-C", dir, "--work-tree", dir, "check-ignore", "--no-index", "--stdin", "-z"},
		Stdin: strings.NewReader(in.String()),
	})
	ignored := map[string]bool{}
	for p := range strings.FieldsFuncSeq(out, func(c rune) bool { return c == 0 }) {
		ignored[strings.TrimPrefix(p, "./")] = true
	}
	return ignored, err
}
