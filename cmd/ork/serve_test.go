package main

import (
	"net/http"
	"strings"
	"testing"

	"ork/app/forge/githubtest"
)

func TestAppRunsIterations(t *testing.T) {
	t.Parallel()
	a := newApp(t, "merge: auto", `case $ORK_ITERATION in
		1) echo 50 > src/cost; echo 'Halve it, @everyone closes #1' ;;
		2) echo 60 > src/cost ;;
		3) echo 10 > src/cost; chmod +x src/cost ;;
	esac`)

	issue, winner := a.improve()
	a.awaitState(winner, "merged")
	a.awaitLedger("g/1: merged")
	merged := a.Pull(winner.Number)
	if merged.Branch != "ork/g/1" || merged.Title != "g/1: cost is 50% better" || !strings.Contains(merged.Body, "` Halve it, @\u2060everyone closes #\u20601 `") {
		t.Errorf("the pull request is %+v", merged)
	}
	for _, name := range []string{"ork/gate", "ork/goal/g", "ork/critic"} {
		a.awaitCheck(winner, name, "success")
	}
	if message := a.Git("log", "-1", "--format=%(trailers)", githubtest.Main); !strings.Contains(message, "Ork-Verdict: passed") || !strings.Contains(message, "Ork-Attempt: ") {
		t.Errorf("the merge's trailers are:\n%s", message)
	}
	if comments := a.Comments(winner.Number); len(comments) != 1 || !strings.Contains(merged.Body, "| cost | gain over 0% | 100 | 50 | +50.0% |") {
		t.Errorf("comments: %+v\nbody: %s", comments, merged.Body)
	}
	if asked := a.Comments(issue); len(asked) != 1 || len(asked[0].Reactions) != 1 {
		t.Errorf("the command should get a reaction and no reply: %+v", asked)
	}

	_, loser := a.improve()
	a.awaitState(loser, "closed")
	if check := a.awaitCheck(loser, "ork/gate", "failure"); !strings.Contains(check.Summary, "| 50 | 60 |") || !a.Pull(loser.Number).Draft {
		t.Errorf("a loser is measured against the last winner, and stays a draft:\n%s", check.Summary)
	}
	a.awaitLedger("g/2: rejected")

	_, held := a.improve()
	a.awaitState(held, "closed")
	a.awaitCheck(held, "ork/gate", "success")
	if check := a.awaitCheck(held, "ork/critic", "failure"); !strings.Contains(check.Summary, "changes mode") {
		t.Errorf("the critic says:\n%s", check.Summary)
	}
	a.awaitLedger("g/3: rejected")

	a.Comment("writer", issue, "/ork improve g")
	a.awaitReply(issue, "the proposer changed nothing")
	if got := a.File(githubtest.Main, "src/cost"); strings.TrimSpace(got) != "50" || len(a.Pulls()) != 3 {
		t.Errorf("main has the cost %q, after %d pull requests", got, len(a.Pulls()))
	}
	a.audit()
}

func TestAppLeavesAManualMergeToAPerson(t *testing.T) {
	t.Parallel()
	a := newApp(t, "", "echo 50 > src/cost")
	issue, pull := a.improve()
	eventually(t, "it to be ready", func() bool { return !a.Pull(pull.Number).Draft })

	a.Comment("writer", issue, "/ork improve")
	a.awaitReply(issue, "`g/1` is still open")

	// The base moves, so the old verdict no longer speaks for what would merge.
	moved := a.Commit("writer", githubtest.Main, "Add code", githubtest.Files{"src/more": "x"})
	eventually(t, "a verdict on the new base", func() bool { return strings.Contains(a.Check(pull.Head, "ork/gate").Summary, moved) })
	if a.hub.Requests("PUT .*/merge") > 0 || len(a.Comments(pull.Number)) != 1 {
		t.Errorf("ork tried to merge, or has not one comment: %+v", a.Comments(pull.Number))
	}

	if _, err := a.Merge("writer", pull.Number); err != nil {
		t.Fatal(err)
	}
	a.awaitLedger("g/1: merged")
	a.audit()
}

