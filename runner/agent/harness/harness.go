// Package harness reads the folder that makes an agent what it is: its prompts,
// its search settings and its extra tools.
package harness

import (
	"embed"
	"io/fs"
	"strings"

	"ork/recipes/tree"
)

//go:embed default
var embedded embed.FS

// Harness is such a folder, checked.
type Harness struct {
	Files  tree.Tree
	Search Search
}

// Search holds the settings of the tree search.
type Search struct {
	Steps, Drafts int
	DebugChance   float64
	DebugDepth    int
	Parallel      int // nodes at once
}

// Default returns the harness that is built in.
func Default() *Harness {
	entries, _ := fs.ReadDir(embedded, "default") // it is compiled in
	var files []tree.File
	for _, e := range entries {
		text, _ := fs.ReadFile(embedded, "default/"+e.Name())
		files = append(files, tree.Text(e.Name(), text))
	}
	return &Harness{Files: tree.New(files...), Search: Search{Steps: 8, Drafts: 5, DebugChance: 0.5, DebugDepth: 3, Parallel: 4}}
}

// Prompt returns the text of NAME.md.
func (h *Harness) Prompt(name string) string {
	f, found := h.Files.Find(name + ".md")
	if !found {
		return ""
	}
	text, _ := f.Read() // it is in memory
	return strings.TrimSpace(string(text))
}
