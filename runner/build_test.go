package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"ork/recipes/plan"
)

func TestATreeIsLaidOverItsParent(t *testing.T) {
	each(t, all, func(_ *testing.T, b *bench) {
		setup := b.build("", b.tree("kept", "old", "dropped", "", "pkg/dropped", "", "mixed/dropped", "", "becomes-folder", ""),
			`echo made >product; : >mixed/product; mkdir -p ~/mod; : >~/mod/dep; chmod -R a-w ~/mod; ln -s ~/mod lib`)
		head := b.build(setup.Key(), b.tree("kept", "new", "becomes-folder/file", "", "lib/own", ""), "cat kept >built")
		b.prints(b.sh(`find . ! -name . | sort; ls ~/mod; cat built; [ product -nt kept ] || echo ' fresh'`, setup, head),
			"./becomes-folder ./becomes-folder/file ./built ./kept ./lib ./lib/own ./mixed ./mixed/product ./product dep new fresh")
		b.prints(b.sh("cat kept", setup), "old")
	})
}

func TestBuildsAreCachedUnlessTheyFail(t *testing.T) {
	v := plain
	v.opts.Dir = t.TempDir()
	b, log := newBench(t, v), filepath.Join(t.TempDir(), "log")
	good := b.build("", b.tree("file", ""), "echo good >>"+log)
	bad := b.build(good.Key(), good.Tree, "echo bad >>"+log+"; echo oops >&2; exit 7")
	p := b.script("echo trial >>"+log, bad)
	for range 2 {
		another := newBench(t, v)
		another.trees = b.trees
		r := another.run(Job{Builds: []plan.Build{good, bad}, Pairs: []Pair{{p, p}}})
		if f := r.FailedBuild; f == nil || f.Key != bad.Key() || f.Result.Exit != 7 || f.Result.Stderr != "oops\n" || len(r.Pairs) > 0 {
			t.Errorf("got %+v", r)
		}
	}
	if text, _ := os.ReadFile(log); string(text) != "good\nbad\nbad\n" {
		t.Errorf("ran %q", text)
	}
}

func TestANewToolchainBuildsAfresh(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	b := newBench(t, plain)
	build := b.build("", b.tree("file", ""), "echo $$ >built-by")
	before := b.sh("cat built-by", build).Stdout
	if err := os.WriteFile(filepath.Join(bin, "clang"), nil, 0o755); err != nil {
		t.Fatal(err)
	}
	if after := b.sh("cat built-by", build).Stdout; after == before {
		t.Error("one side could be built with the old compiler, and one with the new")
	}
}

func TestRunnersRacingToBuildAgree(t *testing.T) {
	v := plain
	v.opts.Dir = t.TempDir()
	results := make([]Result, 4)
	var running sync.WaitGroup
	for i := range results {
		b := newBench(t, v)
		build := b.build("", b.tree("file", ""), "echo $$ >built-by")
		p := b.script("cat built-by", build)
		running.Go(func() {
			results[i] = b.Run(t.Context(), Job{Version: Version, Builds: []plan.Build{build}, Attempt: &p}, b.trees)
		})
	}
	running.Wait()
	for _, r := range results {
		if got := r.Attempt["run"].Stdout; got == "" || got != results[0].Attempt["run"].Stdout {
			t.Errorf("got %+v and %+v", r, results[0])
		}
	}
}

func TestABadTreeFailsItsBuildAndAMissingOneIsOurFault(t *testing.T) {
	b := newBench(t, plain)
	r := b.run(Job{Builds: []plan.Build{b.build("", b.tree("../out", ""), "")}})
	if r.FailedBuild == nil || !strings.Contains(r.FailedBuild.Result.Refused, "../out") {
		t.Errorf("got %+v", r)
	}
	r = b.Run(t.Context(), Job{Version: Version, Builds: []plan.Build{b.build("", "lost", "")}}, b.trees)
	if r.FailedBuild != nil || !strings.Contains(r.Error, "no tree lost") {
		t.Errorf("got %+v", r)
	}
	p := b.script("true")
	p.Boxes[0].Mounts = []plan.Mount{{At: "/ork/in", Tree: "lost"}}
	r = b.Run(t.Context(), Job{Version: Version, Pairs: []Pair{{p, p}}}, b.trees)
	if got := fmt.Sprint(r.Pairs); len(r.Pairs) != 1 || !strings.Contains(r.Pairs[0].Void, "no tree lost") {
		t.Errorf("got %s", got)
	}
}
