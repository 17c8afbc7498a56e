package lease

import (
	"testing"
	"time"
)

// The queue's tests cover the rest. They cannot choose what runs first in a
// process that thaws.
func TestALeaseEndsEvenIfItsTimerHasYetToRun(t *testing.T) {
	r := &Replica{timing: Timing{Fence: time.Hour}}
	l := r.newLease(t.Context(), 0, 1, time.Now())
	l.fence.Stop()
	if !l.Valid() {
		t.Fatal("a new lease is not valid")
	}
	past := time.Now().Add(-time.Second)
	l.until.Store(&past)
	if l.Valid() || l.Context().Err() == nil {
		t.Error("work may go on after the fence")
	}
	l.renewed(time.Now())
	if l.Valid() {
		t.Error("a late renewal revived it, though its work was cancelled")
	}
}
