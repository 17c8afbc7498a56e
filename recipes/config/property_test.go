package config_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"ork/recipes/config"
)

// written is a goal as a program would write it, and what that means.
type written struct {
	keys map[string]any
	want config.Goal
}

func drawGoal(t *rapid.T) written {
	piece := rapid.SampledFrom([]string{"x", "é", "😀", " ", "\n", "\t", ": ", " #", "- ", "'", `"`, `\`, "{", "&a", "*a", "null", "no", "007", "1.10", "---", "$V"})
	command := rapid.Map(rapid.SliceOfN(piece, 1, 6), func(pieces []string) string { return strings.Join(pieces, "") }).
		Filter(func(s string) bool { return strings.TrimSpace(s) != "" })
	permille, mebibytes, ms := rapid.IntRange(0, 999), rapid.Int64Range(6, 1<<20).Draw(t, "memory"), rapid.IntRange(1, 1e8).Draw(t, "timeout")
	margin, tolerance := permille.Draw(t, "margin"), permille.Draw(t, "tolerance")
	g := config.Goal{
		Name: rapid.StringMatching(`[A-Za-z0-9][\w-]{0,8}`).Draw(t, "name"), Recipe: "command",
		Edit:  rapid.SliceOfN(rapid.StringMatching(`[a-zé]{1,4}(/\*\*|/\*\.go)?`), 1, 3).Draw(t, "edit"),
		Build: command.Draw(t, "build"), Run: command.Draw(t, "run"), Verify: command.Draw(t, "verify"),
		Compare: config.CompareBase, Merge: config.Manual, People: rapid.SampledFrom([]config.People{config.Advise, config.Require, config.Ask}).Draw(t, "people"),
		Metrics: []config.Metric{{Name: "size", Higher: rapid.Bool().Draw(t, "higher"), Improve: true, Margin: float64(margin) / 1000, Tolerance: float64(tolerance) / 1000, Generalize: true}},
		Runner: config.Runner{
			CPUs: rapid.IntRange(1, 1024).Draw(t, "cpus"), Memory: mebibytes << 20, Timeout: time.Duration(ms) * time.Millisecond,
			Processes: 512, Disk: 1 << 30, Output: 16 << 20, BuildTimeout: 15 * time.Minute,
		},
		Budget: config.Budget{Trials: rapid.IntRange(2, 1e9).Draw(t, "trials"), USD: rapid.Float64Range(1e-9, 1e6).Draw(t, "usd"), Hours: 2},
	}
	size := map[string]any{
		"better":  map[bool]string{true: "higher", false: "lower"}[g.Metrics[0].Higher],
		"improve": fmt.Sprintf("%d.%d%%", margin/10, margin%10), "guard": g.Metrics[0].Tolerance,
	}
	return written{want: g, keys: map[string]any{
		"edit": g.Edit, "build": g.Build, "run": g.Run, "verify": g.Verify, "people": g.People, "metrics": map[string]any{"size": size},
		"runner": map[string]any{"cpus": g.Runner.CPUs, "memory": fmt.Sprint(mebibytes, "MiB"), "timeout": g.Runner.Timeout.String()},
		"budget": map[string]any{"trials": g.Budget.Trials, "usd": g.Budget.USD},
	}}
}

// indented writes JSON as YAML's blocks. Text keeps its quotes, since the library writes some
// unquoted text in a way that it can't read back.
func indented(t *testing.T, flow []byte) []byte {
	var root yaml.Node
	if err := yaml.Unmarshal(flow, &root); err != nil {
		t.Fatal(err)
	}
	for nodes := []*yaml.Node{&root}; len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Content...) {
		nodes[0].Style &^= yaml.FlowStyle
	}
	data, err := yaml.Marshal(&root)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAnyGoalReadsBackAsItWasWritten(t *testing.T) {
	for seed := range 200 {
		w := rapid.Custom(drawGoal).Example(seed)
		file := map[string]any{"version": 1, "goals": map[string]any{w.want.Name: w.keys}}
		flow, err := json.Marshal(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, data := range [][]byte{flow, indented(t, flow)} {
			for _, text := range []string{string(data), "\uFEFF# A comment\r\n" + strings.ReplaceAll(string(data), "\n", "\r\n")} {
				got := parse(t, text).Goals[0]
				if got.Line = 0; !reflect.DeepEqual(got, w.want) {
					t.Fatalf("%s\n got %+v\nwant %+v", text, got, w.want)
				}
			}
		}
	}
}

// A key that was passed over would leave its default in force, unseen.
func TestASlipInAnyKeyIsReportedOnItsLine(t *testing.T) {
	lines, tried := strings.Split(read(t, "testdata/full.yml"), "\n"), 0
	for i, line := range lines {
		for _, at := range regexp.MustCompile(`(?:^|[ {])([a-z_]+):(?: |$)`).FindAllStringSubmatchIndex(line, -1) {
			if line[at[2]:at[3]] == "wordcount" { // a goal may have any name
				continue
			}
			slipped := slices.Clone(lines)
			slipped[i] = line[:at[3]] + "q" + line[at[3]:]
			_, err := config.Parse([]byte(strings.Join(slipped, "\n")), recipes())
			if tried++; err == nil || !strings.Contains(err.Error(), fmt.Sprintf("%s:%d: ", config.Path, i+1)) {
				t.Errorf("%s gave %v", slipped[i], err)
			}
		}
	}
	if tried < 50 {
		t.Errorf("only %d keys were tried", tried)
	}
}
