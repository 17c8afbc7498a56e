package rsi

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"ork/checks/compound"
	"ork/checks/gate"
	"ork/recipes/cases"
	"ork/recipes/textfile"
)

// The limits on a table of scores.
const (
	mostReplicates  = 1000
	mostGenerations = 100
	mostBenchmarks  = 1000
)

// baselineRow stands for the baseline among a table's generations.
const baselineRow = -1

// place names one harness of a table.
type place struct {
	replicate  string
	generation int
	arm        compound.Arm
}

func (p place) String() string {
	name := fmt.Sprint("generation ", p.generation)
	if p.generation == baselineRow {
		name = "the baseline"
	} else if p.arm == compound.Control {
		name = "the control of " + name
	}
	if p.replicate != "" {
		name += " in replicate " + textfile.Quote(p.replicate)
	}
	return name
}

// entry is all the rows of one place.
type entry struct {
	scores map[string]float64
	steps  int
	usd    float64
}

type table struct {
	file       string
	mistakes   textfile.Mistakes
	benchmarks []compound.Benchmark
	replicates []string // in the order in which they were run
	entries    map[place]*entry
}

// ReadTable reads test scores that were had elsewhere: a row for each benchmark of each
// generation, and of the baseline.
func ReadTable(name string, r io.Reader) (compound.Run, error) {
	const columns = "generation, benchmark, score, cases and steps"
	rows, err := cases.Rows(name, r, cases.Header{
		Is:    func(have []string) bool { return slices.Contains(have, "generation") },
		Needs: "`generation`", Fix: "begin with a row that names the columns " + columns,
	})
	if err != nil {
		return compound.Run{}, err
	}
	t := &table{file: name, entries: map[place]*entry{}}
	for _, row := range rows {
		t.add(row)
	}
	if t.mistakes.Len() == 0 && len(rows) == 0 {
		t.refuse(0, "the table has no scores", "give it a row for each benchmark of each generation, with "+columns)
	}
	if err := t.mistakes.Err(); err != nil {
		return compound.Run{}, err
	}
	run := t.assemble()
	return run, t.mistakes.Err()
}

func (t *table) refuse(line int, problem, fix string) {
	t.mistakes.Add(&textfile.Error{File: t.file, Line: line, Problem: problem, Fix: fix})
}

// row reads one row's cells. It goes on after a mistake, so that all are reported at once.
type row struct {
	*table
	line  int
	cells map[string]string
}

// number reads a cell, with a decimal comma as some spreadsheets write it. An empty one
// is 0 unless it is required.
func (r row) number(column string, required bool, fits func(float64) bool, want string) float64 {
	text := r.cells[column]
	if text == "" && !required {
		return 0
	}
	digits, percent := strings.CutSuffix(text, "%")
	if column == "score" || column == "weight" || column == "usd" {
		digits = strings.Replace(digits, ",", ".", 1)
	}
	x, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if percent {
		x /= 100
	}
	if err != nil || !fits(x) {
		r.refuse(r.line, fmt.Sprintf("`%s` is %s, but must be %s", column, cmp.Or(map[bool]string{true: "missing"}[text == ""], textfile.Quote(text)), want), "correct it")
	}
	return x
}

func whole(least, most float64) func(float64) bool {
	return func(x float64) bool { return x == math.Trunc(x) && x >= least && x <= most }
}

func (t *table) add(given cases.Row) {
	r, before := row{t, given.Line, map[string]string{}}, t.mistakes.Len()
	for _, c := range given.Cells {
		r.cells[c.Column] = strings.TrimSpace(c.Text)
	}
	at := place{r.cells["replicate"], baselineRow, cmp.Or(compound.Arm(strings.ToLower(r.cells["arm"])), compound.Lineage)}
	if at.arm != compound.Lineage && at.arm != compound.Control {
		t.refuse(r.line, "`arm` is "+textfile.Quote(r.cells["arm"]), "write `lineage` or `control`, or leave it empty")
	}
	e := entry{scores: map[string]float64{}}
	if strings.EqualFold(r.cells["generation"], "baseline") {
		at.arm = compound.Lineage
	} else {
		at.generation = int(r.number("generation", true, whole(0, mostGenerations-1), fmt.Sprint("`baseline` or a whole number from 0 to ", mostGenerations-1)))
		if t.mistakes.Len() > before { // it may be the baseline, which has no steps
			return
		}
		e.steps = int(r.number("steps", true, whole(1, 1e9), "a whole number above 0"))
		e.usd = r.number("usd", false, func(x float64) bool { return x == 0 || x >= 1e-6 && x < 1e12 }, "the dollars that the generation's search cost")
	}
	score := r.number("score", true, func(x float64) bool { return x >= 0 && x <= 1 }, "from 0 to 1, or a percentage with its sign")
	b := compound.Benchmark{
		Name:   r.cells["benchmark"],
		Cases:  int(r.number("cases", true, whole(1, 1e9), "a whole number above 0")),
		Weight: cmp.Or(r.number("weight", false, func(x float64) bool { return x >= 1e-6 && x < 1e12 }, "above 0"), 1),
	}
	if b.Name == "" {
		t.refuse(r.line, "`benchmark` is missing", "name the benchmark that the score is on")
	}
	if t.mistakes.Len() == before {
		r.enter(at, e, b, score)
	}
}

