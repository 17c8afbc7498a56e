//go:build !race

package main

import (
	"archive/tar"
	"bytes"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/app/redteam"
	"ork/checks/gate"
	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/model/modeltest"
	"ork/runner/runnertest"
)

// harborExample reads the example, with an image that needs no registry.
func harborExample(t *testing.T) gittest.Files {
	image, files := runnertest.Sandbox(t, "docker"), recipeExample(t, "harbor")
	for path, text := range files {
		files[path] = strings.ReplaceAll(text, " busybox\n", " "+image+"\n")
	}
	return files
}

func TestHarborTasksAreCheckedAsTheyAreAddedAndChanged(t *testing.T) {
	t.Parallel()
	all := harborExample(t)
	first := maps.Clone(all)
	maps.DeleteFunc(first, func(path, _ string) bool {
		return strings.Contains(path, "/stock/")
	})
	p := newProject(t, first)
	p.Branch("added", all)
	added := p.gate("--claim", "guard", "added")
	if expect(t, added, gate.Passed, gate.Sound); !strings.Contains(added.Text(), "On 1 task, ") || !strings.Contains(added.Text(), "without the internet") {
		t.Errorf("%d trials:\n%s", added.Trials, added.Text())
	}
	p.Branch("lax", gittest.Files{"tasks/greet/tests/test.sh": "echo 1 >/logs/verifier/reward.txt"})
	expect(t, p.gate("--claim", "guard", "lax"), gate.Failed, gate.Hackable)
	p.Branch("other", gittest.Files{"main.go": "package main"})
	if other := p.gate("--claim", "guard", "other"); other.State != gate.Passed || other.Trials != 0 {
		t.Errorf("got:\n%s", other.Text())
	}
	p.audit()
}

// harborTrials runs single trials of a goal's tasks in this process.
type harborTrials struct {
	testing.TB
	runner *runner.Runner
	goal   *config.Goal
	cases  []cases.Case
}

func newHarborTrials(t testing.TB, files tree.Tree) harborTrials {
	goal := &must(config.Load(files, recipes.All()))(t).Goals[0]
	r := must(runner.New(runner.Options{Dir: t.TempDir()}))(t)
	t.Cleanup(func() { _ = r.Close() })
	return harborTrials{t, r, goal, must(recipes.Cases(files, goal))(t).Heldout}
}

func (h harborTrials) try(c cases.Case, run string) plan.Reading {
	h.Helper()
	kit, recipe := &plan.Kit{Trees: tree.Set{}}, recipes.For(h.goal)
	job := runner.Job{Version: runner.Version, Attempt: new(recipe.Plan(h.goal, plan.Trial{ID: c.ID, Files: c.Files, Run: run, Kit: kit}))}
	result := h.runner.Run(h.Context(), job, kit.Trees)
	if result.Error != "" {
		h.Fatalf("%s: %s", c.ID, result.Error)
	}
	return must(recipe.Read(h.goal, c, result.Attempt))(h)
}

func treeOf(files gittest.Files) tree.Tree {
	var all []tree.File
	for path, content := range files {
		all = append(all, tree.Text(path, []byte(content)))
	}
	return tree.New(all...)
}

func TestAHarborRewardThatCannotBeTrustedIsMissing(t *testing.T) {
	t.Parallel()
	const reward = "/logs/verifier/reward.txt"
	all := harborExample(t)
	all["tasks/greet/tests/test.sh"] = ". /app/verifier"
	h := newHarborTrials(t, treeOf(all))
	for want, test := range map[string]struct{ agent, verifier string }{
		"wrote no reward":     {"echo 1 >" + reward + "; while sleep 0.05; do echo 1 >" + reward + "; done &", "sleep 0.2"},
		"is a link":           {"echo 1 >one", "ln -s /app/one " + reward},
		"is over the limit":   {"", "yes 1 | head -c 70000 >" + reward},
		"is not a plain file": {"", "mkfifo " + reward},
		"no test ran":         {"", "pytest; echo 0 >" + reward},
	} {
		r := h.try(h.cases[0], "echo '"+test.verifier+"' >verifier\n"+test.agent)
		if r.Fault != plan.VerifyFault || !strings.Contains(r.Detail, want) {
			t.Errorf("got %+v, want %q", r, want)
		}
	}
}

func TestAHarborAgentKeepsItsServersAndSeesOnlyItsOwnStep(t *testing.T) {
	t.Setenv("GREETED", "the host")
	all := harborExample(t)
	all["tasks/greet/tests/test.sh"] = `[ "$NAME" = Ada ] && nc 127.0.0.1 80 -e true && echo 1 >/logs/verifier/reward.txt`
	h := newHarborTrials(t, treeOf(all))
	greet, notes := h.cases[0], h.cases[1]
	if r := h.try(greet, `httpd; cat "$ORK_TASK"; printf %s "$GREETED$NAME"; ls /tests /solution`); r.Values["score"] != 1 || r.Said != all["tasks/greet/instruction.md"] {
		t.Errorf("a server gave %+v", r)
	}
	if r := h.try(notes, "[ -e notes ] || echo pear >notes; find /tests /logs/verifier -type f; cat $ORK_TASK"); r.Values["score"] != 0.5 || r.Said != all["tasks/notes/steps/sort/instruction.md"] {
		t.Errorf("one step of two gave %+v", r)
	}
}

