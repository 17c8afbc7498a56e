// Package ledger keeps ork's record in git, on the branch ork-ledger.
//
// The record is small JSON files, one commit for each thing that happened, so
// that plain git can read it. A View is the record at one commit. The only way
// to write is Append, which is a compare-and-swap on the branch's tip.
package ledger

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"ork/app/git"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Branch is where the ledger lives.
const Branch = "ork-ledger"

const (
	formatVersion = 1
	formatFile    = "FORMAT"
	readme        = `# ork's ledger

Every attempt that ork measured, with its raw trials and its verdict.
ork alone writes this branch. Do not edit, rebase or delete it.

    ork log      lists the attempts
    ork audit    recomputes every verdict from the trials
`
)

// ErrFormat means that the branch is not a ledger that this ork can read.
var ErrFormat = errors.New("unreadable ledger")

// Branches is where the ledger's branch is kept.
type Branches interface {
	// Tip returns the branch's commit, or "" if there is no such branch.
	Tip(ctx context.Context, branch string) (string, error)
	// Move points the branch at to, and fails unless it is still at from.
	Move(ctx context.Context, branch, from, to string) error
}

// Ledger is one repository's record.
type Ledger struct {
	repo     *git.Repo
	branches Branches
	by       git.Identity
	guard    *guard // nil if the branch is taken as it comes
}

// New returns the ledger whose objects are in repo.
func New(repo *git.Repo, branches Branches, by git.Identity) *Ledger {
	return &Ledger{repo: repo, branches: branches, by: by}
}

// View is the ledger at one moment.
type View struct {
	repo *git.Repo
	tip  string // "" before the first entry
}

// Read returns the ledger as it is now.
func (l *Ledger) Read(ctx context.Context) (*View, error) {
	tip, err := l.branches.Tip(ctx, Branch)
	if err != nil {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	v := &View{repo: l.repo, tip: tip}
	if err := l.checkWhole(ctx, v); err != nil {
		return nil, err
	}
	return v, v.checkFormat()
}

// Commit is the commit that the view is of, or "" before the first entry.
func (v *View) Commit() string { return v.tip }

func (v *View) checkFormat() error {
	if v.tip == "" {
		return nil
	}
	data, err := v.read(formatFile)
	if err != nil {
		return err
	}
	var version int
	if _, err := fmt.Sscanf(string(data), "ork-ledger %d", &version); err != nil || version < 1 {
		return fmt.Errorf("%w: the branch %s has no valid %s file; if it is not ork's, rename it", ErrFormat, Branch, formatFile)
	}
	if version > formatVersion {
		return fmt.Errorf("%w: the branch %s has format %d and this ork reads format %d; upgrade ork", ErrFormat, Branch, version, formatVersion)
	}
	return nil
}

// read returns a file, or nil if there is none.
func (v *View) read(path string) ([]byte, error) {
	if v.tip == "" {
		return nil, nil
	}
	data, err := v.repo.ReadFile(v.tip, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (v *View) list(dir string) ([]string, error) {
	if v.tip == "" {
		return nil, nil
	}
	return v.repo.ReadDir(v.tip, dir)
}

// file is one that has been listed. Reading it by its id saves git a walk through a long folder.
type file struct{ path, blob string }

func (v *View) files(dir string) (files []file, err error) {
	if v.tip != "" {
		err = v.repo.EachIn(v.tip, dir, func(name string, id []byte) { files = append(files, file{dir + "/" + name, hex.EncodeToString(id)}) })
	}
	return files, err
}

// each calls visit on the content of each file, in order.
func (v *View) each(files []file, visit func(file, []byte) error) error {
	for some := range slices.Chunk(files, git.BlobsAtOnce) {
		ids := make([]string, len(some))
		for i, f := range some {
			ids[i] = f.blob
		}
		blobs, err := v.repo.Blobs(ids)
		for i := 0; i < len(blobs) && err == nil; i++ {
			err = visit(some[i], blobs[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// load decodes a JSON file. A missing one gives the zero value and false.
func load[T any](v *View, path string) (value T, found bool, err error) {
	data, err := v.read(path)
	if data == nil || err != nil {
		return value, false, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, false, damaged(path, err)
	}
	return value, true, nil
}

func damaged(path string, cause error) error {
	return fmt.Errorf("the ledger's %s is damaged (%w); `git log %s -- %s` shows who changed it", path, cause, Branch, path)
}

// Tx is one commit in the making. Its reads do not see its own writes.
type Tx struct {
	*View
	files   []plan.File
	message string
	err     error
}

// Describe sets the commit's message.
func (tx *Tx) Describe(subject string) {
	tx.message = strings.Join(strings.Fields(subject), " ") + "\n"
}

func (tx *Tx) write(path string, content []byte) {
	tx.files = append(tx.files, plan.File{Path: path, Kind: tree.Regular, Content: content})
}

func store[T any](tx *Tx, path string, value T) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	tx.err = errors.Join(tx.err, enc.Encode(value))
	tx.write(path, buf.Bytes())
}

// Append calls decide on the present ledger and commits what it writes. If
// another writer gets in first, it calls decide again on the newer ledger, so
// decide must do nothing but read and write its Tx.
func (l *Ledger) Append(ctx context.Context, decide func(*Tx) error) error {
	for conflicts := 0; ; conflicts++ {
		view, err := l.Read(ctx)
		if err != nil {
			return err
		}
		tx := &Tx{View: view}
		if err := errors.Join(decide(tx), tx.err); err != nil || len(tx.files) == 0 {
			return err
		}
		landed, err := l.commit(ctx, tx)
		if err != nil {
			return fmt.Errorf("writing the ledger: %w", err)
		}
		if landed {
			return nil
		}
		// Every conflict is another writer's success, so retrying without end
		// can't wedge. The pause keeps writers from colliding in step.
		select {
		case <-time.After(rand.N(5 * time.Millisecond << min(conflicts, 7))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *Ledger) commit(ctx context.Context, tx *Tx) (landed bool, err error) {
	if tx.tip == "" {
		tx.write(formatFile, fmt.Appendf(nil, "ork-ledger %d\n", formatVersion))
		tx.write("README.md", []byte(readme))
	}
	// Two writers could make the very same commit within a second, and each
	// take it for its own. The nonce tells them apart.
	message := tx.message
	if !strings.Contains(message, "\n\n") {
		message += "\n"
	}
	commit, err := l.repo.Commit(ctx, tx.tip, tx.files, l.by, fmt.Sprintf("%sOrk-Nonce: %08x\n", message, rand.Uint32()))
	if err != nil {
		return false, err
	}
	moveErr := l.branches.Move(ctx, Branch, tx.tip, commit)
	if moveErr == nil {
		l.saw(commit)
		return true, nil
	}
	now, err := l.branches.Tip(ctx, Branch)
	if err != nil || now == tx.tip || now == "" {
		return false, moveErr
	}
	// A push can take effect and still report an error.
	return l.repo.IsAncestor(ctx, commit, now)
}
