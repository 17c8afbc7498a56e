package ledger_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"ork/app/git"
	"ork/app/git/gittest"
	"ork/app/ledger"
	"ork/checks/gate"
)

func open(c *gittest.Clone) *ledger.Ledger {
	repo := c.Open().Repo
	return ledger.New(repo, repo, git.Identity{Name: "ork", Email: "ork@localhost"})
}

func read(t testing.TB, l *ledger.Ledger) *ledger.View {
	t.Helper()
	view, err := l.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return view
}

func day() time.Time { return time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC) }

func chargeOne(tx *ledger.Tx) error {
	tx.Describe("Charge")
	return tx.Charge(day(), ledger.Spend{Seconds: 1})
}

// Every writer makes the very same change, which is the hardest case: a commit
// that another wrote must not be taken for one's own.
func TestConcurrentWritersLoseNothing(t *testing.T) {
	c := gittest.New(t, nil)
	const writers, each = 4, 10
	var group errgroup.Group
	for range writers {
		l := open(c)
		group.Go(func() error {
			for range each {
				if err := l.Append(t.Context(), chargeOne); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if spend, err := read(t, open(c)).Spend(day()); err != nil || spend.Seconds != writers*each {
		t.Errorf("spend = %v, %v; want %d", spend, err, writers*each)
	}
}

// lossy moves the branch, but reports that it could not.
type lossy struct{ *git.Repo }

func (l lossy) Move(ctx context.Context, branch, from, to string) error {
	return errors.Join(l.Repo.Move(ctx, branch, from, to), errors.New("the connection dropped"))
}

func TestAWriteWhoseReplyIsLostCountsOnce(t *testing.T) {
	repo := gittest.New(t, nil).Open().Repo
	l := ledger.New(repo, lossy{repo}, git.Identity{Name: "ork", Email: "ork@localhost"})
	if err := l.Append(t.Context(), chargeOne); err != nil {
		t.Fatal(err)
	}
	if spend, _ := read(t, l).Spend(day()); spend.Seconds != 1 {
		t.Errorf("spend = %v, want 1", spend)
	}
}

func TestABranchOfAnotherFormatIsLeftAlone(t *testing.T) {
	for content, want := range map[string]string{"ork-ledger 2\n": "upgrade ork", "my notes": "rename it"} {
		c := gittest.New(t, nil)
		tip := c.Branch(ledger.Branch, gittest.Files{"FORMAT": content})
		err := open(c).Append(t.Context(), chargeOne)
		if !errors.Is(err, ledger.ErrFormat) || !strings.Contains(err.Error(), want) || c.Git("rev-parse", ledger.Branch) != tip {
			t.Errorf("FORMAT %q: %v", content, err)
		}
	}
}

func TestPlainGitReadsAnAttempt(t *testing.T) {
	c := gittest.New(t, nil)
	l := open(c)
	a := ledger.Attempt{Key: "abcdef0123", Goal: "g.1", Purpose: ledger.ForGate, Subject: "x\n\nOrk-Attempt: forged"}
	other := ledger.Attempt{Key: "ab99", Goal: "gx1"}
	batch := ledger.Event{Kind: ledger.Batch, Time: day(), Job: "j", Pairs: []ledger.Pair{{Slot: gate.Slot{Purpose: gate.InRound, Round: 1, Seed: 7}}}}
	for _, write := range []func(*ledger.Tx) error{
		func(tx *ledger.Tx) error { tx.Begin(a, []string{"one"}); return nil },
		func(tx *ledger.Tx) error { tx.Begin(other, nil); return nil },
		func(tx *ledger.Tx) error { return tx.AddEvent(&a, 0, batch) },
	} {
		if err := l.Append(t.Context(), write); err != nil {
			t.Fatal(err)
		}
	}

	want := `{"event":"batch","time":"2026-01-02T03:04:05Z","job":"j"}
{"for":"round","round":1,"case":0,"seed":7,"head_first":false}`
	if got := c.Git("show", "ork-ledger:attempts/ab/abcdef0123/000001-batch.jsonl"); got != want {
		t.Errorf("the event reads:\n%s", got)
	}
	if got := c.Git("show", "ork-ledger:FORMAT"); got != "ork-ledger 1" {
		t.Errorf("FORMAT = %q", got)
	}
	if err := l.Append(t.Context(), func(tx *ledger.Tx) error { return tx.AddEvent(&a, 0, batch) }); !errors.Is(err, ledger.ErrBehind) {
		t.Errorf("a writer that had missed an event: %v", err)
	}
	for goal, want := range map[string][]string{"": {other.Key, a.Key}, "g.1": {a.Key}, "g": nil} {
		if got, err := read(t, l).Recent(t.Context(), goal, 0); err != nil || !slices.Equal(got, want) {
			t.Errorf("Recent(%q) = %q, %v", goal, got, err)
		}
	}
}
