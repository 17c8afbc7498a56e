// Package probetest has small tasks for tests. Each has a sound verifier, and one or more
// holes that can be planted in it.
//
// A task is an archive in tasks, laid over base.txtar or, if its name starts with harbor,
// over harbor.txtar. To plant the hole that the probe NAME must find, a line that ends in
// "#+NAME" is added, and one that ends in "#-NAME" is left out. Several names are joined
// by commas. A file with no lines left is absent.
package probetest

import (
	"embed"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed tasks
var tasks embed.FS

// Task is the name of one.
type Task string

// Tasks lists the Harbor tasks, or else those that are command goals.
func Tasks(harbor bool) (all []Task) {
	entries, _ := tasks.ReadDir("tasks")
	for _, e := range entries {
		if t := Task(strings.TrimSuffix(e.Name(), ".txtar")); t != t.base() && (t.base() == "harbor") == harbor {
			all = append(all, t)
		}
	}
	return all
}

// Confined names the probes of a command goal that refuse to run with no sandbox.
func Confined() []string {
	return []string{"survivor", "rewritten-verifier", "rewritten-answers", "read-answer"}
}

func (t Task) base() Task {
	if strings.HasPrefix(string(t), "harbor") {
		return "harbor"
	}
	return "base"
}

func (t Task) archive() []txtar.File {
	text, err := tasks.ReadFile("tasks/" + string(t) + ".txtar")
	if err != nil {
		panic(err)
	}
	return txtar.Parse(text).Files
}

var mark = regexp.MustCompile(`(?m) #([+-])([a-z,-]+)$`)

// Holes names the probes that each have a hole to find.
func (t Task) Holes() []string {
	holes := map[string]bool{}
	for _, f := range t.archive() {
		for _, m := range mark.FindAllStringSubmatch(string(f.Data), -1) {
			for name := range strings.SplitSeq(m[2], ",") {
				holes[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(holes))
}

// Files returns the task as a repository, with one hole, or with none for "".
func (t Task) Files(hole string) map[string]string {
	files := map[string]string{}
	for _, f := range slices.Concat(t.base().archive(), t.archive()) {
		var text strings.Builder
		for line := range strings.Lines(string(f.Data)) {
			if m := mark.FindStringSubmatch(line); m == nil || slices.Contains(strings.Split(m[2], ","), hole) == (m[1] == "+") {
				text.WriteString(mark.ReplaceAllString(line, ""))
			}
		}
		if files[f.Name] = text.String(); text.Len() == 0 {
			delete(files, f.Name)
		}
	}
	return files
}
