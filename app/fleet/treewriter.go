package fleet

import (
	"context"
	"database/sql"
	"fmt"

	"ork/recipes/tree"
)

// treeWriter groups statements into transactions of a few megabytes, so that a
// large tree neither fills memory nor holds up a lease.
type treeWriter struct {
	ctx   context.Context
	fleet *Fleet
	repo  int64

	statements []statement
	size       int
}

type statement struct {
	query string
	args  []any
}

// add queues a statement whose first argument is the repository, and whose last
// is data, unless that is nil.
func (w *treeWriter) add(data []byte, query string, args ...any) error {
	if args = append([]any{w.repo}, args...); data != nil {
		args = append(args, data)
	}
	w.statements = append(w.statements, statement{query, args})
	if w.size += len(data); w.size < 4*chunkSize && len(w.statements) < 500 {
		return nil
	}
	return w.flush()
}

func (w *treeWriter) flush() error {
	statements := w.statements
	w.statements, w.size = nil, 0
	return w.fleet.db.Tx(w.ctx, treesLock(w.repo), func(tx *sql.Tx) error {
		for _, s := range statements {
			if err := exec(w.ctx, tx, s.query, s.args...); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *treeWriter) addFile(file tree.File) error {
	mark := func(whole bool) error {
		return w.add(nil, `INSERT INTO fleet_blobs (repo, id, whole, used) VALUES ($1, $2, $3, $4)
			ON CONFLICT (repo, id) DO UPDATE SET used = $4, whole = CASE WHEN fleet_blobs.whole = 1 THEN 1 ELSE $3 END`, file.ID, flag(whole), w.fleet.now())
	}
	if file.Size > chunkSize { // so that tidying finds what a crash leaves of it
		if err := mark(false); err != nil {
			return err
		}
	}
	chunks := &chunker{writer: w, id: file.ID}
	if err := file.Source.Copy(chunks, file.ID); err != nil {
		return fmt.Errorf("reading %s: %w", file.Path, err)
	}
	if err := chunks.emit(); err != nil {
		return err
	}
	return mark(true)
}

// chunker cuts a content into rows.
type chunker struct {
	writer *treeWriter
	id     string
	part   int
	data   []byte
}

func (c *chunker) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), chunkSize-len(c.data))
		if c.data, rest = append(c.data, rest[:n]...), rest[n:]; len(c.data) < chunkSize {
			break
		}
		if err := c.emit(); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (c *chunker) emit() error {
	if len(c.data) == 0 {
		return nil
	}
	data := c.data
	c.data, c.part = nil, c.part+1
	return c.writer.add(data, "INSERT INTO fleet_chunks (repo, id, part, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", c.id, c.part-1)
}
