package git_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"ork/app/git"
	"ork/app/git/gittest"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func bot() git.Identity { return git.Identity{Name: "ork", Email: "ork@localhost"} }

func TestCommitStoresAwkwardPathsAndMovesNothing(t *testing.T) {
	c := gittest.New(t, gittest.Files{"was-a-file": "x", "kept": "k"})
	repo, ctx := c.Open(), t.Context()
	refs := c.Git("for-each-ref")
	awkward := "a \"b\"\\\né/M 100644 inline x"

	commit := must(repo.Commit(ctx, c.Git("rev-parse", "main"), []plan.File{
		{Path: awkward, Kind: tree.Executable, Content: []byte("done\n")},
		{Path: "was-a-file/inner", Kind: tree.Regular, Content: []byte("y")},
		{Path: "was-a-file", Deleted: true},
	}, bot(), "Subject\n"))

	var got []string
	for _, f := range must(repo.Files(ctx, commit)) {
		got = append(got, string(f.Kind)+" "+f.Path+"="+string(must(f.Read())))
	}
	if want := []string{"100755 " + awkward + "=done\n", "100644 kept=k", "100644 was-a-file/inner=y"}; !slices.Equal(got, want) {
		t.Errorf("files = %q, want %q", got, want)
	}
	if after := c.Git("for-each-ref"); after != refs || c.Git("status", "--porcelain") != "" {
		t.Errorf("refs or working tree changed:\n%s", after)
	}
	if names := must(repo.ReadDir(commit, "was-a-file")); !slices.Equal(names, []string{"inner"}) {
		t.Errorf("ReadDir = %q", names)
	}
	if _, err := repo.ReadFile(commit, "no such 12"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading a missing file: %v", err)
	}
}

