package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"ork/recipes/tree"
)

const (
	fetchLimit = 10 * time.Minute
	// fetchTries is over a minute's worth. A lease that is
	// being renewed would otherwise wait for ever on a file that the App has lost.
	fetchTries = 40
)

// fetcher gives a job its trees, and asks the App only for files that are new.
type fetcher struct {
	held
	cache *blobCache
}

func (f *fetcher) WriteTar(ctx context.Context, w io.Writer, digest tree.Digest) error {
	var t tree.Tree
	err := f.retry(ctx, func(ctx context.Context) error {
		return f.post(ctx, "trees/"+string(digest), struct{}{}, func(r io.Reader) error {
			manifest, err := io.ReadAll(r)
			if err == nil {
				t, err = tree.FromManifest(manifest, digest, f.cache)
			}
			return err
		})
	})
	for files := range slices.Chunk(slices.DeleteFunc(t.Contents(), f.cache.has), maxBlobs) {
		if err == nil {
			err = f.retry(ctx, func(ctx context.Context) error { return f.fetch(ctx, digest, &files) })
		}
	}
	if err != nil {
		return fmt.Errorf("fetching a tree: %w", err)
	}
	return t.WriteTar(w)
}

// fetch takes each file off the list as it is stored.
func (f *fetcher) fetch(ctx context.Context, digest tree.Digest, files *[]tree.File) error {
	var wanted Blobs
	for _, file := range *files {
		wanted.IDs = append(wanted.IDs, file.ID)
	}
	return f.post(ctx, "trees/"+string(digest)+"/blobs", wanted, func(r io.Reader) error {
		for ; len(*files) > 0; *files = (*files)[1:] {
			if err := f.cache.put((*files)[0], r); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *fetcher) retry(ctx context.Context, try func(context.Context) error) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	tries := 0
	return f.app.persist(ctx, fetchLimit, func(ctx context.Context) error {
		err := try(ctx)
		if tries++; err != nil && (tries == fetchTries || errors.Is(err, errCache)) {
			giveUp(err)
		}
		return err
	})
}
