package main

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"ork/app/git"
	"ork/app/ledger"
	"ork/app/starter"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// copied is a plain folder as a repository in ork's cache. That lasts, so a survey resumes.
type copied struct {
	folder, repo string
	prefix       string // where the repository has the folder's files
}

const copiedBranch = "main"

// copyFolder commits a folder as it is now, with a config if it has none.
func copyFolder(ctx context.Context, folder string) (to copied, err error) {
	if to, err = placeCopy(folder); err != nil {
		return to, err
	}
	repo, err := git.Init(ctx, to.repo)
	if err != nil {
		return to, err
	}
	defer repo.Close()
	commit, err := to.commit(ctx, repo)
	if err != nil {
		return to, err
	}
	was, err := repo.Tip(ctx, copiedBranch)
	if err != nil {
		return to, err
	}
	if was != "" {
		trees, err := repo.Run(ctx, git.Cmd{Args: []string{"rev-parse", was + "^{tree}", commit + "^{tree}"}})
		if old, now, _ := strings.Cut(trees, "\n"); err != nil || old == now {
			return to, err
		}
	}
	return to, repo.Move(ctx, copiedBranch, was, commit)
}

var plainName = regexp.MustCompile(`^\w[\w.-]*$`)

func placeCopy(folder string) (to copied, err error) {
	if to.folder, err = filepath.Abs(folder); err == nil {
		to.folder, err = filepath.EvalSymlinks(to.folder)
	}
	if info, statErr := os.Stat(to.folder); err != nil || statErr != nil || !info.IsDir() {
		return to, refuse("%s is not a folder; give --folder one that holds tasks", folder)
	}
	cache, err := cacheDir()
	if err != nil {
		return to, err
	}
	if inside, err := filepath.Rel(to.folder, cache); err == nil && filepath.IsLocal(inside) {
		return to, refuse("ork's cache is inside %s; name a folder further down, or set ORK_CACHE_DIR", folder)
	}
	to.repo = filepath.Join(cache, "folders", ledger.Hash(to.folder)[:16]+".git")
	if _, err := os.Stat(filepath.Join(to.folder, config.Path)); err != nil { // a config names its cases by a folder
		if to.prefix = "tasks/folder"; plainName.MatchString(filepath.Base(to.folder)) {
			to.prefix = "tasks/" + filepath.Base(to.folder)
		}
	}
	return to, nil
}

func (to copied) commit(ctx context.Context, repo *git.Repo) (string, error) {
	by := git.Identity{Name: "ork", Email: "ork@localhost"}
	snapshot, err := repo.Snapshot(ctx, to.folder, to.prefix)
	if err != nil {
		return "", refuse("ork can't copy %s: %w", to.folder, err)
	}
	commit, err := repo.CommitTree(ctx, snapshot, by, "Copy the folder\n")
	if err != nil || to.prefix == "" {
		return commit, err
	}
	files, err := repo.Files(ctx, commit)
	if err != nil {
		return "", err
	}
	draft, err := starter.ForTasks(files)
	if err != nil {
		return "", err
	}
	return repo.Commit(ctx, commit, []plan.File{{Path: config.Path, Kind: tree.Regular, Content: []byte(draft.Config)}}, by, "Set up ork\n")
}

// showing is the command that prints a branch of fixes as a patch to the folder.
func (to copied) showing(branch string) string {
	return "git -C '" + strings.ReplaceAll(to.repo, "'", `'\''`) + "' diff " + copiedBranch + ":" + to.prefix + " " + branch + ":" + to.prefix
}
