package intake

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"ork/app/git"
	"ork/recipes/config"
	"ork/recipes/skills"
)

// Change is a merged change to a skill, with its failures in use on either side. It is
// advice: a journal does not say how often the skill ran, or what else changed.
type Change struct {
	Commit  string    `json:"commit"`
	Subject string    `json:"subject"`
	Time    time.Time `json:"time"`
	Before  Window    `json:"before"`
	After   Window    `json:"after"`
}

// Window is a stretch of the journals in which the skill stayed the same.
type Window struct {
	Days     float64 `json:"days"`
	Failures int     `json:"failures"`
	// Again counts those on an input that had failed before the window.
	Again int `json:"again"`
	// PerDay is null for a window of under a day, from which it would be a wild guess.
	PerDay *float64 `json:"per_day"`
}

// live reports on the latest changes to a goal's skill since its journals began.
func (im Importer) live(ctx context.Context, goal *config.Goal, past *history) ([]Change, error) {
	const most = 3
	if im.Tip == "" || past.From.IsZero() {
		return nil, nil
	}
	changes, err := im.changes(ctx, skills.Files(goal), most+1)
	var shown []Change
	// The oldest only bounds a window. If there are no more, it is the one that made the skill.
	for i := 0; i+1 < len(changes) && changes[i].Time.After(past.From); i++ {
		c, until := changes[i], past.To.Add(time.Second)
		if i > 0 {
			until = changes[i-1].Time
		}
		since := changes[i+1].Time
		if i+2 == len(changes) && len(changes) <= most { // it was in use before it was in git
			since = past.From
		}
		c.Before, c.After = past.window(since, c.Time), past.window(c.Time, until)
		shown = append(shown, c)
	}
	return shown, err
}

// changes lists the commits that changed some files on the branch itself, newest first.
// So a merge is dated when it merged, and not when its work was done.
func (im Importer) changes(ctx context.Context, patterns config.Globs, most int) ([]Change, error) {
	all, err := im.Repo.Files(ctx, im.Tip)
	own := all.Filter(patterns.Match)
	if err != nil || len(own) == 0 {
		return nil, err
	}
	args := []string{"rev-list", "--first-parent", "--no-commit-header", "--format=%H %ct %s", "--max-count=" + strconv.Itoa(most), im.Tip, "--"}
	for _, f := range own {
		args = append(args, ":(top,literal)"+f.Path)
	}
	out, err := im.Repo.Run(ctx, git.Cmd{Args: args})
	var changes []Change
	for line := range strings.Lines(out) {
		commit, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		stamp, subject, _ := strings.Cut(rest, " ")
		seconds, _ := strconv.ParseInt(stamp, 10, 64) // git wrote it
		changes = append(changes, Change{Commit: commit, Subject: subject, Time: time.Unix(seconds, 0).UTC()})
	}
	return changes, err
}

// window counts the failures from one time up to another, as far as the journals reach.
func (h *history) window(from, until time.Time) Window {
	var w Window
	for _, times := range h.Failures {
		first, _ := slices.BinarySearchFunc(times, from, time.Time.Compare)
		end, _ := slices.BinarySearchFunc(times, until, time.Time.Compare)
		if w.Failures += max(0, end-first); first > 0 {
			w.Again += max(0, end-first)
		}
	}
	const day = 24 * 60 * 60
	days := float64(max(0, min(until.Unix(), h.To.Unix())-max(from.Unix(), h.From.Unix()))) / day
	if w.Days = math.Round(days*100) / 100; days >= 1 {
		w.PerDay = new(math.Round(float64(w.Failures)/days*100) / 100)
	}
	return w
}
