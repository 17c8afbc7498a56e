package fleet

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	"ork/recipes/tree"
)

// Trees go into the database, each file's content once for a repository, since a
// runner may call a replica that has no mirror. What a job names was marked as
// used within markEvery of its submission, and so outlasts the job.
const (
	markEvery = day
	keepTrees = keepJobs + markEvery
	keepBlobs = keepTrees + markEvery
	chunkSize = 1 << 20
)

func treesLock(repo int64) string { return fmt.Sprint("trees ", repo) }

func (f *Fleet) storeTrees(ctx context.Context, repo int64, set tree.Set) error {
	trees := map[string]tree.Tree{}
	for digest, t := range set {
		trees[string(digest)] = t
	}
	had, err := amongIDs(ctx, f.db, only[string], "SELECT digest FROM fleet_trees WHERE repo = $1 AND used > $2 AND digest IN", "",
		repo, f.ago(markEvery), slices.Collect(maps.Keys(trees)))
	for _, digest := range had {
		delete(trees, digest)
	}
	if err != nil || len(trees) == 0 {
		return err
	}
	files := map[string]tree.File{}
	for _, t := range trees {
		for _, file := range t.Contents() {
			files[file.ID] = file
		}
	}
	if err := f.dropStored(ctx, repo, files); err != nil {
		return err
	}
	w := &treeWriter{ctx: ctx, fleet: f, repo: repo}
	for _, file := range files {
		if err := w.addFile(file); err != nil {
			return err
		}
	}
	for digest, t := range trees { // last, so that a tree that is there is whole
		err = cmp.Or(err, w.add(t.Manifest(), `INSERT INTO fleet_trees (repo, digest, used, manifest) VALUES ($1, $2, $3, $4)
			ON CONFLICT (repo, digest) DO UPDATE SET used = $3`, digest, f.now()))
	}
	return cmp.Or(err, w.flush())
}

// dropStored takes the contents that the database has out of files, and sees to
// it that they stay there.
func (f *Fleet) dropStored(ctx context.Context, repo int64, files map[string]tree.File) error {
	had, err := amongIDs(ctx, f.db, only[string], "SELECT id FROM fleet_blobs WHERE repo = $1 AND whole = 1 AND used > $2 AND id IN", "",
		repo, f.ago(markEvery), slices.Collect(maps.Keys(files)))
	for _, id := range had {
		delete(files, id)
	}
	for ids := range slices.Chunk(slices.Collect(maps.Keys(files)), 10*perQuery) {
		if err != nil {
			break
		}
		err = f.db.Tx(ctx, treesLock(repo), func(tx *sql.Tx) error {
			had, err := amongIDs(ctx, tx, only[string], "UPDATE fleet_blobs SET used = $2 WHERE repo = $1 AND whole = 1 AND id IN", "RETURNING id", repo, f.now(), ids)
			for _, id := range had {
				delete(files, id)
			}
			return err
		})
	}
	return err
}

// tidyTrees drops what no job has named for days, a little at a time.
func (f *Fleet) tidyTrees(ctx context.Context) error {
	if err := exec(ctx, f.db, "DELETE FROM fleet_trees WHERE used < $1", f.ago(keepTrees)); err != nil {
		return err
	}
	old := f.ago(keepBlobs)
	repos, err := list(ctx, f.db, only[int64], "SELECT DISTINCT repo FROM fleet_blobs WHERE used < $1", old)
	for _, repo := range repos {
		for more := true; more && err == nil; {
			err = f.db.Tx(ctx, treesLock(repo), func(tx *sql.Tx) error {
				ids, err := list(ctx, tx, only[string], `DELETE FROM fleet_blobs WHERE repo = $1 AND id IN
					(SELECT id FROM fleet_blobs WHERE repo = $1 AND used < $2 LIMIT 500) RETURNING id`, repo, old)
				if more = len(ids) > 0; err == nil {
					_, err = amongIDs(ctx, tx, only[string], "DELETE FROM fleet_chunks WHERE repo = $1 AND part >= $2 AND id IN", "RETURNING id", repo, 0, ids)
				}
				return err
			})
		}
	}
	return err
}
