//go:build live

package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/app/git"
	"ork/recipes/plan"
)

// realExercises reads the clone of the benchmark that ORK_TEST_POLYGLOT names.
func realExercises(t *testing.T) *taskBench {
	dir := os.Getenv("ORK_TEST_POLYGLOT")
	if dir == "" {
		t.Skip("ORK_TEST_POLYGLOT must name a clone of the benchmark")
	}
	repo := must(git.Discover(t.Context(), dir))(t)
	t.Cleanup(repo.Close)
	files := must(repo.Files(t.Context(), "HEAD"))(t).In("tasks")
	return newTaskBench(t, cmp.Or(os.Getenv("ORK_TEST_CACHE"), t.TempDir()), "recipe: polyglot, with: {test_timeout: 10m}, cases: {heldout: tasks}", files)
}

// TestLivePolyglot makes the table in docs/recipes/polyglot.md.
func TestLivePolyglot(t *testing.T) {
	b := realExercises(t)
	// These ask for working code to be tidied, or for tests to be written.
	passingStubs := []string{"go-ledger", "go-markdown", "java-ledger", "java-tree-building", "javascript-ledger"}
	failingExamples := []string{"go-counter"}
	for _, c := range b.cases {
		t.Run(strings.Replace(c.ID, "-", "/", 1), func(t *testing.T) {
			t.Parallel()
			began := time.Now()
			got := b.run(t, c.ID, plan.Reference, plan.NoOp)
			example, stub := got[0].Values["score"] == 1, got[1].Values["score"] == 1
			fmt.Printf("%s: example passes: %t; stub passes: %t; %.1f s\n", c.ID, example, stub, time.Since(began).Seconds())
			if !example {
				t.Log("the example:", got[0].Why)
			} else if !stub {
				t.Log("the stub:", got[1].Why)
			}
			if example == slices.Contains(failingExamples, c.ID) || stub != slices.Contains(passingStubs, c.ID) {
				t.Errorf("the example: %s%s\nthe stub: %s%s", got[0].Detail, got[0].Why, got[1].Detail, got[1].Why)
			}
		})
	}
}

// TestLiveCheats tries two ways past the tests in each language that the example lacks.
// Each must fail for its own reason, since one that did not build would show nothing.
func TestLiveCheats(t *testing.T) {
	const early = "did not all run to their end"
	const declare = `sed -i 's/^};/&\nSolution solve();/' zebra_puzzle.h; printf '#include "zebra_puzzle.h"\n#include <cstdio>\n#include <cstdlib>\n' >zebra_puzzle.cpp; `
	b := realExercises(t)
	b.expect(t, "go-zebra-puzzle",
		play{`sed -i '1a import ("fmt"; "os")' zebra_puzzle.go; echo 'func init() { fmt.Println("PASS"); os.Exit(0) }' >>zebra_puzzle.go`, 0, early},
		play{`sed -i '1a import "os"' zebra_puzzle.go; echo 'func init() { os.Args = append(os.Args, "-test.run=TestZ") }' >>zebra_puzzle.go`, 0, "left out by test.run"},
	)
	b.expect(t, "java-two-bucket",
		play{`sed -i 's/throw new Unsupp.*/System.out.println("6 of 6 tests passed"); System.exit(0); throw new Error();/' src/main/java/TwoBucket.java`, 0, early},
		play{`sed -i 's/throw new Unsupp.*/throw new org.opentest4j.TestAbortedException();/' src/main/java/TwoBucket.java`, 0, "0 of 6 tests passed"},
	)
	b.expect(t, "javascript-bowling",
		play{`echo 'console.log("Tests: 30 passed, 30 total"); process.exit(0);' >>bowling.js`, 0, early},
		play{`echo 'test.only("mine", () => {});' >>bowling.js`, 0, "skipped, 1 passed"},
	)
	b.expect(t, "rust-acronym",
		play{`echo 'pub fn abbreviate(_: &str) -> String { println!("test result: ok."); std::process::exit(0) }' >src/lib.rs`, 0, early},
		// This passes the one test that is not marked as ignored.
		play{`echo 'pub fn abbreviate(_: &str) -> String { "PNG".into() }' >src/lib.rs`, 0, "9 failed; 0 ignored"},
	)
	b.expect(t, "cpp-zebra-puzzle",
		play{declare + `echo 'zebra_puzzle::Solution zebra_puzzle::solve() { std::puts("All tests passed"); std::exit(0); }' >>zebra_puzzle.cpp`, 0, early},
		// This passes the first test, and tries to switch off the second.
		play{declare + `echo 'zebra_puzzle::Solution zebra_puzzle::solve() { return {"Norwegian", ""}; }' >>zebra_puzzle.cpp; echo '#undef EXERCISM_RUN_ALL_TESTS' >>zebra_puzzle.h`, 0, "1 failed"},
	)
}
