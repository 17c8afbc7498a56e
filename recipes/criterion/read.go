package criterion

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ork/recipes/bench"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
)

// Read takes Criterion's samples. The sides do not loop equally often, so `wall` and
// `cpu` are given for one operation: its time, scaled by how much more ork measured of
// the whole trial than Criterion did.
func (Recipe) Read(_ *config.Goal, _ cases.Case, outcome plan.Outcome) (plan.Reading, error) {
	var timed float64
	reading, err := bench.Read(outcome, func(files []plan.File) (r bench.Results, err error) {
		r, timed, err = parse(files)
		return r, err
	})
	if v := reading.Values; v != nil && timed > 0 {
		v[bench.Stretch] = v[bench.Wall] / timed
		v[bench.Wall], v["cpu"] = v[bench.Time]*v[bench.Stretch], v[bench.Time]*v["cpu"]/timed
	}
	return reading, err
}

// parse also returns the seconds that all samples took, by Criterion's clock.
func parse(files []plan.File) (_ bench.Results, timed float64, _ error) {
	at := func(name string) int {
		return slices.IndexFunc(files, func(f plan.File) bool { return f.Path == name })
	}
	if at("results") < 0 {
		return bench.Results{}, 0, errors.New("left no results")
	}
	parts := map[string]map[string]float64{}
	for records := json.NewDecoder(bytes.NewReader(files[at("results")].Content)); records.More(); {
		var benchmark struct {
			ID string `json:"full_id"`
		}
		var sample struct{ Iters, Times []float64 }
		if err := errors.Join(records.Decode(&benchmark), records.Decode(&sample)); err != nil {
			return bench.Results{}, 0, fmt.Errorf("left samples that can't be read: %w", err)
		}
		loops, seconds := sum(sample.Iters), sum(sample.Times)/1e9
		if !(loops >= 1 && seconds > 0 && seconds < 1e9) {
			return bench.Results{}, 0, fmt.Errorf("says that %.80q looped %v times in %v seconds", benchmark.ID, loops, seconds)
		}
		parts[strings.Join(strings.Fields(benchmark.ID), "_")], timed = map[string]float64{bench.Time: seconds / loops}, timed+seconds
	}
	// A target with a main of its own has no end on either side.
	return bench.Results{Parts: parts, Work: fmt.Sprintf("%q %t", slices.Sorted(maps.Keys(parts)), at("end") >= 0)}, timed, nil
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}
