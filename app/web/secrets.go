package web

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"ork/app/git"
	"ork/recipes"
	"ork/recipes/config"
	"ork/recipes/tree"
)

// secrets tells the files that are held-out detail: what grades a goal, and copies of that in any of the trees.
func (r *request) secrets(ctx context.Context, trees []string, sides ...side) (func(path string) bool, error) {
	grades, err := grading(sides...)
	if err != nil {
		return nil, err
	}
	var files []tree.File
	for _, id := range trees {
		more, err := r.Repo.Files(ctx, id)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	content, copies := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		if f.Size > 0 && grades(f.Path) {
			content[f.ID] = true
		}
	}
	for _, f := range files {
		if content[f.ID] {
			copies[f.Path] = true
		}
	}
	return func(path string) bool { return copies[path] || grades(path) }, nil
}

// grading tells the files that either side's config hides. Where a config can't be read
// there is no telling, and that is all of them.
func grading(sides ...side) (func(path string) bool, error) {
	var configs []*config.Config
	unreadable := false
	for _, read := range sides {
		data, err := read(config.Path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil && !errors.Is(err, git.ErrTooLarge) {
			return nil, err
		}
		cfg, mistake := config.Parse(data, recipes.All())
		configs, unreadable = append(configs, cfg), unreadable || err != nil || mistake != nil
	}
	return func(path string) bool {
		return unreadable || len(configs) == 0 || slices.ContainsFunc(configs, func(cfg *config.Config) bool { return cfg.Grades(path) })
	}, nil
}
