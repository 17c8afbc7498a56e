package fleet

import (
	"context"
	"fmt"
	"io"
	"slices"

	"ork/recipes/tree"
	"ork/runner/remote"
)

// manifest returns that of one of a lease's trees.
func (f *Fleet) manifest(ctx context.Context, held *tenure, digest string) ([]byte, error) {
	if !held.mayFetch(digest) {
		return nil, refuse(remote.NotYours, "that tree is not one of this lease's")
	}
	manifest, found, err := first(ctx, f.db, only[[]byte], "SELECT manifest FROM fleet_trees WHERE repo = $1 AND digest = $2", held.repo, digest)
	if err == nil && !found {
		err = refuse(remote.NotYours, "the App does not have the tree %.12s", digest)
	}
	return manifest, err
}

// filesOf returns the files with these ids, all of which must be in the tree.
func (f *Fleet) filesOf(ctx context.Context, held *tenure, digest string, ids []string) ([]tree.File, error) {
	manifest, err := f.manifest(ctx, held, digest)
	if err != nil {
		return nil, err
	}
	t, err := tree.FromManifest(manifest, tree.Digest(digest), nil)
	if err != nil {
		return nil, err
	}
	byID := map[string]tree.File{}
	for _, file := range t.Contents() {
		byID[file.ID] = file
	}
	files := make([]tree.File, len(ids))
	for i, id := range ids {
		if files[i] = byID[id]; files[i].ID == "" {
			return nil, refuse(remote.NotYours, "a file that was asked for is not in that tree, or was asked for twice")
		}
		delete(byID, id)
	}
	return files, nil
}

// copyFiles writes contents end to end. No query is open during a write, so a
// slow runner holds no connection.
func (f *Fleet) copyFiles(ctx context.Context, w io.Writer, repo int64, files []tree.File) error {
	type chunk struct {
		id   string
		data []byte
	}
	for len(files) > 0 {
		var ids []string
		for size := int64(0); len(ids) < min(len(files), perQuery) && size < chunkSize; size += files[len(ids)-1].Size {
			ids = append(ids, files[len(ids)].ID)
		}
		starts, err := amongIDs(ctx, f.db, func(c *chunk) []any { return []any{&c.id, &c.data} },
			"SELECT id, data FROM fleet_chunks WHERE repo = $1 AND part = $2 AND id IN", "", repo, 0, ids)
		for _, file := range files[:len(ids)] {
			var start []byte
			if i := slices.IndexFunc(starts, func(c chunk) bool { return c.id == file.ID }); i >= 0 {
				start = starts[i].data
			}
			if err == nil {
				err = f.copyFile(ctx, w, repo, file, start)
			}
		}
		if files = files[len(ids):]; err != nil {
			return err
		}
	}
	return nil
}

func (f *Fleet) copyFile(ctx context.Context, w io.Writer, repo int64, file tree.File, data []byte) (err error) {
	for part := int64(0); part*chunkSize < file.Size; part++ {
		if part > 0 {
			data, _, err = first(ctx, f.db, only[[]byte], "SELECT data FROM fleet_chunks WHERE repo = $1 AND id = $2 AND part = $3", repo, file.ID, part)
		}
		if err == nil && len(data) == 0 {
			err = fmt.Errorf("the database has lost the content of %s", file.Path)
		}
		if err == nil {
			_, err = w.Write(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
