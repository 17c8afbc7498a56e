package patch

import (
	"math/rand/v2"
	"strings"
	"testing"

	"ork/recipes/plan"
	"ork/recipes/tree"
)

func files(text string) tree.Tree { return tree.New(tree.Text("f", []byte(text))) }

func hunksOf(t *testing.T, old, now string) []Hunk {
	t.Helper()
	hunks, err := Diff(files(old), []plan.File{{Path: "f", Content: []byte(now)}})
	if err != nil {
		t.Fatal(err)
	}
	return hunks
}

func apply(t *testing.T, text string, hunks []Hunk) (string, bool) {
	t.Helper()
	changed, fits, err := Apply(files(text), hunks)
	if err != nil {
		t.Fatal(err)
	} else if len(changed) == 0 {
		return text, fits
	}
	return string(changed[0].Content), fits
}

func TestHunksMakeTheChangeAgain(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a\n", "b\n", "c\n", "\n", "d\r\n", "--- x\n", "@@ e\n", "\\ f\n", "\x00\xff\n", "g"}
	text := func() string {
		var b strings.Builder
		for range random.IntN(14) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	for range 2000 {
		old, now := text(), text()
		hunks := hunksOf(t, old, now)
		if got, fits := apply(t, old, hunks); !fits || got != now {
			t.Fatalf("from %q to %q gave %q (%t)", old, now, got, fits)
		}
		for _, way := range Relax(hunks) {
			if _, fits := apply(t, old, way.Hunks); !fits {
				t.Fatalf("from %q to %q does not fit without %+v", old, now, way.Without)
			}
		}
	}
}

func TestHunksMoveToLikeFiles(t *testing.T) {
	hunks := hunksOf(t, "setup\nrun tests\nreport\n", "setup\nclean\nrun tests\nreport\n")
	for text, want := range map[string]string{
		"# other\nsetup\nrun tests\n":      "# other\nsetup\nclean\nrun tests\n",
		"other setup\nrun tests\n":         "other setup\nclean\nrun tests\n",
		"nothing\nalike\n":                 "",
		"x\nrun tests\ny\nrun tests\nz\n":  "",
		"no setup\nnever run tests here\n": "",
	} {
		if got, fits := apply(t, text, hunks); fits != (want != "") || fits && got != want {
			t.Errorf("%q became %q (%t), want %q", text, got, fits, want)
		}
	}
}

func TestWholeFilesFitOnlyWhereTheyShould(t *testing.T) {
	hunks, err := Diff(files("old\n"), []plan.File{{Path: "f", Deleted: true}, {Path: "g", Content: []byte("new\n")}})
	if err != nil {
		t.Fatal(err)
	}
	if changed, fits, _ := Apply(files("old\n"), hunks); !fits || !changed[0].Deleted || string(changed[1].Content) != "new\n" {
		t.Errorf("it gave %+v", changed)
	}
	for _, other := range []tree.Tree{files("old\nand more\n"), append(files("old\n"), tree.Text("g", nil)), nil} {
		if _, fits, _ := Apply(other, hunks); fits {
			t.Errorf("it fits %+v", other)
		}
	}
}
