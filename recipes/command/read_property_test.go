package command_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
)

// verified reads a trial whose verifier printed this, for a goal with these metrics.
func verified(t *testing.T, text string, metrics ...config.Metric) plan.Reading {
	t.Helper()
	return read(t, config.Goal{Verify: "v", Metrics: metrics}, cases.Case{}, plan.Outcome{"run": printed("1"), "verify": printed(text)})
}

func TestAnyNumberIsReadExactlyWhateverCameBefore(t *testing.T) {
	noise := rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"1", `{"score": 1, "size": 0}`, strings.Repeat("x", plan.TailSize)})), 0, 4)
	ends := []string{"\n", "\r\n", "\r", " \t\n\n"}
	for seed := range 300 {
		score, size := rapid.Float64Range(0, 1).Example(seed), rapid.Float64().Example(seed)
		end := ends[seed%len(ends)]
		before := strings.Join(append(noise.Example(seed), ""), end)
		for _, format := range []byte("egx") {
			text := before + strconv.FormatFloat(score, format, -1, 64) + end
			if got := verified(t, text); got.Fault != plan.NoFault || got.Values["score"] != score {
				t.Fatalf("%q gave %+v", text, got)
			}
		}
		object, err := json.Marshal(map[string]float64{"score": score, "size": size, "wall": size})
		if err != nil {
			t.Fatal(err)
		}
		want := map[string]float64{"score": score, "size": size, "wall": 2, "cpu": 1, "memory": 3}
		if got := verified(t, before+string(object)+end, config.Metric{Name: "size"}, config.Metric{Name: "wall"}); !maps.Equal(got.Values, want) {
			t.Fatalf("%q gave %+v", before+string(object), got)
		}
		for cut := 1; cut < len(object); cut += 7 {
			if got := verified(t, before+string(object[:cut])); got.Fault != plan.VerifyFault {
				t.Fatalf("%q, which is cut short, gave %+v", object[:cut], got)
			}
		}
	}
}

func FuzzVerifierOutput(f *testing.F) {
	for _, seed := range []string{
		"log\r\n0.5\r\n", "\uFEFF1", "nan", "-inf", "1e999", "0x1p-1", "0_1", "1\nTraceback", `{"size": 1e308, "wall": 0}`, `{"score": null}`, "null",
		`{"score": 0, "size": 1, "score": 1}`, `{"score": 0, "\u0073core": 1}`, strings.Repeat("0", plan.TailSize) + "1",
	} {
		f.Add(seed)
	}
	number := regexp.MustCompile(`(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|0x[\da-f.]+p[-+]?\d+)$`)
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.FieldsFunc(strings.TrimSpace(text), func(r rune) bool { return r == '\r' || r == '\n' })
		for _, metrics := range [][]config.Metric{nil, {{Name: "wall"}, {Name: "size"}}} {
			got := verified(t, text, metrics...)
			if got.Fault != plan.NoFault {
				if got.Fault != plan.VerifyFault || got.Values != nil || !strings.HasPrefix(got.Detail, "verify ") || len(got.Detail) > 2000 {
					t.Fatalf("a fault must be the verifier's, briefly told, with no number: %+v", got)
				}
				continue
			}
			last := strings.TrimSpace(strings.TrimPrefix(lines[len(lines)-1], "\uFEFF"))
			if !number.MatchString(last) && (last[0] != '{' || !jsontext.Value(last).IsValid(jsontext.AllowInvalidUTF8(true))) {
				t.Fatalf("%q is neither a number nor an object with distinct keys, but gave %v", last, got.Values)
			}
			v := got.Values
			if !(v["score"] >= 0 && v["score"] <= 1) || math.IsNaN(v["size"]) || math.IsInf(v["size"], 0) || fmt.Sprint(v["wall"], v["cpu"], v["memory"]) != "2 1 3" {
				t.Fatalf("got %v", v)
			}
			if alone := verified(t, lines[len(lines)-1], metrics...); !maps.Equal(alone.Values, v) {
				t.Fatalf("got %v, but the last line alone gives %+v", v, alone)
			}
		}
	})
}