func TestCommitRefusesPathsThatACheckoutCannotHold(t *testing.T) {
	repo := gittest.New(t, nil).Open()
	for _, path := range []string{".git/hooks/pre-commit", "a/.GIT/config", "../up", "/root", "a//b"} {
		if _, err := repo.Commit(t.Context(), "", []plan.File{{Path: path, Kind: tree.Regular}}, bot(), "x"); !errors.Is(err, fs.ErrInvalid) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestMoveComparesAndSwaps(t *testing.T) {
	c := gittest.New(t, nil)
	repo, ctx := c.Open(), t.Context()
	first, second := c.Git("rev-parse", "main"), c.Commit(nil)
	hook := filepath.Join(c.Dir, ".git/hooks/reference-transaction")
	must(0, os.MkdirAll(filepath.Dir(hook), 0o755))
	must(0, os.WriteFile(hook, []byte("#!/bin/sh\nexit 1\n"), 0o755))

	if err := repo.Move(ctx, "b", "", first); err != nil {
		t.Fatalf("creating, with a hook that would refuse: %v", err)
	}
	for _, from := range []string{"", second} {
		if err := repo.Move(ctx, "b", from, second); !errors.Is(err, git.ErrMoved) {
			t.Errorf("from %q: %v", from, err)
		}
	}
	if err := repo.Move(ctx, "main", second, first); err == nil || !strings.Contains(err.Error(), "checked out") {
		t.Errorf("moving the current branch: %v", err)
	}
}

func TestMergeAndRevert(t *testing.T) {
	c := gittest.New(t, gittest.Files{"f": "1\n2\n3\n4\n5\n"})
	repo, ctx := c.Open(), t.Context()
	start := c.Git("rev-parse", "main")
	top := c.Branch("top", gittest.Files{"f": "one\n2\n3\n4\n5\n"})
	clash := c.Branch("clash", gittest.Files{"f": "uno\n2\n3\n4\n5\n"})
	spaced := c.Branch("spaced", gittest.Files{"f": "one \n2\n3\n4\n5\n"})
	moved := c.Commit(gittest.Files{"f": "1\n2\n3\n4\nfive\n"})

	merged := must(repo.Merge(ctx, moved, top))
	if got := string(must(repo.ReadFile(merged, "f"))); got != "one\n2\n3\n4\nfive\n" {
		t.Errorf("merged = %q", got)
	}
	id := must(repo.ChangeID(ctx, start, top))
	if id != must(repo.ChangeID(ctx, moved, merged)) || id == must(repo.ChangeID(ctx, start, spaced)) {
		t.Error("a change's id must survive a moved base, and mind white space")
	}

	merge := must(repo.CommitTree(ctx, merged, bot(), "Merge", moved, top))
	later := must(repo.CommitTree(ctx, merged, bot(), "Later", merge))
	if got := must(repo.MergedBy(ctx, top, later)); got != merge {
		t.Errorf("MergedBy = %s, want %s", got, merge)
	}
	if got := must(repo.MergedBy(ctx, moved, later)); got != moved {
		t.Errorf("after a fast-forward, MergedBy = %s, want the head itself", got)
	}
	if got := string(must(repo.ReadFile(must(repo.Revert(ctx, later, start, top)), "f"))); got != "1\n2\n3\n4\nfive\n" {
		t.Errorf("reverted = %q", got)
	}

	var conflict *git.ConflictError
	if _, err := repo.Merge(ctx, top, clash); !errors.As(err, &conflict) || !slices.Equal(conflict.Paths, []string{"f"}) {
		t.Errorf("conflict = %v", err)
	}
	if _, err := repo.Merge(ctx, top, must(repo.CommitTree(ctx, top, bot(), "Orphan"))); !errors.As(err, &conflict) {
		t.Errorf("unrelated histories = %v", err)
	}
}

func TestStatsAndIgnored(t *testing.T) {
	c := gittest.New(t, gittest.Files{".gitignore": "*.o\n", "src/.gitignore": "build/\n!keep.o\n", "t": "a\nb\n"})
	repo, ctx := c.Open(), t.Context()
	head := c.Branch("b", gittest.Files{"t": "a\nc\n", "bin": "\x00\x01"})
	must(0, os.WriteFile(filepath.Join(c.Dir, ".gitattributes"), []byte("t -diff\n"), 0o644))
	c.Git("add", ".gitattributes") // what is only staged must not count

	if got, want := must(repo.Stats(ctx, "main", head)), map[string]git.Stat{"t": {Lines: 2}, "bin": {Binary: true}}; !maps.Equal(got, want) {
		t.Errorf("stats = %v", got)
	}
	got := must(repo.Ignored(ctx, must(repo.Files(ctx, head)), []string{":odd.o", "src/keep.o", "src/build/x", "build/x"}))
	if want := map[string]bool{":odd.o": true, "src/build/x": true}; !maps.Equal(got, want) {
		t.Errorf("ignored = %v", got)
	}
}

func TestTipSeesWhatOtherProgramsDo(t *testing.T) {
	clone := gittest.New(t, gittest.Files{"a": "1"})
	repo := clone.Open()
	is := func(when, want string) {
		t.Helper()
		if got, err := repo.Tip(t.Context(), "b"); got != want || err != nil {
			t.Errorf("%s, the tip is %q, want %q: %v", when, got, want, err)
		}
	}
	is("at first", "")
	first := clone.Branch("b", gittest.Files{"a": "2"})
	is("once it is made", first)
	clone.Git("gc", "--quiet")
	is("once it is packed", first)
	second := clone.Commit(gittest.Files{"a": "3"})
	clone.Git("branch", "--force", "b", second)
	clone.Git("gc", "--quiet")
	is("once it is moved and packed", second)
	clone.Git("branch", "--delete", "--force", "b")
	is("once it is deleted", "")
}

func TestManyCanInitOneRepositoryAtOnce(t *testing.T) {
	dir := t.TempDir()
	var group errgroup.Group
	for range 10 {
		group.Go(func() error {
			_, err := git.Init(t.Context(), dir)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
}

func TestAMissingBlobLeavesLaterReadsInStep(t *testing.T) {
	clone := gittest.New(t, gittest.Files{"a": strings.Repeat("a", 1<<17), "b": "b"})
	repo, a, b := clone.Open(), clone.Git("rev-parse", "HEAD:a"), clone.Git("rev-parse", "HEAD:b")
	if _, err := repo.Blobs([]string{strings.Repeat("1", len(a)), a}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	blobs, err := repo.Blobs(slices.Repeat([]string{b, a}, git.BlobsAtOnce/2))
	if err != nil || string(blobs[0]) != "b" || len(blobs[git.BlobsAtOnce-1]) != 1<<17 {
		t.Errorf("got %d blobs, %v", len(blobs), err)
	}
}
