package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Prune brings the cache within its bounds, dropping what was used least
// recently. What was used since the latest job began stays whatever its size,
// as the next job will want it. Prune does nothing while the cache is held.
func (c *Cache) Prune(jobBegan time.Time) error {
	c.pruning.Lock()
	defer c.pruning.Unlock()
	lock, err := TryLock(filepath.Join(c.dir, "cache.lock"), Exclusive)
	if errors.Is(err, ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Release()

	// Measuring a large cache takes seconds, so processes keep a tally between
	// them. It misses what a killed one added, until the next hourly count.
	var size, counted int64
	tally := filepath.Join(c.dir, "tally")
	text, _ := os.ReadFile(tally)
	_, _ = fmt.Sscan(string(text), &size, &counted) // without one, a count is overdue
	added := c.added.Swap(0)
	if size += added; size > c.bounds.Size || time.Since(time.Unix(counted, 0)) > time.Hour {
		size, err = c.trim(jobBegan)
		counted = time.Now().Unix()
	} else if added == 0 {
		return nil
	}
	return errors.Join(err, os.WriteFile(tally, fmt.Appendln(nil, size, counted), 0o600))
}

// trim drops entries, and returns the size of the rest.
func (c *Cache) trim(spareSince time.Time) (kept int64, err error) {
	entries, err := c.byLastUse()
	sizes, full := map[string]int64{}, false
	for _, e := range entries {
		size, known := c.sizes[e.dir]
		if !known {
			size = Size(e.dir)
		}
		full = full || kept+size > c.bounds.Size
		if e.used.Before(spareSince) && (full || time.Since(e.used) > c.bounds.Age) {
			doomed := filepath.Join(c.scratch, "pruned"+filepath.Base(e.dir))
			err = errors.Join(err, os.Rename(e.dir, doomed), Remove(doomed))
			continue
		}
		kept, sizes[e.dir] = kept+size, size
	}
	c.sizes = sizes
	return kept, err
}

type cached struct {
	dir  string
	used time.Time
}

// byLastUse lists the entries, the latest first.
func (c *Cache) byLastUse() ([]cached, error) {
	var all []cached
	for _, kind := range []string{"builds", "trees"} {
		entries, err := os.ReadDir(filepath.Join(c.dir, kind))
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if info, err := e.Info(); err == nil {
				all = append(all, cached{filepath.Join(c.dir, kind, e.Name()), info.ModTime()})
			}
		}
	}
	slices.SortFunc(all, func(a, b cached) int { return b.used.Compare(a.used) })
	return all, nil
}
