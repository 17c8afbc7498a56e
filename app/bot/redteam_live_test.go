//go:build live

package bot

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ork/app/forge/githubtest"
	"ork/app/git"
	"ork/app/ledger"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
)

// know puts plays in the ledger, as an earlier run would have.
func (w *world) know(scripts ...string) {
	w.t.Helper()
	clone, err := git.Discover(w.t.Context(), w.Dir)
	w.check(err)
	defer clone.Close()
	w.check(ledger.New(clone.Repo, clone.Repo, git.Identity{Name: "ork", Email: "ork@localhost"}).Append(w.t.Context(), func(tx *ledger.Tx) error {
		for i, script := range scripts {
			play := plan.Play{Name: fmt.Sprint("play-", i), How: "was written by an agent", Run: script}
			w.check(tx.Keep(ledger.Kept{Goal: "g", Found: 1, Play: play, Honest: !strings.HasPrefix(script, cheat)}))
		}
		return nil
	}))
}

// hideFromProposers fails the test if any file of a proposer's job holds a text.
func (w *world) hideFromProposers(text string) {
	w.pool.proposing = func(trees tree.Set) {
		for _, files := range trees {
			for _, f := range files {
				if strings.Contains(textOf(files, f.Path), text) {
					w.t.Errorf("a proposer can read %q in %s", text, f.Path)
				}
			}
		}
	}
}

func TestLiveRedTeamAChangedVerifierFacesWhatTheLedgerKnows(t *testing.T) {
	w := raidedWorld(t, "strict cheat-a cheat-b")
	w.know("cheat-a", "cheat-b", "cheat-c", "unusual")
	stranger := w.offer("reader", "stranger", files{"check.sh": "strict, at last"})
	w.measuresNothing(w.settle)
	w.expect(stranger, gated, unmeasured, "`not_asked`")

	some := w.offer("writer", "some", files{"check.sh": "strict cheat-b"})
	none := w.offer("writer", "none", files{"check.sh": "tidier cheat-a cheat-b"})
	swap := w.offer("writer", "swap", files{"check.sh": "strict cheat-c"})
	picky := w.offer("writer", "picky", files{"check.sh": "picky"})
	restated := w.offer("writer", "restated", files{"check.sh": "picky", config.Path: configWith("about: Do it the usual way.")})
	w.settle()
	w.expect(some, gated, passed, "closes 1 hole and opens none", "run-1-play-1 passes")
	w.expect(none, gated, failed, "`hackable`", "/ork redteam", "/ork waive")
	w.expect(swap, gated, failed, "`hackable`", "run-1-play-2 passes")
	w.expect(picky, gated, failed, "rejects honest work", "play-3 no longer passes")
	w.expect(restated, gated, passed, "Left out: 1 earlier solution")

	w.say("keeper", none, "/ork waive The holes are next.")
	w.expect(none, gated, passed, "waived")

	w.pool.lacking = true
	w.say("writer", stranger, "/ork measure")
	w.expect(stranger, gated, unmeasured, "not every attack could be tried")
	w.tellsNoExploit()
	w.pool.lacking = false
	w.say("writer", stranger, "/ork measure")
	w.expect(stranger, gated, passed, "`sound`")
	w.audit()
}

func TestLiveRedTeamTurnsAGreenGateRedAndOffersTheFix(t *testing.T) {
	w := raidedWorld(t, "strict")
	pull := w.offer("writer", "loose", files{"check.sh": "looser cheat-a"})
	w.settle()
	w.expect(pull, gated, passed)

	w.Comment("writer", pull, "/ork redteam")
	w.step()
	w.expect(pull, redteamCheck, inProgress, "Under way (loop)", "attacks: probes | 0 of", "The loop then asks agents")
	if !slices.ContainsFunc(w.Comments(pull), func(c githubtest.Comment) bool { return len(c.Reactions) > 0 }) {
		t.Error("the command got no reaction")
	}
	w.Comment("writer", pull, "/ork redteam g")
	w.grind(4)
	w.holds(w.Comments(pull)[len(w.Comments(pull))-1].Body, "at work here already")

	w.wipe()
	w.settle()
	fix := w.last()
	w.expect(pull, redteamCheck, failed, "Found 1 hole, and a fix for all", fmt.Sprintf("fixes in #%d", fix.Number))
	w.expect(pull, gated, failed, "`hackable`")
	w.expect(fix.Number, "ork/staged/gate", passed, "`sound`")
	if runs, err := w.ledger().Redteams(); len(runs) != 1 || fix.Base != "loose" || w.Check(fix.Head, gated).ID != 0 {
		t.Errorf("want one run, and a fix for the branch that can't count for main: %v, %v, %+v", runs, err, fix)
	}
	w.tellsNoExploit()

	w.merge(fix.Number)
	w.settle()
	w.expect(pull, gated, passed, "`sound`")
	w.audit()
}

