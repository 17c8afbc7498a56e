package intake

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"ork/recipes/config"
)

const recordVersion = 1

// record is what imports remember, in a file beside the cases. It holds hashes and
// times, and no input. With it a case that a person has edited, renamed or deleted
// is not brought back, and an old journal need not be kept.
type record struct {
	Version int                 `json:"version"`
	Goals   map[string]*history `json:"goals"`
}

// history is one goal's part of the record.
type history struct {
	// From and To are the times of the first and last entries of all its journals.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// Failures holds, by the id that an input was given, when the skill failed on it.
	Failures map[string][]time.Time `json:"failures"`
}

func recordPath(goal *config.Goal) string {
	beside := cmp.Or(goal.Cases.All, goal.Cases.Heldout)
	return strings.TrimSuffix(beside, path.Ext(beside)) + ".imported.json"
}

func readRecord(root *os.Root, goal *config.Goal) (record, error) {
	r, file := record{Version: recordVersion}, recordPath(goal)
	data, err := root.ReadFile(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return r, err
	case json.Unmarshal(data, &r) != nil || slices.Contains(slices.Collect(maps.Values(r.Goals)), nil):
		return r, &config.Error{File: file, Problem: "this record of earlier imports is damaged", Fix: "restore it from git; if you delete it, cases that you removed may come back"}
	case r.Version != recordVersion:
		return r, &config.Error{File: file, Problem: fmt.Sprintf("this record is version %d, and this ork reads version %d", r.Version, recordVersion), Fix: "upgrade ork"}
	}
	if r.Goals == nil {
		r.Goals = map[string]*history{}
	}
	if r.Goals[goal.Name] == nil {
		r.Goals[goal.Name] = &history{}
	}
	return r, nil
}

// knows reports whether an id was ever imported, for any goal that shares these cases.
func (r record) knows(id string) bool {
	for _, h := range r.Goals {
		if _, known := h.Failures[id]; known {
			return true
		}
	}
	return false
}

// cover widens the history to an entry's time.
func (h *history) cover(t time.Time) {
	if t.IsZero() {
		return
	}
	if h.From.IsZero() || t.Before(h.From) {
		h.From = t
	}
	if t.After(h.To) {
		h.To = t
	}
}

// add takes in one journal's failures on an input. Journals overlap, so a time counts
// only as often as one of them has it.
func (h *history) add(id string, times []time.Time) {
	all, had := append([]time.Time{}, h.Failures[id]...), map[int64]int{}
	for _, t := range all {
		had[t.Unix()]++
	}
	for _, t := range times {
		if had[t.Unix()]--; had[t.Unix()] < 0 && !t.IsZero() {
			all = append(all, t)
		}
	}
	slices.SortFunc(all, time.Time.Compare)
	if h.Failures == nil {
		h.Failures = map[string][]time.Time{}
	}
	h.Failures[id] = all
}
