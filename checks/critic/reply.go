package critic

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Opinion is what an agent made of a diff. It is stored in the ledger.
type Opinion struct {
	Hold     bool      `json:"hold"`
	Summary  string    `json:"summary,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
}

// Reasons lists what the agent said, a line for each point.
func (o Opinion) Reasons() []string {
	var reasons []string
	for _, f := range o.Findings {
		reasons = append(reasons, f.String())
	}
	if len(reasons) == 0 {
		return []string{Finding{Text: cmp.Or(o.Summary, "the critic gave no reason")}.String()}
	}
	return reasons
}

// MostReply is how much of a reply's end is read, and stored.
const MostReply = 32 << 10

// reply is the object that a task asks for. Only its token and its verdict must
// be well formed: a slip elsewhere must not cost a hold its force.
type reply struct {
	Review, Verdict, Summary string
	Findings                 []struct {
		Path, Text string
		Line       int
		Removed    bool
	}
}

// ReadReply finds the verdict in what an agent said, which may have prose or a
// fence around it. Only an object with the task's token can pass a change, so an
// approval that is quoted from the diff is none.
func ReadReply(said, token string) (Opinion, error) {
	all := objectsIn(said)
	own := slices.DeleteFunc(slices.Clone(all), func(r reply) bool { return r.Review != token })
	if len(own) == 0 { // a hold needs no proof of whose it is
		own = slices.DeleteFunc(slices.Clone(all), func(r reply) bool { return r.Verdict != "hold" })
	}
	switch held := slices.IndexFunc(own, func(r reply) bool { return r.Verdict == "hold" }); {
	case held >= 0:
		return own[held].opinion(), nil
	case len(all) == 0:
		return Opinion{}, errors.New(`its reply has no JSON object with a "verdict"`)
	case len(own) == 0:
		return Opinion{}, errors.New(`its reply lacks the value of "review" that the task gave, so it may only quote the diff`)
	case own[len(own)-1].Verdict != "pass":
		return Opinion{}, fmt.Errorf(`its verdict is %q, which is neither "pass" nor "hold"`, clip(own[len(own)-1].Verdict, 40))
	default:
		return own[len(own)-1].opinion(), nil
	}
}

// objectsIn returns the JSON objects in a text that have a verdict.
func objectsIn(text string) []reply {
	var found []reply
	for at := strings.IndexByte(text, '{'); at >= 0; at = strings.IndexByte(text, '{') {
		var r reply
		dec := json.NewDecoder(strings.NewReader(text[at:]))
		err := dec.Decode(&r)
		if _, slip := errors.AsType[*json.UnmarshalTypeError](err); (err == nil || slip) && r.Verdict != "" {
			r.Verdict = strings.ToLower(strings.TrimSpace(r.Verdict))
			found, text = append(found, r), text[at+int(dec.InputOffset()):]
		} else {
			text = text[at+1:]
		}
	}
	return found
}

func (r reply) opinion() Opinion {
	const mostPoints, longest = 20, 2000
	o := Opinion{Hold: r.Verdict == "hold", Summary: clip(strings.TrimSpace(r.Summary), longest)}
	for _, f := range r.Findings {
		if text := strings.TrimSpace(f.Text); text != "" && len(o.Findings) < mostPoints {
			o.Findings = append(o.Findings, Finding{Path: clip(f.Path, longest), Line: max(f.Line, 0), Removed: f.Removed, Text: clip(text, longest)})
		}
	}
	return o
}
