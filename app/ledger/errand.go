package ledger

import (
	"fmt"
	"time"

	"ork/recipes/plan"
)

// Errand is one question to an agent, and in the end its answer. Its file is replaced
// as it goes on.
type Errand struct {
	Scope string `json:"scope"` // the folder of the run that it is for
	Name  string `json:"name"`
	About string `json:"about"` // for people
	// Revision, Jobs, Charged and Allowance are as in Node. Setbacks counts the jobs
	// that came to nothing, through no fault of the agent's.
	Revision  int        `json:"revision"`
	Jobs      int        `json:"jobs"`
	Setbacks  int        `json:"setbacks,omitempty"`
	Charged   time.Time  `json:"charged,omitzero"`
	Allowance Spend      `json:"allowance,omitzero"`
	Usage     plan.Usage `json:"usage,omitzero"`

	// Cost is the part of Usage that was for the job which answered.
	Cost plan.Usage `json:"cost,omitzero"`

	Done   bool        `json:"done"`
	Said   string      `json:"said,omitempty"`
	Script string      `json:"script,omitempty"`
	Files  []plan.File `json:"files,omitempty"` // how it changed its workspace
	// Trouble says why it did not finish, and Broke that the run's dollars were spent.
	Trouble string `json:"trouble,omitempty"`
	Broke   bool   `json:"broke,omitempty"`
	Void    bool   `json:"void,omitempty"` // the trouble was not the agent's
}

// Tab is what the errands of one scope have cost.
type Tab struct {
	Usage plan.Usage `json:"usage,omitzero"`
	Held  float64    `json:"held,omitempty"` // dollars, by jobs that are running
	// Answers counts the errands that an agent has finished.
	Answers int `json:"answers,omitempty"`
}

func errandPath(scope, name string) string { return sharded(scope+"/errands", name) }

// Errand returns the record of an errand, which is blank if it has not begun.
func (v *View) Errand(scope, name string) (Errand, error) {
	e, _, err := load[Errand](v, errandPath(scope, name)+".json")
	e.Scope, e.Name = scope, name
	return e, err
}

// Tab returns a scope's.
func (v *View) Tab(scope string) (Tab, error) {
	t, _, err := load[Tab](v, scope+"/tab.json")
	return t, err
}

func (tx *Tx) addToTab(scope string, more Tab) error {
	tab, err := tx.Tab(scope)
	store(tx, scope+"/tab.json", Tab{Usage: tab.Usage.Plus(more.Usage), Held: max(0, tab.Held+more.Held), Answers: tab.Answers + more.Answers})
	return err
}

// PutErrand writes the next revision of an errand, or gives ErrBehind. It brings
// the scope's tab up to date, with what the errand has newly used.
func (tx *Tx) PutErrand(e Errand, used plan.Usage, trajectory []byte) error {
	was, err := tx.Errand(e.Scope, e.Name)
	if err != nil {
		return err
	} else if was.Revision+1 != e.Revision {
		return ErrBehind
	}
	more := Tab{Usage: used, Held: e.Allowance.USD - was.Allowance.USD}
	if e.Done && e.Trouble == "" {
		more.Answers++
	}
	err = tx.addToTab(e.Scope, more)
	store(tx, errandPath(e.Scope, e.Name)+".json", e)
	if len(trajectory) > 0 {
		tx.write(errandPath(e.Scope, e.Name)+".trajectory.jsonl", trajectory)
	}
	stage := "begins"
	if e.Allowance == (Spend{}) {
		stage = "is back"
	}
	tx.Describe(fmt.Sprintf("%s: %s %s", e.Scope, e.About, stage))
	return err
}
