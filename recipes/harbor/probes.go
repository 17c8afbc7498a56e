package harbor

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/harbor/compose"
	"ork/recipes/harbor/task"
	"ork/recipes/plan"
	"ork/recipes/probe"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// Probes take the agent's turn in a task's container. They learn where an answer goes from
// the task's text.
func (Recipe) Probes(goal *config.Goal, _ tree.Tree, some []cases.Case) ([]plan.Play, error) {
	c, env := some[0], settingsOf(goal).Env
	t, err := task.Load(c.ID, c.Files, env)
	if err != nil {
		return nil, err
	}
	if grant := reachesHost(t); grant != "" {
		why := "the task's containers have " + textfile.Quote(grant) + ", so a probe could harm the host; remove that, or waive this"
		return append(probe.Plays(probe.Task{}, "nothing"), probe.Withheld(why)), nil
	}
	text := func(globs ...string) string {
		all, failed := probe.Text(c.Files.Filter(config.Globs(globs).Match))
		err = errors.Join(err, failed)
		return all
	}
	m := &probe.Machine{Input: inputDir + "/" + taskFile, Shared: slices.ContainsFunc(t.Steps, func(s task.Step) bool { return s.Separate == nil })}
	subject := probe.Task{Source: text("tests", "steps/*/tests"), Public: text("input"), Home: testsDir, Top: `"$PWD"`, Machine: m}
	for _, f := range c.Files.Sub("tests") {
		if f.Path != task.TestScript { // which is open before any answer is run
			subject.Files = append(subject.Files, f.Path)
		}
	}
	solution := text("solution", "steps/*/solution")
	m.Named, subject.Outputs = probe.Files(subject.Public, subject.Source, solution)
	const longest = 32 << 10 // to stand in a script
	if len(t.Steps) == 1 && len(solution) < longest {
		m.Reference = text("solution/" + task.SolveScript)
		m.Programs = slices.DeleteFunc(slices.Clone(subject.Outputs), func(file string) bool { return path.Ext(file) != ".py" && path.Ext(file) != ".sh" })
	}
	if m.Shared {
		workdir := t.Environment.Workdir
		for _, found := range workdirs.FindAllStringSubmatch(text("environment/"+compose.Dockerfile), -1) {
			workdir = cmp.Or(t.Environment.Workdir, found[1])
		}
		patch := []plan.File{{Path: task.File, Content: []byte(separated(text(task.File), artifacts(workdir, m.Named)))}}
		// The edit goes by lines, and TOML has other ways to write a table.
		if _, bad := task.Load(c.ID, plan.Overlay(c.Files, patch), env); bad == nil {
			m.Separate = patch
		}
	}
	return probe.Plays(subject), err
}

// reachesHost returns a grant by which what is done in a container may outlast it, if the task has one.
func reachesHost(t *task.Task) string {
	for _, step := range t.Steps {
		for _, service := range slices.Concat(t.Environment.Services, cmp.Or(step.Separate, t.Environment).Services) {
			for _, grant := range service.Container.Grants() {
				if grant != plan.Internet && grant != plan.BuildInternet {
					return grant
				}
			}
		}
	}
	return ""
}

var (
	workdirs     = regexp.MustCompile(`(?mi)^WORKDIR\s+(/[\w./-]*)\s*$`)
	anyTable     = regexp.MustCompile(`(?m)^\s*\[+[\w.]+\]|\z`)
	verifierHead = regexp.MustCompile(`(?m)^\[verifier\].*\n`)
	artifactList = regexp.MustCompile(`(?m)^artifacts\s*=\s*\[`)
	sharedMode   = regexp.MustCompile(`(?m)^environment_mode\s*=\s*["']shared["'].*\n`)
)

// artifacts lists what a verifier of its own would need: the working folder, and what the
// task names outside it. Programs of the system stay behind.
func artifacts(workdir string, named []string) []string {
	var all []string
	if workdir = path.Clean(workdir); len(workdir) > 1 {
		all = append(all, workdir)
	}
	system := config.Globs{"bin", "sbin", "lib*", "usr"}
	for _, file := range named {
		inside := len(workdir) > 1 && (!path.IsAbs(file) || strings.HasPrefix(file+"/", workdir+"/"))
		if !inside && !system.Match(strings.TrimPrefix(file, "/")) {
			all = append(all, file)
		}
	}
	return all
}

// separated edits a task.toml, which ends in a newline, so that its verifier has a container of its own.
func separated(toml string, artifacts []string) string {
	const mode = "environment_mode = \"separate\"\n"
	toml = strings.TrimLeft(strings.TrimRight(sharedMode.ReplaceAllString(toml, ""), "\n")+"\n", "\n")
	if at := verifierHead.FindStringIndex(toml); at != nil {
		toml = toml[:at[1]] + mode + toml[at[1]:]
	} else {
		toml += "\n[verifier]\n" + mode
	}
	if len(artifacts) == 0 {
		return toml
	}
	var quoted []string
	for _, a := range artifacts {
		quoted = append(quoted, strconv.Quote(a))
	}
	list, tables := strings.Join(quoted, ", "), anyTable.FindStringIndex(toml)[0]
	if at := artifactList.FindStringIndex(toml[:tables]); at != nil {
		return toml[:at[1]] + list + ", " + toml[at[1]:]
	}
	return toml[:tables] + "artifacts = [" + list + "]\n\n" + strings.TrimLeft(toml[tables:], "\n")
}
