package task

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"ork/recipes/harbor/compose"
	"ork/recipes/textfile"
	"ork/recipes/tree"
)

// The scripts of a task, by their names in its folders.
const (
	TestScript  = "test.sh"
	SolveScript = "solve.sh"
	SetupScript = "setup.sh"
)

// ArtifactsDir is always given to a separate verifier.
const ArtifactsDir = "/logs/artifacts"

const verifierTime = 10 * time.Minute

func (l *loader) checkName(t *Task, name string) {
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, `/\`) {
		l.refuse(textfile.Quote(name)+" cannot name a step", "use the name of its folder in steps/")
	}
	if slices.ContainsFunc(t.Steps, func(s Step) bool { return strings.EqualFold(s.Name, name) }) {
		l.refuse("two steps are named "+textfile.Quote(name), "rename one")
	}
}

// step reads one. For a task that lists none, own is empty.
func (l *loader) step(t *Task, own stepTable) Step {
	all, dir := &l.table, ""
	s := Step{Name: own.Name, Health: l.health(own.Health), MinReward: l.minReward(own.MinReward), SolutionEnv: l.resolve(all.Solution.Env)}
	if own.Name != "" {
		dir = "steps/" + own.Name + "/"
		s.Workdir, s.Setup = l.add(l.files.Sub(dir+"workdir"), ""), l.has(dir+"workdir/"+SetupScript)
	}
	s.Instruction = withoutCanary(l.text(dir+"instruction.md")) + l.equipment()
	s.Agent = Command{User: l.user(own.Agent.User, all.Agent.User), Time: l.seconds("timeout_sec", cmp.Or(own.Agent.Timeout, all.Agent.Timeout), 0)}
	if s.Health != nil {
		s.Health.User = s.Agent.User
	}
	l.restrict(t.Environment, narrowest(own.Agent, all.Agent))
	for _, solution := range []string{"solution", dir + "solution"} {
		if l.has(solution + "/" + SolveScript) {
			s.Solution = l.add(l.uploaded(solution), SolveScript)
		}
	}
	for _, hook := range slices.Concat(all.Verifier.Collect, own.Verifier.Collect) {
		s.Hooks = append(s.Hooks, Command{Script: hook.Command, Service: l.service(t, hook.Service), User: l.user(hook.User), Time: l.seconds("timeout_sec", hook.Timeout, time.Minute)})
	}
	for _, entry := range slices.Concat([]any{ArtifactsDir}, all.Artifacts, own.Artifacts) {
		a := l.artifact(t, entry)
		s.Artifacts = append(slices.DeleteFunc(s.Artifacts, func(b Artifact) bool { return a.Path == b.Path && a.Service == b.Service }), a)
	}
	l.verifier(t, &s, dir, own.Verifier)
	return s
}

func narrowest(own, all phaseTable) networkTable {
	if own.Mode != "" || own.Hosts != nil {
		return own.networkTable
	}
	return all.networkTable
}

func (l *loader) verifier(t *Task, s *Step, dir string, own verifierTable) {
	all := l.table.Verifier
	s.Verifier = Command{User: l.user(own.User, all.User), Env: l.resolve(all.Env), Time: l.seconds("timeout_sec", cmp.Or(own.Timeout, all.Timeout), verifierTime)}
	if maps.Copy(s.Verifier.Env, l.resolve(own.Env)); s.Name != "" && own.Timeout == 0 {
		s.Verifier.Time = max(s.Verifier.Time, verifierTime) // Harbor gives a step the default, whatever its task says
	}
	bundled := false
	if cmp.Or(l.where(own), l.where(all)) == "separate" {
		s.Separate, bundled = l.separate(dir, own)
	}
	if l.restrict(cmp.Or(s.Separate, t.Environment), narrowest(own.phaseTable, all.phaseTable)); bundled {
		return
	}
	tests := l.uploaded(dir + "tests")
	tests = tree.New(append(l.uploaded("tests").Filter(func(path string) bool { _, own := tests.Find(path); return !own }), tests...)...)
	if _, found := tests.Find(TestScript); !found {
		l.lacks(dir + "tests/" + TestScript)
	}
	s.Tests = l.add(tests, TestScript)
}

func (l *loader) where(v verifierTable) string {
	if l.oneOf("environment_mode", v.Where, "shared", "separate"); v.Environment == nil {
		return v.Where
	}
	if v.Where == "shared" {
		l.refuse("a shared verifier has an environment of its own", "remove `environment_mode`, or `[verifier.environment]`")
	}
	return "separate"
}

// separate reads a verifier's own environment, and reports whether its image holds the
// tests. Where the tests' folder defines none, it is a fresh one like the agent's.
func (l *loader) separate(dir string, own verifierTable) (_ *Environment, bundled bool) {
	all := l.table.Verifier
	table := *cmp.Or(own.Environment, all.Environment, &l.table.Environment)
	for i, from := range []struct {
		dir   string
		table *environmentTable
	}{{dir + "tests", own.Environment}, {"tests", all.Environment}} {
		if table.Image = ""; from.table != nil {
			table.Image = from.table.Image
		}
		defined := l.has(from.dir+"/"+compose.Dockerfile) || l.has(from.dir+"/"+compose.File)
		if (i > 0 || dir != "") && (table.Image != "" || defined) {
			e := l.environment(from.dir, table)
			e.Upload = ""
			return e, true
		}
	}
	table.Image = l.table.Environment.Image
	return l.environment("environment", table), false
}

// add keeps a tree, in which one script is made executable, as Harbor makes it.
func (l *loader) add(files tree.Tree, script string) tree.Digest {
	if len(files) == 0 {
		return ""
	}
	if i := slices.IndexFunc(files, func(f tree.File) bool { return f.Path == script && f.IsFile() }); i >= 0 {
		files[i].Kind = tree.Executable
	}
	return l.trees.Add(files)
}

var canary = regexp.MustCompile(`(?i)^(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*(?:\n|$))*(?:[ \t]*\n)*`)

// withoutCanary drops the first lines, by which a benchmark asks not to be trained on.
func withoutCanary(text string) string { return text[len(canary.FindString(text)):] }

// equipment tells an agent of the servers and skills that its task provides.
func (l *loader) equipment() string {
	var lines []string
	for _, s := range l.table.Environment.Servers {
		where := cmp.Or(s.URL, strings.Join(append([]string{s.Command}, s.Args...), " "))
		lines = append(lines, fmt.Sprintf("\nThe MCP server %q (%s) is at: %s\n", s.Name, cmp.Or(s.Transport, "sse"), where))
	}
	if dir := l.table.Environment.SkillsDir; dir != "" {
		lines = append(lines, "\nThere are skills for this task in "+dir+".\n")
	}
	return strings.Join(lines, "")
}

func (l *loader) service(t *Task, name string) string {
	if name = cmp.Or(name, compose.Main); !t.Environment.has(name) {
		l.refuse("there is no service "+textfile.Quote(name), "name one of "+compose.File)
	}
	return name
}

func (l *loader) artifact(t *Task, entry any) Artifact {
	table, _ := entry.(map[string]any)
	source, isPath := entry.(string)
	if !isPath {
		source, _ = table["source"].(string)
	}
	service, _ := table["service"].(string)
	a := Artifact{Path: path.Clean(source), Service: l.service(t, service)}
	patterns, _ := table["exclude"].([]any)
	for _, pattern := range patterns {
		a.Exclude = append(a.Exclude, fmt.Sprint(pattern))
	}
	if source == "" || a.Path == "/" || slices.Contains(strings.Split(source, "/"), "..") || strings.ContainsRune(source, 0) {
		l.refuse(textfile.Quote(source)+" cannot be an artifact's source", "name a file or a folder below /, with no `..`")
	}
	return a
}

func (l *loader) minReward(value any) map[string]float64 {
	table, isTable := value.(map[string]any)
	if !isTable && value != nil {
		table = map[string]any{"reward": value}
	}
	least := map[string]float64{}
	for key, value := range table {
		var n number
		if n.UnmarshalText(fmt.Append(nil, value)) != nil || math.IsNaN(float64(n)) {
			l.refuse("`min_reward` is not a number", "write one, or a table of them")
		}
		least[key] = float64(n)
	}
	return least
}
