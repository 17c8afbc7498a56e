package cases_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/tree"
)

var errUnreadable = errors.New("unreadable")

type unreadable struct{}

func (unreadable) Copy(io.Writer, string) error { return errUnreadable }

func text(path, content string) tree.File { return tree.Text(path, []byte(content)) }

func unread(path string, kind tree.Kind, size int64) tree.File {
	return tree.File{Path: path, Kind: kind, Size: size, ID: path, Source: unreadable{}}
}

func load(paths config.Cases, files ...tree.File) (cases.Set, error) {
	return cases.Load(tree.New(files...), &config.Goal{Name: "g", Line: 3, Cases: paths}, nil)
}

// show writes cases as id(file=content ...) in their order.
func show(t *testing.T, list []cases.Case) string {
	t.Helper()
	var out []string
	for _, c := range list {
		var files []string
		for _, f := range c.Files {
			content, err := f.Read()
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, f.Path+"="+string(content))
		}
		out = append(out, c.ID+"("+strings.Join(files, " ")+")")
	}
	return strings.Join(out, " ")
}

// wantMistake checks that err's first mistake starts at place and says that.
func wantMistake(t *testing.T, err error, place, says string) {
	t.Helper()
	var e *config.Error
	if !errors.As(err, &e) || e.Fix == "" || !strings.HasPrefix(e.Error(), place+": ") || !strings.Contains(e.Error(), says) {
		t.Errorf("got %v\nwant %s: %s", err, place, says)
	}
}

func pointer() string {
	return "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("0a", 32) + "\nsize 7\n"
}

func TestNoCases(t *testing.T) {
	set, err := load(config.Cases{})
	if err != nil || !set.None || show(t, set.Train) != "default(input=)" || show(t, set.Heldout) != "default(input=)" || set.Reserve != nil {
		t.Errorf("got %+v, %v", set, err)
	}
}

func TestFolders(t *testing.T) {
	set, err := load(config.Cases{Train: "t", Heldout: "h", Reserve: "r"},
		text("t/cafe\u0301/input", "0"),
		text("h/README.md", ""), text("h/make.py", ""), text("h/__pycache__/make.pyc", ""), text("h2/other/input", ""),
		text("h/a/input", "1"), text("h/a/expected", "2"), text("h/a-b/input/x/y", "3"), text("h/a-b/rubric.txt", "4"),
		text("r/.gitkeep", ""))
	if err != nil {
		t.Fatal(err)
	}
	got := show(t, set.Train) + " | " + show(t, set.Heldout) + " | " + show(t, set.Reserve)
	if want := "café(input=0) | a(expected=2 input=1) a-b(input/x/y=3 rubric.txt=4) | "; got != want || set.None {
		t.Errorf("got %s", got)
	}
}

func TestFolderMistakes(t *testing.T) {
	ok := text("h/a/input", "1")
	for _, c := range []struct {
		place, says string
		files       []tree.File
	}{
		{".github/ork.yml:3", "are not at h", nil},
		{"h", "none held out", []tree.File{text("h/.gitkeep", "")}},
		{"h", "a folder of its own", []tree.File{text("h/a.txt", "")}},
		{"h/b", "no `input`", []tree.File{ok, text("h/b/expected", "")}},
		{"h/b", `rename "Input.txt"`, []tree.File{text("h/b/Input.txt", "")}},
		{"h/train", "one folder further down", []tree.File{text("h/train/a/input", "")}},
		{"h/a", `"expected.txt" looks like the answer`, []tree.File{ok, text("h/a/expected.txt", "")}},
		{"h/a", "`expected` is a folder", []tree.File{ok, text("h/a/expected/x", "")}},
		{"h/a", `differs only in case from "A"`, []tree.File{ok, text("h/A/input", "2")}},
		{"h/a/expected", "symbolic link", []tree.File{ok, unread("h/a/expected", tree.Symlink, 3)}},
		{"h/b", "symbolic link", []tree.File{ok, unread("h/b", tree.Symlink, 3)}},
		{"h", "submodule", []tree.File{unread("h", tree.Submodule, 0)}},
		{"h/a/input", "LFS pointer", []tree.File{text(".gitattributes", "input filter=lfs"), text("h/a/input", pointer())}},
		{"h/a", "over the limit of 256 MiB", []tree.File{ok, unread("h/a/data", tree.Regular, 256<<20)}},
	} {
		_, err := load(config.Cases{Heldout: "h"}, c.files...)
		wantMistake(t, err, c.place, c.says)
	}
}

func TestAVerifierMayReadAnyAnswer(t *testing.T) {
	repo := tree.New(text("h/a/input", "1"), text("h/a/expected/x", "2"), text("h/a/output.txt", "3"))
	if _, err := cases.Load(repo, &config.Goal{Verify: "./check", Cases: config.Cases{Heldout: "h"}}, nil); err != nil {
		t.Error(err)
	}
}

