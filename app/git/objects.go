package git

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"ork/recipes/tree"
)

// objectReader keeps one `git cat-file --batch` running, since a process for
// each read would cost more than all else that ork does with git.
type objectReader struct {
	mu  sync.Mutex
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// copyObject writes the object that name stands for to w, and returns its id.
func (r *Repo) copyObject(w io.Writer, name string) (id string, err error) {
	err = r.ask([]string{name}, func(o *objectReader) error {
		id, err = o.read(w, name)
		return err
	})
	return id, err
}

// BlobsAtOnce is the most that Blobs takes. So many ids fit in any pipe, so git can't
// come to wait for a reader who is still writing.
const BlobsAtOnce = 60

// Blobs reads several in one exchange with git, which for small ones is most of the cost.
func (r *Repo) Blobs(ids []string) ([][]byte, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	blobs := make([][]byte, len(ids))
	return blobs, r.ask(ids, func(o *objectReader) error {
		for i, id := range ids {
			var data bytes.Buffer
			if _, err := o.read(&data, id); err != nil {
				o.stop() // the other answers are still to come
				return err
			}
			blobs[i] = data.Bytes()
		}
		return nil
	})
}

// ask sends git names, and has take read the answers.
func (r *Repo) ask(names []string, take func(*objectReader) error) error {
	for _, name := range names {
		if strings.ContainsAny(name, "\n\x00") {
			return fmt.Errorf("%q: %w", name, fs.ErrNotExist)
		}
	}
	o := &r.objects
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.cmd == nil {
		if err := o.start(r.command(context.Background(), "cat-file", "--batch")); err != nil {
			return err
		}
	}
	_, err := io.WriteString(o.in, strings.Join(names, "\n")+"\n")
	if err != nil {
		err = fmt.Errorf("asking git for %s: %w", names[0], err)
	} else {
		err = take(o)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		o.stop() // the stream is out of step
	}
	return err
}

func (o *objectReader) start(cmd *exec.Cmd) error {
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	o.cmd, o.in, o.out = cmd, in, bufio.NewReaderSize(out, 64<<10)
	return nil
}

func (o *objectReader) read(w io.Writer, name string) (string, error) {
	header, err := o.out.ReadString('\n')
	if err != nil {
		return "", fmt.Errorf("asking git for %s: %w", name, err)
	}
	fields := strings.Fields(header)
	size, err := strconv.ParseInt(fields[len(fields)-1], 10, 64)
	if err != nil { // the last word is "missing"
		return "", fmt.Errorf("git object %s: %w", name, fs.ErrNotExist)
	}
	if _, err := io.CopyN(w, o.out, size); err != nil {
		return "", err
	}
	_, err = o.out.Discard(1)
	return fields[0], err
}

func (o *objectReader) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stop()
}

func (o *objectReader) stop() {
	if o.cmd != nil {
		_ = o.cmd.Process.Kill() // it only reads, and may be in the middle of a large blob
		_ = o.cmd.Wait()
		o.cmd, o.in, o.out = nil, nil, nil // an idle repository keeps no buffer
	}
}

// Copy writes a blob to w. It makes a Repo a tree.Source.
func (r *Repo) Copy(w io.Writer, id string) error {
	_, err := r.copyObject(w, id)
	return err
}

// ReadFile returns a commit's file, or an error that is fs.ErrNotExist.
func (r *Repo) ReadFile(commit, path string) ([]byte, error) {
	var buf bytes.Buffer
	_, err := r.copyObject(&buf, commit+":"+path)
	return buf.Bytes(), err
}

// ErrTooLarge means that a file has more bytes than its reader wants.
var ErrTooLarge = errors.New("the file is too large")

// ReadUpTo is ReadFile for a file that anyone may have made as large as they like.
func (r *Repo) ReadUpTo(commit, path string, most int) ([]byte, error) {
	small := &bounded{most: most}
	_, err := r.copyObject(small, commit+":"+path)
	return small.data, err
}

type bounded struct {
	data []byte
	most int
}

func (b *bounded) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > b.most {
		return 0, ErrTooLarge
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// Has reports whether the commit with this full id is in the repository.
func (r *Repo) Has(commit string) bool {
	_, err := r.copyObject(io.Discard, commit+"^{commit}")
	return err == nil
}

// FolderID names the content of a folder of a commit, or is "" if there is none.
func (r *Repo) FolderID(commit, dir string) (string, error) {
	id, err := r.copyObject(io.Discard, commit+":"+dir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return id, err
}

// ReadDir returns the names in a commit's folder, in git's order. A folder
// that does not exist has none.
func (r *Repo) ReadDir(commit, dir string) (names []string, err error) {
	err = r.EachIn(commit, dir, func(name string, _ []byte) { names = append(names, name) })
	return names, err
}

// EachIn calls visit on what ReadDir lists, with the binary id of each one's content.
func (r *Repo) EachIn(commit, dir string, visit func(name string, id []byte)) error {
	var buf bytes.Buffer
	id, err := r.copyObject(&buf, commit+":"+dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	idSize := hex.DecodedLen(len(id))
	for rest := buf.Bytes(); len(rest) > 0; rest = rest[idSize:] {
		var entry []byte // "MODE NAME", then a zero byte and the binary id
		if entry, rest, _ = bytes.Cut(rest, []byte{0}); len(rest) < idSize {
			return fmt.Errorf("%s is not a folder", dir)
		}
		_, name, _ := strings.Cut(string(entry), " ")
		visit(name, rest[:idSize])
	}
	return nil
}

// Files lists all the files of a commit or a git tree.
func (r *Repo) Files(ctx context.Context, rev string) (tree.Tree, error) {
	out, err := r.run(ctx, "ls-tree", "-r", "-l", "-z", "--full-tree", "--end-of-options", rev)
	if err != nil {
		return nil, err
	}
	files := make([]tree.File, 0, strings.Count(out, "\x00"))
	for entry := range strings.FieldsFuncSeq(out, func(c rune) bool { return c == 0 }) {
		meta, path, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(meta)                 // mode, type, id, size
		size, _ := strconv.ParseInt(fields[3], 10, 64) // a submodule's is "-"
		files = append(files, tree.File{Path: path, Kind: tree.Kind(fields[0]), ID: fields[2], Size: size, Source: r})
	}
	return tree.New(files...), nil
}
