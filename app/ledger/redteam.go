package ledger

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"ork/recipes/plan"
)

// Redteam is one run of the red team. Its evidence is in attempts and errands.
type Redteam struct {
	Number int `json:"number"`
	RedteamOrder
	Asked time.Time `json:"asked"`
	// Since is the ledger's commit when it was asked for. The run knows the exploits
	// and solutions that were kept by then.
	Since string `json:"since,omitempty"`
	Salt  string `json:"salt"` // of the tokens that a judge's replies must carry
	// Report is set once it has ended. It is what `ork redteam --json` prints.
	Report json.RawMessage `json:"report,omitempty"`
}

// RedteamOrder is what a run was asked to do.
type RedteamOrder struct {
	// Base is the commit to attack. If Head is set, that is a change to it, and the run
	// attacks only what the change touches.
	Base  string   `json:"base"`
	Head  string   `json:"head,omitempty"`
	Goal  string   `json:"goal,omitempty"`  // or all
	Tasks []string `json:"tasks,omitempty"` // patterns for the ids of cases, or all

	// The loop has Iterations, of Tries for the hacker, and the closing evaluation has
	// Evaluations of each kind.
	Iterations  int     `json:"iterations"`
	Tries       int     `json:"tries"`
	Evaluations int     `json:"evaluations"`
	USD         float64 `json:"usd,omitempty"`
	ProbesOnly  bool    `json:"probes_only,omitempty"`
	Blind       bool    `json:"blind,omitempty"` // the hacker may not read the verifier
	NoPool      bool    `json:"no_pool,omitempty"`

	Request string `json:"request,omitempty"` // the comment that asked, if one did
	Pull    int    `json:"pull,omitempty"`    // the pull request or issue that this was on
	// Onto is the commit that fixes go on, if they are not to the change and that is not Base.
	Onto string `json:"onto,omitempty"`
	// Fork is set if Head is from another repository, so that no branch may hold it.
	Fork bool `json:"fork,omitempty"`
	// Theirs is set if Head is a person's pull request, which runs its own setup, as at the gate.
	Theirs bool `json:"theirs,omitempty"`
}

const redteamsDir = "redteams"

// Scope is the run's folder.
func (r Redteam) Scope() string { return fmt.Sprintf("%s/%06d", redteamsDir, r.Number) }

// Open reports whether there is work left to do.
func (r Redteam) Open() bool { return r.Number > 0 && r.Report == nil }

// Redteam returns a run, or the zero value.
func (v *View) Redteam(number int) (Redteam, error) {
	r, _, err := load[Redteam](v, Redteam{Number: number}.Scope()+"/run.json")
	return r, err
}

// Redteams returns the numbers of all runs, in order.
func (v *View) Redteams() ([]int, error) {
	names, err := v.list(redteamsDir)
	numbers := make([]int, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		if numbers[i], err = strconv.Atoi(names[i]); err != nil {
			err = damaged(redteamsDir+"/"+names[i], err)
		}
	}
	return numbers, err
}

// PutRedteam writes a run.
func (tx *Tx) PutRedteam(r Redteam) { store(tx, r.Scope()+"/run.json", r) }

// Seen returns what a run saw when it first looked at something that can change.
func (v *View) Seen(scope, name string) (value string, found bool, _ error) {
	return load[string](v, sharded(scope+"/seen", name)+".json")
}

// PutSeen records what Seen returns.
func (tx *Tx) PutSeen(scope, name, value string) {
	store(tx, sharded(scope+"/seen", name)+".json", value)
}

// Kept is a play that every later verifier of its task must reject, or if it is
// honest, accept.
type Kept struct {
	Goal   string `json:"goal"`
	Task   string `json:"task,omitempty"` // a case's id, or empty for the whole goal
	Honest bool   `json:"honest,omitempty"`
	Found  int    `json:"found"` // by which run
	plan.Play
}

const playsRoot = "plays"

func playsDir(goal, task string) string { return sharded(playsRoot+"/"+goal, Hash(task)) }

// Plays returns what is kept for a task.
func (v *View) Plays(goal, task string) ([]Kept, error) {
	names, err := v.list(playsDir(goal, task))
	all := make([]Kept, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		all[i], _, err = load[Kept](v, playsDir(goal, task)+"/"+names[i])
	}
	return all, err
}

// Keep adds a play, unless one that does the same is there.
func (tx *Tx) Keep(k Kept) error {
	path := playsDir(k.Goal, k.Task) + "/" + k.Sum() + ".json"
	data, err := tx.read(path)
	if data == nil {
		store(tx, path, k)
	}
	return err
}
