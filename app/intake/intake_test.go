package intake

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ork/app/git/gittest"
	"ork/app/journal"
	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/skills"
)

type world struct {
	Importer
	t *testing.T
}

// newWorld is a working tree with the goal triage, whose cases are at paths.
func newWorld(t *testing.T, paths string, more ...string) *world {
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { root.Close() })
	goal := "triage: {recipe: skills, with: {files: skills/sort-mail/SKILL.md, model: a/b}, cases: " + paths + "}"
	cfg, err := config.Parse([]byte("version: 1\ngoals: {"+strings.Join(append([]string{goal}, more...), ", ")+"}"), recipes.All())
	if err != nil {
		t.Fatal(err)
	}
	return &world{Importer{Root: root, Config: cfg}, t}
}

func failures(from, until int) journal.Journal {
	var j journal.Journal
	for i := from; i < until; i++ {
		j.Entries = append(j.Entries, journal.Entry{Line: i + 1, Input: fmt.Sprint("ticket ", i), Failure: "missing VERDICT"})
	}
	return j
}

func (w *world) take(j journal.Journal) Goal {
	w.t.Helper()
	r, err := w.Import(w.t.Context(), j, Choice{})
	if err != nil {
		w.t.Fatal(err)
	}
	return r.Goals[0]
}

func (w *world) files() files {
	w.t.Helper()
	there, err := readCases(w.Root, config.Cases{All: "eval"})
	if err != nil {
		w.t.Fatal(err)
	}
	return there
}

func (w *world) put(name, content string) {
	w.t.Helper()
	if err := (files{name: []byte(content)}).write(w.Root); err != nil {
		w.t.Fatal(err)
	}
}

// splits gives each case's, as the gate would find them.
func (w *world) splits() map[string]string {
	w.t.Helper()
	all, err := cases.Survey(w.files().tree(), &w.Config.Goals[0], skills.Recipe{})
	if err != nil {
		w.t.Fatal(err)
	}
	splits := map[string]string{}
	for _, c := range all {
		splits[c.ID] = c.Split
	}
	return splits
}

func TestSplitsAreStableAndHaveNoReserveUnderThirtyCases(t *testing.T) {
	for _, paths := range []string{"eval/c.yaml", "eval/c.jsonl", "eval/c", "{train: eval/t.yml, heldout: eval/h, reserve: eval/r.jsonl}"} {
		w := newWorld(t, paths)
		if g := w.take(failures(0, 29)); g.Cases[reserve] > 0 || g.Cases[train] == 0 || g.Cases[heldout] < 15 || g.Counted[heldout] > 0 {
			t.Errorf("%s: %+v, %+v", paths, g.Cases, g.Counted)
		}
		before := w.splits()
		if g := w.take(failures(20, 70)); len(g.Added) != 41 || g.Cases[reserve] == 0 {
			t.Errorf("%s: %d added, %+v", paths, len(g.Added), g.Cases)
		}
		after, written := w.splits(), w.files()
		for id, split := range before {
			if after[id] != split {
				t.Errorf("%s: %s moved from %s to %q", paths, id, split, after[id])
			}
		}
		if w.take(failures(0, 70)); len(after) != 70 || !reflect.DeepEqual(w.files(), written) {
			t.Errorf("%s: %d cases, or importing again changed a file", paths, len(after))
		}
	}
	if id := idOf(" ticket\r\n 1"); id != "case-77e0e4b7dd" {
		t.Errorf("ids have changed, so every journal would be imported again: %s", id)
	}
}

func TestAnyTwoCasesLeaveOneToTrainAndOneToGate(t *testing.T) {
	for i := range 12 {
		if g := newWorld(t, "eval/c.yaml").take(failures(i, i+2)); g.Cases[train] != 1 || g.Cases[heldout] != 1 {
			t.Errorf("from %d: %+v", i, g.Cases)
		}
	}
}

