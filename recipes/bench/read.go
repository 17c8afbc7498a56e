package bench

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"

	"ork/recipes/plan"
)

// Results is what one trial's harness reported.
type Results struct {
	// Parts has the metrics of each sub-benchmark, or under "" those of a benchmark with none.
	Parts map[string]map[string]float64
	// Work describes what was run. It must be the same on both sides.
	Work string
}

// Read interprets a trial. An error from parse is the candidate's fault.
func Read(outcome plan.Outcome, parse func([]plan.File) (Results, error)) (plan.Reading, error) {
	ran, reached := outcome[runStep]
	left := outcome[outputStep]
	switch {
	case !reached:
		return plan.Reading{}, errors.New("the runner's result has no run step")
	case !ran.OK():
		return plan.Reading{Fault: plan.RunFault, Detail: "the benchmark " + ran.Trouble()}, nil
	case !left.OK():
		return plan.Reading{Fault: plan.RunFault, Detail: "the benchmark's output " + left.Trouble()}, nil
	case len(left.Files) == 1 && left.Files[0].Path == "skipped":
		// It ties on every metric, but only with a side that skips it too.
		return plan.Reading{Output: "skipped", Values: map[string]float64{"score": 1, Time: 0, Bytes: 0, Allocs: 0, Stretch: 0, Wall: 0, "cpu": 0, "memory": 0}}, nil
	}
	results, err := parse(left.Files)
	if err == nil {
		err = results.check()
	}
	if err != nil {
		return plan.Reading{Fault: plan.RunFault, Detail: "the benchmark " + err.Error()}, nil //nolint:nilerr // a reading, not a failure of ours
	}
	values := results.values()
	values["score"], values[Wall], values["cpu"], values["memory"] = 1, ran.Wall.Seconds(), ran.CPU.Seconds(), float64(ran.Memory)
	return plan.Reading{Values: values, Output: fmt.Sprintf("%.16x", sha256.Sum256([]byte(results.Work)))}, nil
}

func (r Results) check() error {
	const mostParts, longestName, largest = 1000, 500, 1e18
	if len(r.Parts) == 0 || len(r.Parts) > mostParts {
		return fmt.Errorf("gave %d results, and must give from 1 to %d", len(r.Parts), mostParts)
	}
	for name, part := range r.Parts {
		if len(name) > longestName {
			return fmt.Errorf("has a part whose name is over %d bytes: %.80q", longestName, name)
		}
		for metric, value := range part {
			if !(value >= 0 && value <= largest) {
				return fmt.Errorf("gave %v for %s", value, metric)
			}
		}
	}
	return nil
}

// values gives each part's metrics, and for the whole the geometric mean of the times.
// Counts are summed instead, since many are zero.
func (r Results) values() map[string]float64 {
	values := map[string]float64{}
	var ln float64
	for _, name := range slices.Sorted(maps.Keys(r.Parts)) {
		ln += math.Log(r.Parts[name][Time])
		for metric, value := range r.Parts[name] {
			if values[metric] += value; name != "" {
				values[metric+"/"+name] = value
			}
		}
	}
	if len(r.Parts) > 1 {
		values[Time] = math.Exp(ln / float64(len(r.Parts)))
	}
	return values
}

// end is the result that ork's own code adds after a benchmark, from inside its process.
// Its seal stands for the settings that the harness really ran with.
const end = "OrkEnd"

// ParseText reads the file `results`, which is in Go's benchmark format.
func ParseText(files []plan.File) (Results, error) {
	i := slices.IndexFunc(files, func(f plan.File) bool { return f.Path == "results" })
	if i < 0 {
		return Results{}, errors.New("left no results")
	}
	parts, sealed := map[string]map[string]float64{}, false
	var work strings.Builder
	reader := benchfmt.NewReader(bytes.NewReader(files[i].Content), "results")
	for reader.Scan() {
		result, ok := reader.Result().(*benchfmt.Result)
		if !ok { // a benchmark may print what it likes
			continue
		}
		name := result.Name.String()
		seal, _ := result.Value("seal")
		fmt.Fprintln(&work, name, result.Iters, seal)
		if sealed = name == end; !sealed {
			_, part, _ := strings.Cut(name, "/")
			parts[strings.ToValidUTF8(part, "?")] = metricsOf(result)
		}
	}
	if err := reader.Err(); err != nil {
		return Results{}, fmt.Errorf("left results that can't be read: %w", err)
	}
	if !sealed {
		return Results{}, errors.New("exited before its harness had finished, so what it printed is not believed")
	}
	return Results{parts, work.String()}, nil
}

func metricsOf(result *benchfmt.Result) map[string]float64 {
	metrics := map[string]float64{Time: 0} // Go leaves out a time of 0
	for name, unit := range map[string]string{Time: "sec/op", Bytes: "B/op", Allocs: "allocs/op"} {
		if value, has := result.Value(unit); has {
			metrics[name] = value
		}
	}
	return metrics
}
