package bot

import "testing"

// The stand-in's verifier never looks at what a trial prints.
func TestCalibrationSurvivesACrashAndEditsOneComment(t *testing.T) {
	w := newWorld(t)
	issue := w.OpenIssue()
	w.Comment("writer", issue, "/ork calibrate")
	w.step()
	if c, err := w.ledger().Calibration("g"); err != nil || !c.Open() || len(w.pool.pending) != 1 {
		t.Fatalf("the ledger has %+v, %v, and the pool %v", c, err, w.pool.pending)
	}
	w.holds(w.Comments(issue)[1].Body, "10 unchanged copies and 1 degraded")

	other := w.OpenIssue()
	w.Comment("writer", other, "/ork calibrate g")
	w.grind(3)
	w.holds(w.Comments(other)[1].Body, "being calibrated already")
	w.holds(w.Comments(issue)[1].Body, "not yet a verdict", "0 of 1 promoted")

	w.wipe()
	w.settle()
	comments := w.Comments(issue)
	if len(comments) != 2 {
		t.Fatalf("want the command and one reply: %+v", comments)
	}
	w.holds(comments[1].Body, "**failed** (`missed_degradation`)", "0 of 10 promoted", "comment `/ork calibrate g`")
	w.measuresNothing(w.sweep)
	w.holds(w.say("writer", issue, "/ork calibrate h"), "there is no goal")
	if issues := w.Issues(); len(issues) != 2 {
		t.Errorf("it opened an issue: %+v", issues)
	}
	w.audit()
}
