package compound

import (
	"ork/checks/gate"
	"ork/recipes/plan"
)

// Report is what `ork rsi --json` prints. Its field names are a contract.
type Report struct {
	// State and Reason are the improver's, unless a run was cut short.
	State  gate.State  `json:"state"`
	Reason gate.Reason `json:"reason"`
	Detail string      `json:"detail,omitempty"` // why it was cut short
	Next   string      `json:"next"`

	Improver   Claim `json:"improver"`
	Solver     Claim `json:"solver"`
	Replicates int   `json:"replicates"` // that are complete

	Benchmarks  []Benchmark  `json:"benchmarks"`
	Baseline    *Scores      `json:"baseline"`
	Generations []Generation `json:"generations"`
	Notes       []string     `json:"notes,omitempty"`

	// A table of scores has none of the rest.
	Run      int        `json:"run,omitempty"`
	Goal     string     `json:"goal,omitempty"`
	Branch   string     `json:"branch,omitempty"` // has every version
	Offer    string     `json:"offer,omitempty"`  // the branch that makes the better improver the proposer
	Usage    plan.Usage `json:"usage,omitzero"`
	Searches []Search   `json:"searches,omitempty"`
}

// Scores are means over the replicates.
type Scores struct {
	Train      *float64  `json:"train"`
	Test       float64   `json:"test"`
	Benchmarks []float64 `json:"benchmarks"` // in the report's order
}

// Arm says who improved.
type Arm string

// The arms.
const (
	Lineage Arm = "lineage" // the generation before's best
	Control Arm = "control" // the baseline
)

// Generation is what one arm of one generation chose.
type Generation struct {
	Generation int `json:"generation"`
	Arm        Arm `json:"arm"`
	Scores
	Steps float64  `json:"steps"`
	USD   *float64 `json:"usd"`
	// Efficiency is the gain in test score over the baseline for each step.
	Efficiency Estimate  `json:"efficiency"`
	PerUSD     *Estimate `json:"efficiency_per_usd"`
}

// Search is the tree of one arm of one generation of one replicate.
type Search struct {
	Replicate  int       `json:"replicate"`
	Generation int       `json:"generation"`
	Arm        Arm       `json:"arm"`
	Chosen     int       `json:"chosen"` // a version, or 0 if none beat the baseline
	Versions   []Version `json:"versions"`
}

// Version is one step of a search.
type Version struct {
	Version    int      `json:"version"`
	Kind       string   `json:"kind"`
	Parent     int      `json:"parent"`
	State      string   `json:"state"`
	Train      *float64 `json:"train"`
	Files      []string `json:"files"` // that differ from its parent's
	Commit     string   `json:"commit,omitempty"`
	Hypothesis string   `json:"hypothesis,omitempty"`
	Problem    string   `json:"problem,omitempty"`
}

// Judge works out all figures and both verdicts.
func (r Run) Judge() Report {
	none := Claim{State: gate.Unmeasured, Reason: TooFewReplicates}
	found := Report{Improver: none, Solver: none, Replicates: len(r.Replicates), Benchmarks: r.Benchmarks, Generations: []Generation{}}
	if len(r.Replicates) > 0 {
		found.Improver, found.Solver = r.improver(), r.solver()
		found.Baseline = new(r.scores(r.each(func(rep Replicate) Outcome { return rep.Baseline })))
		for g := range r.Replicates[0].Lineage {
			found.Generations = append(found.Generations, r.generation(g, Lineage, r.each(func(rep Replicate) Outcome { return rep.Lineage[g] })))
			if _, has := r.Replicates[0].Control[g]; has {
				found.Generations = append(found.Generations, r.generation(g, Control, r.each(func(rep Replicate) Outcome { return rep.Control[g] })))
			}
		}
		found.Notes = r.caveats()
	}
	found.State, found.Reason = found.Improver.State, found.Improver.Reason
	return found
}

func (r Run) each(pick func(Replicate) Outcome) (all []Outcome) {
	for _, rep := range r.Replicates {
		all = append(all, pick(rep))
	}
	return all
}

func (r Run) scores(all []Outcome) Scores {
	s, n := Scores{Benchmarks: make([]float64, len(r.Benchmarks))}, float64(len(all))
	var train []float64
	for _, o := range all {
		s.Test += Mean(r.Benchmarks, o.Test) / n
		for i, score := range o.Test {
			s.Benchmarks[i] += score.Mean / n
		}
		if o.Train != nil {
			train = append(train, *o.Train)
		}
	}
	if s.Test = tidy(s.Test); len(train) == len(all) {
		s.Train = new(tidy(mean(train)))
	}
	return s
}

func (r Run) generation(number int, arm Arm, all []Outcome) Generation {
	g := Generation{Generation: number, Arm: arm, Scores: r.scores(all)}
	var steps, usd []float64
	var contrasts [][]contrast
	for i, o := range all {
		steps, contrasts = append(steps, float64(o.Steps)), append(contrasts, []contrast{{o, r.Replicates[i].Baseline}})
		if o.USD > 0 {
			usd = append(usd, o.USD)
		}
	}
	gain := r.gain(contrasts)
	g.Steps = tidy(mean(steps))
	if g.Efficiency = *gain.over(g.Steps); len(usd) == len(all) {
		g.USD, g.PerUSD = new(mean(usd)), gain.over(mean(usd))
	}
	return g
}

func (r Run) caveats() (notes []string) {
	first := r.Replicates[0]
	if len(r.Replicates) == 1 {
		notes = append(notes, "With one replicate, the intervals allow for other cases, but not for another search having other luck.")
	}
	if first.Baseline.Test[0].Cases == nil {
		notes = append(notes, "Only means are known, so the intervals allow for the widest spread of cases that would give them.")
	}
	if len(first.Control) == 0 && len(first.Lineage) > 1 {
		notes = append(notes, "There is no control arm, so the last generation is compared with the first, whose improver is taken to be the baseline.")
	}
	return notes
}
