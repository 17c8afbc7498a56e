package command_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ork/recipes/command"
	"ork/recipes/config"
)

func TestDamagesDoWhatTheySay(t *testing.T) {
	goal := &config.Goal{
		// It has quotes, a comment and an exit, any of which could undo a wrapper.
		Run:     `tr 'a-z' "A-Z" | tee -a log "$ORK_OUTPUT/an answer"; exit 0 # done`,
		Compare: config.CompareBase, Runner: config.Runner{Memory: 1 << 30},
		Metrics: []config.Metric{{Name: "wall", Tolerance: 0.5}, {Name: "memory"}, {Name: "size"}},
	}
	type effect struct{ printed, written, log string }
	want := map[string]effect{
		"replaces all that it prints and writes with nonsense": {"zqx\n", "zqx\n", "HI\n"},
		"does its work 3 times":                                {"HI\n", "HI\n", "HI\nHI\nHI\n"},
		"first fills 20 MiB of memory":                         {"HI\n", "HI\n", "HI\n"},
	}
	damages := command.Recipe{}.Degrade(goal, nil, 10<<20)
	if len(damages) != len(want) {
		t.Fatalf("got %+v", damages)
	}
	for _, damage := range damages {
		dir, out := t.TempDir(), t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "input"), []byte("hi\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("sh", "-c", damage.Run)
		cmd.Dir, cmd.Stdin, cmd.Env = dir, strings.NewReader("hi\n"), append(os.Environ(), "ORK_INPUT=input", "ORK_OUTPUT="+out)
		printed, err := cmd.Output()
		written, _ := os.ReadFile(filepath.Join(out, "an answer"))
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		if got := (effect{string(printed), string(written), string(log)}); err != nil || got != want[damage.How] {
			t.Errorf("one that %s gave %q, %v", damage.How, got, err)
		}
	}
}

func TestAnswersThatNothingReadsAreLeftAlone(t *testing.T) {
	if damages := (command.Recipe{}).Degrade(&config.Goal{Run: "true", Compare: config.CompareNone}, nil, 0); len(damages) > 0 {
		t.Errorf("got %+v", damages)
	}
}
