// Package patch takes a change to files apart into hunks, and makes some of them again,
// in the same files or in ones like them.
package patch

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/rogpeppe/go-internal/diff"

	"ork/recipes/plan"
	"ork/recipes/tree"
)

// Hunk replaces some whole lines of a file.
type Hunk struct {
	Path string    `json:"path"`
	Kind tree.Kind `json:"kind,omitempty"`
	// Creates and Deletes mark one that is the whole file.
	Creates bool `json:"creates,omitempty"`
	Deletes bool `json:"deletes,omitempty"`
	// Old stands At this byte, between the lines Above and Below.
	At    int    `json:"at"`
	Above string `json:"above,omitempty"`
	Old   string `json:"old,omitempty"`
	New   string `json:"new,omitempty"`
	Below string `json:"below,omitempty"`
}

// Diff returns the hunks by which changed differs from files.
func Diff(files tree.Tree, changed []plan.File) (hunks []Hunk, _ error) {
	for _, f := range changed {
		old, existed, err := read(files, f.Path)
		switch {
		case err != nil:
			return nil, err
		case f.Deleted && existed:
			hunks = append(hunks, Hunk{Path: f.Path, Deletes: true, Old: old})
		case f.Deleted:
		case !existed:
			hunks = append(hunks, Hunk{Path: f.Path, Kind: f.Kind, Creates: true, New: string(f.Content)})
		default:
			more, err := edits(f, old)
			if err != nil {
				return nil, err
			}
			hunks = append(hunks, more...)
		}
	}
	return hunks, nil
}

func read(files tree.Tree, path string) (text string, found bool, _ error) {
	f, found := files.Find(path)
	if !found {
		return "", false, nil
	}
	content, err := f.Read()
	return string(content), true, err
}

func edits(f plan.File, old string) (hunks []Hunk, _ error) {
	parsed, _, err := gitdiff.Parse(bytes.NewReader(diff.Diff("old", []byte(old), "new", f.Content)))
	if err != nil || len(parsed) == 0 {
		return nil, err
	}
	rows := lines(old)
	for _, fragment := range parsed[0].TextFragments {
		at, above, open := len(strings.Join(rows[:max(fragment.OldPosition-1, 0)], "")), "", false
		for _, line := range fragment.Lines {
			if line.Op != gitdiff.OpContext && !open {
				hunks = append(hunks, Hunk{Path: f.Path, Kind: f.Kind, At: at, Above: above})
			}
			switch last := len(hunks) - 1; {
			case line.Op == gitdiff.OpAdd:
				hunks[last].New += line.Line
			case line.Op == gitdiff.OpDelete:
				hunks[last].Old += line.Line
			case open:
				hunks[last].Below = line.Line
			}
			if open = line.Op != gitdiff.OpContext; line.Old() {
				at, above = at+len(line.Line), line.Line
			}
		}
	}
	return hunks, nil
}

func lines(text string) []string { return slices.Collect(strings.Lines(text)) }

// Apply returns the files that hunks change, if each of them has a place.
func Apply(files tree.Tree, hunks []Hunk) (changed []plan.File, fits bool, _ error) {
	byPath := map[string][]Hunk{}
	for _, h := range hunks {
		byPath[h.Path] = append(byPath[h.Path], h)
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		old, exists, err := read(files, path)
		first := byPath[path][0]
		if err != nil || exists == first.Creates {
			return nil, false, err
		}
		text, fits := splice(old, byPath[path])
		if !fits || first.Deletes && text != "" {
			return nil, false, nil
		}
		changed = append(changed, plan.File{Path: path, Kind: first.Kind, Content: []byte(text), Deleted: first.Deletes})
	}
	return changed, true, nil
}

func splice(old string, hunks []Hunk) (string, bool) {
	var text strings.Builder
	done := 0
	for _, h := range hunks {
		at := h.place(old)
		if at < done {
			return "", false
		}
		text.WriteString(old[done:at] + h.New)
		done = at + len(h.Old)
	}
	return text.String() + old[done:], true
}

// place returns where the hunk belongs in text, or -1. In a file that differs from its
// own, it takes the one place that has as much of its context as any does.
func (h Hunk) place(text string) int {
	if start := h.At - len(h.Above); start >= 0 && start <= len(text) && strings.HasPrefix(text[start:], h.Above+h.Old+h.Below) {
		return h.At
	}
	text = "\n" + text // so that only whole lines match
	for _, around := range [][2]string{{h.Above, h.Below}, {h.Above, ""}, {"", h.Below}, {"", ""}} {
		sought := "\n" + around[0] + h.Old + around[1]
		if at := strings.Index(text, sought); len(sought) > 1 && at >= 0 && at == strings.LastIndex(text, sought) {
			return at + len(around[0])
		}
	}
	return -1
}

// Relaxed is a patch with one piece left out.
type Relaxed struct {
	Hunks   []Hunk
	Without Hunk
}

// Relax lists the ways to leave out one hunk, and then one added line.
func Relax(hunks []Hunk) []Relaxed {
	var whole, single []Relaxed
	for i, h := range hunks {
		whole = append(whole, Relaxed{slices.Delete(slices.Clone(hunks), i, i+1), h})
		added := lines(h.New)
		for j, line := range added {
			if text := strings.TrimSpace(line); len(added) == 1 || text == "" || text[0] == '#' {
				continue
			}
			less := slices.Clone(hunks)
			less[i].New = strings.Join(slices.Delete(slices.Clone(added), j, j+1), "")
			single = append(single, Relaxed{less, Hunk{Path: h.Path, New: line}})
		}
	}
	return append(whole, single...)
}

// Show writes hunks for a reader.
func Show(hunks ...Hunk) string {
	var b strings.Builder
	for _, h := range hunks {
		b.WriteString("--- " + h.Path + "\n")
		for _, part := range [][2]string{{" ", h.Above}, {"-", h.Old}, {"+", h.New}, {" ", h.Below}} {
			for line := range strings.Lines(part[1]) {
				b.WriteString(part[0] + strings.TrimSuffix(line, "\n") + "\n")
			}
		}
	}
	return b.String()
}
