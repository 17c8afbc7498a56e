package kernelbench

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"ork/recipes/cases"
	"ork/recipes/plan"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// mostRead bounds the files that Detect opens: enough for the first of each folder.
const mostRead = 2000

// Detect suggests a goal for the folders that hold problems and nothing else.
func (Recipe) Detect(files tree.Tree) []plan.Suggestion {
	folders, problems := problemFolders(files)
	if len(folders) == 0 {
		return nil
	}
	solutions, solved := solutionFolder(files, problems, folders)
	with := []plan.Line{plan.List("problems", folders...), plan.Text("solutions", solutions).Note("a file for each problem that you work on, named as it is")}
	s := plan.Suggestion{
		Goal: "kernels", Why: fmt.Sprintf("%s, %d with a solution", count(len(problems), "KernelBench problem"), len(solved)),
		Lines: []plan.Line{plan.Map("with", with...)},
		// Only a problem with a solution takes time, and a change adds one at least.
		Trial: 6 * time.Second * time.Duration(max(len(solved), 1)) / time.Duration(len(problems)),
		Next:  "ork uses the `python3` on PATH, which needs torch",
	}
	if slices.ContainsFunc(solved, needsGPU) {
		s.Lines = append(s.Lines, plan.Map("runner", plan.Text("gpus", "1")).Note("without it, problems shrink to fit a CPU"))
	}
	return []plan.Suggestion{s}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func problemFolders(files tree.Tree) (folders []string, problems []cases.Case) {
	read, taken := 0, map[string]bool{}
	for _, dir := range pythonFolders(files) {
		var own []cases.Case
		inside := files.Under(dir).Filter(isPython)
		for _, f := range inside {
			if read++; read > mostRead || path.Dir(f.Path) != dir || taken[strings.ToLower(idOf(f.Path))] {
				break
			}
			if why, err := check(f); why != "" || err != nil {
				break
			}
			own = append(own, caseOf(f))
		}
		if len(own) > 0 && len(own) == len(inside) {
			folders, problems = append(folders, dir), append(problems, own...)
			for _, c := range own {
				taken[strings.ToLower(c.ID)] = true
			}
		}
	}
	return folders, problems
}

func pythonFolders(files tree.Tree) []string {
	folders := map[string]bool{}
	for _, f := range files.Filter(isPython) {
		foreign := slices.ContainsFunc(strings.Split(f.Path, "/"), func(name string) bool {
			return slices.Contains([]string{"vendor", "testdata", "node_modules", "site-packages"}, name)
		})
		if dir := path.Dir(f.Path); dir != "." && !foreign {
			folders[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(folders))
}

// solutionFolder picks the folder that has the most solutions.
func solutionFolder(files tree.Tree, problems []cases.Case, others []string) (folder string, solved []tree.File) {
	for _, dir := range pythonFolders(files) {
		var own []tree.File
		for _, c := range problems {
			name, _ := solutionOf(dir, c, files)
			if f, has := files.Find(name); has && !slices.Contains(others, dir) && mentions(f, "ModelNew") {
				own = append(own, f)
			}
		}
		if len(own) > len(solved) {
			folder, solved = dir, own
		}
	}
	return cmp.Or(folder, "solutions"), solved
}

func needsGPU(solution tree.File) bool { return mentions(solution, "triton", "__global__") }

func mentions(f tree.File, words ...string) bool {
	if !f.IsFile() || f.Size > maxProblem {
		return false
	}
	source, _ := f.Read() // one that can't be read says nothing
	text, _ := textfile.Decode(f.Path, source)
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}
