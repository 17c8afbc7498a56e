package measure_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ork/app/git"
	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// wreck is a ledger with one guard that failed, to be damaged.
type wreck struct {
	repo  *git.Repo
	tip   string
	key   string
	files []plan.File // the attempt's
}

func newWreck(t testing.TB) wreck {
	b := newBench(t)
	g := b.finish(b.experiment(trial{goal: "metrics: {wall: {guard: 5%, each: true}, memory: {}}", head: "150 1", aim: gate.Guard}))
	b.expect(g, gate.Failed, gate.Regression)
	w := wreck{repo: b.clone.Open().Repo, tip: b.view().Commit(), key: g.Evidence.Attempt}
	all, err := w.repo.Files(t.Context(), w.tip)
	b.check(err)
	for _, f := range all.Under(ledger.AttemptDir(w.key)) {
		content, err := f.Read()
		b.check(err)
		w.files = append(w.files, plan.File{Path: f.Path, Kind: tree.Regular, Content: content})
	}
	return w
}

func (w wreck) Tip(context.Context, string) (string, error) { return w.tip, nil }

func (wreck) Move(context.Context, string, string, string) error { return errors.ErrUnsupported }

// with returns the ledger after a commit of files.
func (w wreck) with(t *testing.T, files ...plan.File) *ledger.View {
	t.Helper()
	by := git.Identity{Name: "someone", Email: "someone@localhost"}
	var err error
	if w.tip, err = w.repo.Commit(t.Context(), w.tip, files, by, "Damage\n"); err != nil {
		t.Fatal(err)
	}
	view, err := ledger.New(w.repo, w, by).Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return view
}

func spliced(f plan.File, from, to int, text string) plan.File {
	f.Content = slices.Concat(f.Content[:from], []byte(text), f.Content[to:])
	return f
}

// checkNoPass reads an attempt as `ork log` and the gate do, and reports whether it was refused.
func checkNoPass(t *testing.T, view *ledger.View, key, damage string) (refused bool) {
	t.Helper()
	_, g, err := measure.Read(view, key)
	switch {
	case err != nil && (!strings.Contains(err.Error(), key) || !strings.Contains(err.Error(), "`")):
		t.Errorf("%s: the error must name the attempt, and a command to run: %v", damage, err)
	case err == nil && (g.State != gate.Failed && g.State != gate.Unmeasured || g.Text() == ""):
		t.Errorf("%s gave:\n%s", damage, g.Text())
	}
	return err != nil
}

func TestNoDamageToOneFileMakesAPass(t *testing.T) {
	w, random := newWreck(t), rand.New(rand.NewPCG(1, 1))
	value := regexp.MustCompile(`: ?("[^"]*"|[-\w.+]+)`)
	others := []string{"0", "-1", "1e308", "4611686018427387904", "null", "true", "[]", `""`, `"passed"`, `"soundness"`, `"attack"`, `"rerun"`, `"lost"`, "", "}"}
	var copies []plan.File // each damaged copy has a key of its own, so that one commit holds all
	var damages []string
	for n := range 400 {
		files, i := slices.Clone(w.files), n%len(w.files)
		if places := value.FindAllSubmatchIndex(files[i].Content, -1); len(places) == 0 || random.IntN(10) == 0 {
			damages = append(damages, "losing "+files[i].Path)
			files = slices.Delete(files, i, i+1)
		} else {
			at, other := places[random.IntN(len(places))], others[random.IntN(len(others))]
			damages = append(damages, fmt.Sprintf("%s after %q in %s", other, files[i].Content[max(0, at[2]-20):at[2]], files[i].Path))
			files[i] = spliced(files[i], at[2], at[3], other)
		}
		for _, f := range files {
			f.Path = ledger.AttemptDir(fmt.Sprint("copy", n)) + "/" + path.Base(f.Path)
			copies = append(copies, f)
		}
	}
	view, refused := w.with(t, copies...), 0
	for n, damage := range damages {
		if checkNoPass(t, view, fmt.Sprint("copy", n), damage) {
			refused++
		}
	}
	if refused == 0 || refused == len(damages) {
		t.Errorf("%d of %d copies were refused, so the damage tries only one path", refused, len(damages))
	}
}

// FuzzDamagedAttempt replaces a stretch of one file.
func FuzzDamagedAttempt(f *testing.F) {
	w := newWreck(f)
	for _, change := range [][2]string{
		{`"state":"failed"`, `"state":"passed"`}, {`"state":"failed"`, `"state":"fine"`}, {`"cases": 1`, `"identical": true, "cases": 1`}, {`"cases": 1`, `"cases": 2`},
		{`"margin": 0.05`, `"margin": 5`}, {`"purpose": "gate"`, `"purpose": "honest"`}, {`"event":"results"`, `"event":"lost"`}, {`"case":0`, `"case":-1`},
	} {
		i := slices.IndexFunc(w.files, func(file plan.File) bool { return bytes.Contains(file.Content, []byte(change[0])) })
		if i < 0 {
			f.Fatalf("no file holds %s", change[0])
		}
		f.Add(uint8(i), uint16(bytes.Index(w.files[i].Content, []byte(change[0]))), uint16(len(change[0])), change[1])
	}
	f.Fuzz(func(t *testing.T, which uint8, at, length uint16, text string) {
		file := w.files[int(which)%len(w.files)]
		from := int(at) % len(file.Content)
		damaged := spliced(file, from, min(from+int(length), len(file.Content)), text)
		view := w.with(t, damaged)
		checkNoPass(t, view, w.key, "the damage to "+file.Path)
		audit, err := measure.Recompute(t.Context(), view)
		if err != nil || (len(audit.Problems) == 0) != bytes.Equal(damaged.Content, file.Content) {
			t.Errorf("the audit gave %+v, %v", audit, err)
		}
	})
}
