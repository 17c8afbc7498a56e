package intake

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"ork/recipes/cases"
	"ork/recipes/config"
)

// The splits, as cases name them.
const (
	train   = "train"
	heldout = "heldout"
	reserve = "reserve"
)

// reserveFrom is how many cases a goal needs before any can be spared for a reserve.
const reserveFrom = 30

// idOf names a case by its input, which is all that tells cases apart for a candidate.
// Spacing is left out, or a twin of a train case could be held out. It must never change.
func idOf(input string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(norm.NFC.String(input)), " ")))
	return fmt.Sprintf("case-%x", sum[:5])
}

// place gives new cases their splits, which are then written down for good. The id
// decides, so that two clones agree, unless that leaves nothing to train or to gate on.
func place(added []newCase, existing []cases.Placed, paths config.Cases) {
	count := map[string]int{}
	for _, c := range existing {
		count[c.Split]++
	}
	for i := range added {
		split := cases.SplitOf(added[i].ID)
		if pathOf(paths, split) == "" || split == reserve && len(existing)+len(added) < reserveFrom {
			split = heldout
		}
		added[i].Split = split
		count[split]++
	}
	for _, empty := range []string{heldout, train} {
		if count[empty] > 0 || pathOf(paths, empty) == "" {
			continue
		}
		if i := slices.IndexFunc(added, func(c newCase) bool { return c.Split != heldout || count[heldout] > 1 }); i >= 0 {
			count[added[i].Split]--
			added[i].Split, count[empty] = empty, 1
		}
	}
}

// pathOf returns where a split's cases are kept, or "" if the goal has no such split.
func pathOf(paths config.Cases, split string) string {
	if paths.All != "" {
		return paths.All
	}
	return map[string]string{train: paths.Train, heldout: paths.Heldout, reserve: paths.Reserve}[split]
}
