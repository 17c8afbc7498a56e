package ledger

import (
	"context"
	"strings"
	"time"

	"ork/checks/gate"
	"ork/checks/power"
)

// Calibration is the latest request to try a goal's gate on controls. Its evidence
// is in attempts, which earlier and later requests share.
type Calibration struct {
	Order
	Asked time.Time `json:"asked"`
	// Since is the ledger's commit when it was asked for. What attempts held by then
	// counts as evidence, but toward neither Runs nor USD.
	Since string `json:"since,omitempty"`
	// These are set once it has ended.
	State  gate.State  `json:"state,omitempty"`
	Reason gate.Reason `json:"reason,omitempty"`
}

// Order is what a calibration was asked to do.
type Order struct {
	Goal     string  `json:"goal"`
	Base     string  `json:"base"`
	Degraded string  `json:"degraded,omitempty"` // a commit to use in place of the recipe's controls
	Runs     int     `json:"runs"`               // of an unchanged copy
	USD      float64 `json:"usd,omitempty"`      // for all controls; 0 if the goal calls no model
	Request  string  `json:"request,omitempty"`  // the comment that asked, if one did
}

// Open reports whether there is work left to do.
func (c Calibration) Open() bool { return c.Goal != "" && c.State == "" }

const calibrationsDir = "calibrations"

// Calibration returns a goal's latest, or the zero value.
func (v *View) Calibration(goal string) (Calibration, error) {
	c, _, err := load[Calibration](v, calibrationsDir+"/"+goal+".json")
	return c, err
}

// Calibrations returns the latest of each goal that has had one.
func (v *View) Calibrations() ([]Calibration, error) {
	names, err := v.list(calibrationsDir)
	if err != nil {
		return nil, err
	}
	all := make([]Calibration, len(names))
	for i, name := range names {
		if all[i], err = v.Calibration(strings.TrimSuffix(name, ".json")); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// PutCalibration replaces a goal's latest.
func (tx *Tx) PutCalibration(c Calibration) { store(tx, calibrationsDir+"/"+c.Goal+".json", c) }

// Noise is a sample of what a goal's unchanged code gave, kept for estimates.
type Noise struct {
	Of string `json:"of"` // names that code and its cases
	power.Noise
}

func noisePath(goal string) string { return "noise/" + goal + ".json" }

// Noise returns what the goal's latest calibration saw, or the zero value.
func (v *View) Noise(goal string) (Noise, error) {
	n, _, err := load[Noise](v, noisePath(goal))
	return n, err
}

// PutNoise records what Noise returns.
func (tx *Tx) PutNoise(goal string, n Noise) { store(tx, noisePath(goal), n) }

// At returns the ledger as it was at one of its commits. If that has been lost, it
// returns an empty one.
func (v *View) At(ctx context.Context, commit string) (then *View, err error) {
	if then = (&View{repo: v.repo}); commit != "" {
		then.tip, err = v.repo.Resolve(ctx, commit)
	}
	return then, err
}

// EventCount is how many events an attempt has had.
func (v *View) EventCount(key string) (int, error) {
	files, err := v.eventFiles(key)
	return len(files), err
}
