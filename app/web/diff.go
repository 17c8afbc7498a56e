package web

import (
	"bytes"
	"errors"
	"io/fs"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"ork/app/git"
	"ork/checks/critic"
)

// Bounds on a diff.
const (
	largestFile = 512 << 10
	mostFiles   = 50
	mostLines   = 2000
	longestLine = 500
)

// side reads a file as one side has it. Its error may be fs.ErrNotExist or git.ErrTooLarge.
type side func(path string) ([]byte, error)

// patch is one file's part of a diff.
type patch struct {
	Path, Note string
	Hunks      [][]critic.Line
}

// diffOf works on contents, not commits, since a search's nodes have none. It also
// returns how many files it had no room for.
func diffOf(base, head side, paths []string) (patches []patch, rest int, err error) {
	room := mostLines
	for i, path := range paths {
		if i == mostFiles || room == 0 {
			return patches, len(paths) - i, nil
		}
		p, err := patchOf(base, head, path)
		if err != nil {
			return nil, 0, err
		}
		for j, hunk := range p.Hunks {
			if len(hunk) > room {
				p.Hunks, p.Note, room = append(p.Hunks[:j], hunk[:room]), "cut short", 0
				break
			}
			room -= len(hunk)
		}
		patches = append(patches, p)
	}
	return patches, 0, nil
}

func patchOf(base, head side, path string) (patch, error) {
	p := patch{Path: path}
	var contents [2][]byte
	for i, read := range []side{base, head} {
		data, err := read(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			p.Note = []string{"new", "deleted"}[i]
		case errors.Is(err, git.ErrTooLarge):
			return patch{Path: path, Note: "too large to show"}, nil
		case err != nil:
			return p, err
		case bytes.IndexByte(data, 0) >= 0:
			return patch{Path: path, Note: "not text"}, nil
		}
		contents[i] = data
	}
	parsed, err := critic.ParseDiff(string(diff.Diff("base", contents[0], "head", contents[1])))
	if len(parsed) == 0 {
		return patch{Path: path, Note: "no line differs"}, err
	}
	p.Hunks = parsed[0].Hunks
	for _, hunk := range p.Hunks {
		for i, line := range hunk {
			if len(line.Text) > longestLine {
				hunk[i].Text = strings.ToValidUTF8(line.Text[:longestLine], "") + " [...]"
			}
		}
	}
	return p, nil
}
