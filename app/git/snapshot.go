package git

import (
	"context"
	"os"
	"path/filepath"
)

// Snapshot stores every file of a folder, byte for byte, and returns the git tree that
// has them under prefix, which may be empty. It writes nothing into the folder. Use it only
// on a repository of ork's own, since it overrules attributes there.
func (r *Repo) Snapshot(ctx context.Context, dir, prefix string) (string, error) {
	info := filepath.Join(r.dir, "info")
	if err := os.MkdirAll(info, 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(info, "attributes"), []byte("* -text -filter -ident -working-tree-encoding\n"), 0o600); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(r.dir, "snapshot-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	stage := func(index string, args ...string) (string, error) {
		env := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, index), "GIT_WORK_TREE=" + dir}
		if _, err := r.Run(ctx, Cmd{Args: args, Env: env}); err != nil {
			return "", err
		}
		return r.Run(ctx, Cmd{Args: []string{"write-tree"}, Env: env})
	}
	whole, err := stage("whole", "add", "--all", "--force")
	if err != nil || prefix == "" {
		return whole, err
	}
	return stage("moved", "read-tree", "--prefix="+prefix+"/", whole)
}
