package bot

import (
	"fmt"
	"strings"
	"testing"

	"ork/app/forge/githubtest"
	"ork/app/ledger"
)

func TestOnlyAPlainLineIsACommand(t *testing.T) {
	for body, want := range map[string]string{
		"/ork help":             "/ork help",
		"  /Ork   Measure \r\n": "/Ork Measure",
		"Looks fine.\r\n/ork waive a *good* cause": "/ork waive a *good* cause",
		"> /ork pause\n\n/ork resume\n/ork pause":  "/ork resume",
		"/ork":                            "/ork",
		"> /ork pause":                    "",
		"> They wrote:\n/ork pause":       "",
		"```\n/ork pause\n```":            "",
		"~~~sh\n\n/ork pause":             "",
		"    /ork pause":                  "",
		"`/ork pause`":                    "",
		"Try `this:\n/ork pause` instead": "",
		"<!--\n\n/ork pause\n-->":         "",
		"Hidden <!--\n/ork pause\n-->":    "",
		"<pre>\n\n/ork pause\n</pre>":     "",
		"- /ork pause":                    "",
		"Say /ork pause":                  "",
		"/orkney pause":                   "",
	} {
		if got := strings.Join(commandIn(body), " "); got != want {
			t.Errorf("%q gave %q, want %q", body, got, want)
		}
	}
}

func TestCommandsAreAcknowledgedAndExplained(t *testing.T) {
	w := newWorld(t)
	issue := w.OpenIssue()
	for _, c := range commands() {
		w.holds(help(), c.usage())
	}
	for body, want := range map[string]string{
		"/ork":                 "`/ork waive REASON`",
		"/ork stauts":          "Did you mean `/ork status`?",
		"/ork @all":            "There is no command ` @\u2060all `",
		"/ork status":          "`/ork improve g` runs an iteration",
		"/ork measure":         "works on a pull request",
		"/ork improve h":       "the goals are g",
		"/ork pause h":         "the goals are g",
		"/ork pause g for now": "Nothing was done",
		"/ork revert":          "Name the iteration",
		"/ork revert g/1":      "there is no iteration g/1",
	} {
		w.holds(w.say("writer", issue, body), want)
	}
	for _, c := range w.Comments(issue) {
		if c.Author == "writer" && len(c.Reactions) != 1 {
			t.Errorf("no reaction to %+v", c)
		}
	}
}

func TestPermissionIsAskedEachTime(t *testing.T) {
	w := newWorld(t)
	issue := w.OpenIssue()
	w.holds(w.say("writer", issue, "/ork help"), "| Command |")
	w.SetRole("writer", "read")
	w.SetRole("other[bot]", "write")
	for _, login := range []string{"writer", "nobody", "other[bot]"} {
		w.say(login, issue, "/ork help")
		if last := w.Comments(issue)[len(w.Comments(issue))-1]; last.Author != login || len(last.Reactions) > 0 {
			t.Errorf("%s was heard: %+v", login, last)
		}
	}
}

func TestStatusOfAPullRequest(t *testing.T) {
	w := newWorld(t, required)
	pull := w.offer("writer", "change", files{"src/cost": "120"})
	w.holds(w.say("writer", pull, "/ork status"), "Still measuring")
	w.holds(w.say("writer", pull, "/ork status"), "**failed** (`regression`)", "**Next:**")
}

func TestProve(t *testing.T) {
	w := newWorld(t, "merge: auto")
	// A person's change need not stay inside `edit`.
	better := w.offer("other[bot]", "better", files{"src/cost": "80", "go.mod": "module x"})
	same := w.offer("writer", "same", files{"src/comment": "no gain"})
	w.settle()
	w.expect(same, gated, passed)
	w.say("writer", better, "/ork prove")
	w.say("writer", same, "/ork prove g")
	w.expect(better, gated, passed, "`improved`", "cost is 20% better")
	w.expectState(better, "open")
	w.expect(same, gated, failed, "`no_gain`")

	// The claim outlasts a push, but the leave to run a stranger's code does not.
	w.Commit("writer", "same", "Again", files{"src/comment": "still none"})
	w.Commit("other[bot]", "better", "Again", files{"src/cost": "70"})
	w.settle()
	w.expect(same, gated, failed, "`no_gain`")
	w.expect(better, gated, unmeasured, "`not_asked`")
	w.audit()
}

