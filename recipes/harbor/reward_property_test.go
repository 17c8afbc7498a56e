package harbor

import (
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"ork/recipes/plan"
	"ork/recipes/textfile"
)

const twoSteps = "[[steps]]\nname = 'a'\n[[steps]]\nname = 'b'"

func TestAnyRewardInRangeIsItsShareOfTheMost(t *testing.T) {
	single, paired := newSubject(t, "with: {max_reward: 10}", nil), newSubject(t, "with: {reward: [a, b], max_reward: 10}", nil)
	stepped := newSubject(t, "with: {max_reward: 10}", inSteps(twoSteps))
	text := func(n float64) graded { return graded{txt: strconv.FormatFloat(n, 'g', -1, 64) + "\n"} }
	for seed := range 100 {
		a, b := rapid.Float64Range(0, 10).Example(2*seed), rapid.Float64Range(0, 10).Example(2*seed+1)
		object, err := json.Marshal(map[string]float64{"a": a, "b": b, "other": rapid.Float64().Example(seed)})
		if err != nil {
			t.Fatal(err)
		}
		for form, c := range map[string]struct {
			plan.Reading
			want float64
		}{
			"text":  {single.read(t, text(a)), a / 10},
			"keys":  {paired.read(t, graded{json: string(object), txt: "10"}), (a + b) / 20},
			"steps": {stepped.read(t, text(a), text(b)), (a + b) / 20},
		} {
			if score, given := c.Values["score"]; !given || math.Abs(score-c.want) > 1e-12 {
				t.Fatalf("%v and %v as %s gave %+v", a, b, form, c.Reading)
			}
		}
		for _, outside := range []float64{-a - 1e-9, 10 + a + 1e-9} {
			if r := stepped.read(t, text(b), text(outside)); r.Fault != plan.VerifyFault {
				t.Fatalf("a step's reward of %v gave %+v", outside, r)
			}
		}
	}
}

// FuzzRewards has both steps of a task write the same files.
func FuzzRewards(f *testing.F) {
	for _, seed := range [][2]string{
		{"1\r\n", ""}, {"\xff\xfe1\x00", ""}, {"0_1", ""}, {"0x1p0", ""}, {"inf", ""}, {"1", "{"}, {"", `{"passed": true}`},
		{"", `{"reward": 0.5, "size": 1.7e308}`}, {"", `{"reward": 0, "size": 1, "reward": 1}`}, {"", `{"reward": 1, "size": 1, "wall": -1}`},
	} {
		f.Add(seed[0], seed[1])
	}
	subjects := []subject{newSubject(f, "", inSteps(twoSteps)), newSubject(f, "run: agent, metrics: {wall: {}, size: {better: lower}}", inSteps(twoSteps))}
	number := regexp.MustCompile(`^[-+]?[\d.]+([eE][-+]?\d+)?$`)
	f.Fuzz(func(t *testing.T, txt, object string) {
		files := graded{txt: txt, json: object}
		for _, s := range subjects {
			r := s.read(t, files, files)
			if r.Fault != plan.NoFault {
				if r.Fault != plan.VerifyFault || r.Values != nil || r.Detail == "" {
					t.Fatalf("a fault must be the verifier's, with a cause and no number: %+v", r)
				}
				continue
			}
			written, _ := textfile.Decode("", []byte(object))
			sound := jsontext.Value(strings.TrimSpace(string(written))).IsValid(jsontext.AllowInvalidUTF8(true))
			if object == "" {
				written, _ = textfile.Decode("", []byte(txt))
				sound = number.MatchString(strings.TrimSpace(string(written)))
			}
			// The ledger's JSON has no way to write a number that is not finite.
			_, err := json.Marshal(r.Values)
			if score, given := r.Values["score"]; !sound || err != nil || !given || score < 0 || score > 1 || r.Values["wall"] != 0 {
				t.Fatalf("got %v", r.Values)
			}
		}
	})
}
