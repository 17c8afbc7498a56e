package plan

import (
	"cmp"
	"fmt"
	"strings"
)

// Trouble says, for people, how a step that is not OK ended. It reads as the
// rest of a sentence that begins with the step's name.
func (r StepResult) Trouble() string {
	var what string
	switch {
	case r.Refused != "":
		return "was refused: " + r.Refused
	case r.Limit != "":
		what = fmt.Sprintf("hit the limit on %s", r.Limit)
	default:
		what = fmt.Sprintf("exited with %d", r.Exit)
	}
	const keep = 1000
	said := cmp.Or(strings.TrimSpace(r.Stderr), strings.TrimSpace(r.Stdout))
	if said == "" || r.Limit == OutputLimit {
		return what
	}
	if len(said) > keep {
		said = "..." + said[len(said)-keep:]
	}
	return what + ":\n" + strings.ToValidUTF8(said, "?")
}
