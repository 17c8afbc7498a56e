package cases_test

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/tree"
)

func table(name, content string) (cases.Set, error) {
	return load(config.Cases{Heldout: name}, text(name, content))
}

func wantTable(t *testing.T, name, content, want string) {
	t.Helper()
	if set, err := table(name, content); err != nil {
		t.Errorf("%s %q: %v", name, content, err)
	} else if got := show(t, set.Heldout); got != want {
		t.Errorf("%s %q:\n got %q\nwant %q", name, content, got, want)
	}
}

func TestOneTableHoweverSaved(t *testing.T) {
	const (
		want   = "007(expected=1.10 input=5\" pipe) café(expected=2 input=déjà, vu\nencore)"
		header = "id,input,expected\n"
		first  = "café,\"déjà, vu\nencore\",2\n"
		second = "007,5\" pipe,1.10\n"
		one    = `{"id": "café", "input": "d\u00e9jà, vu\nencore", "expected": 2}`
		two    = `{"Expected": 1.10, "ID": "007", " input ": "5\" pipe"}`
	)
	separated := func(sep string) string {
		return strings.ReplaceAll("id@input@expected\ncafé@\"déjà, vu\nencore\"@2\n007@5\" pipe@1.10\n", "@", sep)
	}
	for name, content := range map[string]string{
		"plain.csv":          header + first + second,
		"UPPER.CSV":          header + first + second,
		"semicolons.csv":     separated(";"),
		"tabs.csv":           separated("\t"),
		"tabs.tsv":           separated("\t"),
		"sep-line.csv":       "sep=^\n" + separated("^"),
		"spaced.csv":         separated(", "),
		"half-spaced.csv":    "id, input, expected\ncafé,\"déjà, vu\nencore\", 2\n007, 5\" pipe, 1.10\n",
		"header.csv":         " ID , Input , EXPECTED \n" + first + second,
		"title.csv":          "\"Our cases, 2024\n# by hand, mostly, sorry\nDetails,,Values\n,,\n" + header + first + second,
		"blank-rows.csv":     "\n" + header + ",,\n" + first + "  \n" + second + "\n\n",
		"joined.csv":         header + first + "\ufeff" + header + second,
		"quote-all.csv":      "\"id\",\"input\",\"expected\"\n" + first + "\"007\",\"5\"\" pipe\",\"1.10\"\n",
		"row-numbers.csv":    "," + header + "0," + first + "1," + second,
		"spare-column.csv":   "id,input,expected,\n" + first + "007,5\" pipe,1.10,\n",
		"column-order.csv":   "expected,id,input\n2, café ,\"déjà, vu\nencore\"\n1.10,007,5\" pipe\n",
		"lines.jsonl":        one + "\n\n" + two + "\n",
		"joined.jsonl":       one + "\n\ufeff" + two + "\n",
		"lines.json":         one + "\n" + two + "\n",
		"array.json":         "[\n  " + one + ",\n  " + two + "\n]\n",
		"array.jsonl":        "[" + one + "," + two + "]",
		"decomposed-id.json": "[" + strings.Replace(one, "café", `cafe\u0301`, 1) + "," + two + "]",
		"list.yml":           "---\n- id: café\n  input: |-\n    déjà, vu\n    encore\n  expected: 2\n-\n- {id: 007, input: 5\" pipe, expected: 1.10}\n",
	} {
		windows := strings.ReplaceAll(content, "\n", "\r\n")
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		ansi, _ := charmap.Windows1252.NewEncoder().String(strings.ReplaceAll(windows, "\ufeff", ""))
		for _, saved := range []string{content, strings.TrimRight(content, "\n"), "\ufeff" + windows, strings.ReplaceAll(content, "\n", "\r"), wide, ansi} {
			wantTable(t, name, saved, want)
		}
	}
}

