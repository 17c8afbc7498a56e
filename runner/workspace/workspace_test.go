package workspace

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ork/recipes/plan"
	"ork/recipes/tree"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func newCache(t *testing.T, bounds Bounds) *Cache {
	return must(OpenCache(t.TempDir(), t.TempDir(), bounds))
}

// place makes a folder with files, given as names and contents.
func place(t *testing.T, files ...string) Place {
	root := must(os.OpenRoot(t.TempDir()))
	t.Cleanup(func() { root.Close() })
	for i := 0; i < len(files); i += 2 {
		check(t, Put(Place{root, files[i]}, strings.NewReader(files[i+1])))
	}
	return Place{root, "."}
}

func isRefusal(err error) bool { return errors.As(err, new(*Refusal)) }

func TestAHostileTarIsRefused(t *testing.T) {
	outside := t.TempDir()
	link := tar.Header{Typeflag: tar.TypeSymlink, Name: "link", Linkname: outside}
	for name, headers := range map[string][]tar.Header{
		"parent":         {{Name: "../file"}},
		"hidden parent":  {{Name: "a/../../file"}},
		"absolute":       {{Name: outside + "/file"}},
		"through a link": {link, {Name: "link/file"}},
		"over a folder":  {{Name: "link/file"}, link},
		"twice":          {link, {Name: "link"}},
		"hard link":      {{Typeflag: tar.TypeLink, Name: "hard", Linkname: "/etc/passwd"}},
		"device":         {{Typeflag: tar.TypeChar, Name: "null"}},
		"deep":           {{Name: strings.Repeat("d/", 200) + "file"}},
		"long name":      {{Name: strings.Repeat("n", 300)}},
		"long path":      {{Name: strings.Repeat(strings.Repeat("n", 200)+"/", 30) + "file"}},
	} {
		c := newCache(t, Bounds{})
		_, err := c.Tree("digest", func(w io.Writer) error {
			tw := tar.NewWriter(w)
			for _, h := range headers {
				if err := tw.WriteHeader(&h); err != nil {
					return err
				}
			}
			return tw.Close()
		})
		if left := len(must(os.ReadDir(outside))) + len(must(os.ReadDir(c.scratch))) + len(must(c.byLastUse())); !isRefusal(err) || left > 0 {
			t.Errorf("%s: got %v, and %d files", name, err, left)
		}
	}
}

func TestATreeCutShortIsNotCached(t *testing.T) {
	c, lost := newCache(t, Bounds{}), errors.New("lost")
	_, err := c.Tree("digest", func(w io.Writer) error {
		return errors.Join(tree.New(tree.Text("file", nil)).WriteTar(w), lost)
	})
	if !errors.Is(err, lost) || len(must(c.byLastUse())) > 0 {
		t.Errorf("got %v", err)
	}
}

func TestSourcesNeverShareASecondWithTheirParents(t *testing.T) {
	c, parent, last := newCache(t, Bounds{}), "", int64(0)
	for _, key := range []string{"setup", "build", "verify"} {
		d := must(c.Lay(t.Context(), parent, tree.New(tree.Text("a.py", nil)).WriteTar))
		root := must(os.OpenRoot(d.Folder()))
		check(t, d.Absorb(t.Context(), Place{root, "."}, 0), root.Close(), d.Commit(key))
		parent, _ = c.Build(key)
		second := must(os.Stat(parent + "/work/a.py")).ModTime().Unix()
		if second <= last || second > time.Now().Unix() {
			t.Errorf("%s: modified at %d, and its parent at %d", key, second, last)
		}
		last = second
	}
}

func TestPrune(t *testing.T) {
	c := newCache(t, Bounds{Size: 250 << 10, Age: 24 * time.Hour})
	entry := func(name string, size int, idle time.Duration) string {
		dir := must(c.Tree(tree.Digest(name), tree.New(tree.Text("file", []byte(strings.Repeat("x", size)))).WriteTar))
		check(t, os.Chtimes(dir, time.Time{}, time.Now().Add(-idle)))
		return dir
	}
	stays := map[string]bool{
		entry("new", 100<<10, 0):            true,
		entry("recent", 100<<10, time.Hour): true,
		entry("over", 100<<10, 2*time.Hour): false,
		entry("old", 1, 48*time.Hour):       false,
	}
	hold := must(c.Hold(t.Context()))
	if check(t, c.Prune(time.Now())); len(must(c.byLastUse())) != len(stays) {
		t.Error("pruned while held")
	}
	hold.Release()
	check(t, c.Prune(time.Now()))
	for dir, want := range stays {
		if _, err := os.Stat(dir); (err == nil) != want {
			t.Errorf("%s: %v, want kept: %t", dir, err, want)
		}
	}
}

func TestSumTellsFoldersApart(t *testing.T) {
	seen := map[string]bool{}
	for _, files := range [][]string{nil, {"a", ""}, {"a", "1"}, {"b", "1"}, {"d/a", "1"}, {"a", "1", "b", ""}, {"a", "", "b", "1"}, {"a", "1\n"}} {
		sum := must(Sum(t.Context(), place(t, files...), 10))
		if seen[sum] || sum != must(Sum(t.Context(), place(t, files...), 10)) {
			t.Errorf("%q", files)
		}
		seen[sum] = true
	}
}

func TestContentIsBounded(t *testing.T) {
	p := place(t, "big", "")
	check(t, os.Truncate(filepath.Join(p.Root.Name(), "big"), plan.MaxCollected+1))
	if _, err := Content(t.Context(), p); !isRefusal(err) {
		t.Errorf("got %v", err)
	}
}

func TestCopyFollowsNoLinkOnEitherSide(t *testing.T) {
	from, to := place(t, "out/file", "new", "secret/file", "secret"), place(t, "kept/file", "kept")
	check(t, from.Root.Symlink("secret", "link"), to.Root.Symlink("kept", "out"))
	if err := Copy(t.Context(), Place{from.Root, "link/file"}, Place{to.Root, "copy"}, 100); !isRefusal(err) {
		t.Errorf("got %v", err)
	}
	check(t, Copy(t.Context(), Place{from.Root, "out"}, Place{to.Root, "out"}, 100))
	if got := string(must(to.Root.ReadFile("kept/file"))) + string(must(to.Root.ReadFile("out/file"))); got != "keptnew" {
		t.Errorf("got %q", got)
	}
}

func TestRemoveCopesWithDepthAndModes(t *testing.T) {
	outside, dir := place(t, "file", ""), t.TempDir()
	root := must(os.OpenRoot(dir))
	for range 600 {
		name := strings.Repeat("d", 100)
		check(t, root.Mkdir(name, 0o700), root.Symlink(outside.Root.Name(), "link"))
		next := must(root.OpenRoot(name))
		check(t, root.Chmod(".", 0), root.Close())
		root = next
	}
	check(t, root.Close(), Remove(dir), Remove(dir))
	if _, err := os.Lstat(dir); err == nil {
		t.Error("it is still there")
	}
	if _, err := outside.Root.Stat("file"); err != nil {
		t.Error("a link was followed")
	}
}
