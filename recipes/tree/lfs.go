package tree

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// The bounds on a Git LFS pointer's size: its three required lines, and the
// most that the format allows.
const (
	minPointer = 100
	maxPointer = 1023
)

// maxAttributes is the largest .gitattributes worth reading to learn that it
// does not mention LFS.
const maxAttributes = 1 << 20

// LFSPointers lists the files that keep accepts and that are Git LFS pointers,
// which stand in for content kept outside git. It reads only files of a
// pointer's size below a .gitattributes that mentions LFS, so t must still
// hold those.
func (t Tree) LFSPointers(keep func(path string) bool) ([]string, error) {
	folders, err := t.lfsFolders()
	if err != nil || len(folders) == 0 {
		return nil, err
	}
	var pointers []string
	for _, f := range t {
		below := func(folder string) bool { return strings.HasPrefix(f.Path, folder) }
		if !f.IsFile() || f.Size < minPointer || f.Size > maxPointer || !slices.ContainsFunc(folders, below) || !keep(f.Path) {
			continue
		}
		content, err := f.Read()
		if err != nil {
			return nil, err
		}
		if IsLFSPointer(content) {
			pointers = append(pointers, f.Path)
		}
	}
	return pointers, nil
}

// lfsFolders returns the path prefixes under which LFS may be in use.
func (t Tree) lfsFolders() ([]string, error) {
	var folders []string
	for _, f := range t {
		folder, name := path.Split(f.Path)
		if name != ".gitattributes" || !f.IsFile() {
			continue
		}
		if f.Size <= maxAttributes {
			content, err := f.Read()
			if err != nil {
				return nil, err
			}
			if !bytes.Contains(content, []byte("lfs")) {
				continue
			}
		}
		folders = append(folders, folder)
	}
	return folders, nil
}

// IsLFSPointer reports whether content is a Git LFS pointer.
func IsLFSPointer(content []byte) bool {
	return len(content) <= maxPointer && bytes.HasPrefix(content, []byte("version http")) &&
		bytes.Contains(content, []byte("\noid sha256:")) && bytes.Contains(content, []byte("\nsize "))
}

// IsFile reports whether f is an ordinary file: not a link or a submodule.
func (f File) IsFile() bool { return f.Kind == Regular || f.Kind == Executable }
