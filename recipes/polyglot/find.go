package polyglot

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/tree"
)

// The parts of a case.
const (
	inputDir = "input" // task.md, and what the agent may see of the exercise
	specFile = "spec.json"
	// Each of these has the whole exercise, and the files of its kit.
	stubDir   = "stub"
	solvedDir = "solved"
)

// spec is what a plan needs to know of an exercise.
type spec struct {
	Language string          `json:"language"`
	Solution []string        `json:"solution"`
	Tests    []string        `json:"tests"`
	Flags    string          `json:"flags,omitempty"`
	Online   map[string]bool `json:"online"` // whether a kit needs the network, by the part that has it
}

// folder is an exercise's place in a repository.
type folder struct {
	path     string
	language language
}

// folders lists the exercises among files. Each is LANGUAGE/exercises/practice/NAME.
func folders(files tree.Tree) []folder {
	var found []folder
	for _, f := range files {
		root, rest, in := strings.Cut(f.Path, "/exercises/practice/")
		name, _, isFolder := strings.Cut(rest, "/")
		dir := root + "/exercises/practice/" + name
		if !in || !isFolder || len(found) > 0 && found[len(found)-1].path == dir {
			continue
		}
		if i := slices.IndexFunc(languages(), func(l language) bool { return l.name == path.Base(root) }); i >= 0 {
			found = append(found, folder{dir, languages()[i]})
		}
	}
	return found
}

// Find adds each exercise under dir as LANGUAGE-NAME. One that several languages have
// falls in one split.
func (Recipe) Find(goal *config.Goal, repo tree.Tree, dir string, found *cases.Found) error {
	all := folders(repo.Under(dir))
	if len(all) == 0 {
		found.Refuse(dir, 0, "there are no exercises here", "name a folder that has LANGUAGE/exercises/practice/NAME, where the language is cpp, go, java, javascript, python or rust")
	}
	for _, f := range all {
		name := path.Base(f.path)
		id := f.language.name + "-" + name
		if !found.Wants(id) {
			continue
		}
		files, err := caseOf(f.language, repo.Sub(f.path), settingsOf(goal).ShowTests)
		switch {
		case isMistake(err):
			found.Refuse(f.path, 0, "this exercise can't be used: "+err.Error(), "correct it, or leave it out with `except: "+id+"` in `cases`")
		case err != nil:
			return err
		case !found.Add(f.path, 0, cases.Case{ID: id, Files: files}, name):
			return nil
		}
	}
	return nil
}

func caseOf(l language, all tree.Tree, showTests bool) (tree.Tree, error) {
	stub, err := readExercise(l, all)
	if err != nil {
		return nil, err
	}
	solved, err := stub.solved()
	if err != nil {
		return nil, err
	}
	task, err := stub.task(showTests)
	if err != nil {
		return nil, err
	}
	shown := stub.files.Filter(func(path string) bool { return showTests || !stub.isTest(path) })
	files := append(shown.In(inputDir+"/files"), tree.Text(inputDir+"/task.md", []byte(task)))
	s := spec{Language: l.name, Solution: stub.solution, Tests: stub.tests, Flags: stub.flags, Online: map[string]bool{}}
	for dir, e := range map[string]*exercise{stubDir: stub, solvedDir: solved} {
		var kit tree.Tree
		if kit, s.Online[dir], err = l.kit(e); err != nil {
			return nil, err
		}
		files = slices.Concat(files, e.files.In(dir+"/files"), kit.In(dir+"/kit"))
	}
	data, err := json.Marshal(s)
	return tree.New(append(files, tree.Text(specFile, data))...), err
}
