package cases_test

import (
	"strings"
	"testing"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/tree"
)

// picked loads two goals' `cases`, and writes the first's ids as TRAIN / HELDOUT.
func picked(spec ...string) (string, error) {
	yaml := "version: 1\ngoals:\n"
	for i, s := range spec {
		yaml += "  g" + string(rune('0'+i)) + ": {run: x, edit: src, metrics: {wall: {improve: 1%}}, cases: " + s + "}\n"
	}
	repo := tree.New(text(config.Path, yaml), text("t.csv", "id,input\ngo-a,1\ngo-b,2\npy-a,3\nrs-a,4\n"),
		text("dir/good/input", "1"), text("dir/bad/notes", ""))
	c, err := config.Load(repo, config.Recipes{"command": nil})
	if err != nil {
		return "", err
	}
	set, err := cases.Load(repo, &c.Goals[0], nil)
	var ids []string
	for _, split := range [][]cases.Case{set.Train, {{ID: "/"}}, set.Heldout} {
		for _, c := range split {
			ids = append(ids, c.ID)
		}
	}
	return strings.Join(ids, " "), err
}

func TestCasesArePickedByID(t *testing.T) {
	const split = "{path: t.csv, train: {only: go-*}, heldout: {except: go-*}}"
	for want, specs := range map[string][]string{
		"go-a go-b / py-a rs-a": {split, split},
		"go-a / rs-a":           {"{path: t.csv, except: [go-b, py-*], train: {only: go-*}, heldout: {except: go-*}}"},
		"/ good":                {"{heldout: {path: dir, except: bad}}"},
		"/ rs-a":                {"{heldout: {path: t.csv, only: rs-*}}", "{path: t.csv, train: {only: go-*}, heldout: {only: py-a}}"},
	} {
		if got, err := picked(specs...); err != nil || got != want {
			t.Errorf("%v: got %q, %v; want %q", specs, got, err, want)
		}
	}
}

func TestBadSelectionsAreRefused(t *testing.T) {
	const sha, url = "0123456789abcdef0123456789abcdef01234567", "https://example.com/a/b"
	pinned := func(url string) []string { return []string{"{git: '" + url + "', commit: " + sha + "}"} }
	for want, rows := range map[string][][]string{
		`"og-*" in ` + "`cases`" + ` of the goal "g0" matches no case's id`: {{"{heldout: t.csv, except: og-*}"}},
		"is in two splits":   {{"{path: t.csv, train: {only: go-*}, heldout: {only: '*-a'}}"}},
		"overlaps":           {{"{path: t.csv, train: {}, heldout: {}}"}, {"{git: " + url + ", commit: " + sha + ", train: a, heldout: .}"}},
		"does not say where": {{"{only: a}"}},
		"but no `commit`":    {{"{git: " + url + "}"}},
		"but no `git`":       {{"{path: t.csv, commit: " + sha + "}"}},
		"full id":            {{"{git: " + url + ", commit: main}"}, {"{git: " + url + ", commit: 0123abc}"}},
		"{git: URL, commit":  {{url}},
		"trains on": {
			{"{heldout: {path: t.csv, only: go-a}}", "{path: t.csv, train: {only: go-*}, heldout: {only: py-a}}"},
			{"{git: " + url + ", commit: " + sha + ", heldout: a}", "{git: " + url + ".git, commit: " + strings.Repeat("f", 40) + ", train: a, heldout: b}"},
		},
		"must be a repository's https URL": {
			pinned("file:///srv/cases"), pinned("/srv/cases"), pinned("ssh://example.com/a"), pinned("git@example.com:a/b"), pinned("ext::true"), pinned("--help"),
			pinned("https://me:secret@example.com/a"), pinned(url + "/../c"), pinned(url + "/%2e%2e/c"), pinned(url + "?x=1"), pinned(url + " c"),
		},
	} {
		for _, specs := range rows {
			if _, err := picked(specs...); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%v: got %v, want %q", specs, err, want)
			}
		}
	}
}
