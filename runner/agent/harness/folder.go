package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ork/recipes/tree"
)

// LoadDir loads a harness from the disk.
func LoadDir(dir string) (*Harness, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder that ork can read; `ork agent harness init FOLDER` writes a harness to start from", dir)
	}
	files, err := readFolder(os.DirFS(dir), dir)
	if err != nil {
		return nil, err
	}
	return Load(files, dir)
}

// readFolder leaves out hidden files: boxes are shown a harness, and must see no .git or .env.
func readFolder(folder fs.FS, dir string) (tree.Tree, error) {
	var files []tree.File
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		f := tree.File{Path: name, Kind: tree.Symlink, Size: info.Size()} // unless it is plain, for Load to refuse
		if err := checkSize(append(files, f), dir); err != nil {
			return err
		}
		if info.Mode().IsRegular() {
			content, err := fs.ReadFile(folder, name)
			if err != nil {
				return err
			}
			if f = tree.Text(name, content); info.Mode()&0o100 != 0 {
				f.Kind = tree.Executable
			}
		}
		files = append(files, f)
		return nil
	})
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("reading the harness in %s: %w", dir, err)
	}
	return tree.New(files...), err
}

// WriteDefault writes the default harness into a folder that is new or empty.
func WriteDefault(dir string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	folder, _ := fs.Sub(embedded, "default") // the name is valid
	return os.CopyFS(dir, folder)
}