func TestCells(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"t.csv", "id,input,expected\na,x,\nb,y,\"\"\nc,z, \nd,w", "a(input=x) b(input=y) c(expected=  input=z) d(input=w)"},
		{"t.csv", "id,input,expected\na,,0\nb,\"\",", "a(expected=0 input=) b(input=)"},
		{"t.csv", "id,input,Max Tokens\nset/1, x ,9\nb,y", "b(input=y max_tokens=) set_1(input= x  max_tokens=9)"},
		{"t.tsv", "id\tinput\na\t{\"k\": \"v, w\"}", `a(input={"k": "v, w"})`},
		{"t.jsonl", `{"id": 1, "input": "", "expected": ""} {"id": 2, "input": "a\r\n\ufffd", "expected": null}`, "1(expected= input=) 2(input=a\r\n\ufffd)"},
		{"t.json", `[{"id": "a", "input": {"z": [1.0, 12345678901234567890], "a": "<"}, "expected": true}]`, `a(expected=true input={"z":[1.0,12345678901234567890],"a":"<"})`},
		{"t.yaml", "- {id: a, input: {z: [1.0, no], a: ~}, expected: 0x10}\n- {id: b, input: '', expected: }", `a(expected=0x10 input={"z":[1.0,"no"],"a":null}) b(input=)`},
	} {
		wantTable(t, c.name, c.content, c.want)
	}
}

func TestTableMistakes(t *testing.T) {
	const header, row = "id,input,expected\n", `{"id": "a", "input": "x"}`
	for _, c := range []struct{ place, content, says string }{
		{"t.xlsx", "", "not a table that ork reads"},
		{"t.csv", header, "none held out"},
		{"t.csv", pointer(), "LFS pointer"},
		{"t.csv", "id,input,Expected Output\na,x,y", `"expected_output" looks like the answer`},
		{"t.csv:2", "\nname,question\na,x", `no header with the columns`},
		{"t.csv:1", "a,x,1\n" + header + "b,y,2", "the header is below it, on line 2"},
		{"t.csv:1", "id,input,Input\n", `two columns are named "input"`},
		{"t.csv:2", header + "a,hello, world,", "4 cells, and the header 3"},
		{"t.csv:2", "id,,input\na,b,c", "in no named column"},
		{"t.csv:2", header + "a,\"open,1\nb,y,2", "never closed"},
		{"t.csv:2", header + "a,\"open,1\nb,\"y\",2", "goes on after its closing quote"},
		{"t.csv:2", "id, input\na, x\nb,y", "may be layout or part of the cell"},
		{"t.csv:2", "id | input\na  | x", "may be layout or part of the cell"},
		{"t.csv:4", header + "a,\"x\ny\",1\n,z,2", "no `id`"},
		{"t.csv:3", header + "a,x,1\nExported today,,", "no `input`"},
		{"t.csv:3", header + "a,x,1\nTotal,,1", `"Total" has no ` + "`input`"},
		{"t.csv:3", header + "a,,1\nb,,2", "no `input`"},
		{"t.csv:3", header + "café,x,1\ncafe\u0301,y,2", "already used at t.csv:2"},
		{"t.csv:2", header + "..,x,1", "cannot be a case's id"},
		{"t.csv:3", header + "a,é,1\nb,\xe9,2", "neither all UTF-8"},
		{"t.jsonl:3", row + "\n\n{'id': 'b'}\n" + row, "not valid JSON"},
		{"t.jsonl:2", row + "\n" + `{"id": "b", "inp` + "\n", "not valid JSON"},
		{"t.jsonl:2", row + "\n7", "not a case"},
		{"t.jsonl:1", `{"id": "a", "input": "x", "input": "y"}`, "`input` twice"},
		{"t.jsonl:1", `{"id": "a", "input": null}`, "no `input`"},
		{"t.jsonl:1", `{"id": "a", "input": "x", "..": "y"}`, "cannot name a file"},
		{"t.jsonl:1", `{"id": "a", "input": "\ud83d"}`, "half of a surrogate pair"},
		{"t.json:3", "[\n" + row + ",\n]", "not valid JSON"},
		{"t.json:2", "[" + row + "]\n[]", "not valid JSON"},
		{"t.json:4", "[\n" + row + ",\n\n" + row + "]", "already used at t.json:2"},
		{"t.json:1", `{"cases": [` + row + `]}`, "a plain list of cases"},
		{"t.yaml:1", "a: {input: x}", "not a list"},
		{"t.yaml:2", "- {id: a, input: x}\n- b", "not a case"},
		{"t.yaml:2", "- id: a\n\tinput: x", "a tab indents"},
	} {
		name, _, _ := strings.Cut(c.place, ":")
		_, err := table(name, c.content)
		wantMistake(t, err, c.place, c.says)
	}
}

