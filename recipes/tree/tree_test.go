package tree_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ork/recipes/tree"
)

func build(files map[string]string) tree.Tree {
	var list []tree.File
	for path, content := range files {
		list = append(list, tree.Text(path, []byte(content)))
	}
	return tree.New(list...)
}

func paths(t tree.Tree) []string {
	var list []string
	for _, f := range t {
		list = append(list, f.Path)
	}
	return list
}

func as(kind tree.Kind, f tree.File) tree.File {
	f.Kind = kind
	return f
}

var errUnreadable = errors.New("unreadable")

type unreadable struct{}

func (unreadable) Copy(io.Writer, string) error { return errUnreadable }

func unread(path string, size int64) tree.File {
	return tree.File{Path: path, Kind: tree.Regular, Size: size, ID: path, Source: unreadable{}}
}

func TestLookups(t *testing.T) {
	// '-' and '.' sort before '/', and '0' just after it.
	repo := build(map[string]string{"a-b/x": "", "a.go": "go", "a/x": "", "a/y/z": "", "a0": ""})
	if got := paths(repo.Under("a")); !slices.Equal(got, []string{"a/x", "a/y/z"}) {
		t.Errorf("Under = %q", got)
	}
	if got := paths(repo.Sub("a")); !slices.Equal(got, []string{"x", "y/z"}) {
		t.Errorf("Sub = %q", got)
	}
	_ = append(repo.Under("a"), tree.Text("stray", nil))
	if got := paths(repo); !slices.Equal(got, []string{"a-b/x", "a.go", "a/x", "a/y/z", "a0"}) {
		t.Errorf("Sub, or appending to Under, changed the tree to %q", got)
	}
	if got := paths(repo.Filter(func(p string) bool { return strings.HasSuffix(p, "x") })); !slices.Equal(got, []string{"a-b/x", "a/x"}) {
		t.Errorf("Filter = %q", got)
	}
	if _, ok := repo.Find("a"); ok {
		t.Error("Find found a folder")
	}
	f, _ := repo.Find("a.go")
	if content, err := f.Read(); err != nil || string(content) != "go" {
		t.Errorf("Read = %q, %v", content, err)
	}
}

func TestDigestCoversPathKindAndContent(t *testing.T) {
	f := tree.Text("a", []byte("1"))
	seen := map[tree.Digest]bool{}
	for i, other := range []tree.Tree{nil, {f}, {as(tree.Executable, f)}, {tree.Text("b", []byte("1"))}, {tree.Text("a", []byte("2"))}, {f, unread("b", 1)}} {
		if seen[other.Digest()] {
			t.Errorf("tree %d has the digest of an earlier one", i)
		}
		seen[other.Digest()] = true
	}
}

func TestDiffTurnsOneTreeIntoTheOther(t *testing.T) {
	files := rapid.MapOf(rapid.StringMatching(`[ab]([./][ab])?`), rapid.SampledFrom([]string{"1", "2"}))
	for seed := range 200 {
		from, to := files.Example(2*seed), files.Example(2*seed+1)
		got := map[string]string{}
		maps.Copy(got, from)
		for _, c := range tree.Diff(build(from), build(to)) {
			if _, had := from[c.Path]; had != (c.Old != nil) || from[c.Path] == to[c.Path] {
				t.Fatalf("seed %d: wrong change %+v", seed, c)
			}
			if delete(got, c.Path); c.New != nil {
				content, _ := c.New.Read()
				got[c.Path] = string(content)
			}
		}
		if !maps.Equal(got, to) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, to)
		}
	}
	f := tree.Text("a", nil)
	if got := tree.Diff(tree.Tree{f}, tree.Tree{as(tree.Executable, f)}); len(got) != 1 {
		t.Errorf("a changed mode gave %v", got)
	}
}

func TestWriteTar(t *testing.T) {
	long := strings.Repeat("é", 120)
	var buf bytes.Buffer
	err := tree.New(
		tree.Text("dir/"+long, []byte("text")),
		as(tree.Executable, tree.Text("run.sh", []byte("true"))),
		as(tree.Symlink, tree.Text("link", []byte("run.sh"))),
		as(tree.Submodule, unread("vendor", 0)),
	).WriteTar(&buf)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for r := tar.NewReader(&buf); ; {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		content, _ := io.ReadAll(r)
		got = append(got, fmt.Sprintf("%s %v %s%s", h.Name, h.FileInfo().Mode(), h.Linkname, content))
	}
	want := []string{"dir/" + long + " -rw-r--r-- text", "link Lrwxrwxrwx run.sh", "run.sh -rwxr-xr-x true", "vendor/ drwxr-xr-x "}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if err := (tree.Tree{unread("gone", 1)}).WriteTar(io.Discard); !errors.Is(err, errUnreadable) || !strings.Contains(err.Error(), "gone") {
		t.Errorf("an unreadable file gave %v", err)
	}
}

func TestLFSPointers(t *testing.T) {
	pointer := []byte("version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("0a", 32) + "\nsize 7\n")
	attributes := tree.Text("data/.gitattributes", []byte("*.bin filter=lfs diff=lfs merge=lfs -text\n"))
	keep := func(path string) bool { return path != "data/unwanted.bin" }
	got, err := tree.New(
		tree.Text(".gitattributes", []byte("* text=auto\n")), attributes,
		tree.Text("data/deep/model.bin", pointer),
		tree.Text("data/notes.txt", append([]byte("A pointer looks like this:\n"), pointer...)),
		// None of these may be read.
		unread("data/large.bin", 1024), unread("data/tiny.bin", 5), unread("data/unwanted.bin", 130), unread("data2/x.bin", 130),
	).LFSPointers(keep)
	if err != nil || !slices.Equal(got, []string{"data/deep/model.bin"}) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := tree.New(attributes, unread("data/x.bin", 130)).LFSPointers(keep); !errors.Is(err, errUnreadable) {
		t.Errorf("an unreadable file gave %v", err)
	}
}