func TestWaive(t *testing.T) {
	w := newWorld(t, required, "merge: auto")
	pull := w.offer("writer", "change", files{"src/cost": "120"})
	w.holds(w.say("writer", pull, "/ork waive trust me"), "maintain or admin")
	w.holds(w.say("keeper", pull, "/ork waive"), "needs a reason")
	w.expect(pull, gated, failed)
	w.say("keeper", pull, "/ork waive rounding is now right, cc @all")
	w.expect(pull, gated, passed, "`waived`", "keeper", "rounding is now right, cc @\u2060all")
	w.expect(pull, goalG, failed)
	w.holds(fmt.Sprint(w.Comments(pull)), "Waived by ` keeper `. On its merits")
	if said, err := w.ledger().Pull(pull); err != nil || len(said.Waivers) != 1 || said.Waivers[0].By != "keeper" || said.Waivers[0].Reason != "rounding is now right, cc @all" {
		t.Errorf("the ledger has %+v, %v", said, err)
	}

	// No word of a person's makes ork itself merge what is not proved.
	ours := w.improve(files{"src/cost": "150", "src/blob": "\x00"}).Number
	w.expectState(ours, "closed")
	w.Reopen("keeper", ours)
	w.settle()
	w.expect(ours, gated, failed, "`no_gain`")
	w.say("keeper", ours, "/ork waive we want it")
	w.expect(ours, gated, passed, "`waived`")
	w.expect(ours, critic, passed, "`waived`")
	w.expectState(ours, "open")
	w.Ready("keeper", ours)
	w.merge(ours)
	w.settle()
	if it := w.iteration(1); it.Stage != ledger.Merged || it.Auto || it.Recheck != nil {
		t.Errorf("it merged on a person's word, which ork does not go back on: %+v", it)
	}
}

func TestAnotherPullRequestDoesNotShedProve(t *testing.T) {
	w := newWorld(t)
	fork, older := w.forked(files{"README.md": "Hello"})
	head := fork.Commit("reader", "second", "Worse", files{"src/cost": "120"})
	pull := w.OpenPull(githubtest.Pull{Author: "reader", From: fork, Branch: "second"}).Number
	w.say("writer", pull, "/ork prove")
	fork.Git("update-ref", "refs/heads/idea", head)
	w.holds(w.say("writer", older, "/ork measure"), "has the same head")
	w.expect(pull, gated, failed, "`no_gain`")
}

func TestPauseAndResume(t *testing.T) {
	w := newWorld(t, required, "merge: auto")
	issue := w.OpenIssue()
	w.begin(files{"src/cost": "50"})
	ours, theirs := w.last().Number, w.offer("writer", "change", files{"src/more": "20"})

	w.holds(w.say("writer", issue, "/ork pause"), "Paused `g`")
	w.wipe()
	w.holds(w.say("writer", issue, "/ork improve"), "paused", "/ork resume g")
	w.expect(ours, gated, passed)
	w.expectState(ours, "open")
	w.expect(theirs, gated, failed)
	w.holds(w.pinnedIssue().Body, "Paused by ` writer `")

	// The later comment wins, although its webhook comes first.
	w.Comment("writer", issue, "/ork pause g")
	late := w.news()
	w.say("writer", issue, "/ork resume")
	w.expectState(ours, "merged")
	w.receive(late...)
	w.improve(files{"src/cost": "40"})
	w.expectStage(2, ledger.Merged)
}
