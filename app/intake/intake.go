// Package intake turns a journal of failures into a goal's cases, in a working tree.
// It only ever adds: what is there, and what a person has removed, stays so.
package intake

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"ork/app/git"
	"ork/app/journal"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/skills"
	"ork/recipes/skills/assert"
)

// Importer imports journals into one clone.
type Importer struct {
	Root   *os.Root // the working tree
	Config *config.Config
	Repo   *git.Repo
	// Tip is the commit whose history says when skills changed, or "" for none.
	Tip    string
	DryRun bool
}

// Import adds a case for each input that is new to a goal.
func (im Importer) Import(ctx context.Context, j journal.Journal, choice Choice) (Result, error) {
	goals, err := choice.goals(im.Config, j)
	if err != nil {
		return Result{}, err
	}
	r := Result{Version: resultVersion, Journal: j.Name, DryRun: im.DryRun, Rows: len(j.Entries), Columns: j.Columns, Skipped: []Skipped{}, Goals: []Goal{}}
	if j.Untimed != nil {
		r.Notes = append(r.Notes, "Failures with no time are not counted as live failures. "+j.Untimed.Error()+".")
	}
	failures := map[*config.Goal][]journal.Entry{}
	for _, e := range j.Entries {
		owners, skipped := choice.owners(goals, j, e)
		for _, g := range owners {
			failures[g] = append(failures[g], e)
		}
		r.skip(skipped, e.Line)
	}
	for _, goal := range goals {
		g, err := im.importGoal(ctx, goal, j, failures[goal])
		if err != nil {
			return Result{}, err
		}
		r.Goals = append(r.Goals, g)
	}
	return r, nil
}

func (im Importer) importGoal(ctx context.Context, goal *config.Goal, j journal.Journal, failures []journal.Entry) (Goal, error) {
	if goal.Cases.Selection != nil { // a new case might be written where the gate would not read it
		return Goal{}, &config.Error{File: config.Path, Line: goal.Line, Problem: "the cases of the goal " + goal.Name + " are picked by id, or are in another repository, so none can be added here",
			Fix: "import them with a goal that names plain paths, in the repository that holds them"}
	}
	there, err := readCases(im.Root, goal.Cases)
	if err != nil {
		return Goal{}, err
	}
	existing, err := cases.Survey(there.tree(), goal, skills.Recipe{})
	if err != nil {
		return Goal{}, err
	}
	rec, err := readRecord(im.Root, goal)
	if err != nil {
		return Goal{}, err
	}
	added := newCases(failures, existing, rec)
	place(added, existing, goal.Cases)
	written, all, err := addTo(there, goal, existing, added)
	if err != nil {
		return Goal{}, err
	}

	past, times := rec.Goals[goal.Name], map[string][]time.Time{}
	for _, e := range failures {
		id := idOf(e.Input)
		times[id] = append(times[id], e.Time)
	}
	for id := range times {
		past.add(id, times[id])
	}
	g := summarize(goal, len(failures), added, all)
	if len(past.Failures) == 0 { // so nothing says that any journal covers this skill
		return g, nil
	}
	for _, e := range j.Entries {
		past.cover(e.Time)
	}
	if g.Live, err = im.live(ctx, goal, past); err != nil || im.DryRun {
		return g, err
	}
	// Cases go first: without the record, a later import still finds them by their inputs.
	remembered, err := json.MarshalIndent(rec, "", "  ")
	if err = cmp.Or(err, written.write(im.Root)); err != nil {
		return g, err
	}
	return g, files{recordPath(goal): append(remembered, '\n')}.write(im.Root)
}

// newCases makes a case of the first failure on each input that the goal has never had.
func newCases(failures []journal.Entry, existing []cases.Placed, rec record) []newCase {
	known := map[string]bool{}
	for _, c := range existing {
		known[c.ID] = true
		if f, isText := c.Files.Find("input"); isText {
			input, _ := f.Read() // it is in memory
			known[idOf(string(input))] = true
		}
	}
	var added []newCase
	labels := labelsOf(failures)
	for _, e := range failures {
		id := idOf(e.Input)
		if known[id] || rec.knows(id) {
			continue
		}
		c := newCase{ID: id, Entry: text(clip(e.ID)), Input: text(e.Input), Actual: text(clip(e.Output)), Failure: text(clip(e.Failure)), line: e.Line}
		for _, a := range append(draft(e), labels.against(e)...) {
			c.Draft = append(c.Draft, map[assert.Kind]text{a.Kind: text(a.Value)})
		}
		known[id], added = true, append(added, c)
	}
	return added
}

// addTo returns the files that add cases, and all that the goal then has. It reads
// them back first, as the gate will, to be sure that nothing else would change.
func addTo(there files, goal *config.Goal, existing []cases.Placed, added []newCase) (written files, all []cases.Placed, err error) {
	byPath := map[string][]newCase{}
	for _, c := range added {
		at := pathOf(goal.Cases, c.Split)
		if goal.Cases.All == "" { // the path says it
			c.Split = ""
		}
		byPath[at] = append(byPath[at], c)
	}
	written = files{}
	paths := slices.Sorted(maps.Keys(byPath))
	for _, at := range paths {
		more, err := extend(there, at, byPath[at])
		if err != nil {
			return nil, nil, err
		}
		maps.Copy(written, more)
	}
	if len(added) == 0 {
		return written, existing, nil
	}
	after := maps.Clone(there)
	maps.Copy(after, written)
	if all, err = cases.Survey(after.tree(), goal, skills.Recipe{}); err != nil {
		return nil, nil, fmt.Errorf("nothing was added to the goal %q, whose cases would no longer load (a YAML table must be a list with a - before each case):\n%w", goal.Name, err)
	}
	state := func(c cases.Placed) string { return c.ID + " " + c.Split + " " + string(c.Files.Digest()) }
	now := map[string]bool{}
	for _, c := range all {
		now[state(c)] = true
	}
	if len(all) != len(existing)+len(added) || slices.ContainsFunc(existing, func(c cases.Placed) bool { return !now[state(c)] }) {
		return nil, nil, &config.Error{File: paths[0], Problem: "adding to this table would change its last case", Fix: "end it with a line of its own, such as a comment"}
	}
	return written, all, nil
}
