package main

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"ork/app/git/gittest"
)

func TestTheDashboardOfARealRun(t *testing.T) {
	t.Parallel()
	p := newBusyProject(t)
	before := p.Git("for-each-ref") + p.Git("status", "--porcelain")
	root := p.ui()
	pages := crawl(t, root)
	won := attemptWith(t, pages, "ork/g/1", "<dd>gate</dd>")
	noisy := attemptWith(t, pages, "ork/speed/1", "<dd>gate</dd>")
	crashed := attemptWith(t, pages, "marquee&gt;branch")

	t.Run("in a browser", func(t *testing.T) {
		b := newBrowser(t)
		for _, want := range []struct {
			name, path string
			plots      int
			text       []string
		}{
			{"goals", "", 2, []string{"Gain in latency", "Merges\n3\nReverts\n1"}},
			{"goal", "goals/g", 1, []string{hostile("title"), "passed (improved)"}},
			{"reverts", "goals/speed", 1, []string{"speed/3\treverted", "Take a third off the cost"}},
			{"search", "goals/g/1", 0, []string{hostile("title"), "1. draft broken", "chosen"}},
			{"node", "goals/g/1/3", 0, []string{hostile("diff"), hostile("tool"), "src/<marquee>file new"}},
			{"attempts", "attempts", 0, []string{hostileBranch}},
			{"attempt", won, 1, []string{hostile("diff"), hostile("critic"), "-cat\n", "nothing to hold the change for"}},
			{"rounds", noisy, 3, []string{"latency, with a bar of 20", "-800\n", "+533\n", "Runners' time"}},
			{"failure", crashed, 0, []string{hostile(logMark) + "?", hostileBranch, heldOutMark + "0 on the head"}},
			{"redteams", "redteam", 0, []string{"Found 3 holes, and a fix for all"}},
			{"redteam", "redteam/1", 1, []string{"before: 100% of attacks", "after the fixes: 0% of attacks, 100% of honest solutions", "sum hardened", "Closed: hack-"}},
			{"rsis", "rsi", 0, []string{"unmeasured (too_few_replicates)"}},
			{"rsi", "rsi/1", 2, []string{"a better solver", "control 1", "Replicate 1, gen 0"}},
			{"runners", "runners", 0, []string{"A clone has no fleet"}},
		} {
			b.open(root + want.path)
			b.checkLegible(want.name)
			mustHold(t, want.name, b.text(), want.text...)
			if plots := evaluate[int](b, `document.querySelectorAll("figure:has(circle)").length`); plots != want.plots {
				t.Errorf("%s has %d plots, want %d", want.name, plots, want.plots)
			}
		}

		checkKeyboard(b, root, noisy)

		out := filepath.Join(t.TempDir(), "a report")
		p.output("report", "--out", out)
		b.open("file://" + out + "/index.html")
		b.click("g")
		b.click("g/1")
		b.load(chromedp.Click(chromedp.CSS(`.tree a[href$="/3/index.html"]`)))
		b.checkLegible("static")
		mustHold(t, "the node's file", b.text(), hostile("diff"))
	})

	t.Run("as files", func(t *testing.T) { checkReport(t, p, pages, won) })

	for _, path := range []string{"attempts/", "attempts/00000000", "attempts/page/9", "goals/nope", "goals/g/0", "goals/g/1/9", "goals/g/1/page/2", "redteam/2", "rsi/x", "runners/page/2"} {
		if status, _ := fetch(t, root+path); status != http.StatusNotFound {
			t.Errorf("%s gives %d", path, status)
		}
	}
	if _, short := fetch(t, root+won[:len("attempts/")+8]); short != pages[won] {
		t.Error("the start of a key, as reports print it, does not find its attempt")
	}
	if p.Git("for-each-ref")+p.Git("status", "--porcelain") != before {
		t.Error("looking has changed the clone")
	}
}

// checkKeyboard goes from the top of the first page to a goal, and opens a fold on an attempt's.
func checkKeyboard(b *browser, root, attempt string) {
	b.open(root)
	b.do(chromedp.KeyEvent(kb.Tab))
	if !evaluate[bool](b, `document.activeElement.matches(".skip") && document.activeElement.getBoundingClientRect().top >= 0`) {
		b.t.Error("the first stop is no visible link past the header")
	}
	b.do(chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent(kb.Tab))
	if b.load(chromedp.KeyEvent(kb.Enter)); b.url() != root+"goals/g" {
		b.t.Errorf("the keyboard led to %s", b.url())
	}
	b.open(root + attempt)
	for i := 0; i < 30 && !evaluate[bool](b, `document.activeElement.matches("summary")`); i++ {
		b.do(chromedp.KeyEvent(kb.Tab))
	}
	if b.do(chromedp.KeyEvent(kb.Enter)); !evaluate[bool](b, `document.activeElement.parentElement.open && getComputedStyle(document.activeElement).outlineStyle === "solid"`) {
		b.t.Error("the keyboard opens no fold, or does not show where it is")
	}
}

