package setup

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"ork/app/forge/local"
	"ork/app/git"
	"ork/app/measure"
	"ork/app/review"
	"ork/app/starter"
	"ork/recipes/config"
)

func (e *exam) checkConfig(ctx context.Context) error {
	if e.Clone == nil {
		e.say(Skipped, "Run ork doctor in a clone.", "%s was not read: %v.", config.Path, e.NoClone)
		return nil
	}
	branch, tip, err := e.readCommitted(ctx)
	if err != nil && !review.Refused(err) {
		return err
	}
	draft, draftErr := e.readDraft(ctx, tip)
	drafted := draft != nil || draftErr != nil
	switch {
	case draftErr != nil && !review.Refused(draftErr):
		return draftErr
	case err == nil && !e.rules.Fetched(): // each goal's trial says why
		e.ok("%s loads from this clone's %s, but for the cases that could not be fetched. Its goals: %s.", config.Path, branch, goalNames(e.rules))
	case err == nil:
		e.ok("%s loads from this clone's %s, with the cases of its goals: %s.", config.Path, branch, goalNames(e.rules))
	case !errors.Is(err, config.ErrMissing):
		e.result.BadConfig = true
		e.say(Problem, "Mend it on the default branch, which is where ork reads it.", "%v", err)
	case !drafted:
		e.result.BadConfig = true
		e.say(Problem, "Run ork init, which writes one, and commit that on the default branch.", "%v", err)
	}
	const mend = "Mend it, and commit any file that it names: only the config is read from the working tree."
	switch {
	case draft != nil:
		e.rules = draft
		e.say(Warning, "Commit it on the default branch, which is where ork reads it.",
			"The working tree's %s is not on the default branch. It loads, and what follows is of its goals, on the other files as they are in HEAD: %s.", config.Path, goalNames(draft))
	case draftErr != nil && e.rules != nil:
		e.say(Warning, mend, "The working tree's config does not load, so what follows is of the one on %s:\n%v", branch, draftErr)
	case draftErr != nil:
		e.result.BadConfig = true
		e.say(Problem, mend, "The working tree's config does not load:\n%v", draftErr)
	}
	return nil
}

func goalNames(rules *measure.Rules) string {
	var names []string
	for _, goal := range rules.Config.Goals {
		names = append(names, goal.Name)
	}
	return strings.Join(names, ", ")
}

func (e *exam) forge() *local.Forge { return local.New(e.Clone.Repo, git.Identity{}) }

func (e *exam) readCommitted(ctx context.Context) (branch, tip string, err error) {
	if branch, err = e.forge().DefaultBranch(ctx); err != nil {
		return "", "", err
	}
	if tip, err = e.forge().Tip(ctx, branch); err != nil {
		return "", "", err
	}
	files, err := e.Clone.Files(ctx, tip)
	if err == nil {
		e.rules, err = measure.FetchRules(ctx, files, e.Sources)
	}
	return branch, tip, err
}

// readDraft loads the working tree's config, if a person has changed it since HEAD
// parted from tip. Otherwise it returns nothing.
func (e *exam) readDraft(ctx context.Context, tip string) (*measure.Rules, error) {
	head, err := e.Clone.Resolve(ctx, "HEAD")
	if head == "" || len(e.Clone.Folders) < 2 {
		return nil, err
	}
	text, err := readWorking(e.Clone.Folders[1])
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	parted, _ := e.Clone.Run(ctx, git.Cmd{Args: []string{"merge-base", head, tip}}) // it fails if they share nothing
	lf := func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\r\n"), []byte("\n")) }
	for _, commit := range []string{tip, parted} {
		if was, err := e.Clone.ReadFile(commit, config.Path); commit != "" && err == nil && bytes.Equal(lf(was), lf(text)) {
			return nil, nil
		}
	}
	files, err := e.Clone.Files(ctx, head)
	if err != nil {
		return nil, err
	}
	return measure.FetchRules(ctx, starter.WithConfig(files, text), e.Sources)
}

func readWorking(top string) ([]byte, error) {
	const enough = 64 << 20 // far more than a config may have
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Lstat(config.Path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, &config.Error{File: config.Path, Problem: "the config is not a plain file", Fix: "put the file itself there"}
	}
	file, err := root.Open(config.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, enough))
}