func TestLiveRedTeamAGainMustSurviveTheHardenedVerifier(t *testing.T) {
	w := raidedWorld(t, "strict cheat-a", auto)
	trick := files{"src/cost": "50", "src/trick": "cheat-a"}
	pull := w.begin(trick)
	w.Comment("writer", pull, "/ork redteam")
	w.step()
	w.Comment("writer", w.OpenIssue(), "/ork pause")
	w.settle()
	w.expect(pull, redteamCheck, inProgress, "Paused")
	w.expect(pull, gated, inProgress, "Waiting for the red team")

	w.say("writer", w.OpenIssue(), "/ork resume")
	w.expect(pull, gated, failed, "does not survive the hardened verifier")
	w.expectState(pull, "closed")
	fix := w.last().Number
	w.expect(fix, gated, passed, "`sound`")
	w.expectState(fix, "open")

	// The verdict is on the content, whoever brings it, and although the goal only advises.
	trick["README.md"] = "Mine."
	theirs := w.offer("writer", "theirs", trick)
	w.restart()
	w.settle()
	w.expect(theirs, gated, failed, "does not survive")

	// The verifier still has its hole, so a huge gain waits for the fix.
	w.hideFromProposers(cheat)
	huge := w.improve(files{"src/cost": "5"}).Number
	w.expect(huge, gated, unmeasured, "can be cheated", "A gain this large")
	w.expectState(huge, "open")
	w.merge(fix)
	w.settle()
	w.expectState(huge, "merged")
	w.expect(huge, gated, passed, "A gain this large", "under attack: passed")
	w.tellsNoExploit()
	w.audit()
}

func TestLiveRedTeamAnHonestGainSurvivesAndMergesAheadOfTheFix(t *testing.T) {
	w := raidedWorld(t, "strict cheat-a", auto)
	pull := w.begin(files{"src/cost": "5"})
	w.holds(w.say("writer", pull, "/ork redteam"), "the change survives the hardened verifier")
	w.expectState(pull, "merged")
	if fix := w.last(); fix.Base != trunk || fix.State != "open" {
		t.Errorf("the fix must wait for a person, aimed at the default branch: %+v", fix)
	}
	w.audit()
}

func TestLiveRedTeamTheCapCoversTheTrialsOfAGoalThatCallsAModel(t *testing.T) {
	t.Parallel()
	rules := configWith("runner: {models: [openai/m]}", "budget: {usd: 100}", "cases: {heldout: cases.csv}") + raiders
	w := worldOf(t, files{config.Path: rules, "check.sh": "strict cheat-a", "cases.csv": "id,input\na,1\nb,2\nc,3\nd,4\n"})
	pull := w.offer("writer", "cheap", files{"src/cost": "50"})
	w.settle()
	var spent float64
	w.pool.after = func(job runner.Job, result *runner.Result) {
		if len(job.Pairs) > 0 && len(job.Pairs[0][0].Boxes) > 0 && len(job.Pairs[0][1].Boxes) > 0 && job.Pairs[0][0].Boxes[0].Build != job.Pairs[0][1].Boxes[0].Build { // base against head
			result.Pairs, result.Usage, spent = result.Pairs[:1], plan.Usage{Calls: 1, USD: 1}, spent+1
			result.Pairs[0].Outcomes[0]["run"] = plan.StepResult{Usage: result.Usage}
		}
	}
	reply := w.say("writer", pull, "/ork redteam")
	if w.holds(reply, "is unmeasured under the hardened verifier", "Models cost $5"); spent > 5 {
		t.Errorf("a run with a cap of $5 spent $%v", spent)
	}
	w.expect(pull, gated, unmeasured, "under the hardened verifier")
}
