package harbor

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/harbor/task"
	"ork/recipes/plan"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// folders lists the tasks among files, however deep. A task.toml within a task is its data.
func folders(files tree.Tree) []string {
	isTask := map[string]bool{}
	for _, f := range files {
		if path.Base(f.Path) == task.File && f.Path != task.File {
			isTask[path.Dir(f.Path)] = true
		}
	}
	var dirs []string
	for dir := range isTask {
		above := path.Dir(dir)
		for above != "." && !isTask[above] {
			above = path.Dir(above)
		}
		if above == "." {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return dirs
}

// Find makes a case of each task in a folder. Its id is its own folder's name, and its
// input its instructions.
func (Recipe) Find(goal *config.Goal, repo tree.Tree, dir string, found *cases.Found) error {
	s, dirs := settingsOf(goal), folders(repo.Under(dir))
	if len(dirs) == 0 {
		found.Refuse(dir, 0, "there is no "+task.File+" in this folder, or below it", "name a folder of Harbor tasks in `cases`")
	}
	for _, dir := range dirs {
		files := task.Parts(repo.Sub(dir))
		t, err := task.Load(dir, files, s.Env)
		if err != nil {
			if err := sift(err, found.Mistakes()); err != nil {
				return err
			}
			continue
		}
		pointers, err := files.LFSPointers(func(string) bool { return true })
		if err != nil {
			return err
		}
		for _, name := range pointers {
			found.Refuse(dir+"/"+name, 0, "cases cannot hold a Git LFS pointer", "commit the file itself, outside LFS")
		}
		checkDemands(goal, dir, t, found)
		var instructions []string
		for _, step := range t.Steps {
			instructions = append(instructions, step.Instruction)
		}
		family := ""
		if presetOf(s.Preset).byRepository {
			family = t.Repository
		}
		c := cases.Case{ID: path.Base(dir), Files: tree.New(append(files, tree.Text("input", []byte(strings.Join(instructions, "\n"))))...)}
		if !found.Add(dir, 0, c, family) {
			break
		}
	}
	return nil
}

// sift moves a user's mistakes out of err.
func sift(err error, mistakes *textfile.Mistakes) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		before, rest := mistakes.Len(), error(nil)
		for _, one := range joined.Unwrap() {
			rest = cmp.Or(rest, sift(one, mistakes))
		}
		if mistakes.Len() > before { // the rest may be no more than their count
			return nil
		}
		return rest
	}
	if mistake, ok := errors.AsType[*textfile.Error](err); ok {
		mistakes.Add(mistake)
		return nil
	}
	return err
}

// checkDemands refuses a task that asks for more than its goal does, since jobs go to
// runners by what their goal asks.
func checkDemands(goal *config.Goal, dir string, t *task.Task, found *cases.Found) {
	environments := []*task.Environment{t.Environment}
	for _, step := range t.Steps {
		environments = append(environments, cmp.Or(step.Separate, t.Environment))
	}
	for _, e := range environments {
		if e.GPUs > goal.Runner.GPUs {
			found.Refuse(dir, 0, fmt.Sprintf("this task asks for more GPUs (%d) than the goal %q", e.GPUs, goal.Name), "raise the goal's `runner.gpus`, or leave the task out")
		}
		for _, service := range e.Services {
			for _, grant := range service.Container.Grants() {
				// The internet is a wish, which a task may have to do without.
				if grant != plan.Internet && !slices.Contains(goal.Runner.Grants, grant) {
					found.Refuse(dir, 0, fmt.Sprintf("the service %q asks Docker for %s, which the goal %q does not grant", service.Name, textfile.Quote(grant), goal.Name),
						"if you trust the task with that, add it to the goal's `with.grants` and to the runner's --grant; or leave the task out")
				}
			}
		}
	}
}
