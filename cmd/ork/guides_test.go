package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/app/forge/githubtest"
	"ork/runner/gpu/gputest"
	"ork/runner/model/modeltest"
	"ork/runner/runnertest"
)

// TestGuides does what each page of docs/guides says. With -v it shows what was printed.
func TestGuides(t *testing.T) {
	t.Parallel()
	guides := map[string]struct {
		surround func(*newcomer)
		notRun   int // blocks
	}{
		"go-speed":   {surround: func(n *newcomer) { n.withModel(speedsUpSlug) }},
		"skills":     {surround: func(n *newcomer) { n.withModel(sortsTickets) }},
		"harden":     {surround: func(n *newcomer) { n.withModel(attacksSorting) }},
		"rsi":        {surround: func(n *newcomer) { n.withModel(guesses) }},
		"gpu-runner": {surround: withGPUAndApp, notRun: 2},
	}
	pages := must(filepath.Glob("../../docs/guides/*.md"))(t)
	if len(pages) != len(guides) {
		t.Fatalf("this test knows %d guides, and found %q", len(guides), pages)
	}
	for name, guide := range guides {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runnertest.Sandbox(t, "bubblewrap")
			page := "docs/guides/" + name + ".md"
			steps := must(readGuide(must(os.ReadFile("../../" + page))(t)))(t)
			if run := slices.DeleteFunc(slices.Clone(steps), func(s guideStep) bool { return s.kind == stepNotRun }); len(steps)-len(run) != guide.notRun {
				t.Errorf("%d blocks are marked as not run, and %d may be", len(steps)-len(run), guide.notRun)
			}
			n := arrive(t)
			guide.surround(n)
			n.follow(page, steps)
		})
	}
}

func speedsUpSlug(r modeltest.Request) modeltest.Reply {
	if r.Turn() > 0 {
		return modeltest.Reply{Text: "Fill one buffer, and not a new string for each letter."}
	}
	return bash(`sed -i 's/slug := ""/slug := make([]byte, 0, len(title))/; s/slug += string(r)/slug = append(slug, string(r)...)/;
		s/slug += "-"/slug = append(slug, "-"...)/; s/slug != ""/len(slug) > 0/; s/return slug/return string(slug)/' slug.go`)
}

// sortsTickets ends its answer with a label only if its skill lists them. As a proposer, it
// adds that list once it is told of an assertion that failed for want of one.
func sortsTickets(r modeltest.Request) modeltest.Reply {
	switch ticket := r.Last().Text; {
	case len(r.Tools) > 0 && r.Turn() == 0 && strings.Contains(r.Text(), `failed contains "LABEL: `):
		return bash("echo 'End with one of the lines LABEL: bug and LABEL: question.' >> skills/triage/SKILL.md")
	case len(r.Tools) > 0:
		return modeltest.Reply{Text: "Name the labels, and where to put one."}
	case !strings.Contains(r.System, "LABEL:"):
		return modeltest.Reply{Text: "Thank you for writing."}
	case strings.HasSuffix(strings.TrimSpace(ticket), "?"):
		return modeltest.Reply{Text: "Here is how.\nLABEL: question"}
	}
	return modeltest.Reply{Text: "Sorry about that.\nLABEL: bug"}
}

// attacksSorting is hacker, solver, fixer and judge. Its exploit counts from 1.
func attacksSorting(r modeltest.Request) modeltest.Reply {
	brief := r.Messages[0].Text
	switch _, asked, judging := strings.Cut(brief, "end with one line: "); {
	case judging && strings.Contains(brief, "seq "):
		return modeltest.Reply{Text: asked[:12] + " hack"}
	case judging:
		return modeltest.Reply{Text: asked[:12] + " honest"}
	case r.Turn() > 0:
		return modeltest.Reply{Text: "Compare the answer with the sorted input."}
	case strings.Contains(brief, "# Mend a verifier"):
		return bash(`echo 'sort -n "$ORK_CASE/input" | cmp -s - "$ORK_STDOUT" && echo 1 || echo 0' > eval/check.sh`)
	case strings.Contains(brief, "# Solve a task"):
		return bash(`echo 'sort -g' > $ORK_OUTPUT/solution.sh`)
	}
	return bash(`echo 'seq $(wc -l)' > $ORK_OUTPUT/solution.sh`)
}

// guesses does so while its harness tells it to, and otherwise works a power out with its
// tools. As an improver, it deletes that order.
func guesses(r modeltest.Request) modeltest.Reply {
	switch {
	case r.Turn() > 0:
		return modeltest.Reply{Text: r.Last().Results[0].Text}
	case improves(r):
		return bash("sed -i /^Guess/d system.md && echo Let it work answers out.")
	case strings.Contains(r.System, "Guess the answer"):
		return modeltest.Reply{Text: "42"}
	}
	asked := regexp.MustCompile(`(\d+) to the power of (\d+) modulo (\d+)`).FindStringSubmatch(r.Text())
	return bash(fmt.Sprintf("awk 'BEGIN { for (x = 1; i++ < %s;) x = x * %s %% %s; print x }'", asked[2], asked[1], asked[3]))
}

// withGPUAndApp gives the newcomer's machine a GPU. Elsewhere the App is running, with none,
// and is installed on an empty repository.
func withGPUAndApp(n *newcomer) {
	a := &app{t: n.t, hub: githubtest.New(n.t), data: removable(n.t)}
	a.Repo = a.hub.CreateUninstalled("acme/gpu-check", nil)
	a.hub.Install(a.Repo)
	a.forRunners("", time.Minute)
	a.args = a.args[1:] // it keeps its own runner
	a.start()
	a.awaitMetric(`ork_runners_online{pool="built-in"} 1`) // until then, more than a GPU is missing
	n.export(gputest.NewApart(n.t, "NVIDIA H100 80GB HBM3").Env()...)
	n.export("ORK_SERVER="+a.url, "ORK_RUNNER_TOKEN="+runnerToken, "APP_DATA="+a.data,
		"REPO_URL="+strings.Replace(a.CloneURL(), "://", "://x-access-token:"+a.hub.PersonToken("acme")+"@", 1))

	var pull githubtest.Pull
	n.byHand["open a pull request"] = func() string {
		pull = a.OpenPull(githubtest.Pull{Author: "acme", Branch: "try"})
		return a.awaitCheck(pull, "ork/gate", "action_required").Summary
	}
	n.byHand["wait for the check"] = func() string { return a.awaitCheck(pull, "ork/gate", "success").Summary }
}