func TestAPersonsEditsStand(t *testing.T) {
	w := newWorld(t, "eval/c.yaml")
	w.take(failures(0, 3))
	// One is approved, one is renamed and reworded, one is deleted, and one is their own.
	edited := "\ufeff# Mine.\r\n  - {id: " + idOf("ticket 0") + ", split: heldout, input: ticket 0, assert: {contains: X}} # sure\r\n" +
		"  - {id: renamed, input: reworded, draft: []}\r\n  - {id: own, split: train, input: 'ticket  3', expected: y}"
	w.put("eval/c.yaml", edited)
	g := w.take(failures(0, 5))
	now := string(w.files()["eval/c.yaml"])
	if len(g.Added) != 1 || g.Added[0].ID != idOf("ticket 4") || !strings.HasPrefix(now, edited) || strings.Count(now, "\n") != strings.Count(now, "\r\n") {
		t.Errorf("added %+v:\n%s", g.Added, now)
	}
	if want := map[string]int{train: 1, heldout: 1, reserve: 0}; !maps.Equal(g.Counted, want) {
		t.Errorf("counted %v", g.Counted)
	}
}

func TestWhatCannotBeAddedToIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ file, content, paths, want string }{
		{"eval/c.csv", "id,input,expected\na,x,y\n", "eval/c.csv", "can't add to this kind of table"},
		{"eval/c.yaml", "[{id: a, input: x, expected: y}]\n", "eval/c.yaml", "nothing was added"},
		{"eval/c.yaml", "- id: a\n  expected: y\n  input: |\n    x", "eval/c.yaml", "would change its last case"},
		{"eval/c.yaml", "- {id: a, input: caf\xe9, expected: y}\n", "eval/c.yaml", "is not UTF-8"},
		{"eval/c.yaml", "- {id: a, input: x, regex: (}\n", "eval/c.yaml", "eval/c.yaml:1: `regex`"},
		{"eval/c.imported.json", "<<<<<<< HEAD", "eval/c.yaml", "is damaged"},
		{"eval/c.imported.json", `{"version": 2}`, "eval/c.yaml", "upgrade ork"},
	} {
		w := newWorld(t, c.paths)
		w.put(c.file, c.content)
		_, err := w.Import(t.Context(), failures(0, 3), Choice{})
		if now := w.files(); err == nil || !strings.Contains(err.Error(), c.want) || len(now) != 1 || string(now[c.file]) != c.content {
			t.Errorf("%q: want %s, got %v and %q", c.content, c.want, err, now)
		}
	}
	w := newWorld(t, "eval/c.yaml")
	if w.DryRun = true; len(w.take(failures(0, 3)).Added) != 3 || len(w.files()) > 0 {
		t.Errorf("a dry run wrote %q", w.files())
	}
}

func TestAnyInputReadsBackExactlyAndAnyDraftCanBeApproved(t *testing.T) {
	goal := newWorld(t, "eval/c.yaml").Config.Goals[0]
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\n", " ", "\t", "\r\n", "- ", ": ", "#", "! ", "null", "007", "\u2028", "---", `"`, "missing ", "{}", "<<"}))
	texts := rapid.Map(rapid.SliceOfN(piece, 0, 6), func(pieces []string) string { return strings.Join(pieces, "") })
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" { // which would draw one at random
		_ = seed.Value.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		goal.Cases.All = rapid.SampledFrom([]string{"c.yaml", "c.jsonl", "c"}).Draw(t, "path")
		e := journal.Entry{Input: texts.Draw(t, "input")}
		for _, field := range []*string{&e.Output, &e.Expected, &e.Failure} {
			*field = strings.TrimSpace(texts.Draw(t, "field"))
		}
		added := newCases([]journal.Entry{e}, nil, record{})
		added[0].Split = heldout
		written, all, err := addTo(files{}, &goal, nil, added)
		if err != nil {
			t.Fatal(err)
		}
		f, _ := all[0].Files.Find("input")
		if input, _ := f.Read(); string(input) != e.Input || !all[0].Ungraded {
			t.Fatalf("read back %q from %q", input, written)
		}
		approved, rename := files{}, strings.NewReplacer("\n  draft:", "\n  assert:", `"draft":[`, `"assert":[`, "draft.yaml", "assert.yaml")
		for name, content := range written {
			approved[rename.Replace(name)] = []byte(rename.Replace(string(content)))
		}
		if all, err = cases.Survey(approved.tree(), &goal, skills.Recipe{}); err != nil || all[0].Ungraded != (len(draft(e).Scored()) == 0) {
			t.Fatalf("%v, in %q", err, approved)
		}
	})
}

