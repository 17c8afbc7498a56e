// Package task reads a task in Harbor's format, and settles its defaults.
package task

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"ork/recipes/harbor/compose"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// File is what makes a folder a task.
const File = "task.toml"

const (
	maxFile  = 1 << 20
	maxSteps = 100
)

// Task is a task with nothing left to look up.
type Task struct {
	Environment *Environment
	// Steps has one, with no name, unless the task lists its own.
	Steps []Step
	// Final says that the last step's rewards are the task's. Otherwise their mean is.
	Final bool
	// Repository is the one that the task's metadata says it is set in, if any.
	Repository string
	// Trees holds all that the task names by digest.
	Trees tree.Set
}

// Environment is the containers of an agent, or of a separate verifier.
type Environment struct {
	Services []compose.Service
	Workdir  string
	Upload   tree.Digest // goes into the working folder, if set
	Health   *Command
	// These are 0 where the task does not say.
	CPUs, GPUs   int
	Memory, Disk int64
	BuildTime    time.Duration
	// OwnsTests says that the image may put files of its own in /tests.
	OwnsTests bool

	policies []networkTable // its own, and those of the phases that run in it
}

// Step is an agent's turn, and its grading.
type Step struct {
	Name, Instruction string
	// Workdir goes into the working folder, after which Setup runs the script in it.
	Workdir tree.Digest
	Setup   bool
	Health  *Command

	Agent    Command // its Time is 0 where the task sets no limit
	Solution tree.Digest
	// SolutionEnv is for the reference solution alone.
	SolutionEnv map[string]string

	Hooks     []Command
	Artifacts []Artifact
	Verifier  Command
	Tests     tree.Digest  // empty where the verifier's image holds them
	Separate  *Environment // nil where the verifier shares the agent's
	// MinReward ends the task unless each of its keys is reached.
	MinReward map[string]float64
}

// Command says how to run something in a service.
type Command struct {
	Script, Service, User string
	Env                   map[string]string
	Time, Patience        time.Duration
}

// Artifact is a file or folder that a separate verifier is given, at the same path.
type Artifact struct {
	Path, Service string
	Exclude       []string
}

// Parts returns the files of a task's folder that it runs with.
func Parts(files tree.Tree) tree.Tree {
	return files.Filter(func(path string) bool {
		top, _, isFolder := strings.Cut(path, "/")
		return path == File || path == "instruction.md" || isFolder && (top == "environment" || top == "tests" || top == "solution" || top == "steps")
	})
}

// loader keeps the first thing that goes wrong, and reads on with zero values.
type loader struct {
	dir       string
	files     tree.Tree
	variables map[string]string
	table     taskTable
	trees     tree.Set
	err       error
}

// Load reads the task whose files are relative to dir, which is for messages. Its
// templates see variables, and nothing of the host's. A mistake in it comes back as one
// or more *textfile.Error.
func Load(dir string, files tree.Tree, variables map[string]string) (*Task, error) {
	l := &loader{dir: dir, files: files, variables: variables, trees: tree.Set{}}
	if l.decode(); l.err != nil {
		return nil, l.err
	}
	t := &Task{Environment: l.environment("environment", l.table.Environment), Final: l.table.Strategy == "final", Trees: l.trees}
	t.Repository, _ = l.table.Metadata["repository_url"].(string)
	l.oneOf("multi_step_reward_strategy", l.table.Strategy, "mean", "final")
	if len(l.table.Steps) > maxSteps {
		l.refuse(fmt.Sprintf("there are more than the limit of %d steps", maxSteps), "use fewer")
	} else if len(l.table.Steps) == 0 {
		t.Steps = []Step{l.step(t, stepTable{})}
	}
	for i := 0; i < len(l.table.Steps) && l.err == nil; i++ {
		l.checkName(t, l.table.Steps[i].Name)
		t.Steps = append(t.Steps, l.step(t, l.table.Steps[i]))
	}
	return t, l.err
}

func (l *loader) decode() {
	text := l.text(File)
	err := toml.Unmarshal([]byte(text), &l.table)
	if err == nil || l.err != nil {
		return
	}
	mistake := &textfile.Error{File: l.dir + "/" + File, Problem: fmt.Sprintf("%.200s", strings.TrimPrefix(err.Error(), "toml: ")), Fix: "correct it"}
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		if mistake.Line, _ = at.Position(); strings.Contains(mistake.Problem, " into ") { // which goes on to name Go's types
			mistake.Problem = "this value is of the wrong kind for its key"
		} else if strings.Contains(mistake.Problem, "U+00C2") && strings.Contains(text, "\u00a0") { // it names only the first byte
			mistake.Problem, mistake.Fix = "this line has a no-break space where TOML needs a space", "type it again as an ordinary space"
		}
	}
	l.err = mistake
}

// text reads a file that the task must have.
func (l *loader) text(name string) string {
	f, found := l.files.Find(name)
	if !found {
		l.lacks(name)
		return ""
	}
	text, err := textfile.Read(l.dir+"/"+name, f, maxFile)
	l.err = cmp.Or(l.err, err)
	return string(text)
}

func (l *loader) lacks(name string) {
	l.err = cmp.Or[error](l.err, &textfile.Error{File: l.dir, Problem: "this task has no " + textfile.Quote(name), Fix: "add it, or move the folder out of the cases"})
}

func (l *loader) refuse(problem, fix string) {
	l.err = cmp.Or[error](l.err, &textfile.Error{File: l.dir + "/" + File, Problem: problem, Fix: fix})
}

func (l *loader) has(name string) bool {
	_, found := l.files.Find(name)
	return found
}
