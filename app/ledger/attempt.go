package ledger

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"time"

	"ork/app/git"
	"ork/checks/gate"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
)

// Purpose says what an attempt is for.
type Purpose string

// The purposes.
const (
	ForGate      Purpose = "gate"      // decides a pull request
	ForTotals    Purpose = "totals"    // holds guards against the campaign's start
	ForSearch    Purpose = "search"    // ranks candidates on train cases
	ForRepair    Purpose = "repair"    // checks a head alone, where the base is broken
	ForRecheck   Purpose = "recheck"   // measures a merge again, on fresh seeds
	ForReserve   Purpose = "reserve"   // measures merged work on reserve cases
	ForSoundness Purpose = "soundness" // checks changed cases or a changed verifier
	ForCalibrate Purpose = "calibrate" // tries the gate on a control
	ForAdvice    Purpose = "advice"    // gathers a model's opinions, which decide nothing
	ForAttack    Purpose = "attack"    // tries probes or exploits on a verifier
	ForHonest    Purpose = "honest"    // tries honest solutions on it
	ForSurvival  Purpose = "survival"  // measures a change again, under a hardened verifier
	ForTraining  Purpose = "training"  // scores one harness on train cases
	ForTesting   Purpose = "testing"   // and on held-out ones
)

// Attempt is one experiment as it was fixed before its first trial.
type Attempt struct {
	Key     string  `json:"key"`
	Goal    string  `json:"goal"`
	Purpose Purpose `json:"purpose"`
	// Subject, Base and Head say what first asked for this attempt. Whatever
	// else has the same Content shares it.
	Subject string `json:"subject"`
	Base    string `json:"base"`
	Head    string `json:"head"`

	Content   Content        `json:"content"`
	Design    gate.Design    `json:"design"`
	Standings []Standing     `json:"standings,omitempty"`
	Budget    Budget         `json:"budget"`
	Split     string         `json:"split"` // train, heldout, reserve, all, or none if the goal has no cases
	Trust     plan.Trust     `json:"trust"`
	Machine   runner.Machine `json:"machine"`
	Started   time.Time      `json:"started"`
	// Follows is the attempt that this one took over from, when no machine of its
	// class was left.
	Follows string `json:"follows,omitempty"`
	// Recipe is set if the goal's recipe adds figures to a report.
	Recipe string `json:"recipe,omitempty"`
}

// Content is what an attempt's evidence is bound to.
type Content struct {
	Base     tree.Digest `json:"base"` // the files that the goal watches
	Head     tree.Digest `json:"head"`
	Verifier tree.Digest `json:"verifier"`
	Cases    tree.Digest `json:"cases"`
	Goal     string      `json:"goal"` // a hash of the commands and limits
}

// Budget bounds an attempt, or adds to its bound. Zero means no bound.
type Budget struct {
	Trials  int     `json:"trials,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	USD     float64 `json:"usd,omitempty"`
}

// DeriveKey returns the key that the attempt must have. Commits, names and
// bars are left out, so that asking again for the same thing finds the same
// evidence.
func (a *Attempt) DeriveKey() string {
	c, m := a.Content, a.Machine
	parts := []string{
		a.Goal, string(a.Purpose), string(c.Base), string(c.Head), string(c.Verifier), string(c.Cases), c.Goal,
		string(a.Design.Correctness), m.Sandbox, m.Platform, m.Image,
	}
	if gpu := m.Class().GPU; gpu != "" {
		parts = append(parts, gpu)
	}
	for _, claim := range a.Design.Claims {
		parts = append(parts, fmt.Sprintf("%s %s %s %t %x %t", claim.Metric, claim.Aim, claim.Kind, claim.Higher, claim.Margin, claim.Absolute))
		if claim.Each {
			parts = append(parts, fmt.Sprintf("each %x", claim.Tolerance))
		}
	}
	for _, p := range a.Design.Parts {
		parts = append(parts, fmt.Sprintf("part %s %x %d", p.Name, p.Weight, p.Cases))
	}
	return Hash(parts...)
}

// Hash names a list of strings.
func Hash(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}

// sharded keeps folders small, since a commit rewrites each folder on its path.
func sharded(dir, hash string) string { return dir + "/" + hash[:min(2, len(hash))] + "/" + hash }

// AttemptDir is the folder of an attempt's files.
func AttemptDir(key string) string { return sharded("attempts", key) }

// Attempt returns the attempt with this key, if there is one.
func (v *View) Attempt(key string) (Attempt, bool, error) {
	return load[Attempt](v, AttemptDir(key)+"/attempt.json")
}

// CaseIDs returns an attempt's cases, in the order that pairs refer to them.
func (v *View) CaseIDs(key string) ([]string, error) {
	ids, _, err := load[[]string](v, AttemptDir(key)+"/cases.json")
	return ids, err
}

// Begin writes an attempt down.
func (tx *Tx) Begin(a Attempt, caseIDs []string) {
	store(tx, AttemptDir(a.Key)+"/attempt.json", a)
	store(tx, AttemptDir(a.Key)+"/cases.json", caseIDs)
	tx.Describe(fmt.Sprintf("%s %.8s: begin a %s attempt for %s", a.Goal, a.Key, a.Purpose, a.Subject))
	tx.message += fmt.Sprintf("\nOrk-Goal: %s\nOrk-Attempt: %s\n", a.Goal, a.Key) // for Recent and Index
}

// Recent returns the keys of a goal's last limit attempts, newest first. An
// empty goal and a limit of 0 both mean all.
func (v *View) Recent(ctx context.Context, goal string, limit int) ([]string, error) {
	if v.tip == "" {
		return nil, nil
	}
	args := []string{"rev-list", "--first-parent", "--no-commit-header", "--format=%(trailers:key=Ork-Attempt,valueonly)",
		"--extended-regexp", "--grep=^Ork-Goal: " + cmp.Or(regexp.QuoteMeta(goal), ".*") + "$"}
	if limit > 0 {
		args = append(args, fmt.Sprint("--max-count=", limit))
	}
	out, err := v.repo.Run(ctx, git.Cmd{Args: append(args, v.tip)})
	return strings.Fields(out), err
}

// Keys returns, in order, the keys that start with prefix.
func (v *View) Keys(prefix string) ([]string, error) {
	shards, err := v.list("attempts")
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, shard := range shards {
		if !strings.HasPrefix(shard, prefix) && !strings.HasPrefix(prefix, shard) {
			continue
		}
		names, err := v.list("attempts/" + shard)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if strings.HasPrefix(name, prefix) {
				keys = append(keys, name)
			}
		}
	}
	return keys, nil
}

// Rewritten lists the files of attempts that some commit changed or removed.
// ork itself only ever adds them.
func (v *View) Rewritten(ctx context.Context) ([]string, error) {
	if v.tip == "" {
		return nil, nil
	}
	out, err := v.repo.Run(ctx, git.Cmd{Args: []string{
		"log", "--first-parent", "--diff-filter=MDT", "--no-renames", "--name-only", "--format=", v.tip, "--", "attempts", reviewsDir,
	}})
	return strings.Fields(out), err
}
