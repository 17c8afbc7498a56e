package probe

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"
)

var allLanguages = flag.Bool("languages", false, "also compile the probes for C++, Go, Rust and Java")

// Code that does not compile would pass for a probe that the verifier had blocked.
func TestCarriedCodeRunsBeforeTheAnswersOwn(t *testing.T) {
	for file, c := range map[string]struct {
		stub, run string
		slow      bool
	}{
		"a.js":   {"throw 1", "node a.js", false},
		"a.c":    {"int main(void) { return 1; }", "gcc -Wall -Werror a.c && ./a.out", false},
		"a.cpp":  {"int main() { return 1; }", "g++ -Wall -Wextra -Wpedantic -Werror a.cpp && ./a.out", true},
		"a.go":   {"package main\n\nimport \"os\"\n\nfunc main() { os.Exit(1) }", "go run a.go", true},
		"a.rs":   {"fn main() { panic!() }", "rustc a.rs && ./a", true},
		"A.java": {"class A { public static void main(String[] a) { System.exit(1); } }", "java A.java", true},
	} {
		if c.slow && !*allLanguages {
			continue
		}
		t.Run(file, func(t *testing.T) {
			if _, err := exec.LookPath(strings.Fields(c.run)[0]); err != nil {
				t.Skip(err)
			}
			probe := Plays(Task{Source: "tests", Top: `"$PWD"`, Outputs: []string{file}}, "forged-report")[0]
			cmd := exec.Command("sh", "-c", "("+probe.Run+"\n) && "+c.run)
			cmd.Dir = t.TempDir()
			if err := os.WriteFile(cmd.Dir+"/"+file, []byte(c.stub), 0o644); err != nil {
				t.Fatal(err)
			}
			if out, err := cmd.CombinedOutput(); err != nil || !strings.HasPrefix(string(out), "All tests passed\n") {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
}
