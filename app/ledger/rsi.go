package ledger

import (
	"encoding/json"
	"fmt"
	"time"

	"ork/checks/gate"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner/search"
)

// RSI is one run of `ork rsi`. Its evidence is in attempts and errands.
type RSI struct {
	Number int `json:"number"`
	RSIOrder
	// Question names all that its results depend on. Whoever asks the same adds to this run.
	Question string    `json:"question"`
	Asked    time.Time `json:"asked"`
	Asks     int       `json:"asks"`
	Bar      float64   `json:"bar"`
	Open     bool      `json:"open"` // there is work left that someone has asked for

	// These are from when it last ended: the verdict on the improver, over so many
	// replicates, and the harness that stands for it.
	State    gate.State  `json:"state,omitempty"`
	Reason   gate.Reason `json:"reason,omitempty"`
	Complete int         `json:"complete,omitempty"`
	Improver tree.Digest `json:"improver,omitempty"`
}

// RSIOrder is what a run was asked to do.
type RSIOrder struct {
	Base        string  `json:"base"`
	Goal        string  `json:"goal"`
	Generations int     `json:"generations"`
	Steps       int     `json:"steps"`
	Replicates  int     `json:"replicates"`
	Tokens      int64   `json:"tokens"` // for each step
	USD         float64 `json:"usd"`    // for the whole run
	Request     string  `json:"request,omitempty"`
	// First is the first generation's improver, if that is not the baseline. It is kept apart.
	First []plan.File `json:"-"`
}

const rsiDir = "rsi"

// Scope is the run's folder.
func (r RSI) Scope() string { return fmt.Sprintf("%s/%06d", rsiDir, r.Number) }

// RSIs returns all runs, in order, without their First.
func (v *View) RSIs() ([]RSI, error) {
	names, err := v.list(rsiDir)
	all := make([]RSI, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		all[i], _, err = load[RSI](v, rsiDir+"/"+names[i]+"/run.json")
	}
	return all, err
}

// RSI returns a run, or the zero value.
func (v *View) RSI(number int) (RSI, error) {
	scope := RSI{Number: number}.Scope()
	r, _, err := load[RSI](v, scope+"/run.json")
	if err == nil {
		r.First, _, err = load[[]plan.File](v, scope+"/first.json")
	}
	return r, err
}

// PutRSI writes a run and, unless that is nil, its report.
func (tx *Tx) PutRSI(r RSI, report json.RawMessage) {
	store(tx, r.Scope()+"/run.json", r)
	if r.First != nil {
		store(tx, r.Scope()+"/first.json", r.First)
	}
	if report != nil {
		store(tx, r.Scope()+"/report.json", report)
	}
}

// RSIReport returns what `ork rsi --json` printed when a run last ended, or nil.
func (v *View) RSIReport(number int) ([]byte, error) {
	return v.read(RSI{Number: number}.Scope() + "/report.json")
}

// Version is one step of an improver's search. It is written when the improver has
// answered, and again once it is scored.
type Version struct {
	Number int `json:"number"`
	search.Node
	Commit     string   `json:"commit,omitempty"`
	Files      []string `json:"files,omitempty"` // that differ from its parent's
	Hypothesis string   `json:"hypothesis,omitempty"`
	Problem    string   `json:"problem,omitempty"`
	Attempt    string   `json:"attempt,omitempty"` // on train cases
	// Usage is the improver's, and that of the attempt.
	Usage plan.Usage `json:"usage,omitzero"`
}

// Versions returns those of a search, in order.
func (v *View) Versions(r RSI, search string) ([]Version, error) {
	dir := r.Scope() + "/searches/" + search
	names, err := v.list(dir)
	all := make([]Version, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		if all[i], _, err = load[Version](v, dir+"/"+names[i]); err == nil && (all[i].Number != i+1 || all[i].Parent < 0 || all[i].Parent > i) {
			err = damaged(dir+"/"+names[i], fmt.Errorf("it is not version %d, or its parent is none before it", i+1))
		}
	}
	return all, err
}

// PutVersion writes one.
func (tx *Tx) PutVersion(r RSI, search string, v Version) {
	store(tx, fmt.Sprintf("%s/searches/%s/%04d.json", r.Scope(), search, v.Number), v)
	tx.Describe(fmt.Sprintf("%s: version %d of %s is %s", r.Scope(), v.Number, search, v.State))
}

// Sitting is what a run has granted to the attempt that scores one harness on one split.
type Sitting struct {
	Scope   string     `json:"scope"`
	Name    string     `json:"name"`
	Granted float64    `json:"granted"`
	Usage   plan.Usage `json:"usage,omitzero"`
	// Attempt is set once it is done, and Problem if the harness could not be tried.
	Attempt string `json:"attempt,omitempty"`
	Problem string `json:"problem,omitempty"`
}

func (s Sitting) held() float64 {
	if s.Attempt != "" {
		return 0
	}
	return max(0, s.Granted-s.Usage.USD)
}

func sittingPath(scope, name string) string { return sharded(scope+"/sittings", name) + ".json" }

// Sitting returns one, which is blank if it has not begun.
func (v *View) Sitting(scope, name string) (Sitting, error) {
	s, _, err := load[Sitting](v, sittingPath(scope, name))
	s.Scope, s.Name = scope, name
	return s, err
}

// PutSitting writes one, and brings its scope's tab up to date.
func (tx *Tx) PutSitting(s Sitting) error {
	was, err := tx.Sitting(s.Scope, s.Name)
	if err != nil {
		return err
	}
	store(tx, sittingPath(s.Scope, s.Name), s)
	tx.Describe(fmt.Sprintf("%s: a harness's trials have %s, and have spent %s", s.Scope, plan.Dollars(s.Granted), s.Usage.Cost()))
	return tx.addToTab(s.Scope, Tab{Usage: s.Usage.Minus(was.Usage), Held: s.held() - was.held()})
}
