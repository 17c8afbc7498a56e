package ds1000

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/tree"
)

// problems has twenty questions in each of two libraries, each with three variants.
func problems() string {
	var text strings.Builder
	for i := range 120 {
		fmt.Fprintf(&text, `{"prompt": "Q%d", "reference_code": "ANSWER", "code_context": "def test_execution(s): ANSWER", `+
			`"metadata": {"problem_id": %[1]d, "library": %q, "perturbation_origin_id": %d}}`+"\n", i, []string{"Numpy", "Pandas"}[i/60], i%60/3)
	}
	return text.String()
}

func packed(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func find(content string) (cases.Set, error) {
	repo := tree.New(tree.Text("data/answers.jsonl", nil), tree.Text("data/ds1000.jsonl.gz", []byte(content)))
	return cases.Find(repo, &config.Goal{Cases: config.Cases{All: "data"}}, Recipe{})
}

func TestVariantsShareASplitHoweverTheFileIsSaved(t *testing.T) {
	var first string
	floats := regexp.MustCompile(`_id": \d+`).ReplaceAllString(problems(), "$0.0")
	for _, content := range []string{problems(), packed(problems()), floats, "\ufeff" + strings.ReplaceAll(problems(), "\n", "\r\n\r\n")} {
		set, err := find(content)
		if err != nil {
			t.Fatal(err)
		}
		splits, all := map[int]int{}, ""
		for split, list := range [][]cases.Case{set.Train, set.Heldout, set.Reserve} {
			for _, c := range list {
				var id int
				_, _ = fmt.Sscan(c.ID[strings.Index(c.ID, "-")+1:], &id)
				if was, seen := splits[id/3]; seen && was != split {
					t.Errorf("%s is apart from its variants", c.ID)
				}
				splits[id/3], all = split, all+fmt.Sprint(split, c.ID, c.Files.Digest())
				for _, f := range c.Files.Under(inputDir) {
					if text, _ := f.Read(); bytes.Contains(text, []byte("ANSWER")) {
						t.Errorf("%s of %s shows the answer", f.Path, c.ID)
					}
				}
			}
		}
		if first == "" {
			first = all
		}
		if all != first || len(splits) != 40 || len(set.Train) == 0 {
			t.Errorf("got other cases: %d questions, %d to train on", len(splits), len(set.Train))
		}
	}
}

func TestABadFileIsRefused(t *testing.T) {
	for want, content := range map[string]string{
		"gz:121: this line is not a problem":           problems() + "{",
		"gz:1: this problem has no `metadata.library`": strings.Replace(problems(), `"Numpy"`, "null", 1),
		"defines no test_execution":                    strings.Replace(problems(), "test_execution", "test", 1),
		"can't be unpacked":                            packed(problems())[:100],
		"more than the limit":                          packed(strings.Repeat("\n", maxSize+1)),
		"Git LFS":                                      "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
	} {
		if _, err := find(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDetect(t *testing.T) {
	for path, want := range map[string]int{"data/ds1000.jsonl.gz": 1, "testdata/ds1000.jsonl": 0, "data/other.jsonl": 0} {
		if got := (Recipe{}).Detect(tree.New(tree.Text(path, nil))); len(got) != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
