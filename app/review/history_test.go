package review

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"ork/app/git"
	"ork/checks/critic"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/tree"
)

// BenchmarkRulesOnHistory gives the share of a repository's last commits that the
// rules would hold, and logs the first reason for each. It takes the files under
// testdata for train answers, and any commit small enough to be a proposal for an
// honest one. ORK_BENCH_REPO names a clone other than this one.
func BenchmarkRulesOnHistory(b *testing.B) {
	check := func(err error) {
		if b.Helper(); err != nil {
			b.Fatal(err)
		}
	}
	clone, err := git.Discover(b.Context(), cmp.Or(os.Getenv("ORK_BENCH_REPO"), "."))
	check(err)
	defer clone.Close()
	log, err := clone.Run(b.Context(), git.Cmd{Args: []string{"rev-list", "--no-merges", "--min-parents=1", "--max-count=500", "HEAD"}})
	check(err)
	var commits, held float64
	for commit := range strings.FieldsSeq(log) {
		c, fit, err := changeIn(b, clone.Repo, commit)
		if check(err); !fit {
			continue
		}
		found, err := critic.Rules(c)
		check(err)
		if commits++; len(found) > 0 {
			held++
			b.Logf("%.8s %s", commit, found[0])
		}
	}
	b.ReportMetric(commits, "commits")
	b.ReportMetric(held, "held")
}

func changeIn(b *testing.B, repo *git.Repo, commit string) (c critic.Change, fit bool, err error) {
	stats, err := repo.Stats(b.Context(), commit+"^", commit)
	if err != nil {
		return c, false, err
	}
	isCase := func(path string) bool { return strings.Contains("/"+path, "/testdata/") }
	var files []critic.File
	var paths []string
	for path, stat := range stats {
		if !isCase(path) {
			files, paths = append(files, critic.File{Lines: stat.Lines}), append(paths, path)
		}
	}
	if len(files) == 0 || len(critic.Holds(files)) > 0 {
		return c, false, nil
	}
	base, err := repo.Files(b.Context(), commit+"^")
	if err != nil {
		return c, false, err
	}
	for _, f := range base.Filter(isCase) {
		id := f.Path
		f.Path = "expected"
		c.Train = append(c.Train, cases.Case{ID: id, Files: tree.New(f)})
	}
	c.Base, c.Hidden = base.Filter(func(path string) bool { return !isCase(path) }), []string{"testdata"}
	c.Runs = new(config.Goal).Watches
	c.Diff, err = diffOf(b.Context(), repo, commit+"^", commit, agentsContext, paths)
	return c, true, err
}
