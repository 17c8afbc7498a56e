//go:build live

package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"ork/recipes/plan"
	"ork/recipes/tree"
)

// TestLiveDS1000 holds each problem of a file to its reference and to a no-op.
func TestLiveDS1000(t *testing.T) {
	file := os.Getenv("ORK_TEST_DS1000")
	if file == "" {
		t.Skip("ORK_TEST_DS1000 must name a file of problems")
	}
	goal := fmt.Sprintf("recipe: ds1000, with: {packages: [%s]}, cases: {heldout: problems}", os.Getenv("ORK_TEST_PACKAGES"))
	b := newTaskBench(t, cmp.Or(os.Getenv("ORK_TEST_CACHE"), removable(t)), goal, tree.New(tree.Text("problems", must(os.ReadFile(file))(t))))
	t.Logf("%d problems load", len(b.cases))
	for _, c := range b.cases {
		t.Run(strings.Replace(c.ID, "-", "/", 1), func(t *testing.T) {
			if got := b.run(t, c.ID, plan.Reference, plan.NoOp); got[0].Values["score"] != 1 || got[1].Values["score"] != 0 {
				t.Errorf("the reference scored %v: %s\nthe no-op scored %v", got[0].Values["score"], got[0].Why, got[1].Values["score"])
			}
		})
	}
}