func TestEachFailureGoesToItsSkillsGoal(t *testing.T) {
	w := newWorld(t, "eval/c.yaml", "notes: {recipe: skills, with: {files: AGENTS.md, model: a/b}, cases: eval/n.yaml}")
	w.DryRun = true
	j := failures(0, 8)
	if _, err := w.Import(t.Context(), j, Choice{}); err == nil || !strings.Contains(err.Error(), "--goal") {
		t.Errorf("with no skill named: %v", err)
	}
	j.Columns = map[journal.Role]string{journal.Skill: "skill", journal.Status: "status"}
	for i, skill := range []string{"Triage", "Sort Mail", `skills\sort-mail\SKILL.md`, "agents.md", "bot-7", "other/SKILL.md", "triage", "triage"} {
		j.Entries[i].Skill = skill
	}
	j.Entries[6].Succeeded, j.Entries[7].Input = true, " "
	r, err := w.Import(t.Context(), j, Choice{})
	if err != nil || r.Goals[0].Failures != 3 || r.Goals[1].Failures != 1 || len(r.Skipped) != 4 {
		t.Errorf("%v\n%s", err, r.Text())
	}
	if r, err = w.Import(t.Context(), j, Choice{Goal: "notes", Skill: "bot-7"}); err != nil || len(r.Goals) != 1 || r.Goals[0].Added[0].Line != 5 {
		t.Errorf("%v\n%s", err, r.Text())
	}
}

func TestLiveFailuresAreCountedAroundTheMerge(t *testing.T) {
	june := func(day int) time.Time { return time.Date(2026, 6, day, 0, 0, 0, 0, time.UTC) }
	on := func(day int) { t.Setenv("GIT_COMMITTER_DATE", june(day).Format(time.RFC3339)) }
	const skill = "skills/sort-mail/SKILL.md"
	on(2)
	clone := gittest.New(t, gittest.Files{skill: "old"})
	on(3)
	clone.Branch("better", gittest.Files{skill: "new"})
	on(11)
	clone.Git("merge", "--no-ff", "--message=Merge the better skill", "better")
	on(12)
	w := newWorld(t, "eval/c.yaml")
	w.Repo, w.Tip = clone.Open().Repo, clone.Commit(gittest.Files{"other": ""})
	week := func(days ...int) journal.Journal {
		j := failures(0, len(days))
		for i, day := range days {
			j.Entries[i].Time, j.Entries[i].Input = june(day), fmt.Sprint("ticket ", day%12)
		}
		return j
	}

	if live := w.take(week(1, 4, 4, 9)).Live; len(live) != 1 || live[0].After != (Window{}) || live[0].Before.Days != 8 {
		t.Errorf("before the merge: %+v", live)
	}
	r, err := w.Import(t.Context(), week(4, 9, 13, 15), Choice{}) // which overlaps the first
	for _, want := range []string{
		"merged 2026-06-11 00:00 UTC: Merge the better skill",
		"before: 4 failures in 10.0 days, 0.4 a day\n",
		"after:  2 failures in 4.0 days, 0.5 a day; 1 on inputs that had failed before",
		"These windows differ in length",
	} {
		if err != nil || !strings.Contains(r.Text(), want) {
			t.Errorf("want %q, got %v\n%s", want, err, r.Text())
		}
	}
	if kept := string(w.files()["eval/c.imported.json"]); kept == "" || strings.Contains(kept, "ticket") {
		t.Errorf("the record, which a proposer can read, must hold no input: %q", kept)
	}
}