func TestTableLimits(t *testing.T) {
	for name, limit := range map[string]int64{"t.csv": 16, "t.jsonl": 16, "t.yaml": 4} {
		_, err := load(config.Cases{All: name}, unread(name, tree.Regular, limit<<20+1))
		wantMistake(t, err, name, fmt.Sprintf("over the limit of %d MiB", limit))
	}
	_, err := table("t.csv", "id,input\n"+strings.Join(numbered(60_000), ",x\n"))
	wantMistake(t, err, "t.csv:50002", "limit of 50000 cases")
	_, err = table("t.csv", "id,input,"+strings.Join(numbered(998), ",")+"\n"+strings.Join(numbered(600), ",x\n"))
	wantMistake(t, err, "t.csv:502", "limit of 500000 cells")
	_, err = table("t.csv", "id,input"+strings.Repeat(",", 999))
	wantMistake(t, err, "t.csv:1", "limit of 1000 columns")
	_, err = table("t.csv", "id,input\na,x\n"+strings.Repeat(",", 5000))
	wantMistake(t, err, "t.csv:3", "limit of 1000 columns")
	_, err = table("t.yaml", "["+strings.Repeat("a,", 500_000)+"]")
	wantMistake(t, err, "t.yaml", "too many for YAML")
}

func TestCellsSurviveExactly(t *testing.T) {
	cell := rapid.StringOfN(rapid.RuneFrom([]rune("a1.é日😀 \t\n\",;|\\#'")), 1, 12, -1)
	for seed := range 300 {
		in, out := cell.Example(2*seed), cell.Example(2*seed+1)
		want := "a(expected=" + out + " input=" + in + ")"
		for _, sep := range ",;\t" {
			var content strings.Builder
			w := csv.NewWriter(&content)
			w.Comma, w.UseCRLF = sep, seed%2 == 0
			if err := w.WriteAll([][]string{{"id", "input", "expected"}, {"a", in, out}}); err != nil {
				t.Fatal(err)
			}
			wantTable(t, "t.csv", content.String(), want)
		}
		content, err := json.Marshal([]map[string]string{{"id": "a", "input": in, "expected": out}})
		if err != nil {
			t.Fatal(err)
		}
		wantTable(t, "t.json", string(content), want)
		wantTable(t, "t.yaml", string(content), want)
	}
}

func FuzzTable(f *testing.F) {
	f.Add("Title\r\nsep=;\r\nID;input;expected\r\na;\"x\r\n\"\"y\";1\r\n")
	f.Add("id, input, note\na, \"x\", \nb, y")
	f.Add(`[{"id": 1, "input": {"a": [null]}}, {"id": "b/c", "input": "\u00e9"}]`)
	f.Add("{\"id\": 1, \"input\": 2}\n{\"id\": 2, \"input\": \"\"}")
	f.Add("- &a {id: a, input: [x]}\n- {<<: *a, id: b}")
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{"t.csv", "t.tsv", "t.json", "t.jsonl", "t.yaml"} {
			set, err := table(name, content)
			var mistake *config.Error
			if err != nil && (!errors.As(err, &mistake) || mistake.Fix == "") || err == nil && len(set.Heldout) == 0 {
				t.Fatalf("%s: got %v, %v", name, set, err)
			}
			for i, c := range set.Heldout {
				_, hasInput := c.Files.Find("input")
				if !hasInput || c.ID == "" || c.ID == ".." || strings.ContainsAny(c.ID, "/\x00") || i > 0 && set.Heldout[i-1].ID >= c.ID {
					t.Fatalf("%s: accepted %+v", name, c)
				}
			}
		}
	})
}