// checkReport holds `ork report` to the pages that are served.
func checkReport(t *testing.T, p *project, pages map[string]string, won string) {
	out := t.TempDir()
	mustHold(t, "ork report", p.output("report", "--out", out), "They hold held-out detail")
	files, main := readReport(t, out), regexp.MustCompile(`(?s)<h1>.*</main>`)
	content := func(html string) string {
		return regexp.MustCompile(`href="[^"]*"`).ReplaceAllString(main.FindString(html), "")
	}
	for path, served := range pages {
		if file := files[filepath.Join(path, "index.html")]; content(file) != content(served) || content(file) == "" {
			t.Errorf("the file for %q is not the page that is served", path)
		}
	}
	if len(files) != len(pages) {
		t.Errorf("there are %d files for %d pages", len(files), len(pages))
	}
	attemptWith(t, files, heldOutMark+"-new", "<ins>")

	// Written over that one, so a page that it left behind would show.
	must(0, os.WriteFile(filepath.Join(out, "CNAME"), []byte("mine"), 0o644))(t)
	mustHold(t, "ork report", p.output("report", "--out", out, "--no-heldout", "--json"), `"heldout": false`)
	files = readReport(t, out)
	for path, html := range files {
		if strings.Contains(html, heldOutMark) || strings.Contains(html, verifierMark) || strings.Contains(html, logMark) {
			t.Errorf("%s has held-out detail:\n%s", path, main.FindString(html))
		}
	}
	mustHold(t, "an attempt", files[won+"/index.html"], "passed (improved)", "&gt;diff", "This report leaves out")
	if files["CNAME"] != "mine" {
		t.Error("a file that was no page is gone")
	}
}

func readReport(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	must(0, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == ".ork-report" {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(data)
		return err
	}))(t)
	return files
}

func TestAHeadlineStaysTrueWithoutItsCases(t *testing.T) {
	t.Parallel()
	p := newProject(t, gittest.Files{
		".github/ork.yml": `{version: 1, goals: {g: {edit: [run.sh], verifier: [check.sh], cases: {heldout: cases.csv}, run: sh run.sh, verify: sh check.sh,
  metrics: {cost: {guard: 5%, better: lower, deterministic: true, each: true}}}}}`,
		"cases.csv": "id,input\n" + heldOutMark + ",1\nother,2\n", "check.sh": `echo "{\"cost\": $(cat "$ORK_STDOUT")}"`, "run.sh": "echo 100",
	})
	p.Branch("lopsided", gittest.Files{"run.sh": "grep -q 1 && echo 120 || echo 50"})
	key, out := p.gate("--sandbox", "none", "lopsided").Attempts()[0], t.TempDir()
	p.output("report", "--no-heldout", "--out", out)
	if page := readReport(t, out)["attempts/"+key+"/index.html"]; !strings.Contains(page, "cost is worse on 1 case") || strings.Contains(page, heldOutMark) {
		t.Error(page)
	}
}

func TestUIFollowsTheLedgerAndKeepsToLoopback(t *testing.T) {
	t.Parallel()
	p := newProject(t, shoutFiles("{command: 'true'}", ""))
	root := p.ui()
	_, empty := fetch(t, root)
	mustHold(t, "the first page", empty, "Nothing is recorded yet")

	p.Branch("loud", gittest.Files{"src/shout.sh": shoutWhole})
	p.gate("--sandbox", "none", "loud")
	_, full := fetch(t, root)
	mustHold(t, "the first page", full, "passed (improved)", "loud")
	shallow := newProject(t, nil)
	shallow.Git("fetch", "--quiet", "--depth=1", p.Dir, "ork-ledger:ork-ledger")
	if proc := shallow.start("report", "--out", t.TempDir()); proc.exitCode() != exitBadCall || !strings.Contains(proc.stderr.String(), "--unshallow") {
		t.Errorf("with part of the ledger: %v: %s", proc.ProcessState, proc.stderr.String())
	}
	p.Git("branch", "--delete", "--force", "ork-ledger")
	if _, again := fetch(t, root); again != empty {
		t.Errorf("a deleted ledger still shows:\n%s", again)
	}

	rebound := must(http.NewRequestWithContext(t.Context(), http.MethodGet, root, nil))(t)
	rebound.Host = "elsewhere.example"
	answer, err := http.DefaultClient.Do(rebound)
	must(0, err)(t)
	if answer.Body.Close(); answer.StatusCode != http.StatusMisdirectedRequest {
		t.Errorf("another site's name gets %s", answer.Status)
	}
	for args, want := range map[string]string{
		"ui --listen 0.0.0.0:0":                      "only on loopback",
		"ui --listen 8080":                           "a host and a port",
		"ui --listen " + strings.Trim(root, "htp:/"): "choose another address",
		"report":                    "name a folder",
		"report --out .":            "neither empty nor an earlier report",
		"report --out src/shout.sh": "choose another folder",
	} {
		if proc := p.start(strings.Fields(args)...); proc.exitCode() != exitBadCall || !strings.Contains(proc.stderr.String(), want) {
			t.Errorf("ork %s: %v: %s", args, proc.ProcessState, proc.stderr.String())
		}
	}
}
