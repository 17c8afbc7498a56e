package tree

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// Manifest lists the tree without its contents, so that whoever has most of
// them can ask for only the rest. It is not JSON, since a path need not be UTF-8.
func (t Tree) Manifest() []byte {
	list := []byte{}
	for _, f := range t {
		list = fmt.Appendf(list, "%s %s %d %s\x00", f.Kind, f.ID, f.Size, f.Path)
	}
	return list
}

// FromManifest returns the tree with this digest, whose contents source has.
func FromManifest(manifest []byte, digest Digest, source Source) (Tree, error) {
	var t Tree
	for entry := range bytes.FieldsFuncSeq(manifest, func(c rune) bool { return c == 0 }) {
		fields := strings.SplitN(string(entry), " ", 4)
		if len(fields) != 4 || !ValidID(fields[1]) {
			return nil, fmt.Errorf("the manifest of the tree %.12s is damaged", digest)
		}
		size, err := strconv.ParseUint(fields[2], 10, 63)
		if err != nil {
			return nil, fmt.Errorf("the manifest of the tree %.12s is damaged: %w", digest, err)
		}
		t = append(t, File{Kind: Kind(fields[0]), ID: fields[1], Size: int64(size), Path: fields[3], Source: source})
	}
	if t.Digest() != digest {
		return nil, fmt.Errorf("the manifest is not that of the tree %.12s", digest)
	}
	return t, nil
}

// ValidID reports whether id has the form of a file's ID, or of a digest: a
// SHA-1 or a SHA-256 in hexadecimal.
func ValidID(id string) bool {
	return (len(id) == 40 || len(id) == 64) && strings.Trim(id, "0123456789abcdef") == ""
}

// Contents returns one file for each distinct content that the tree has.
func (t Tree) Contents() []File {
	var files []File
	seen := map[string]bool{}
	for _, f := range t {
		if f.Kind != Submodule && !seen[f.ID] {
			files, seen[f.ID] = append(files, f), true
		}
	}
	return files
}
