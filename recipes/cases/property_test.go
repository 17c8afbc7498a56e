package cases_test

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"ork/recipes/config"
	"ork/recipes/tree"
)

// forms writes rows of id, input and expected in each way that cases can be kept, by path.
func forms(t *testing.T, rows [][]string) map[string][]tree.File {
	check := func(data []byte, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	all := map[string][]tree.File{}
	var objects []map[string]string
	var lines, items string
	for _, r := range rows {
		all["c"] = append(all["c"], text("c/"+r[0]+"/input", r[1]), text("c/"+r[0]+"/expected", r[2]))
		objects = append(objects, map[string]string{"id": r[0], "input": r[1], "expected": r[2]})
		lines += check(json.Marshal(objects[len(objects)-1])) + "\n"
		items += fmt.Sprintf("- id: %s\n  input: %q\n  expected: %q\n", r[0], r[1], r[2])
	}
	tables := map[string]string{"c.jsonl": lines, "c.json": check(json.Marshal(objects)), "c.yaml": items}
	for name, separator := range map[string]rune{"c.csv": ',', "c.tsv": '\t'} {
		var content strings.Builder
		w := csv.NewWriter(&content)
		w.Comma = separator
		check(nil, w.WriteAll(append([][]string{{"id", "input", "expected"}}, rows...)))
		tables[name] = content.String()
	}
	for name, content := range tables {
		all[name] = []tree.File{text(name, content)}
	}
	return all
}

func TestNeitherFormNorOrderChangesTheSplits(t *testing.T) {
	cell := rapid.StringOfN(rapid.RuneFrom([]rune("a1.é日 \n\",;|\\#':-")), 1, 8, -1)
	row := rapid.Custom(func(t *rapid.T) []string {
		id := rapid.StringMatching(`[a-z0-9é]{1,5}`).Draw(t, "id")
		return []string{id, id + "=" + cell.Draw(t, "input"), cell.Draw(t, "expected")}
	})
	for seed := range 40 {
		rows := rapid.SliceOfNDistinct(row, 20, 30, func(r []string) string { return r[0] }).Example(seed)
		seen := map[string]string{} // a path by what it gave
		for _, order := range [][][]string{rows, rapid.Permutation(rows).Example(seed)} {
			for path, files := range forms(t, order) {
				set, err := load(config.Cases{All: path}, files...)
				if err != nil || len(set.Train)+len(set.Heldout)+len(set.Reserve) != len(rows) {
					t.Fatalf("%q as %s gave %v, %v", rows, path, set, err)
				}
				seen[show(t, set.Train)+" | "+show(t, set.Heldout)+" | "+show(t, set.Reserve)] = path
			}
		}
		if len(seen) != 1 {
			t.Fatalf("%q gave several sets: %q", rows, seen)
		}
	}
}

// FuzzCell leaves out what a text file can't hold as it is: line ends are made alike, and NUL is refused.
func FuzzCell(f *testing.F) {
	for _, seed := range []string{"a,b;c", "\"x\"\n\"y\"", " 007 ", "sep=;", "null", "\uFEFFx", "\\ud83d", "a\n\nb,c,d\n"} {
		f.Add(seed, "1.10")
	}
	f.Fuzz(func(t *testing.T, input, expected string) {
		if input == "" || expected == "" || !utf8.ValidString(input) || !utf8.ValidString(expected) || strings.ContainsAny(input+expected, "\r\x00") {
			return
		}
		all := forms(t, [][]string{{"a", input, expected}, {"b", "x", "y"}})
		for _, path := range []string{"c.csv", "c.tsv", "c.json", "c.jsonl"} {
			set, err := load(config.Cases{Heldout: path}, all[path]...)
			if want := fmt.Sprintf("a(expected=%s input=%s) b(expected=y input=x)", expected, input); err != nil || show(t, set.Heldout) != want {
				t.Fatalf("%s gave %q, %v", path, show(t, set.Heldout), err)
			}
		}
	})
}

// FuzzFolder has a path on each line. Each file holds its own path.
func FuzzFolder(f *testing.F) {
	for _, seed := range []string{"a/input\na/expected\nb/input/x\nREADME.md", "a/input\nA/input", "café/input\ncafe\u0301/input", "a/input\n.cache/x\na-b/input", "a/Input.txt"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, listing string) {
		var files []tree.File
		for path := range strings.SplitSeq(listing, "\n") {
			clashes := func(f tree.File) bool {
				return strings.HasPrefix(f.Path+"/", "c/"+path+"/") || strings.HasPrefix("c/"+path, f.Path+"/")
			}
			if fs.ValidPath(path) && path != "." && !strings.Contains(path, "\x00") && !slices.ContainsFunc(files, clashes) { // as in any commit
				files = append(files, text("c/"+path, path))
			}
		}
		set, err := load(config.Cases{Heldout: "c"}, files...)
		if mistake, ok := errors.AsType[*config.Error](err); ok && mistake.Fix != "" {
			return
		} else if err != nil {
			t.Fatalf("not a mistake with a fix: %v", err)
		}
		folders, taken := map[string]bool{}, map[string]bool{}
		for _, c := range set.Heldout {
			for _, file := range c.Files {
				content, _ := file.Read()
				folder, rest, _ := strings.Cut(string(content), "/")
				if folders[folder], taken[string(content)] = true, true; rest != file.Path {
					t.Fatalf("the case %q has %s as %s", c.ID, content, file.Path)
				}
			}
		}
		for _, file := range files {
			if parts := strings.Split(file.Path, "/"); len(parts) > 2 && (parts[2] == "input" || folders[parts[1]]) && !taken[file.Path[2:]] {
				t.Fatalf("%s is in no case", file.Path)
			}
		}
		if len(folders) != len(set.Heldout) {
			t.Fatalf("%d folders made %d cases", len(folders), len(set.Heldout))
		}
	})
}
