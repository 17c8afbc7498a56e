package cases

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"ork/recipes/tree"
)

type split int

const (
	train split = iota
	heldout
	reserve
	byHash // not yet one of the three: splitOf decides
)

func (s split) String() string { return [...]string{"train", "heldout", "reserve"}[s] }

// splitOf places a case of a single list by its id alone, so that no other
// case can move it. Changing this would show proposers held-out cases in every
// repository that relies on it.
func splitOf(id string) split {
	sum := sha256.Sum256([]byte(id))
	switch tenth := binary.BigEndian.Uint64(sum[:]) % 10; {
	case tenth < 6:
		return heldout
	case tenth < 9:
		return train
	}
	return reserve
}

// checkApart refuses an id that is used twice, and an input that is in two
// splits. The input is all that a candidate sees, so cases that share one are
// the same case to it, whatever else differs.
func (l *loader) checkApart() error {
	rowSizes := map[int64]bool{}
	for _, e := range l.entries {
		if f, ok := e.Files.Find(input); ok && e.at.line > 0 {
			rowSizes[f.Size] = true
		}
	}
	ids, inputs := map[string]*entry{}, map[string]*entry{}
	for i := range l.entries {
		e := &l.entries[i]
		folded := strings.ToLower(e.ID) // ids name folders, also where case is ignored
		if first := ids[folded]; first != nil {
			l.refuseID(e, first)
			continue
		}
		ids[folded] = e
		key, err := e.inputKey(rowSizes)
		if err != nil {
			return err
		}
		if first := inputs[key]; first == nil {
			inputs[key] = e
		} else if first.split != e.split {
			l.refuse(e.at, fmt.Sprintf("the case %q in %s has the same input as %q in %s (%s), which puts one case in two splits", e.ID, e.split, first.ID, first.split, first.at),
				"remove one of them")
		}
	}
	return nil
}

func (l *loader) refuseID(e, first *entry) {
	switch {
	case e.ID != first.ID:
		l.refuse(e.at, fmt.Sprintf("the id %q differs only in case from %q (%s)", e.ID, first.ID, first.at), "rename one of them")
	case e.split != first.split:
		l.refuse(e.at, fmt.Sprintf("the case %q is in two splits, %s and %s (%s)", e.ID, e.split, first.split, first.at), "remove it from one, or rename one if they are different cases")
	default:
		l.refuse(e.at, fmt.Sprintf("the id %q is already used at %s", e.ID, first.at), "give each case an id of its own")
	}
}

// inputKey is equal for equal inputs. A repository's files and a table's cells
// have ids of different kinds, so a file as long as some row's input is read
// and named as a cell would be.
func (e *entry) inputKey(rowSizes map[int64]bool) (string, error) {
	f, ok := e.Files.Find(input)
	if !ok {
		files := slices.Clone(e.Files.Under(input))
		for i := range files {
			files[i].Kind = tree.Regular // a mode does not make it another input
		}
		return "folder " + string(files.Digest()), nil
	}
	if e.at.line > 0 || !rowSizes[f.Size] {
		return f.ID, nil
	}
	content, err := f.Read()
	return tree.Text(input, content).ID, err
}
