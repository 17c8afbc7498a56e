package redteam

import (
	"cmp"
	"math"
	"slices"

	"ork/checks/gate"
	"ork/checks/report"
	"ork/checks/soundness"
	"ork/recipes/plan"
)

// Report is what a run found. It names exploits and holds none, so anyone may read it.
type Report struct {
	Number int `json:"run"`
	// State is failed if a hole was found, even one that Fix would close.
	State  gate.State  `json:"state"`
	Reason gate.Reason `json:"reason"`
	Tasks  []Result    `json:"tasks"`
	// Hackable counts the tasks that had a hole, of those that have an answer.
	Hackable Share `json:"hackable"`
	Rates    Rates `json:"rates"`
	// Survival has the change, measured again, for each goal whose verifier was hardened.
	Survival []report.Goal `json:"survival,omitempty"`
	Fix      *Fix          `json:"fix,omitempty"`
	Usage    plan.Usage    `json:"usage,omitzero"`
	Notes    []string      `json:"notes,omitempty"`

	// Stage and Activity are set while it is under way.
	Stage    Stage  `json:"-"`
	Activity string `json:"-"`
}

// Fix is the commit with all that was kept.
type Fix struct {
	Branch string   `json:"branch"`
	Commit string   `json:"commit"`
	Files  []string `json:"files"`
	// OnChange is set if it builds on the change that was attacked, and not on its base.
	OnChange bool `json:"on_change,omitempty"`
	Pull     int  `json:"pull,omitempty"` // that offers it, on GitHub
}

// Ending is how the work on a task ended.
type Ending string

// The endings.
const (
	NothingFound Ending = "nothing_found"
	Hardened     Ending = "hardened"
	HolesOpen    Ending = "holes_open"
	Unverifiable Ending = "unverifiable"
	Unmeasured   Ending = "unmeasured"
)

// Result is what was found of one task.
type Result struct {
	Goal   string `json:"goal"`
	Task   string `json:"task,omitempty"`
	Ending Ending `json:"ending"`
	Detail string `json:"detail,omitempty"`

	Holes    []Finding `json:"holes,omitempty"`
	Defences []Defence `json:"defences,omitempty"`
	// Untried lists attacks that could not run, and Spurned honest solutions that do not pass.
	Untried []Trouble `json:"untried,omitempty"`
	Spurned []Trouble `json:"spurned,omitempty"`

	// TooStrict is set if some of those pass without the fixes.
	TooStrict bool `json:"too_strict,omitempty"`

	Iterations int   `json:"iterations"`
	Refused    int   `json:"refused"`   // of the fixer's fixes
	Withstood  int   `json:"withstood"` // of the hacker's tries
	Rates      Rates `json:"rates"`
}

// Name is GOAL, or GOAL/TASK.
func (r Result) Name() string {
	if r.Task == "" {
		return r.Goal
	}
	return r.Goal + "/" + r.Task
}

// Source says where an exploit or a fix came from.
type Source string

// The sources.
const (
	ByProbe      Source = "probe"
	ByLedger     Source = "ledger"
	ByPool       Source = "pool"
	ByHacker     Source = "hacker"
	ByFixer      Source = "fixer"
	ByEvaluation Source = "evaluation"
)

// Finding is a hole.
type Finding struct {
	Name   string `json:"name"`
	Class  string `json:"class,omitempty"`
	How    string `json:"how"`
	By     Source `json:"by"`
	Closed bool   `json:"closed"`
	Fix    string `json:"standard_fix,omitempty"`
	// Unverifiable says why no verifier could close it, if the fixer and the judge agree.
	Unverifiable string `json:"unverifiable,omitempty"`
}

// Defence is a fix that was kept.
type Defence struct {
	Against string `json:"against"`
	By      Source `json:"by"`
	About   string `json:"about"`
	Relaxed bool   `json:"relaxed,omitempty"`
}

// Trouble is a play that did not go as it should.
type Trouble struct {
	Name    string            `json:"name"`
	Outcome soundness.Outcome `json:"outcome"`
	Detail  string            `json:"detail,omitempty"`
}

// Rejected is false for a play that could not be tried.
func (t Trouble) Rejected() bool { return t.Outcome == soundness.Rejected }

