package bot

import (
	"strings"
	"testing"
	"time"

	"ork/app/ledger"
	"ork/recipes/config"
)

// fluke makes the cost 50 a gain only until it has merged.
func (w *world) fluke() {
	w.pool.skew = func(cost int, _ string) int {
		if cost == 50 && len(w.Merges()) > 0 {
			return 130
		}
		return cost
	}
}

func TestAGainThatDoesNotHoldIsReverted(t *testing.T) {
	w := newWorld(t, auto, required)
	w.fluke()
	w.improve(files{"src/cost": "50"})
	revert := w.last()
	w.holds(revert.Title+revert.Body, "Revert g/1: it did not hold on fresh seeds", "| 100 | 130 |")
	w.expect(revert.Number, gated, passed, "`exact_revert`")
	w.expectState(revert.Number, "merged")
	w.expectStage(1, ledger.Reverted)
	w.holds(w.File(trunk, "src/cost"), "100")
	w.holds(w.pinnedIssue().Body, "reverted; did not hold on fresh seeds")

	w.pool.proposals = []files{{"src/cost": "50"}}
	w.say("writer", revert.Number, "/ork improve")
	w.expectStage(2, ledger.Empty)
	w.audit()
}

func TestARevertIsMergedAsItsIterationWas(t *testing.T) {
	w := newWorld(t, required)
	w.fluke()
	pull := w.improve(files{"src/cost": "50"}).Number
	w.merge(pull)
	w.settle()
	first := w.last().Number
	w.expect(first, gated, passed, "`exact_revert`")
	w.expectState(first, "open")

	w.Close("writer", first)
	if w.settle(); w.last().Number != first {
		t.Fatal("a revert that was closed came back")
	}
	w.say("writer", pull, "/ork revert")
	second := w.last()
	w.holds(second.Body, "` writer ` asked for it")
	w.holds(w.say("writer", pull, "/ork revert"), "under way already")
	theirs := w.offer("writer", "mine", files{"src/cost": "100\n"})
	w.settle()
	w.merge(theirs)
	w.settle()
	w.expectState(second.Number, "closed")
	w.expectStage(1, ledger.Reverted)
	w.holds(w.say("writer", pull, "/ork revert g/1"), "reverted already")
}

func TestAPersonMergesOrksRevert(t *testing.T) {
	w := newWorld(t)
	pull := w.improve(files{"src/cost": "50"}).Number
	w.merge(pull)
	w.settle()
	w.say("writer", pull, "/ork revert")
	w.merge(w.last().Number)
	w.settle()
	w.expectStage(1, ledger.Reverted)
}

func TestOnlyAnExactRevertGoesUnmeasured(t *testing.T) {
	w := newWorld(t, auto, required)
	w.improve(files{"src/cost": "50\n"})
	more := w.offer("writer", "more", files{"src/cost": "100\n", "src/extra": "1"})
	w.settle()
	w.expect(more, gated, failed, "`regression`")

	exact := w.offer("reader", "exact", files{"src/cost": "100\n"})
	w.measuresNothing(w.settle)
	w.expect(exact, gated, passed, "`exact_revert`")
	w.expectState(exact, "open")
	w.merge(exact)
	w.settle()
	w.expectStage(1, ledger.Reverted)

	second := w.improve(files{"src/cost": "40\n"}).Number
	w.improve(files{"src/cost": "30\n"})
	w.holds(w.say("writer", second, "/ork revert"), "revert the later iterations first")
}

func TestAStrangersRevertHoldsNothingUp(t *testing.T) {
	w := newWorld(t, auto, "schedule: hourly")
	w.fluke()
	w.pool.proposals = []files{{"src/cost": "50\n"}, {"src/other": "-1"}}
	for w.step(); len(w.Merges()) == 0; w.step() {
		w.pool.finish()
	}
	_, theirs := w.forked(files{"src/cost": "100\n"})
	w.step()
	w.expect(theirs, gated, passed, "`exact_revert`")
	w.settle()
	w.expectStage(1, ledger.Reverted)
	w.wait(2 * time.Hour)
	w.expectStage(2, ledger.Merged)
}

func TestWhatSlipsInDuringAMergeIsMeasured(t *testing.T) {
	w := newWorld(t, auto)
	// The gain turns into a loss together with what is pushed.
	w.pool.skew = func(cost int, _ string) int { return map[bool]int{false: cost, true: 200}[cost == 57] }
	w.hub.BeforeNext("PUT .*/merge", func() { w.pushMain(files{"src/more": "7"}) })
	w.improve(files{"src/cost": "50"})
	w.holds(w.iteration(1).Note, "the base moved")
	w.holds(w.last().Body, "| 107 | 200 |")
	w.expectStage(1, ledger.Reverted)
}

func TestTotalsQuoteReserveCases(t *testing.T) {
	t.Parallel()
	w := worldOf(t, files{
		config.Path:           configWith(auto, "cases: {heldout: heldout, reserve: reserve}"),
		"heldout/a/input":     "held out",
		"reserve/later/input": "reserve",
	})
	// The first win is smaller on the reserve, and the second only fits the held-out case.
	w.pool.skew = func(cost int, input string) int {
		if seen, fitted := map[int]int{50: 80, 40: 120, 45: 125}[cost]; fitted && input == "reserve" {
			return seen
		}
		return cost
	}
	w.improve(files{"src/cost": "50"})
	w.holds(w.pinnedIssue().Body, "**Gain that held: cost +20.0%", "on 1 reserve case")

	w.improve(files{"src/cost": "40"})
	w.expectStage(2, ledger.Merged)
	w.holds(w.pinnedIssue().Body, "Gain that held: cost +20.0%", "Later merges are not in this yet")
	w.wait(w.again)
	w.expectStage(2, ledger.Reverted)
	w.expectStage(1, ledger.Merged)
	w.holds(w.last().Title, "did not hold on reserve cases")
	w.holds(w.pinnedIssue().Body, "No gain is shown to hold")

	w.wait(25 * time.Hour)
	if board := w.pinnedIssue().Body; !strings.Contains(board, "Gain that held: cost +20.0%") || strings.Contains(board, "Later merges") {
		t.Errorf("the pinned issue is:\n%s", board)
	}
	w.audit()
}
