package trajectory

// Stop says why an attempt ended.
type Stop string

// The reasons.
const (
	Finished   Stop = "finished"
	OutOfTurns Stop = "out_of_turns"
	OutOfTime  Stop = "out_of_time"
	Capped     Stop = "capped"  // the gateway's cap on dollars
	Refused    Stop = "refused" // by the model
	Stuck      Stop = "stuck"   // one empty or overlong reply followed another
	Failed     Stop = "failed"
)
