// Package harness reads the folder that makes an agent what it is: its prompts,
// its search settings and its extra tools. It runs nothing that the folder holds.
package harness

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"ork/recipes/textfile"
	"ork/recipes/tree"
	"ork/runner/search"
)

//go:embed default
var embedded embed.FS

// The limits on a harness, which travels with each job, and which an agent may have written.
const (
	maxFiles = 200
	maxSize  = 4 << 20
	maxText  = 64 << 10 // of the settings, and of a prompt
)

// Harness is such a folder, checked.
type Harness struct {
	Files  tree.Tree
	Search Search
	Solve  Solve
	Agent  Agent
	Tools  []Tool

	prompts map[string]string
}

// Search holds the settings of the tree search.
type Search struct {
	Steps, Drafts int
	DebugChance   float64
	DebugDepth    int
	Parallel      int // nodes at once
	// Policy, if set, is a command that picks each move.
	Policy string
}

// Solve is how the agent searches when it is the one under test.
type Solve struct {
	Steps, Drafts int
	Check         string // the command that gives feedback on an attempt
}

// Settings are those of a search with so many steps and drafts. Either may be 0, to
// leave it to the harness.
func (h *Harness) Settings(steps, drafts int) search.Settings {
	s := h.Search
	steps = cmp.Or(steps, s.Steps)
	// With few steps, half are left for what the drafts give.
	drafts = cmp.Or(drafts, min(s.Drafts, (steps+1)/2))
	if s.Policy != "" { // it is shown only nodes that have ended
		s.Parallel = 1
	}
	return search.Settings{Steps: steps, Drafts: drafts, DebugChance: s.DebugChance, DebugDepth: s.DebugDepth, Parallel: s.Parallel}
}

// SolveSettings are those of the search for one task's solution.
func (h *Harness) SolveSettings() search.Settings { return h.Settings(h.Solve.Steps, h.Solve.Drafts) }

// Agent bounds one attempt of the built-in agent.
type Agent struct {
	Turns                      int
	ContextTokens, ReplyTokens int
	ToolTime                   time.Duration
	ToolBytes                  int // of one call's output that a model is shown
}

// Tool is a shell command that the built-in agent offers its model.
type Tool struct {
	Name, About, Run string
	Args             []Arg
}

// Arg is a text that a Tool must be given.
type Arg struct{ Name, About string }

// Default returns the harness that is built in.
func Default() *Harness {
	folder, _ := fs.Sub(embedded, "default") // the name is valid
	files, err := readFolder(folder, "")
	h := &Harness{prompts: map[string]string{}}
	if err == nil {
		err = h.read(files, "")
	}
	if err != nil {
		panic(err) // it is compiled in
	}
	return h
}

// Load checks a harness. What it leaves out is as in the default one, so that it
// keeps working when ork gains a prompt or a setting. dir is for messages.
func Load(files tree.Tree, dir string) (*Harness, error) {
	h := Default()
	if err := h.read(files, dir); err != nil {
		return nil, err
	}
	return h, nil
}

// Prompt returns the text of NAME.md.
func (h *Harness) Prompt(name string) string { return h.prompts[name] }

func (h *Harness) read(files tree.Tree, dir string) error {
	if err := checkSize(files, dir); err != nil {
		return err
	}
	if _, found := files.Find(settingsFile); !found {
		return &textfile.Error{File: path.Join(dir, settingsFile), Problem: "a harness needs this file", Fix: "write `version: 1` in it, or start from `ork agent harness init FOLDER`"}
	}
	h.Files = files
	known := []string{settingsFile, "system.md", "draft.md", "debug.md", "improve.md", "answer.md"}
	mistakes := &textfile.Mistakes{}
	for _, f := range files {
		r := reader{file: path.Join(dir, f.Path), mistakes: mistakes}
		near, slip := textfile.Nearest(f.Path, known)
		_, taken := files.Find(near)
		switch {
		case !f.IsFile():
			r.refuse(0, "it is a link or a submodule", "put a copy in its place")
		case f.Path == settingsFile:
			r.settings(h, r.decode(f))
		case slices.Contains(known, f.Path):
			h.prompts[strings.TrimSuffix(f.Path, ".md")] = strings.TrimSpace(string(r.decode(f)))
		case slip && !taken:
			r.refuse(0, "ork would not read this file", "name it "+near)
		}
	}
	return mistakes.Err()
}

func checkSize(files tree.Tree, dir string) error {
	var size int64
	for _, f := range files {
		size += f.Size
	}
	if len(files) <= maxFiles && size <= maxSize {
		return nil
	}
	return &textfile.Error{
		File: dir, Problem: fmt.Sprintf("a harness may hold at most %d files and %s", maxFiles, textfile.Size(maxSize)),
		Fix: "give it a folder of its own, and have `setup` install what its tools need",
	}
}
