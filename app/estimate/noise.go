package estimate

import (
	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/power"
)

// Subject names what noise that was measured on held-out cases is true of: the base,
// how it is run, and those cases.
func Subject(e *measure.Experiment) (string, error) {
	set, err := e.Rules.Cases(e.Goal)
	parts := []string{string(e.Rules.Watched(e.Goal, e.Base.Files)), e.Goal.Run, e.Goal.Verify, string(e.Goal.With)}
	for _, c := range set.Heldout {
		parts = append(parts, string(c.Files.Digest()))
	}
	return ledger.Hash(parts...), err
}

// knownNoise returns what calibration measured, if that still holds for the experiment.
func knownNoise(view *ledger.View, e *measure.Experiment) (power.Noise, error) {
	if e.Purpose != ledger.ForGate && e.Purpose != ledger.ForCalibrate {
		return power.Noise{}, nil
	}
	noise, err := view.Noise(e.Goal.Name)
	if err != nil || noise.Of == "" {
		return power.Noise{}, err
	}
	subject, err := Subject(e)
	if err != nil || subject != noise.Of {
		return power.Noise{}, err
	}
	return noise.Noise, nil
}