func (r row) enter(at place, e entry, b compound.Benchmark, score float64) {
	switch i := slices.IndexFunc(r.benchmarks, func(known compound.Benchmark) bool { return known.Name == b.Name }); {
	case i < 0 && len(r.benchmarks) == mostBenchmarks, !slices.Contains(r.replicates, at.replicate) && len(r.replicates) == mostReplicates:
		r.refuse(r.line, fmt.Sprintf("the table is over the limit of %d benchmarks or %d replicates", mostBenchmarks, mostReplicates), "give one row for a whole benchmark, and not for each case")
		return
	case i < 0:
		r.benchmarks = append(r.benchmarks, b)
	case r.benchmarks[i] != b:
		r.refuse(r.line, textfile.Quote(b.Name)+" has other `cases` or another `weight` than in an earlier row", "score every harness on the same cases")
	}
	if !slices.Contains(r.replicates, at.replicate) {
		r.replicates = append(r.replicates, at.replicate)
	}
	known := cmp.Or(r.entries[at], &e)
	if _, twice := known.scores[b.Name]; twice {
		r.refuse(r.line, fmt.Sprintf("%s has a second score on %s", at, textfile.Quote(b.Name)), "remove one, or tell them apart in a column `replicate`")
	} else if known.steps != e.steps || known.usd != e.usd {
		r.refuse(r.line, fmt.Sprintf("%s has other `steps` or `usd` than in an earlier row", at), "give each of its rows the figure for the whole generation")
	}
	r.entries[at], known.scores[b.Name] = known, score
}

// assemble refuses a table with a gap, since a mean over other benchmarks is another score.
func (t *table) assemble() compound.Run {
	generations, controls := 1, map[int]bool{}
	for at := range t.entries {
		if generations = max(generations, at.generation+1); at.arm == compound.Control {
			controls[at.generation] = true
		}
	}
	run := compound.Run{Benchmarks: t.benchmarks, Bar: gate.Bar(1, 0)}
	for _, name := range t.replicates {
		base := place{name, baselineRow, compound.Lineage}
		if shared := (place{"", baselineRow, compound.Lineage}); t.entries[base] == nil && t.entries[shared] != nil {
			base = shared
		} else if name == "" && len(t.replicates) > 1 && t.entries[place{"", 0, compound.Lineage}] == nil {
			continue // it has only the baseline that the others share
		}
		rep := compound.Replicate{Baseline: t.outcome(base), Control: map[int]compound.Outcome{}}
		for g := range generations {
			rep.Lineage = append(rep.Lineage, t.outcome(place{name, g, compound.Lineage}))
		}
		for _, g := range slices.Sorted(maps.Keys(controls)) {
			rep.Control[g] = t.outcome(place{name, g, compound.Control})
		}
		if run.Replicates = append(run.Replicates, rep); t.mistakes.Len() > 0 {
			break
		}
	}
	return run
}

func (t *table) outcome(at place) (o compound.Outcome) {
	e := t.entries[at]
	if e == nil {
		t.refuse(0, fmt.Sprintf("the table has no row for %s", at), "add its scores")
		return o
	}
	for _, b := range t.benchmarks {
		score, has := e.scores[b.Name]
		if o.Test = append(o.Test, compound.Score{Mean: score}); !has {
			t.refuse(0, fmt.Sprintf("%s has no score on %s", at, textfile.Quote(b.Name)), "add it, or leave that benchmark out of every generation")
			break
		}
	}
	o.Steps, o.USD = e.steps, e.usd
	return o
}
