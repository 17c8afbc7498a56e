package bot

import (
	"fmt"

	"ork/app/ledger"
)

// origin is the comment that asked for work which takes many steps: an iteration, a
// calibration, or a run of the red team or of RSI. The ledger keeps it as that work's
// Request, so that a comment handled twice begins it once, and so that it can be answered.
type origin struct {
	number  int // of the issue or pull request
	comment int64
}

const originFormat = "issue %d comment %d"

func (o order) request() string { return fmt.Sprintf(originFormat, o.Number, o.ID) }

// originOf reads a Request. Work that was begun in a clone, or on a schedule, has no origin.
func originOf(request string) (o origin, found bool) {
	n, _ := fmt.Sscanf(request, originFormat, &o.number, &o.comment)
	return o, n == 2
}

// paused returns the first of some goals that a person has paused since the comment, or "".
// An earlier pause does not count: whoever suspects a cheat may well pause a goal first.
func (o origin) paused(view *ledger.View, goals ...string) (string, error) {
	for _, goal := range goals {
		record, err := view.Goal(goal)
		if err != nil || record.Pause != nil && record.Pause.By != "" && record.Switched > o.comment {
			return goal, err
		}
	}
	return "", nil
}
