package bot

import (
	"strings"
	"testing"

	"ork/app/ledger"
	"ork/recipes/config"
)

func searchingWorld(t *testing.T, settings string, keys ...string) *world {
	t.Parallel()
	return worldOf(t, files{config.Path: strings.Replace(configWith(keys...), "./propose", "./propose, "+settings, 1)})
}

func TestDraftsRunSideBySideAndOutlastARestart(t *testing.T) {
	w := searchingWorld(t, "steps: 4, drafts: 3", auto)
	w.pool.width = 3
	w.pool.proposals = []files{
		{"src/cost": "90", "": "Trim"}, {"src/cost": "70", "notes.txt": "stray", "": "Cut"}, {"src/cost": "90", "": "Trim again"},
		{"src/more": "-5", "": "Cut further"},
	}
	w.Comment("writer", w.OpenIssue(), "/ork improve")
	if w.step(); len(w.pool.pending) != 3 {
		t.Fatalf("%d drafts are under way", len(w.pool.pending))
	}
	w.holds(w.pool.tasks[2], "take number 3")
	w.pool.finish()
	w.step()
	w.wipe()
	w.settle()

	w.expectStage(1, ledger.Merged)
	w.holds(w.pool.tasks[3], "The workspace is node 2's", "- 1. Trim: draft, +10.0% on train cases", "- 3. Trim again: draft, barren: it is the same as node 1")
	w.holds(w.last().Body, "cost is 35% better", "The search: 4 nodes", "improve of 2, +35.0% on train cases; Cut further")
	if merged := w.Git("diff", "--name-only", trunk+"^", trunk); len(w.pool.tasks) != 4 || merged != "src/cost\nsrc/more" {
		t.Errorf("%d nodes were written, and it merged %q", len(w.pool.tasks), merged)
	}
	w.audit()
}

func TestAProposerAnswersTheCriticOnce(t *testing.T) {
	w := searchingWorld(t, "steps: 1", auto)
	long := strings.Repeat("padding\n", 1001)
	w.pool.proposals = []files{{"src/cost": "50", "src/pad": long}, {"src/pad": "short\n"}}
	w.say("writer", w.OpenIssue(), "/ork improve")
	w.expectStage(1, ledger.Merged)
	w.holds(w.pool.tasks[1], "The review says:", "the diff is too large")
	w.holds(w.Git("log", "--format=%s", trunk), "Answer the critic")

	w.pool.proposals = []files{{"src/cost": "40", "src/pad": long}, {"src/pad": long + "more\n"}, {"src/pad": "too late\n"}}
	w.say("writer", w.OpenIssue(), "/ork improve")
	if w.expectStage(2, ledger.Rejected); len(w.pool.proposals) != 1 || w.last().State != "closed" {
		t.Errorf("%d answers are left, and the pull request is %s", len(w.pool.proposals), w.last().State)
	}
	w.audit()
}
