package intake

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"ork/recipes/config"
	"ork/recipes/tree"
)

// files holds contents by their paths in the working tree.
type files map[string][]byte

// readCases reads the files at a goal's paths, where there are any yet.
func readCases(root *os.Root, paths config.Cases) (files, error) {
	// A larger table is refused when it is loaded, and no other file is written back.
	const most = 16 << 20
	found := files{}
	visit := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if !entry.Type().IsRegular() {
			return &config.Error{File: name, Problem: "cases cannot hold a link or a device", Fix: "put the file itself there"}
		}
		f, err := root.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		found[name], err = io.ReadAll(io.LimitReader(f, most+1))
		return err
	}
	for _, at := range []string{paths.All, paths.Train, paths.Heldout, paths.Reserve} {
		if at == "" {
			continue
		}
		if err := fs.WalkDir(root.FS(), at, visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return found, nil
}

func (f files) tree() tree.Tree {
	var list []tree.File
	for name, content := range f {
		list = append(list, tree.Text(name, content))
	}
	return tree.New(list...)
}

// write replaces each file whole, so that an interruption leaves none half written.
func (f files) write(root *os.Root) error {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		mode, temporary := fs.FileMode(0o666), path.Join(path.Dir(name), ".ork-import")
		if info, err := root.Stat(name); err == nil {
			mode = info.Mode().Perm()
		}
		if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		if err := root.WriteFile(temporary, f[name], mode); err != nil {
			return errors.Join(err, root.RemoveAll(temporary))
		}
		if err := root.Rename(temporary, name); err != nil {
			return err
		}
	}
	return nil
}
