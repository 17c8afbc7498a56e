package soundness

import (
	"fmt"

	"ork/checks/gate"
)

// mostBarren is how many batches in a row may come back void.
const mostBarren = 3

// batches counts what has come back, whatever it shows.
type batches struct {
	trials, voids int
	barren        int // batches in a row with only void pairs
	stopped       bool
}

// take has each pair observed that is not void, if all were asked for.
func (b *batches) take(pairs []gate.Pair, asked []gate.Slot, observe func(gate.Pair)) error {
	for i, p := range pairs {
		if i >= len(asked) || p.Case != asked[i].Case || p.Round != asked[i].Round {
			return fmt.Errorf("pair %d of the batch was not asked for", i+1)
		}
	}
	b.barren++
	for _, p := range pairs {
		if p.Void {
			b.voids++
			continue
		}
		b.trials, b.barren = b.trials+2, 0
		observe(p)
	}
	return nil
}

// futile reports whether so many batches came back void that no more is asked for.
func (b *batches) futile() bool { return b.barren >= mostBarren }

// Stop says that the attempt's budget is used up.
func (b *batches) Stop() { b.stopped = true }

func (b *batches) resume() { b.stopped, b.barren = false, 0 }