func TestSplitsAreKeptApart(t *testing.T) {
	fromGit, script := text("h/b/input", "same"), text("h/b/input/x", "same")
	fromGit.ID, script.Kind = "a blob's id", tree.Executable
	for _, c := range []struct {
		train, says string
		files       []tree.File
	}{
		{"t", `"b" is in two splits, heldout and train (t/b)`, []tree.File{text("t/b/input", "1"), text("h/b/input", "2")}},
		{"t", `same input as "a" in train`, []tree.File{text("t/a/input", "1"), text("h/b/input", "1"), text("h/b/note", "")}},
		{"t", `same input as "a" in train`, []tree.File{text("t/a/input/x", "same"), script}},
		{"t.csv", `same input as "a" in train (t.csv:2)`, []tree.File{text("t.csv", "id,input\na,same"), fromGit}},
	} {
		_, err := load(config.Cases{Train: c.train, Heldout: "h"}, c.files...)
		wantMistake(t, err, "h/b", c.says)
	}
}

func list(ids []string) tree.File {
	var table strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&table, "{\"id\": %q, \"input\": %[1]q}\n", id)
	}
	return text("c.jsonl", table.String())
}

func numbered(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fmt.Sprint("case-", i)
	}
	return ids
}

// splits maps each id of one list to T, H or R.
func splits(t *testing.T, ids []string) map[string]string {
	t.Helper()
	set, err := load(config.Cases{All: "c.jsonl"}, list(ids))
	if err != nil {
		t.Fatal(err)
	}
	where := map[string]string{}
	for name, split := range map[string][]cases.Case{"T": set.Train, "H": set.Heldout, "R": set.Reserve} {
		for _, c := range split {
			where[c.ID] = name
		}
	}
	return where
}

// If this fails, upgrading ork would show proposers held-out cases.
func TestTheSplitIsPinned(t *testing.T) {
	ids := numbered(10_000)
	where, got := splits(t, ids), ""
	for _, id := range ids {
		got += where[id]
	}
	if want := "TTRHTHRHHHRHTHRHHHHHHHTTTHHRRHRTTHHHHRHR"; got[:len(want)] != want {
		t.Errorf("got %s", got[:len(want)])
	}
	if got := fmt.Sprint(strings.Count(got, "T"), strings.Count(got, "H"), strings.Count(got, "R")); got != "3072 5974 954" {
		t.Errorf("train, held-out and reserve have %s cases", got)
	}
}

func TestAddingCasesMovesNone(t *testing.T) {
	more := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-zé]{1,6}`), 1, 20, rapid.ID)
	before := splits(t, numbered(20))
	for seed := range 50 {
		added := more.Example(seed)
		after := splits(t, slices.Concat(added, numbered(20)))
		maps.DeleteFunc(after, func(id, _ string) bool { return slices.Contains(added, id) })
		if !maps.Equal(before, after) {
			t.Fatalf("adding %q changed %v to %v", added, before, after)
		}
	}
}

func TestOneListMistakes(t *testing.T) {
	_, err := load(config.Cases{All: "c.jsonl"}, list([]string{"case-0"}))
	wantMistake(t, err, ".github/ork.yml:3", "hold them all out with `cases: {heldout: c.jsonl}`")
	_, err = load(config.Cases{All: "c.csv"}, text("c.csv", "id,input\ncase-0,same\ncase-3,same\n"))
	wantMistake(t, err, "c.csv:3", "one case in two splits")
}

func folders(n int) []tree.File {
	var files []tree.File
	for _, id := range numbered(n) {
		files = append(files, unread("c/"+id+"/input", tree.Regular, 200), unread("c/"+id+"/expected", tree.Regular, 200))
	}
	return files
}

func TestFoldersLoadUnreadUpToTheLimit(t *testing.T) {
	files := folders(50_000)
	set, err := load(config.Cases{Heldout: "c"}, files...)
	if err != nil || len(set.Heldout) != 50_000 {
		t.Fatalf("got %d cases, %v", len(set.Heldout), err)
	}
	_, err = load(config.Cases{Heldout: "c"}, append(files, text("c/last/input", ""))...)
	wantMistake(t, err, "c/last", "limit of 50000 cases")
}

func TestAFailureToReadIsNoMistake(t *testing.T) {
	_, err := load(config.Cases{All: "c.csv"}, unread("c.csv", tree.Regular, 9))
	var mistake *config.Error
	if !errors.Is(err, errUnreadable) || errors.As(err, &mistake) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLoad10000Cases(b *testing.B) {
	csv, yaml := []byte("id,input,expected\n"), []byte{}
	for _, id := range numbered(10_000) {
		csv = fmt.Appendf(csv, "%s,the input of %[1]s,42\n", id)
		yaml = fmt.Appendf(yaml, "- id: %s\n  input: the input of %[1]s\n  expected: 42\n", id)
	}
	repo := tree.New(append(folders(10_000), list(numbered(10_000)), tree.Text("c.csv", csv), tree.Text("c.yaml", yaml))...)
	for _, path := range []string{"c", "c.csv", "c.jsonl", "c.yaml"} {
		b.Run(path, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := cases.Load(repo, &config.Goal{Cases: config.Cases{All: path}}, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
