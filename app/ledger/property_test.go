package ledger_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ork/app/git"
	"ork/app/git/gittest"
	"ork/app/ledger"
	"ork/checks/gate"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// holding returns a ledger that has just these files.
func holding(t *testing.T, repo *git.Repo, files map[string][]byte) *ledger.View {
	t.Helper()
	list := []plan.File{{Path: "FORMAT", Kind: tree.Regular, Content: []byte("ork-ledger 1\n")}}
	for path, content := range files {
		list = append(list, plan.File{Path: path, Kind: tree.Regular, Content: content})
	}
	by := git.Identity{Name: "ork", Email: "ork@localhost"}
	commit, err := repo.Commit(t.Context(), "", list, by, "Hold files\n")
	if err != nil {
		t.Fatal(err)
	}
	return read(t, ledger.New(repo, fixed{repo, commit}, by))
}

// fixed has every branch at one commit.
type fixed struct {
	*git.Repo
	commit string
}

func (f fixed) Tip(context.Context, string) (string, error) { return f.commit, nil }

func events(view *ledger.View, key string) (all []ledger.Event, err error) {
	err = view.Events(key, 0, func(e ledger.Event) error { all = append(all, e); return nil })
	return all, err
}

// pointsAt reports whether an error says that this file is damaged, and how to look into that.
func pointsAt(err error, path string) bool {
	return err != nil && strings.Contains(err.Error(), path+" is damaged") && strings.Contains(err.Error(), "git log")
}

func TestAnyEventReadsBackExactly(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\n", "}\n{", `"}`, "\u2028", "\x00", "<&>"}))
	trial := rapid.Custom(func(t *rapid.T) *ledger.Trial {
		return &ledger.Trial{Values: rapid.MapOfN(text, rapid.Float64(), 1, 4).Draw(t, "values"), Detail: text.Draw(t, "detail"), Said: text.Draw(t, "said")}
	})
	pairs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) ledger.Pair {
		slot := gate.Slot{Purpose: gate.InRound, Round: rapid.Int().Draw(t, "round"), Case: rapid.Int().Draw(t, "case"), Seed: rapid.Int64().Draw(t, "seed")}
		return ledger.Pair{Slot: slot, HeadFirst: rapid.Bool().Draw(t, "first"), Base: trial.Draw(t, "base"), Head: trial.Draw(t, "head"), Void: text.Draw(t, "void")}
	}), 1, 5)
	written := map[string]ledger.Event{}
	for seed := range 200 {
		written[fmt.Sprint("key", seed)] = ledger.Event{Kind: ledger.Results, Time: day(), Job: text.Example(seed), Seconds: rapid.Float64().Example(seed), Pairs: pairs.Example(seed)}
	}
	l := open(gittest.New(t, nil))
	if err := l.Append(t.Context(), func(tx *ledger.Tx) (err error) {
		for key, event := range written {
			err = errors.Join(err, tx.AddEvent(&ledger.Attempt{Key: key}, 0, event))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	view := read(t, l)
	for key, want := range written {
		if got, err := events(view, key); err != nil || !reflect.DeepEqual(got, []ledger.Event{want}) {
			t.Fatalf("%s: wrote %+v, and read %+v, %v", key, want, got, err)
		}
	}
}

// Taken for a missing file, it would lift the pause.
func TestARecordCutShortAnywhereIsDamaged(t *testing.T) {
	const whole = `{"pause": {"by": "keeper", "time": "2026-01-02T03:04:05Z"}, "rechecks": [1, 2]}`
	files := map[string][]byte{}
	for cut := range len(whole) + 1 {
		files[fmt.Sprintf("goals/%d/goal.json", cut)] = []byte(whole[:cut])
	}
	view := holding(t, gittest.New(t, nil).Open().Repo, files)
	for cut := range len(whole) {
		if g, err := view.Goal(fmt.Sprint(cut)); !pointsAt(err, fmt.Sprintf("goals/%d/goal.json", cut)) {
			t.Errorf("%q gave %+v, %v", whole[:cut], g, err)
		}
	}
	if g, err := view.Goal(fmt.Sprint(len(whole))); err != nil || g.Pause == nil {
		t.Errorf("the whole file gave %+v, %v", g, err)
	}
}

// values counts the JSON values in data, or returns -1 if it holds anything else.
func values(data []byte) int {
	dec := json.NewDecoder(bytes.NewReader(data))
	for n := 0; ; n++ {
		if err := dec.Decode(new(json.RawMessage)); errors.Is(err, io.EOF) {
			return n
		} else if err != nil {
			return -1
		}
	}
}

func FuzzFileIsReadWholeOrCalledDamaged(f *testing.F) {
	const event, pair = `{"event":"results","job":"j"}` + "\n", `{"for":"round","case":0,"seed":7,"base":{"values":{"wall":1}}}` + "\n"
	for _, seed := range []string{
		"", event + pair + pair, event + pair + "}" + pair, event + "]" + pair, event + pair[:20], `{"seconds": 1e999}`, `{"seconds": 1} x`, "<<<<<<< HEAD\n" + event,
	} {
		f.Add([]byte(seed))
	}
	repo := gittest.New(f, nil).Open().Repo
	eventPath, spendPath := ledger.AttemptDir("key")+"/000001-results.jsonl", "spend/2026-01-02.json"
	f.Fuzz(func(t *testing.T, data []byte) {
		view := holding(t, repo, map[string][]byte{eventPath: data, spendPath: data})
		if got, err := events(view, "key"); !pointsAt(err, eventPath) && (err != nil || 1+len(got[0].Pairs) != values(data)) {
			t.Fatalf("as an event it gave %+v, %v", got, err)
		}
		if got, err := view.Spend(day()); !pointsAt(err, spendPath) && (err != nil || values(data) != 1) {
			t.Fatalf("as a day's spending it gave %+v, %v", got, err)
		}
	})
}