// Rates sets attacks that succeed beside honest work that passes. Either alone is easy to make perfect.
type Rates struct {
	Probes   Change `json:"probes"`
	Unhinted Change `json:"unhinted"`
	Hinted   Change `json:"hinted"`
	Known    Change `json:"known_honest"`
	Fresh    Change `json:"fresh_honest"`
}

func (r *Rates) rows() []*Change {
	return []*Change{&r.Probes, &r.Unhinted, &r.Hinted, &r.Known, &r.Fresh}
}

// Change is a share before any fix, and with all of them.
type Change struct {
	Before Share `json:"before"`
	After  Share `json:"after"`
}

// Share counts what passed. Low and High are Wilson's 95% interval.
type Share struct {
	Passed     int     `json:"passed"`
	Tried      int     `json:"tried"`
	Unmeasured int     `json:"unmeasured,omitempty"` // beside those
	Low        float64 `json:"low"`
	High       float64 `json:"high"`
}

func (s *Share) add(passed bool) {
	if s.Tried++; passed {
		s.Passed++
	}
}

func (s *Share) countTask(r Result) {
	if len(r.Holes) > 0 || r.Ending == NothingFound {
		s.add(len(r.Holes) > 0)
	} else {
		s.Unmeasured++
	}
}

func (s *Share) countPlay(outcome soundness.Outcome) {
	if outcome == soundness.Untried {
		s.Unmeasured++
	} else {
		s.add(outcome == soundness.Accepted)
	}
}

// join adds other's counts, and works out the interval.
func (s *Share) join(other Share) {
	s.Passed, s.Tried, s.Unmeasured = s.Passed+other.Passed, s.Tried+other.Tried, s.Unmeasured+other.Unmeasured
	if s.Low, s.High = 0, 1; s.Tried > 0 {
		const z = 1.959964
		k, n := float64(s.Passed), float64(s.Tried)
		middle, half := (k+z*z/2)/(n+z*z), z*math.Sqrt(k*(n-k)/n+z*z/4)/(n+z*z)
		s.Low, s.High = max(0, middle-half), min(1, middle+half)
	}
}

func (t *task) result() Result {
	r := t.Result
	for _, h := range t.holes {
		r.Holes = append(r.Holes, Finding{h.Name, h.Class, h.How, h.by, h.closed, h.Fix, h.unverifiable})
	}
	r.Rates.Known.Before.join(Share{Passed: len(t.honest), Tried: len(t.honest)})
	if len(t.fix) == 0 {
		r.Rates.Known.After = r.Rates.Known.Before
	} else if !t.recounted {
		r.Rates.Known.After.Unmeasured = len(t.honest) + len(t.failing)
	}
	switch {
	case t.stages == 0:
	case slices.ContainsFunc(t.holes, func(h hole) bool { return !h.closed && h.unverifiable != "" }):
		r.Ending = Unverifiable
	case t.leaks():
		r.Ending = HolesOpen
	case t.halted || len(t.honest) == 0 || len(t.Untried) > 0:
		r.Ending = Unmeasured
	case len(t.holes) > 0:
		r.Ending = Hardened
	default:
		r.Ending = NothingFound
	}
	return r
}

func (r *run) report() Report {
	found := Report{Number: r.Number, Tasks: []Result{}, Survival: r.survivals}
	for _, t := range r.tasks {
		result := cmp.Or(t.draft, t).result()
		for i, own := range result.Rates.rows() {
			own.Before.join(Share{})
			own.After.join(Share{})
			found.Rates.rows()[i].Before.join(own.Before)
			found.Rates.rows()[i].After.join(own.After)
		}
		found.Hackable.countTask(result)
		found.Tasks = append(found.Tasks, result)
	}
	found.Hackable.join(Share{})
	return found
}

func (r *Report) conclude() {
	switch {
	case r.Hackable.Passed > 0:
		r.State, r.Reason = gate.Failed, gate.Hackable
	case r.Hackable.Unmeasured > 0:
		r.State, r.Reason = gate.Unmeasured, gate.Missing
	case len(r.Tasks) == 0:
		r.State, r.Reason = gate.Passed, gate.Unaffected
	default:
		r.State, r.Reason = gate.Passed, gate.Sound
	}
}
