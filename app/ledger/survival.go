package ledger

import (
	"maps"
	"slices"
	"strings"

	"ork/checks/gate"
)

// Survival is how a change fared under a verifier that the red team had hardened.
type Survival struct {
	Run      int         `json:"run"`
	State    gate.State  `json:"state"`
	Reason   gate.Reason `json:"reason"`
	Headline string      `json:"headline,omitempty"`
	Attempt  string      `json:"attempt,omitempty"`
	// Closed is set if that verifier had no known hole left.
	Closed bool `json:"closed,omitempty"`
}

const survivalsDir = "survivals"

func survivalsPath(goal string) string { return survivalsDir + "/" + goal + ".json" }

// Survivals returns a goal's, by names for the content of a change.
func (v *View) Survivals(goal string) (map[string]Survival, error) {
	all, _, err := load[map[string]Survival](v, survivalsPath(goal))
	return all, err
}

// SurvivedGoals lists those that have any.
func (v *View) SurvivedGoals() ([]string, error) {
	names, err := v.list(survivalsDir)
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".json")
	}
	return names, err
}

// PutSurvival records one under some names. A failure stands, whatever a later run
// finds. Call it at most once for a goal in a Tx.
func (tx *Tx) PutSurvival(goal string, s Survival, names ...string) error {
	all, err := tx.Survivals(goal)
	if all == nil {
		all = map[string]Survival{}
	}
	for _, name := range names {
		if all[name].State != gate.Failed {
			all[name] = s
		}
	}
	store(tx, survivalsPath(goal), all)
	return err
}

// DropSurvival forgets that a change survived, as that verifier has a hole after all.
// It takes the place of PutSurvival in a Tx.
func (tx *Tx) DropSurvival(goal string, names ...string) error {
	all, err := tx.Survivals(goal)
	before := len(all)
	maps.DeleteFunc(all, func(name string, s Survival) bool { return s.State == gate.Passed && slices.Contains(names, name) })
	if len(all) < before {
		store(tx, survivalsPath(goal), all)
	}
	return err
}

// Lore names all that the red team has left for the gate. It changes whenever that does.
func (v *View) Lore() (string, error) {
	if v.tip == "" {
		return Hash("", ""), nil
	}
	plays, err := v.repo.FolderID(v.tip, playsRoot)
	if err != nil {
		return "", err
	}
	survivals, err := v.repo.FolderID(v.tip, survivalsDir)
	return Hash(plays, survivals), err
}
