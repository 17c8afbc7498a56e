package ledger

import (
	"ork/checks/gate"
	"ork/recipes/tree"
)

// Standing is an attempt's place in a campaign, from which its bar follows.
type Standing struct {
	Aim      gate.Aim `json:"claim"`
	Campaign string   `json:"campaign"`
	Change   string   `json:"change"`   // names the diff
	Attempts int      `json:"attempts"` // including this one
	Passes   int      `json:"passes"`   // before this one
	// Moved marks a change that took its place on an earlier base.
	Moved bool `json:"moved,omitempty"`
}

// Tally counts a campaign's attempts and passes.
type Tally struct {
	Campaign string `json:"campaign"`
	Attempts int    `json:"attempts"`
	Passes   int    `json:"passes"`
}

func tallyPath(campaign string) string { return sharded("campaigns", Hash(campaign)) + ".json" }

// Tally returns a campaign's counts, which start at zero.
func (v *View) Tally(campaign string) (Tally, error) {
	t, _, err := load[Tally](v, tallyPath(campaign))
	t.Campaign = campaign
	return t, err
}

// PutTally replaces a campaign's counts.
func (tx *Tx) PutTally(t Tally) { store(tx, tallyPath(t.Campaign), t) }

// Entry remembers a change's place in a campaign, for when its base moves.
type Entry struct {
	Standing
	Base   tree.Digest `json:"base"`
	Passed bool        `json:"passed,omitempty"`
}

func entryPath(campaign, change string) string {
	return sharded("changes", Hash(campaign, change)) + ".json"
}

// Entry returns a change's place in a campaign, if it has one.
func (v *View) Entry(campaign, change string) (Entry, bool, error) {
	return load[Entry](v, entryPath(campaign, change))
}

// PutEntry replaces a change's place in a campaign.
func (tx *Tx) PutEntry(e Entry) { store(tx, entryPath(e.Campaign, e.Change), e) }

// Campaign is the present run of attempts to improve one metric of a goal.
type Campaign struct {
	Number int         `json:"number"` // 0 before the first attempt
	Cases  tree.Digest `json:"cases"`  // the held-out set that it last met
	Start  string      `json:"start"`  // the commit that totals are held against
}

func metricDir(goal, metric string) string { return "goals/" + goal + "/metrics/" + metric }

// Campaign returns a metric's present campaign.
func (v *View) Campaign(goal, metric string) (Campaign, error) {
	c, _, err := load[Campaign](v, metricDir(goal, metric)+"/campaign.json")
	return c, err
}

// PutCampaign replaces a metric's present campaign.
func (tx *Tx) PutCampaign(goal, metric string, c Campaign) {
	store(tx, metricDir(goal, metric)+"/campaign.json", c)
}

// SeenCases returns a hash of each held-out case that a metric's attempts have met.
func (v *View) SeenCases(goal, metric string) ([]string, error) {
	seen, _, err := load[[]string](v, metricDir(goal, metric)+"/seen.json")
	return seen, err
}

// PutSeenCases replaces that list.
func (tx *Tx) PutSeenCases(goal, metric string, seen []string) {
	store(tx, metricDir(goal, metric)+"/seen.json", seen)
}

// noisy names the attempt that showed a metric not to be deterministic.
type noisy struct {
	Attempt string `json:"attempt"`
}

// Noisy reports whether a metric, declared deterministic, was found not to be.
func (v *View) Noisy(goal, metric string) (bool, error) {
	_, found, err := load[noisy](v, metricDir(goal, metric)+"/noisy.json")
	return found, err
}

// MarkNoisy records that an attempt found a metric not to be deterministic.
func (tx *Tx) MarkNoisy(a *Attempt, metric string) {
	store(tx, metricDir(a.Goal, metric)+"/noisy.json", noisy{a.Key})
}
