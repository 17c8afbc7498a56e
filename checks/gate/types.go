package gate

// State is a verdict's outcome.
type State string

// The three states. Unmeasured is not passed, and not a failure either.
const (
	Passed     State = "passed"
	Failed     State = "failed"
	Unmeasured State = "unmeasured"
)

// Reason says why a verdict is what it is. The values are part of ork's JSON.
type Reason string

// Reasons that the gate gives.
const (
	Improved         Reason = "improved"
	Held             Reason = "held" // every guard holds
	Identical        Reason = "identical"
	NoGain           Reason = "no_gain"
	Regression       Reason = "regression"
	Budget           Reason = "budget"
	TooFewCases      Reason = "too_few_cases"
	NoSign           Reason = "no_sign"
	Missing          Reason = "missing"
	NotDeterministic Reason = "not_deterministic"
	WrongOutput      Reason = "wrong_output"
	BaseBroken       Reason = "base_broken"
	Flaky            Reason = "flaky"
	VerifierError    Reason = "verifier_error"
)

// Reasons that are settled before or apart from any trial.
const (
	Unaffected  Reason = "unaffected"
	OutOfScope  Reason = "out_of_scope"
	Conflict    Reason = "conflict"
	BuildFailed Reason = "build_failed"
	NoRunner    Reason = "no_runner"
	Unreachable Reason = "unreachable" // cases in another repository could not be fetched
	NotAsked    Reason = "not_asked"
	Waived      Reason = "waived"
	ExactRevert Reason = "exact_revert"
	LedgerLost  Reason = "ledger_lost"
	Ungraded    Reason = "ungraded" // no held-out case can be scored
	Advice      Reason = "advice"   // of an attempt that only gathers a model's opinions
	Scored      Reason = "scored"   // of one that only scores a harness
)

// Reasons that a check of soundness gives, beside WrongOutput and VerifierError.
const (
	Sound    Reason = "sound"
	Hackable Reason = "hackable"
)

// Kind is the statistical nature of a metric.
type Kind string

// The kinds of metric.
const (
	NoisyScore Kind = "noisy_score" // in [0, 1] for each case; a repeat may differ
	FixedScore Kind = "fixed_score" // in [0, 1] for each case; a repeat gives the same
	Noisy      Kind = "noisy"       // one noisy number a trial, such as a time
	Exact      Kind = "exact"       // a deterministic number
)

// Aim is what a claim asserts.
type Aim string

// The two claims.
const (
	Improve Aim = "improve" // better by more than the margin
	Guard   Aim = "guard"   // not worse by more than the margin
)

// Claim is one thing that an attempt must prove.
type Claim struct {
	Metric string `json:"metric"`
	Aim    Aim    `json:"claim"`
	Kind   Kind   `json:"kind"`
	Higher bool   `json:"higher,omitempty"` // whether more is better
	// Margin is never negative. It is a difference of means if Absolute, which
	// all scores are, and otherwise a fraction of the base's value.
	Margin   float64 `json:"margin"`
	Absolute bool    `json:"absolute,omitempty"`
	// Bar is the evidence needed to pass. See Bar.
	Bar float64 `json:"bar"`
	// Each judges a Noisy or Exact number on every unit: a case, or each of its
	// Subs. A guard must hold on all. A gain in any will do, if none loses more
	// than Tolerance, which only an improve claim has.
	Each      bool    `json:"each,omitempty"`
	Tolerance float64 `json:"tolerance,omitempty"`
}

// Correctness says how a trial is known to be right.
type Correctness string

// The ways to judge correctness.
const (
	// Unchecked is for goals that list the score as a metric.
	Unchecked Correctness = "unchecked"
	// Checked holds the head to the base: it may not score lower, crash, break
	// the verifier, or, where trials carry an Output, give another one.
	Checked Correctness = "checked"
)

// Design fixes an attempt before its first trial. The ledger keeps it.
type Design struct {
	Cases       int         `json:"cases"`
	Claims      []Claim     `json:"claims"` // may be empty: then only correctness is judged
	Correctness Correctness `json:"correctness"`
	Identical   bool        `json:"identical,omitempty"` // both sides have the same content
	// Span is how many cases each play has, in a contest of plays.
	Span int `json:"span,omitempty"`
	// Shuffle seeds the order in which cases are taken.
	Shuffle uint64 `json:"shuffle"`
	// Parts, if any, share out the cases in order. The score is then the weighted
	// mean of the parts' mean scores.
	Parts []Part `json:"parts,omitempty"`
}

