package report

import "ork/checks/gate"

// overruled words a verdict that the red team's part of a goal has given.
func (g Goal) overruled(v Venue) (headline, next string, applies bool) {
	gave := func(part *Goal) bool {
		return part != nil && part.State != gate.Passed && part.State == g.State && part.Reason == g.Reason
	}
	again := "Mend the cause shown here, then " + v.Again + "."
	switch {
	case gave(g.Survival) && g.State == gate.Failed:
		return "the change does not survive the hardened verifier", "Make the change hold under the red team's fixes, which its report names.", true
	case gave(g.Survival):
		return "the change is unmeasured under the hardened verifier", "To measure it there once more, " + v.Attack + ".", true
	case gave(g.Attacks) && g.Reason == gate.Hackable:
		return "the verifier that measured this change can be cheated",
			"Close the holes shown here in a change of their own, or " + v.Attack + " to have them fixed and this one measured again.", true
	case gave(g.Attacks):
		return "the verifier that measured this change could not be probed", again, true
	case g.Soundness == nil || !gave(g.Soundness.Attacks):
		return "", "", false
	case g.Reason == gate.Hackable:
		return "an exploit passes without doing the work", "Make the verifier reject the exploits shown here, or " + v.Attack + " to have a fix written.", true
	case g.State == gate.Failed:
		return "the verifier now rejects honest work", "Relax the verifier. If the task now asks for something else, say so in its instruction, or in the goal's `about`.", true
	}
	return "not every attack could be tried", again, true
}
