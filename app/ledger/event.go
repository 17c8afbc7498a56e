package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ork/checks/gate"
	"ork/recipes/plan"
	"ork/runner"
)

// EventKind says what happened to an attempt.
type EventKind string

// The kinds of event.
const (
	Batch   EventKind = "batch"   // pairs were scheduled; written before they are dispatched
	Results EventKind = "results" // the open batch came back, whole or in part
	Lost    EventKind = "lost"    // the open batch will never come back
	Verdict EventKind = "verdict"
	Rerun   EventKind = "rerun" // someone asked for more evidence
)

// Event is one file in an attempt's folder: this object on the first line,
// then a line for each pair.
type Event struct {
	Kind EventKind `json:"event"`
	Time time.Time `json:"time"`
	Job  string    `json:"job,omitempty"`
	// Seconds is a batch's allowance, or the time that its results took.
	Seconds float64 `json:"seconds,omitempty"`
	// USD is a batch's allowance for models, and Usage what its results took of it.
	USD     float64         `json:"usd,omitempty"`
	Usage   plan.Usage      `json:"usage,omitzero"`
	Machine *runner.Machine `json:"machine,omitempty"`
	// Others are the further machines of a batch that was dealt out.
	Others []runner.Machine `json:"others,omitempty"`
	// Halt is set on results that end the attempt whatever the trials show.
	Halt *Halt `json:"halt,omitempty"`

	Verdict *gate.Verdict `json:"verdict,omitempty"`
	// OutOfBudget marks a verdict that the attempt's Budget cut short.
	OutOfBudget bool    `json:"out_of_budget,omitempty"`
	Budget      *Budget `json:"budget,omitempty"` // what a re-run adds

	Pairs []Pair `json:"-"`
}

// Halt is a failed build, or a failure of the runner's own.
type Halt struct {
	Reason gate.Reason `json:"reason"`
	Detail string      `json:"detail"`
	// Chancy marks a cause that may pass: the build had the network, or hit a limit.
	Chancy bool `json:"chancy,omitempty"`
}

// Pair is a scheduled pair and, in results, what it gave.
type Pair struct {
	gate.Slot
	HeadFirst bool    `json:"head_first"`
	Base      *Trial  `json:"base,omitempty"`
	Head      *Trial  `json:"head,omitempty"`
	Void      string  `json:"void,omitempty"`
	Seconds   float64 `json:"seconds,omitempty"`
	USD       float64 `json:"usd,omitempty"`

	Opinion *plan.Opinion `json:"opinion,omitempty"` // only in an attempt for advice

	Runner string          `json:"runner,omitempty"`
	Clocks []runner.Clocks `json:"clocks,omitempty"`
}

// Trial is the raw result of one case on one side.
type Trial struct {
	Values map[string]float64 `json:"values,omitempty"`
	Output string             `json:"output,omitempty"` // a hash, where sides are compared
	Gap    gate.Gap           `json:"gap,omitempty"`
	Detail string             `json:"detail,omitempty"` // what caused the gap
	// Said and Why are as in plan.Reading, and only for train cases.
	Said string `json:"said,omitempty"`
	Why  string `json:"why,omitempty"`
	// Trace is too, and only in training.
	Trace string `json:"trace,omitempty"`
}

// ErrBehind means that the ledger has events, or spending, that the writer had not seen.
var ErrBehind = errors.New("another writer has added to the ledger")

func (v *View) eventFiles(key string) ([]file, error) {
	files, err := v.files(AttemptDir(key))
	return slices.DeleteFunc(files, func(f file) bool { return !strings.HasSuffix(f.path, ".jsonl") }), err
}

// Events calls visit on each event of an attempt, after the first skip.
func (v *View) Events(key string, skip int, visit func(Event) error) error {
	files, err := v.eventFiles(key)
	if err != nil {
		return err
	}
	if len(files) < skip {
		return fmt.Errorf("the branch %s has lost events of attempt %s; restore it to its newest commit", Branch, key)
	}
	return v.visitEvents(files[skip:], visit)
}

// LastVerdict returns an attempt's verdict, or nil if it is under way.
func (v *View) LastVerdict(key string) (verdict *gate.Verdict, err error) {
	files, err := v.eventFiles(key)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	err = v.visitEvents(files[len(files)-1:], func(event Event) error {
		verdict = event.Verdict
		return nil
	})
	return verdict, err
}

func (v *View) visitEvents(files []file, visit func(Event) error) error {
	return v.each(files, func(f file, data []byte) error {
		event, err := parseEvent(data)
		if err == nil {
			err = visit(event)
		}
		if err != nil {
			return damaged(f.path, err)
		}
		return nil
	})
}

func parseEvent(data []byte) (event Event, err error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	err = dec.Decode(&event)
	// Not dec.More, which takes a stray bracket for the end.
	for err == nil && len(bytes.TrimSpace(data[dec.InputOffset():])) > 0 {
		var pair Pair
		err = dec.Decode(&pair)
		event.Pairs = append(event.Pairs, pair)
	}
	return event, err
}

// AddEvent adds an event after the seen that the caller knows of, or returns
// ErrBehind.
func (tx *Tx) AddEvent(a *Attempt, seen int, event Event) error {
	files, err := tx.eventFiles(a.Key)
	if err != nil {
		return err
	}
	if len(files) != seen {
		return ErrBehind
	}
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err = enc.Encode(event)
	for _, pair := range event.Pairs {
		err = errors.Join(err, enc.Encode(pair))
	}
	tx.write(fmt.Sprintf("%s/%06d-%s.jsonl", AttemptDir(a.Key), seen+1, event.Kind), buf.Bytes())
	tx.Describe(fmt.Sprintf("%s %.8s: %s", a.Goal, a.Key, event.summary()))
	return err
}

func (e Event) summary() string {
	switch e.Kind {
	case Batch:
		return fmt.Sprintf("schedule pairs (%d)", len(e.Pairs))
	case Results:
		return fmt.Sprintf("record pairs (%d)", len(e.Pairs))
	case Verdict:
		return fmt.Sprintf("%s (%s)", e.Verdict.State, e.Verdict.Reason)
	default:
		return string(e.Kind)
	}
}
