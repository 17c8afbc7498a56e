package rsi

import (
	"fmt"
	"strings"
	"testing"

	"ork/checks/gate"
)

const header = "generation,benchmark,score,cases,steps\n"

func TestATablesMistakesAreNamed(t *testing.T) {
	const base = header + "baseline,a,0.5,10,\n"
	for text, want := range map[string]string{
		header:                                "no scores",
		"a,b\n1,2\n":                          "generation",
		header + "0,a,0.5,10,3\n":             "no row for the baseline",
		base:                                  "no row for generation 0",
		base + "1,a,0.5,10,3\n":               "no row for generation 0",
		base + "0,a,49.1,10,3\n":              "t.csv:3: `score` is \"49.1\"",
		base + "0,a,NaN,10,3\n":               "`score` is",
		base + "0,a,,10,3\n":                  "`score` is missing",
		base + "0,a,0.5,10,0\n":               "`steps` is",
		base + "first,a,0.5,10,3\n":           "`generation` is",
		header + "base,a,0.5,10,\n":           "`generation` is",
		base + "0,a,0.5,11,3\n":               "other `cases`",
		base + "0,b,0.5,10,3\n":               "no score on",
		base + "0,a,1,10,3\n0,a,1,10,3\n":     "a second score",
		base + "0,a,1,10,3\n0,b,0.5,10,4\n":   "other `steps`",
		header[:38] + ",arm\n0,a,1,1,1,other": "`arm` is",
	} {
		if _, err := ReadTable("t.csv", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", text, err, want)
		}
	}
}

func TestATableWithReplicatesAndAControlCanPass(t *testing.T) {
	text := "Replicate;Arm;Generation;Benchmark;Score;Cases;Steps;USD;Weight\r\n;;Baseline;a;40%;100;;;3\r\n;;Baseline;b;0,4;100;;;1\r\n"
	for i := range 7 {
		for _, row := range []string{"seed%d;;0;%s;0,7;100;2;10;%d", "seed%d;;1;%s;0,7;100;2;10;%d", "seed%d;control;1;%s;0,5;100;2;10;%d"} {
			text += fmt.Sprintf(row+"\r\n", i, "a", 3) + fmt.Sprintf(row+"\r\n", i, "b", 1)
		}
	}
	run, err := ReadTable("t.csv", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	found := run.Judge()
	if found.State != gate.Passed || found.Solver.State != gate.Passed || found.Improver.Effect.Value != 0.1 || found.Generations[0].PerUSD.Value != 0.03 || found.Replicates != 7 {
		t.Error(found.Text())
	}
}
