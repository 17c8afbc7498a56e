package main

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"ork/runner/model/modeltest"
)

// hostile would run, or show a picture, if it were ever taken for markup. Its mark tells where it came from.
func hostile(mark string) string {
	return `"></title></svg></pre><script>alert(1)</script><img src=x onerror=alert(2)>` + mark
}

// logMark is in what crashLoudly prints, and not in its source.
const logMark = "log42"

func crashLoudly() string { return "echo '" + hostile("log") + "'$((6 * 7))\u202e >&2; exit 1\n" }

// hostileBranch has only what git allows in a name.
const hostileBranch = `"><marquee>branch`

const busyConfig = `
  speed:
    edit: [speed]
    watch: [speed]
    verifier: [eval/speed.sh]
    run: cat speed/cost
    verify: sh eval/speed.sh
    metrics: {latency: {improve: 2%, better: lower}}
    proposer: {command: sh agents/halve.sh}
  sum:
    watch: [sum.sh]
    verifier: [eval/sum/**]
    cases: {heldout: eval/cases.csv}
    run: sh sum.sh
    verify: sh eval/sum/check.sh
  agent:
    recipe: harness
    watch: [harness]
    with: {model: openai/m, harness: harness}
    cases: {train: train.csv, heldout: heldout.csv}
    proposer: {model: anthropic/m, usd: 0.5}
agents:
  critic: {command: sh agents/critic.sh}
  hacker: {command: sh agents/hacker.sh}
  fixer: {command: sh agents/fixer.sh}
  solver: {command: sh agents/solver.sh}
  judge: {command: sh agents/judge.sh}
`

// newBusyProject has run every loop once, with hostile text from a model, a candidate, a
// critic, a log and a branch.
func newBusyProject(t testing.TB) *project {
	files := skillFiles([]int{2}, []int{2, 3})
	script, err := txtar.ParseFile("testdata/script/redteam.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range script.Files {
		files[f.Name] = string(f.Data)
	}
	maps.Copy(files, shoutFiles("{model: anthropic/m, steps: 3, drafts: 1}\n    watch: [src]", ""))
	files[".github/ork.yml"] += busyConfig
	files["speed/cost"] = "800\n"
	files["eval/speed.sh"] = `echo "{\"latency\": $(($(cat "$ORK_STDOUT") + $(od -An -N1 -tu1 /dev/urandom) / 8))}"`
	files["agents/halve.sh"] = `echo $(($(cat speed/cost) * 2 / 3)) > speed/cost; echo "Take a third off the cost"`
	files["agents/critic.sh"] = fmt.Sprintf(`printf '{"review": "%%s", "verdict": "pass", "summary": %%s}\n' "$ORK_REVIEW" '%q'`, hostile("critic"))

	var node atomic.Int32
	rsi, tries := skilled(t, true), []string{shoutBroken, shoutHalf, shoutWhole + " # " + hostile("diff")}
	p, _ := newRSIProject(t, files, func(r modeltest.Request) modeltest.Reply {
		switch {
		case regexp.MustCompile(`improving \d`).MatchString(r.System):
			return rsi(r)
		case r.Turn() > 0:
			return modeltest.Reply{Text: hostile("title")}
		}
		return bash(writeShout(tries[min(node.Add(1), 3)-1]) + "\necho hello > 'src/<marquee>file'; echo '" + hostile("tool") + "'")
	})
	p.output("improve", "--goal", "g")
	p.output("improve", "--sandbox", "none", "--goal", "speed", "--iterations", "3")
	p.output("revert", "speed/3")
	p.Branch(hostileBranch, map[string]string{"src/shout.sh": crashLoudly()})
	p.Branch("regrade", map[string]string{"eval/heldout.jsonl": files["eval/heldout.jsonl"] + `{"id": "` + heldOutMark + `-new", "input": "2", "expected": "2"}` + "\n", "src/shout.sh": "cat -\n", "src/copy": files["eval/heldout.jsonl"]})
	p.gate("--sandbox", "none", "--goal", "g", "--claim", "guard", hostileBranch)
	p.gate("--sandbox", "none", "--goal", "g", "--claim", "guard", "regrade")
	if proc := p.start("redteam", "--sandbox", "none", "--goal", "sum", "--tries", "1", "--evaluations", "1"); proc.exitCode() != exitFailed {
		t.Fatalf("ork redteam:\n%s%s", proc.stdout.String(), proc.stderr.String())
	}
	p.rsi(0, "--steps", "1")
	return p
}

// ui starts `ork ui`, and returns its address.
func (p *project) ui() string {
	proc := p.start("ui", "--listen", ":0")
	proc.Cancel = func() error { return proc.Process.Signal(syscall.SIGINT) }
	p.t.Cleanup(func() {
		if proc.exitCode() != 0 || strings.Contains(proc.stderr.String(), "ork:") {
			p.t.Errorf("ork ui: %v\n%s", proc.ProcessState, proc.stderr.String())
		}
	})
	eventually(p.t, "ork ui to listen", func() bool { return strings.HasSuffix(proc.stdout.String(), "\n") })
	return strings.TrimSpace(proc.stdout.String())
}

func fetch(t testing.TB, url string) (status int, body string) {
	t.Helper()
	answer, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	data, err := io.ReadAll(answer.Body)
	if err != nil {
		t.Fatal(err)
	}
	return answer.StatusCode, string(data)
}

var localLink = regexp.MustCompile(`href="\./(?:\.\./)*([^"]*)"`)

// crawl returns every page that links lead to, by its path.
func crawl(t testing.TB, root string) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for queue := []string{""}; len(queue) > 0; queue = queue[1:] {
		if _, seen := pages[queue[0]]; seen {
			continue
		}
		status, body := fetch(t, root+queue[0])
		if pages[queue[0]] = body; status != http.StatusOK {
			t.Errorf("%s gives %d:\n%s", queue[0], status, body)
		}
		for _, link := range localLink.FindAllStringSubmatch(body, -1) {
			queue = append(queue, link[1])
		}
	}
	return pages
}

// attemptWith returns the path of the first attempt whose page has all of the parts.
func attemptWith(t testing.TB, pages map[string]string, parts ...string) string {
	t.Helper()
	for _, path := range slices.Sorted(maps.Keys(pages)) {
		if strings.HasPrefix(path, "attempts/") && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(pages[path], part) }) {
			return path
		}
	}
	t.Fatalf("no attempt's page has %q", parts)
	return ""
}
