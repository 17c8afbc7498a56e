package improve

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"ork/app/forge"
	"ork/app/review"
)

// RequestFor says what a pull request is held to. A branch's name alone counts
// for nothing, since anyone can push any name: the host must attest that ork
// opened it. Even then the name only makes the terms stricter. What ork merges
// or closes is what its ledger names.
func RequestFor(pull forge.Pull) review.Request {
	req := review.Request{Pull: pull, Staged: IntoBest(pull)}
	if parts := strings.Split(pull.Branch, "/"); pull.Ours && len(parts) == 3 && parts[0] == "ork" && !strings.HasPrefix(parts[2], revertPrefix) {
		req.Goal, req.RollUp = parts[1], pull.Branch == BestBranch(parts[1])
	}
	return req
}

// IntoBest reports whether a pull request is ork's own, into the best branch of its goal.
func IntoBest(pull forge.Pull) bool { return pull.Ours && pull.Base == path.Dir(pull.Branch)+"/best" }

// ParseName takes an iteration's name, or its branch's.
func ParseName(name string) (goal string, number int, err error) {
	parts := strings.Split(name, "/")
	if len(parts) == 3 && parts[0] == "ork" {
		parts = parts[1:]
	}
	if len(parts) == 2 {
		if number, err = strconv.Atoi(parts[1]); err == nil {
			return parts[0], number, nil
		}
	}
	return "", 0, review.Refuse(fmt.Errorf("%q is not an iteration; write GOAL/N, as `ork log` does", name))
}
