package git

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Uncommitted lists what `git status` would: paths, and new folders, that differ from HEAD.
// It leaves the index as it is, and starts no filter or other program that a config names.
func (c *Clone) Uncommitted(ctx context.Context) ([]string, error) {
	if len(c.Folders) < 2 {
		return nil, nil
	}
	// The user's config stays, as it says what to ignore and how lines end.
	asUser := func(args ...string) ([]string, error) {
		cmd := exec.CommandContext(ctx, "git", append([]string{"-C", c.Folders[1], "--no-optional-locks", "-c", "core.fsmonitor=false"}, args...)...)
		cmd.Env = append(slices.DeleteFunc(os.Environ(), placesGit), "ORK_EMPTY=")
		out, err := cmd.Output()
		return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
	}
	keys, err := asUser("config", "--list", "--name-only", "-z")
	if err != nil {
		return nil, err
	}
	var noFilters []string
	for _, key := range keys {
		if strings.HasPrefix(key, "filter.") { // -c would misread a name that has an = in it
			noFilters = append(noFilters, "--config-env="+key+"=ORK_EMPTY")
		}
	}
	paths, err := asUser(append(noFilters, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all")...)
	if err != nil {
		return nil, err
	}
	for i, entry := range paths {
		paths[i] = entry[len("XY "):]
	}
	return paths, nil
}