// Part is a run of cases that has a weight in the score, however many they are.
type Part struct {
	Name   string  `json:"name"`
	Weight float64 `json:"weight"`
	Cases  int     `json:"cases"`
}

// Purpose says why a pair is run.
type Purpose string

// Why a pair is run.
const (
	InRound Purpose = "round"  // one case of a round
	Repeat  Purpose = "repeat" // again, because the head alone got it wrong
	Focus   Purpose = "focus"  // alone, because a mean may be hiding it, or the others are settled
)

// Slot is a pair that the gate wants run.
type Slot struct {
	Purpose Purpose `json:"for"`
	Round   int     `json:"round,omitempty"` // from 1, for InRound
	Case    int     `json:"case"`            // an index below Design.Cases
	// Seed is zero where the gate wants a fresh one, which the caller fills in.
	Seed int64 `json:"seed"`
}

// Gap says why a trial gave no numbers.
type Gap string

// The gaps.
const (
	Crashed     Gap = "crashed"  // run exited non-zero or hit a limit
	NotVerified Gap = "verifier" // verify failed, or printed no usable number
	Unable      Gap = "unable"   // a probe could not be tried; only in a contest of plays
)

// Trial is one case on one side.
type Trial struct {
	Gap Gap
	// Values has a number for each of Design.Claims, in order; NaN is missing.
	// It is nil if there is a Gap.
	Values []float64
	// Subs is nil, or has for each claim the named numbers that its value sums up,
	// such as sub-benchmarks. Only a claim with Each reads them.
	Subs  []map[string]float64
	Score float64
	// Output identifies what the trial gave, where the case has no answer and
	// the head must agree with the base. It is empty otherwise.
	Output string
}

// Pair is what a Slot gave.
type Pair struct {
	Slot
	Base, Head Trial
	// Void marks a failure of ork's own. Then Base and Head mean nothing.
	Void    bool
	Seconds float64 // how long the pair took, start-up included
}

// Verdict is what the evidence shows.
type Verdict struct {
	State   State          `json:"state"`
	Reason  Reason         `json:"reason"`
	Metrics []MetricResult `json:"metrics,omitempty"` // one for each claim, in order
	Rounds  int            `json:"rounds"`            // complete ones
	Trials  int            `json:"trials"`            // both sides, void pairs aside
	Wrong   []int          `json:"wrong,omitempty"`   // cases that the head alone gets wrong
	Flaky   []int          `json:"flaky,omitempty"`   // cases that the base gets wrong at times
	Voids   int            `json:"voids,omitempty"`
	// Final is set if a re-run can add nothing.
	Final bool `json:"final"`
}

// MetricResult is the verdict on one claim. Its numbers are nil where the
// evidence gives none, and are never NaN or infinite.
type MetricResult struct {
	State  State  `json:"state"`
	Reason Reason `json:"reason"`
	// Base and Head are typical values of one trial.
	Base *float64 `json:"base"`
	Head *float64 `json:"head"`
	// Effect is in the margin's terms, and positive is better: a time that
	// falls from 10 to 9 has the effect 0.1. Low and High bound it.
	Effect *float64 `json:"effect"`
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
	Pairs  int      `json:"pairs"`
	// For and Against are the evidence, as natural logarithms.
	For     float64 `json:"for"`
	Against float64 `json:"against"`
	// More and MoreIfReal estimate the further trials that would settle an
	// unmeasured claim. Zero means that there is no estimate.
	More       int `json:"more,omitempty"`
	MoreIfReal int `json:"more_if_real,omitempty"`
	// Worse lists cases proved worse on their own.
	Worse []int `json:"worse,omitempty"`
	// Summed is the effect on the summed values. It is set only where that
	// disagrees with Effect, as it does when one side stalls now and then.
	Summed *float64 `json:"summed,omitempty"`
}

// UnitResult is what is known of one unit of a claim with Each. Its interval
// allows for no other unit, but a reason of Improved or Regression allows for all.
type UnitResult struct {
	Case int
	Sub  string // empty for the case as a whole
	MetricResult
}
