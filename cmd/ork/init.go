package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"ork/app/forge/local"
	"ork/app/git"
	"ork/app/ledger"
	"ork/app/review"
	"ork/app/starter"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes"
	"ork/recipes/config"
	"ork/recipes/tree"
)

type initFlags struct {
	recipe        string
	force, dryRun bool
}

// initResult is what `ork init --json` prints.
type initResult struct {
	Path    string `json:"path"`
	Written bool   `json:"written"`
	*starter.Draft
	// Others are the further files, which only the recipe harness has.
	Others []string `json:"other_paths,omitempty"`
	Next   []string `json:"next"` // commands
}

func (c *call) initCommand() *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a first config, and say what its verdicts will cost",
		Long: `Look at the files of the commit that is checked out, and write ` + config.Path + `
with a goal for each kind of benchmark, task or skill that a recipe finds.

It runs none of the repository's code and calls no model. It writes no other file,
but that --recipe harness adds ork's default harness, for a goal to improve.
Only on a terminal does it ask anything: whether to replace a config that is there.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.initialize(cmd.Context(), flags, cmd.InOrStdin()) },
	}
	cmd.Flags().StringVar(&flags.recipe, "recipe", "", "ask only this recipe: "+strings.Join(recipes.Names(), ", "))
	cmd.Flags().BoolVar(&flags.force, "force", false, "replace a config that is there")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "show the config, and write nothing")
	c.addJSONFlag(cmd)
	return cmd
}

func (c *call) initialize(ctx context.Context, flags initFlags, stdin io.Reader) error {
	repo, err := git.Discover(ctx, c.dir)
	if err != nil {
		return review.Refuse(err)
	}
	defer repo.Close()
	if len(repo.Folders) < 2 {
		return refuse("this clone has no working tree to write %s in; run this in one that has", config.Path)
	}
	root, err := os.OpenRoot(repo.Folders[1])
	if err != nil {
		return err
	}
	defer root.Close()
	replace := flags.force
	if _, err := root.Lstat(config.Path); err == nil && !replace && !flags.dryRun {
		if replace = confirmed(ctx, stdin, c.stderr, config.Path+" exists. Replace it?"); !replace {
			return refuse("%s exists, and is left as it is; --dry-run shows what ork would write, and --force replaces it", config.Path)
		}
	}
	draft, err := draftFor(ctx, repo.Repo, flags.recipe)
	if err != nil {
		return err
	}
	result := initResult{Path: config.Path, Written: !flags.dryRun, Draft: draft, Next: afterInit(ctx, repo.Repo, draft, flags.recipe)}
	for _, f := range draft.Files {
		if _, err := root.Lstat(f.Path); err == nil && result.Written {
			return refuse("%s exists but is not committed, so nothing was written; commit it, or remove it", f.Path)
		}
		result.Others = append(result.Others, f.Path)
	}
	if result.Written {
		for _, f := range append(draft.Files, tree.Text(config.Path, []byte(draft.Config))) {
			if err := writeNew(root, f, replace && f.Path == config.Path); err != nil {
				return refuse("%s can't be written: %w", f.Path, err)
			}
		}
	}
	return printResult(c, result, result.text())
}

func draftFor(ctx context.Context, repo *git.Repo, recipe string) (*starter.Draft, error) {
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	} else if head == "" {
		return nil, refuse("this clone has no commit, and ork reads only commits; commit your files, and run this again")
	}
	files, err := repo.Files(ctx, head)
	if err != nil {
		return nil, err
	}
	draft, err := starter.Write(files, recipe)
	if err != nil {
		return nil, err
	}
	return draft, draft.Estimate(ctx, ledger.New(repo, local.New(repo, git.Identity{}), git.Identity{}))
}

// afterInit lists the commands that lead to a first verdict. Each works in any folder of the clone.
func afterInit(ctx context.Context, repo *git.Repo, draft *starter.Draft, recipe string) []string {
	paths := []string{config.Path}
	for _, f := range draft.Files {
		paths = append(paths, path.Dir(f.Path))
	}
	commit := "git add :/" + strings.Join(slices.Compact(paths), " :/") + " && git commit -m 'Measure with ork'"
	current, _ := repo.Run(ctx, git.Cmd{Args: []string{"symbolic-ref", "--quiet", "--short", "HEAD"}}) // it fails on no branch
	switch trunk, err := local.New(repo, git.Identity{}).DefaultBranch(ctx); {
	case err != nil:
		commit += "  # and name the default branch: git config ork.defaultBranch NAME"
	case trunk != current:
		commit += "  # and merge that into " + report.Line(trunk) + ", where ork reads it"
	}
	next := []string{"ork doctor  # runs one trial of each goal", commit, "ork gate --claim guard BRANCH  # does a change do no harm?"}
	if slices.ContainsFunc(draft.Goals, func(g starter.Goal) bool { return g.Estimate != nil && g.Estimate.Claim == gate.Improve }) {
		next = append(next, "ork gate BRANCH  # does it gain?")
	}
	if recipe == "harness" {
		next = append(next, "ork rsi --dry-run  # what would it cost to ask whether its gains compound?")
	}
	return next
}

func (r initResult) text() string {
	indented := func(text string) string {
		return strings.ReplaceAll("\n"+strings.ReplaceAll("\n"+text, "\n", "\n  ")[1:], "\n  \n", "\n\n")
	}
	shown := indented(strings.TrimSuffix(r.Config, "\n")) + "\n\n"
	if len(r.Others) > 0 {
		shown += "With it: " + strings.Join(r.Others, ", ") + ".\n\n"
	}
	shown += r.Text()
	if !r.Written {
		return r.Path + " would be:\n" + shown + "Nothing was written.\n"
	}
	return "Wrote " + r.Path + ":\n" + shown + "Next:" + indented(strings.Join(r.Next, "\n")) + "\n"
}

// writeNew never writes through a link, nor over a file that has come meanwhile.
func writeNew(root *os.Root, f tree.File, replace bool) error {
	if err := root.MkdirAll(path.Dir(f.Path), 0o777); err != nil {
		return err
	}
	if replace {
		if err := root.Remove(f.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	file, err := root.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(f.Source.Copy(file, f.ID), file.Close())
}

// confirmed asks a question if a person is there to see and answer it.
func confirmed(ctx context.Context, in io.Reader, out io.Writer, question string) bool {
	keys, _ := in.(*os.File)
	screen, _ := out.(*os.File)
	for _, f := range []*os.File{keys, screen} {
		if _, err := unix.IoctlGetWinsize(int(f.Fd()), unix.TIOCGWINSZ); err != nil { // as it is for a nil file
			return false
		}
	}
	fmt.Fprint(out, question+" [y/N] ")
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n') // no answer is a no
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answered:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