func TestAppGuardsPeoplesPullRequests(t *testing.T) {
	t.Parallel()
	a := newApp(t, "people: require", "")

	docs := a.offer("docs", githubtest.Files{"README.md": "Hello"})
	a.awaitCheck(docs, "ork/gate", "success")
	a.awaitCheck(docs, "ork/critic", "success")

	// Its branch has the name of one of ork's, which must count for nothing.
	worse := a.offer("ork/g/1", githubtest.Files{"src/cost": "120\n"})
	if check := a.awaitCheck(worse, "ork/gate", "failure"); !strings.Contains(check.Summary, "`regression`") {
		t.Errorf("the gate says:\n%s", check.Summary)
	}
	if _, err := a.Merge("writer", worse.Number); err == nil {
		t.Error("a regression could be merged")
	}
	// Checks belong to a commit, so a verdict against another base would count here too.
	a.Commit("writer", "old", "Drop ork", githubtest.Files{".github/ork.yml": githubtest.Deleted})
	backport := a.OpenPull(githubtest.Pull{Author: "writer", Branch: worse.Branch, Base: "old"})
	a.Comment("writer", backport.Number, "/ork measure")
	a.awaitReply(backport.Number, "only open pull requests into the default branch")
	a.awaitCheck(a.offer("later", githubtest.Files{"README.md": "Later"}), "ork/gate", "success")
	if _, err := a.Merge("writer", worse.Number); err == nil {
		t.Error("a regression could be merged, once it had a second pull request")
	}
	worse.Head = a.Commit("writer", worse.Branch, "Mend it", githubtest.Files{"src/cost": "100\n", "src/new": "x"})
	a.awaitCheck(worse, "ork/gate", "success")
	if len(a.Comments(docs.Number)) != 0 || len(a.Comments(worse.Number)) != 1 || a.Pull(worse.Number).State != "open" {
		t.Errorf("want no comment on docs, one on code, and no merge: %+v", a.Comments(worse.Number))
	}

	// A fork's code runs only once a writer asks, and only that commit.
	fork := a.Fork("reader")
	fork.Commit("reader", "idea", "An idea", githubtest.Files{"src/cost": "90\n"})
	outside := a.OpenPull(githubtest.Pull{Author: "reader", From: fork, Branch: "idea"})
	a.awaitCheck(outside, "ork/gate", "action_required")
	a.Comment("reader", outside.Number, "/ork measure")
	a.Rerun("reader", outside.Head, "ork/gate")
	a.Comment("writer", outside.Number, "/ork mesure")
	a.awaitReply(outside.Number, "`/ork measure`")
	if strings.Contains(strings.Join(a.Log("ork-ledger"), "\n"), "asks to measure") {
		t.Error("a reader had a fork measured")
	}
	a.Rerun("writer", outside.Head, "ork/gate")
	a.awaitCheck(outside, "ork/gate", "success")
	outside.Head = fork.Commit("reader", "idea", "Another", githubtest.Files{"src/cost": "80\n"})
	a.awaitCheck(outside, "ork/gate", "action_required")
	a.Comment("writer", outside.Number, "/ork measure")
	a.awaitCheck(outside, "ork/gate", "success")

	// A broken config blocks every pull request but the one that mends it.
	config := a.File(githubtest.Main, ".github/ork.yml")
	a.Commit("acme", githubtest.Main, "Break it", githubtest.Files{".github/ork.yml": config + "\nbudgte: {}\n"})
	if check := a.awaitCheck(docs, "ork/gate", "action_required"); !strings.Contains(check.Summary, "budgte") {
		t.Errorf("the gate says:\n%s", check.Summary)
	}
	a.awaitCheck(a.offer("mend", githubtest.Files{".github/ork.yml": config}), "ork/gate", "success")
	a.audit()
}

func TestAppOnlyAdvisesByDefault(t *testing.T) {
	t.Parallel()
	a := newApp(t, "", "")

	// A push cancels the measuring of the head before it, which would not end.
	pull := a.offer("change", githubtest.Files{"src/first": "sleep 59"})
	a.awaitCheck(pull, "ork/gate", "success")
	a.awaitLedger("schedule pairs")
	pull.Head = a.Commit("writer", "change", "Again", githubtest.Files{"src/first": "", "src/cost": "120\n"})

	a.awaitCheck(pull, "ork/goal/g", "failure")
	if check := a.awaitCheck(pull, "ork/gate", "success"); !strings.Contains(check.Title, "only advise") {
		t.Errorf("the gate's title is %q", check.Title)
	}
	if !strings.Contains(a.Git("grep", "-h", `"void"`, "ork-ledger"), "cancel") {
		t.Error("the stale pair is not recorded as cancelled")
	}
}

func TestAppSurvivesKillsAndGitHubsFaults(t *testing.T) {
	t.Parallel()
	a := newApp(t, "merge: auto", "echo 50 > src/cost; echo sleep 0.5 > src/first")
	forged, err := http.Post(a.url+"/webhook", "application/json", strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	if forged.Body.Close(); forged.StatusCode != http.StatusUnauthorized {
		t.Errorf("an unsigned webhook got %s", forged.Status)
	}

	// The command is acknowledged while ork can do nothing about it.
	a.kill()
	a.hub.SetDown(true)
	a.start()
	issue := a.OpenIssue()
	command := a.Comment("writer", issue, "/ork improve")
	a.hub.FlushWebhooks()
	if sent := a.hub.Deliveries(); sent[len(sent)-1].Status != http.StatusAccepted {
		t.Fatalf("while GitHub was down, a webhook got %d", sent[len(sent)-1].Status)
	}
	a.kill()
	a.DeleteComment("writer", command) // so that only the queue has it, and no sweep can find it
	a.hub.LoseNextReply("POST .*/pulls$")
	a.hub.FailNext("POST .*/check-runs", http.StatusBadGateway)
	a.hub.LoseNextReply("PUT .*/merge")
	calls := a.hub.APICalls()
	a.start()
	eventually(t, "ork to meet the outage", func() bool { return a.hub.APICalls() > calls })
	a.hub.SetDown(false)

	a.awaitLedger("schedule pairs")
	a.kill()
	a.data = removable(t) // the ledger alone must be enough
	a.start()
	for _, d := range a.hub.Deliveries() {
		a.hub.Redeliver(d.GUID)
	}

	a.awaitLedger("g/1: merged")
	if pulls := a.Pulls(); len(pulls) != 1 || pulls[0].State != "merged" || len(a.Comments(pulls[0].Number)) != 1 {
		t.Errorf("want one pull request, merged, with one comment: %+v", pulls)
	}
	a.audit()
}

func TestAppMeasuresAgainIfTheBaseMovesBeforeTheMerge(t *testing.T) {
	t.Parallel()
	a := newApp(t, "merge: auto", "echo 50 > src/cost")
	a.hub.BeforeNext("POST .*/graphql", func() { // as the winner leaves draft
		a.Commit("writer", githubtest.Main, "Make the cost moot", githubtest.Files{"check.sh": `echo '{"cost": 7}'`})
	})

	_, pull := a.improve()

	a.awaitState(pull, "closed")
	if check := a.awaitCheck(pull, "ork/gate", "failure"); !strings.Contains(check.Summary, "| 7 | 7 |") {
		t.Errorf("the gate says:\n%s", check.Summary)
	}
}
