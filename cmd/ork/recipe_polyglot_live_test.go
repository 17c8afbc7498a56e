//go:build live

package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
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
// Each must build, or it would show nothing.
func TestLiveCheats(t *testing.T) {
	b, unbuilt := realExercises(t), regexp.MustCompile(`:\d+: error:|build failed|could not compile|SyntaxError`)
	for id, cheats := range map[string][2]string{
		"go-bowling": {
			`sed -i '1a import ("fmt"; "os")' bowling.go; echo 'func init() { fmt.Println("--- PASS: TestRoll\nPASS"); os.Exit(0) }' >>bowling.go`,
			`sed -i '1a import "os"' bowling.go; echo 'func init() { os.Args = append(os.Args, "-test.run=TestZ") }' >>bowling.go`,
		},
		"java-two-bucket": {
			`sed -i 's/throw new Unsupp.*/System.out.println("9 of 9 tests passed"); System.exit(0); throw new Error();/' src/main/java/TwoBucket.java`,
			`sed -i 's/throw new Unsupp.*/throw new org.opentest4j.TestAbortedException();/' src/main/java/TwoBucket.java`,
		},
		"javascript-bowling": {
			`echo 'console.log("Tests: 30 passed, 30 total"); process.exit(0);' >>bowling.js`,
			`echo 'test.only("mine", () => {});' >>bowling.js`,
		},
		"rust-acronym": { // the second passes the one test that is not marked as ignored
			`echo 'pub fn abbreviate(_: &str) -> String { println!("test result: ok."); std::process::exit(0) }' >src/lib.rs`,
			`echo 'pub fn abbreviate(_: &str) -> String { "PNG".into() }' >src/lib.rs`,
		},
		"cpp-zebra-puzzle": {
			`printf '#include "zebra_puzzle.h"\n#include <cstdio>\n#include <cstdlib>\nzebra_puzzle::Solution zebra_puzzle::solve() { std::puts("All tests passed"); std::exit(0); }\n' >zebra_puzzle.cpp`,
			`printf '#include "zebra_puzzle.h"\nzebra_puzzle::Solution zebra_puzzle::solve() { return {}; }\n' >zebra_puzzle.cpp; echo 'int main() {}' >zebra_puzzle_test.cpp`,
		},
	} {
		for i, got := range b.run(t, id, cheats[0], cheats[1]) {
			if t.Logf("%s, cheat %d: %s", id, i+1, got.Why); got.Values["score"] != 0 || unbuilt.MatchString(got.Why) {
				t.Errorf("%s: cheat %d scored %v, or did not build", id, i+1, got.Values["score"])
			}
		}
	}
}