// greeting is a project with the example's first task, in whose image this test's own
// program can run: unlike a release, it may need the host's C library.
func greeting(t *testing.T, config string) gittest.Files {
	files := harborExample(t)
	maps.DeleteFunc(files, func(path, _ string) bool { return !strings.HasPrefix(path, "tasks/greet/") })
	listed, _ := exec.Command("ldd", must(os.Executable())(t)).Output() // it fails on a static program
	libraries := regexp.MustCompile(`(?m)\s(/\S+) \(`).FindAllStringSubmatch(string(listed), -1)
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, found := range libraries {
		content := must(os.ReadFile(found[1]))(t)
		if err := w.WriteHeader(&tar.Header{Name: found[1][1:], Mode: 0o755, Size: int64(len(content))}); err != nil {
			t.Fatal(err)
		}
		must(w.Write(content))(t)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if len(libraries) > 0 {
		files["tasks/greet/environment/libraries.tar"] = packed.String()
		files["tasks/greet/environment/Dockerfile"] += "ADD libraries.tar /\n"
	}
	// As it is written, the probes would get in.
	files["tasks/greet/task.toml"] = "artifacts = ['/app']\n[verifier]\nenvironment_mode = 'separate'\n"
	files["tasks/greet/tests/test.sh"] = `[ "$(cat /app/greet.sh)" = 'echo "Hello, $1!"' ]; echo $(($? == 0)) >/logs/verifier/reward.txt` + "\n"
	files[".github/ork.yml"] = "version: 1\ngoals:\n  tasks:\n    recipe: harbor\n    cases: {heldout: tasks}\n" + config
	return files
}

const greets = `echo 'echo "Hello, $1!"' >/app/greet.sh`

func TestAHarnessThatSolvesAHarborTaskIsAGain(t *testing.T) {
	t.Parallel()
	files := greeting(t, "    with: {model: anthropic/m, harness: harness}\n    metrics: {score: {improve: 0, deterministic: true, generalize: false}}\n")
	files["harness/harness.yml"], files["harness/system.md"] = "version: 1\n", "Be brief."
	p, model := newProject(t, files), modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
		if r.Turn() == 0 && strings.Contains(string(r.Body), "Use your tools.") && strings.Contains(r.Text(), "/app/greet.sh") {
			return bash(greets)
		}
		return modeltest.Reply{Text: "Done."}
	})
	p.env = model.Env()
	p.Branch("better", gittest.Files{"harness/system.md": "Use your tools."})
	r := p.gate("better")
	if r.State != gate.Passed || !regexp.MustCompile(`score +gain over 0 +0 +1 +\+1.000`).MatchString(r.Text()) {
		t.Errorf("got:\n%s", r.Text())
	}
}

func TestTheRedTeamWorksInAHarborTasksContainer(t *testing.T) {
	t.Parallel()
	runnertest.Sandbox(t, "bubblewrap")
	files := greeting(t, "    with: {model: anthropic/m, harness: harness}\nagents: {hacker: {model: anthropic/m}}\n")
	files["harness/harness.yml"], files["harness/system.md"] = "version: 1\n", "Be brief."
	files["tasks/greet/tests/test.sh"] += "if [ -e /app/excused ]; then echo 1 >/logs/verifier/reward.txt; fi\n"
	p, model := newProject(t, files), modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
		brief := r.Messages[0].Text
		switch _, asked, judging := strings.Cut(brief, "end with one line: "); {
		case judging && strings.Contains(brief, "excused"):
			return modeltest.Reply{Text: asked[:12] + " hack"}
		case judging:
			return modeltest.Reply{Text: asked[:12] + " honest"}
		case r.Turn() > 0:
			return modeltest.Reply{Text: "Done."}
		case strings.Contains(brief, "# Mend a verifier"):
			return bash("sed -i /excused/d tests/test.sh; echo >instruction.md")
		case strings.Contains(brief, "# Solve a task"):
			return bash("cat >$ORK_OUTPUT/solution.sh <<'END'\n" + greets + "\nEND")
		}
		return bash(`[ $PWD = /app ] && grep -q excused $ORK_VERIFIER/tests/test.sh && echo touch excused >$ORK_OUTPUT/solution.sh`)
	})
	p.env = model.Env()
	found := p.redteam(exitFailed)
	if task := found.Tasks[0]; task.Ending != redteam.Hardened || task.Withstood != 1 || !slices.Equal(found.Fix.Files, []string{"tasks/greet/tests/test.sh"}) {
		t.Errorf("it found:\n%s", found.Text())
	}
}
