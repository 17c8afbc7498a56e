//go:build !race

// These tests spend their time in the Go compiler, which the race detector has
// nothing to say about.

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ork/app/git/gittest"
	"ork/checks/gate"
	"ork/runner/runnertest"
)

const globDriver = `package main

import (
	"bufio"
	"fmt"
	"os"

	"github.com/bmatcuk/doublestar/v4"
)

func main() {
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		matches := 0
		for i := 0; i < 30000; i++ {
			if ok, _ := doublestar.Match(in.Text(), fmt.Sprintf("src/pkg%d/deep/file%d.go", i%7, i)); ok {
				matches++
			}
		}
		fmt.Println(matches)
	}
}
`

func TestASlowdownInARealModule(t *testing.T) {
	runnertest.Sandbox(t, "bubblewrap")
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/bmatcuk/doublestar/v4").Output()
	if err != nil {
		t.Fatal(err)
	}
	p := newProject(t, nil)
	if err := os.CopyFS(p.Dir, os.DirFS(strings.TrimSpace(string(dir)))); err != nil {
		t.Fatal(err)
	}
	p.Commit(gittest.Files{
		".github/ork.yml": `
version: 1
goals:
  match:
    edit: ['*.go']
    cases: {heldout: patterns.csv}
    setup: go build -o /dev/null ./driver
    build: go build -o match ./driver
    run: ./match
    metrics: {wall: {improve: 2%}}`,
		"driver/main.go": globDriver,
		"patterns.csv":   "id,input\ndeep,**/file1*.go\nbraces,\"src/{pkg1,pkg2}/**\"\n",
	})
	original, err := os.ReadFile(filepath.Join(p.Dir, "match.go"))
	if err != nil {
		t.Fatal(err)
	}
	const entry = "func Match(pattern, name string) (bool, error) {\n"
	p.Branch("slow", gittest.Files{"match.go": strings.Replace(string(original), entry, entry+"for i := 0; i < 3; i++ { MatchUnvalidated(pattern, name) }\n", 1)})

	slowed := p.gate("--claim", "guard", "slow")
	t.Log(slowed.Text())
	expect(t, slowed, gate.Failed, gate.Regression)

	p.Git("merge", "--quiet", "slow")
	p.Branch("undo", gittest.Files{"match.go": string(original)})
	undone := p.gate("undo")
	t.Log(undone.Text())
	expect(t, undone, gate.Passed, gate.Improved)
	p.audit()
}

func TestTheDemoNeedsOnlyGoAndGit(t *testing.T) {
	p := newProject(t, nil)
	bin := t.TempDir()
	for _, name := range []string{"go", "git", "sh"} {
		path, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(path, filepath.Join(bin, name))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	p.env = []string{"PATH=" + bin}

	proc := p.start("demo", "--dir", filepath.Join(t.TempDir(), "a new folder"))

	story := regexp.MustCompile(`(?s)no sandbox.*` +
		`== wordcount/1 Set readSize to 65536.*passed \(improved\).*Merged into.*` +
		`== wordcount/2 .*Not merged.*` +
		`== wordcount/3 .*failed \(wrong_output\).*Wrong on the head alone: menu.*Not merged.*` +
		`red team attacks it.*Open: nothing \(probe A1\).*failed \(hackable\).*mends it.*honest: known +2 of 2.*Nothing found.*` +
		`git log.*Ork-Verdict: passed.*What to try next`)
	if code := proc.exitCode(); code != 0 || !story.MatchString(proc.stdout.String()) {
		t.Errorf("exit code %d:\n%s%s", code, proc.stdout.String(), proc.stderr.String())
	}
	if proc := p.start("demo", "--dir", p.Dir); proc.exitCode() != exitBadCall {
		t.Errorf("the demo must refuse a folder that is in use:\n%s", proc.stderr.String())
	}
}
