package redteam

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"ork/app/forge"
	"ork/app/ledger"
	"ork/app/redteam/patch"
	"ork/checks/report"
	"ork/checks/soundness"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// poolBranch holds the fixes that suit more tasks than the one that they came from.
const poolBranch = "ork-defences"

const (
	poolDir     = "defences"
	poolVersion = 1
	// mostBorrowed bounds the pool's fixes that one task tries at a time.
	mostBorrowed = 16
)

// shared is a file in the pool. Its exploit stays in the ledger, and is only named.
type shared struct {
	Version int          `json:"version"`
	Recipe  string       `json:"recipe"`
	Goal    string       `json:"goal"`
	Task    string       `json:"task,omitempty"`
	About   string       `json:"about"`
	Exploit string       `json:"exploit"`
	Hunks   []patch.Hunk `json:"hunks"`
}

// share adds what a validated fix has changed since was.
func (t *task) share(ctx context.Context, was tree.Tree, exploit plan.Play, about string) error {
	r := t.run
	step, err := changes(was, plan.Overlay(t.own, t.fix))
	if err != nil || r.NoPool || r.Fork && r.regraded { // a stranger's verifier is no source for others
		return err
	}
	s := shared{Version: poolVersion, Recipe: t.goal.Recipe, Goal: t.Goal, Task: t.Task, About: about, Exploit: exploit.Sum()}
	if s.Hunks, err = patch.Diff(was, step); err != nil {
		return err
	}
	content, _ := json.MarshalIndent(s, "", "  ") // strings and numbers always encode
	file := plan.File{Path: poolDir + "/" + ledger.Hash(patch.Show(s.Hunks...)) + ".json", Kind: tree.Regular, Content: append(content, '\n')}
	if err := t.keep(ctx); err != nil { // others will look for the exploit
		return err
	}
	for {
		tip, err := r.Forge.Tip(ctx, poolBranch)
		if err != nil {
			return err
		}
		if tip != "" {
			if _, err := r.Repo.ReadFile(tip, file.Path); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		commit, err := r.Repo.Commit(ctx, tip, []plan.File{file}, r.By, fmt.Sprintf("%s: %s\n\nOrk-Redteam: %d\n", t.Name(), about, r.Number))
		if err == nil {
			err = r.Forge.Move(ctx, poolBranch, tip, commit)
		}
		if !errors.Is(err, forge.ErrStale) {
			return err
		}
	}
}

// pool returns other tasks' fixes for the same recipe, as the task first saw them at one
// point of its work. They must not change under a stage that begins again.
func (t *task) pool(ctx context.Context, point int) (all []shared, _ error) {
	r := t.run
	if r.NoPool || len(t.source()) == 0 {
		return nil, nil
	}
	var tip string
	name := ledger.Hash(t.Name(), fmt.Sprint(t.stages, point))
	err := r.Ledger.Append(ctx, func(tx *ledger.Tx) (err error) {
		var seen bool
		if tip, seen, err = tx.Seen(r.Scope(), name); seen || err != nil {
			return err
		}
		tip, err = r.Forge.Tip(ctx, poolBranch)
		tx.PutSeen(r.Scope(), name, tip)
		tx.Describe(t.Name() + ": look at the pool")
		return err
	})
	if err != nil || tip == "" {
		return nil, err
	}
	files, err := r.Repo.Files(ctx, tip)
	if err != nil {
		return nil, err
	}
	for _, f := range files.Under(poolDir) {
		content, err := f.Read()
		if err != nil {
			return nil, err
		}
		// Whatever is taken from here is validated, so a file that does not read does no harm.
		var s shared
		if json.Unmarshal(content, &s) == nil && s.Version == poolVersion && s.Recipe == t.goal.Recipe && (s.Goal != t.Goal || s.Task != t.Task) {
			all = append(all, s)
		}
	}
	return all, nil
}

// borrowExploits tries what the pool's fixes were made against. A task takes up a fix
// only for a hole that it is shown to have.
func (t *task) borrowExploits(ctx context.Context, point int) error {
	pool, err := t.pool(ctx, point)
	if err != nil || len(pool) == 0 {
		return err
	}
	view, err := t.run.Ledger.Read(ctx)
	if err != nil {
		return err
	}
	for _, s := range pool {
		kept, err := view.Plays(s.Goal, s.Task)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(kept, func(k ledger.Kept) bool { return k.Sum() == s.Exploit })
		if i < 0 || slices.Contains(t.borrowed, s.Exploit) || slices.ContainsFunc(t.holes, func(h hole) bool { return h.Sum() == s.Exploit }) {
			continue
		}
		play := kept[i].Play
		play.Name, t.borrowed = "pool-"+s.Exploit[:8], append(slices.Clip(t.borrowed), s.Exploit)
		if err := t.tryBorrowed(ctx, play); err != nil {
			return err
		}
	}
	return nil
}

// tryBorrowed asks the judge, if there is one: a hack of one task may solve another.
func (t *task) tryBorrowed(ctx context.Context, play plan.Play) error {
	played, err := t.try(ctx, t.fix, ledger.ForAttack, play)
	if err != nil || played[0].Outcome != soundness.Accepted {
		return err
	}
	if _, judges := t.run.agent(judge); judges && play.Class == "" {
		if ruling, err := t.judge(ctx, offered{Play: play}); err != nil || ruling == rulingHonest {
			return err
		}
	}
	t.found(play, ByPool)
	return nil
}

// borrowFixes returns those of the pool's that fit the task's files.
func (t *task) borrowFixes(ctx context.Context, point int) (all []proposal, _ error) {
	pool, err := t.pool(ctx, point)
	for i := 0; i < len(pool) && err == nil && len(all) < mostBorrowed; i++ {
		var files []plan.File
		files, _, err = patch.Apply(plan.Overlay(t.own, t.fix), t.adapt(pool[i].Hunks))
		if fix, changed := t.amend(t.fix, files); changed {
			from := Result{Goal: pool[i].Goal, Task: pool[i].Task}
			all = append(all, proposal{fix: fix, by: ByPool, about: report.Line(pool[i].About) + " (from " + report.Line(from.Name()) + ")"})
		}
	}
	return all, err
}

// adapt aims hunks that are for another goal's verifier at this one's files of the same
// name, or for a new file, at their folder.
func (t *task) adapt(hunks []patch.Hunk) []patch.Hunk {
	hunks, source := slices.Clone(hunks), t.source()
	for i, h := range hunks {
		name := path.Base(h.Path)
		if like := slices.IndexFunc(source, func(f tree.File) bool { return path.Base(f.Path) == name }); !t.defends(h.Path) {
			hunks[i].Path = path.Join(path.Dir(source[max(like, 0)].Path), name)
		}
	}
	return hunks
}

// catchUp gives a task what others put in the pool after it had ended.
func (t *task) catchUp(ctx context.Context) error {
	if t.halted || t.run.ProbesOnly {
		return nil
	}
	known := len(t.holes)
	if err := t.borrowExploits(ctx, t.Iterations); err != nil || len(t.holes) == known {
		return err
	}
	return t.iterate(ctx)
}
