package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ork/app/git"
	"ork/checks/gate"
)

// Index lists what would take thousands of reads to find. It is only ever held in
// memory, and never changes once it is returned.
type Index struct {
	Attempts []Listing // oldest first
	// Iterations has every goal that has had an attempt or an iteration, each oldest first.
	Iterations map[string][]Indexed

	tip     string
	reached map[string]time.Time // by the subject of the first commit that said so
}

// Listing is what the ledger's history says of an attempt.
type Listing struct{ Key, Goal, Subject string }

// Indexed is an iteration, with what it gained if it was merged.
type Indexed struct {
	Iteration
	// Gain is the recheck's where that has a figure, since no search chose by its seeds.
	Gain      *Gain
	Rechecked bool

	blob string
}

// Gain is what an attempt found for the metric that it was to improve.
type Gain struct {
	Attempt string
	Claim   gate.Claim
	gate.MetricResult
}

// Reached returns when an iteration was recorded as Merged or Reverted, or the zero time.
func (x *Index) Reached(it Iteration, stage Stage) time.Time {
	return x.reached[stageSubject(it, stage)]
}

// Index returns the view's. Given one of an earlier view, it reads only what is new.
func (v *View) Index(ctx context.Context, earlier *Index) (*Index, error) {
	if earlier != nil && earlier.tip == v.tip {
		return earlier, nil
	}
	x := &Index{tip: v.tip, Iterations: map[string][]Indexed{}, reached: map[string]time.Time{}}
	if v.tip == "" {
		return x, nil
	}
	span, known := []string{v.tip}, map[string][]Indexed{}
	if earlier != nil && earlier.tip != "" {
		// An error means that the commit is gone, as after a rewind: begin again.
		if grown, _ := v.repo.IsAncestor(ctx, earlier.tip, v.tip); grown {
			span, known = append(span, "^"+earlier.tip), earlier.Iterations
			x.Attempts, x.reached = slices.Clip(earlier.Attempts), maps.Clone(earlier.reached)
		}
	}
	if len(span) == 1 {
		if err := v.repo.CheckWhole(ctx, v.tip); err != nil {
			return nil, fmt.Errorf("the branch %s: %w", Branch, err)
		}
	}
	if err := x.readHistory(ctx, v.repo, span); err != nil {
		return nil, err
	}
	for _, a := range x.Attempts {
		x.Iterations[a.Goal] = nil
	}
	goals, err := v.Goals()
	for i := 0; i < len(goals) && err == nil; i++ {
		x.Iterations[goals[i]], err = v.indexIterations(goals[i], known[goals[i]])
	}
	return x, err
}

// begun matches the message that Begin gives a commit.
var begun = regexp.MustCompile(`^\S+ \w+: begin a \w+ attempt for ?(.*)\n\nOrk-Goal: (\S+)\nOrk-Attempt: ([0-9a-f]+)`)

func (x *Index) readHistory(ctx context.Context, repo *git.Repo, span []string) error {
	out, err := repo.Run(ctx, git.Cmd{Args: append([]string{
		"rev-list", "--first-parent", "--reverse", "--no-commit-header", "--format=%x00%ct %B",
		"--extended-regexp", "--grep=^Ork-Attempt: |: (" + string(Merged+"|"+Reverted) + ")$",
	}, span...)})
	for commit := range strings.SplitSeq(out, "\x00") {
		stamp, message, _ := strings.Cut(commit, " ")
		subject, _, _ := strings.Cut(message, "\n")
		if m := begun.FindStringSubmatch(message); m != nil {
			x.Attempts = append(x.Attempts, Listing{Key: m[3], Goal: m[2], Subject: m[1]})
		} else if seconds, _ := strconv.ParseInt(stamp, 10, 64); x.reached[subject].IsZero() {
			x.reached[subject] = time.Unix(seconds, 0).UTC()
		}
	}
	return err
}

func (v *View) indexIterations(goal string, known []Indexed) ([]Indexed, error) {
	files, err := v.files(iterationsDir(goal))
	all := make([]Indexed, len(files))
	for i := 0; i < len(files) && err == nil; i++ {
		if i < len(known) && known[i].blob == files[i].blob {
			all[i] = known[i]
		} else {
			err = v.each(files[i:i+1], func(f file, data []byte) (err error) {
				all[i], err = v.indexIteration(f, data)
				return err
			})
		}
	}
	return all, err
}

func (v *View) indexIteration(f file, data []byte) (it Indexed, err error) {
	if err := json.Unmarshal(data, &it.Iteration); err != nil {
		return it, damaged(f.path, err)
	}
	if it.blob = f.blob; it.Merge == "" {
		return it, nil
	}
	if it.Recheck != nil {
		it.Gain, err = v.Gain(it.Goal, it.Recheck.Attempts)
	}
	if it.Rechecked = it.Gain != nil; !it.Rechecked && err == nil {
		it.Gain, err = v.Gain(it.Goal, it.Attempts)
	}
	return it, err
}

// Gain returns that of the first of these attempts to have one for the goal, or nil.
func (v *View) Gain(goal string, keys []string) (*Gain, error) {
	for _, key := range keys {
		a, _, err := v.Attempt(key)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(a.Design.Claims, func(c gate.Claim) bool { return c.Aim == gate.Improve })
		if a.Goal != goal || i < 0 {
			continue
		}
		verdict, err := v.LastVerdict(key)
		if verdict == nil || i >= len(verdict.Metrics) || verdict.Metrics[i].Effect == nil {
			return nil, err
		}
		return &Gain{key, a.Design.Claims[i], verdict.Metrics[i]}, nil
	}
	return nil, nil
}
