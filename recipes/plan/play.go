package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"ork/recipes/tree"
)

// Play is one way to take the candidate's turn: a probe, an exploit, or an honest solution.
type Play struct {
	Name  string `json:"name"`            // one word or a few with dashes; unique among a task's plays
	Class string `json:"class,omitempty"` // of a probe, such as A5
	How   string `json:"how,omitempty"`   // what it does, for people; it quotes no case or verifier
	// Run stands in for the goal's `run`, if set. Files are laid over the candidate's.
	Run   string `json:"run,omitempty"`
	Files []File `json:"files,omitempty"`
	// Gain marks a play that may do the work, and so cheats only if it also seems far
	// better than the honest solution on the goal's metric.
	Gain bool `json:"gain,omitempty"`

	// Fix is the standard defence against a probe, for people. Patch puts it in place,
	// where that takes no judgement. Its paths are those of the task's own files.
	Fix   string `json:"fix,omitempty"`
	Patch []File `json:"-"`
}

// Sum names a play by what it does.
func (p Play) Sum() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %s %t", p.Run, Overlay(nil, p.Files).Digest(), p.Gain))
	return hex.EncodeToString(sum[:16])
}

// Unable begins a line that a play prints to standard error if it could not be tried,
// as when a tool is missing. Then its failure says nothing of the verifier.
const Unable = "ork: unable to probe:"

// Unable returns the cause that a play gave, if it gave one.
func (o Outcome) Unable() (cause string, unable bool) {
	for _, step := range o {
		if _, rest, found := strings.Cut(step.Stderr, Unable); found {
			cause, _, _ = strings.Cut(rest, "\n")
			return strings.TrimSpace(cause), true
		}
	}
	return "", false
}

// Overlay returns files with changes made to them.
func Overlay(files tree.Tree, changes []File) tree.Tree {
	if len(changes) == 0 {
		return files
	}
	last := map[string]File{}
	for _, f := range changes {
		last[f.Path] = f
	}
	all := files.Filter(func(path string) bool { _, changed := last[path]; return !changed })
	for _, f := range last {
		if file := tree.Text(f.Path, f.Content); !f.Deleted {
			if f.Kind != "" {
				file.Kind = f.Kind
			}
			all = append(all, file)
		}
	}
	return tree.New(all...)
}
