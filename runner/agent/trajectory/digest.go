package trajectory

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"ork/runner/agent/shell"
)

// Digest retells a trajectory in a line for each event, within about size bytes.
func Digest(trajectory []byte, size int) string {
	digest := &shell.Clipped{Size: size}
	short := func(text string) string { return strings.Join(strings.Fields(shell.Clip(text, 240)), " ") }
	for line := range bytes.Lines(trajectory) {
		var e Event
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		outcome := map[bool]string{false: "gave", true: "failed"}[e.Failed]
		switch {
		case e.Kind == Reply && e.Text != "":
			fmt.Fprintf(digest, "said: %s\n", short(e.Text))
		case e.Kind == Call:
			fmt.Fprintf(digest, "%s %s\n  %s: %s\n", e.Tool, short(e.Input), outcome, short(e.Text))
		case e.Kind == Node:
			fmt.Fprintf(digest, "the check %s: %s\n", outcome, short(e.Text))
		case e.Kind == Restart:
			fmt.Fprintln(digest, "the context was full")
		case e.Kind == End:
			fmt.Fprintln(digest, "ended:", e.End)
		}
	}
	return digest.String()
}
