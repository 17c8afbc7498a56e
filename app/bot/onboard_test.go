package bot

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"ork/app/forge/githubtest"
	"ork/app/queue"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/runner"
)

const fewRepos = 2

// newcomer is a protected repository with no config, on which the App has just been
// installed. ork suggests its example goal, whose verifier needs some output.
func newcomer(t *testing.T, more files) *world {
	t.Parallel()
	w := worldOf(t, more)
	w.onboard = fewRepos
	w.restart()
	w.pool.after = func(job runner.Job, result *runner.Result) {
		for i, pair := range job.Pairs {
			for side, trial := range pair {
				if len(trial.Steps) == 0 { // beside a play that is held to full marks
					continue
				}
				verified := plan.StepResult{Stdout: `{"bytes": 10, "score": 1}`}
				if !accepts("", trial.Steps[0].Command) {
					verified = plan.StepResult{Exit: 1}
				}
				result.Pairs[i].Outcomes[side]["verify"] = verified
			}
		}
	}
	return w
}

func (w *world) expectPulls(n int) {
	w.t.Helper()
	if len(w.Pulls()) != n {
		w.t.Fatalf("want %d pull requests: %+v", n, w.Pulls())
	}
}

// offered lets ork hear the news and step some other repositories, and counts their pull requests.
func (w *world) offered(repos ...*githubtest.Repo) (pulls int) {
	w.t.Helper()
	w.step()
	for _, r := range repos {
		_, err := w.bot.Step(w.t.Context(), queue.Repo{Installation: r.Installation, ID: r.ID, Owner: r.Owner, Name: r.Name})
		w.check(err)
		pulls += len(r.Pulls())
	}
	return pulls
}

func (w *world) uninstalled(prefix string, n int) (repos []*githubtest.Repo) {
	for i := range n {
		repos = append(repos, w.hub.CreateUninstalled(fmt.Sprint(prefix, i), files{"a.txt": "a"}))
	}
	return repos
}

func TestOnboardingPassesItsChecksAndWaitsForAPerson(t *testing.T) {
	w := newcomer(t, nil)
	w.news() // the App was installed before it ran
	w.sweep()
	w.expectPulls(1)
	pull := w.last()
	w.holds(pull.Body, "`size`, by the recipe `command`", "size: one verdict on 1 case", "That is 2 trials", "After you merge")
	if changed := w.Git("diff", "--name-only", trunk, pull.Head); changed != config.Path || pull.Draft {
		t.Fatalf("it changes %q: %+v", changed, pull)
	}
	w.expect(pull.Number, gated, passed, "pass")
	w.expect(pull.Number, critic, passed)
	w.expect(pull.Number, "ork/goal/size", passed, "no-op")

	// Not even a config that has ork merge its proposals makes it merge this.
	w.Commit("writer", onboardingBranch, "Edit it", files{config.Path: w.File(pull.Head, config.Path) + "    merge: auto\n"})
	w.wait(48 * time.Hour)
	w.expectState(pull.Number, "open")
	w.holds(w.File(onboardingBranch, config.Path), "merge: auto")
	w.merge(pull.Number)
	w.settle()
	w.audit()

	w.pushMain(files{config.Path: githubtest.Deleted})
	w.wipe()
	w.sweep()
	w.expectPulls(1)
}

func TestAClosedOnboardingNeverComesBack(t *testing.T) {
	w := newcomer(t, files{"SKILL.md": "Be brief."}) // with no cases to check, it leaves no ledger
	w.settle()
	pull := w.last()
	w.expect(pull.Number, gated, passed)
	w.Close("writer", pull.Number)
	w.Git("branch", "-D", onboardingBranch)
	w.Uninstall()
	w.hub.Install(w.Repo)
	w.wipe()
	w.receive(w.hub.Deliveries()...)
	w.pushMain(files{"bench.sh": "sleep 1"})
	w.sweep()
	w.holds(w.say("writer", w.OpenIssue(), "/ork init"), fmt.Sprintf("only once, and #%d was it", pull.Number))
	if w.expectPulls(1); w.Tip(onboardingBranch) != "" {
		t.Error("the branch was pushed again")
	}
}

func TestOnboardingIsSafeToRepeat(t *testing.T) {
	const opening = "POST .*/pulls$"
	for name, fault := range map[string]func(*world){
		"a crash after the push": func(w *world) { w.refuse(opening, http.StatusBadGateway) },
		"a lost reply":           func(w *world) { w.hub.LoseNextReply(opening) },
		"lists that lag":         func(w *world) { w.hub.Lag(true) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newcomer(t, files{"SKILL.md": "Be brief."})
			fault(w)
			w.grind(1)
			pushed := w.Tip(onboardingBranch)
			w.wipe()
			w.grind(1)
			w.hub.Lag(false)
			w.hub.SetFaults(nil)
			w.wipe()
			w.receive(w.hub.Deliveries()...)
			w.settle()
			if w.expectPulls(1); w.last().Head != pushed {
				t.Errorf("%s was pushed first: %+v", pushed, w.last())
			}
		})
	}
}

func TestOnboardingThatKeepsFailingRests(t *testing.T) {
	w := newcomer(t, nil)
	w.refuse("POST .*/pulls$", http.StatusUnprocessableEntity)
	w.grind(lastingFailures)
	w.hub.SetFaults(nil)
	w.settle()
	w.expectPulls(0)
	w.wait(2 * time.Hour)
	w.expectPulls(1)
}

func TestWhatIsNotOnboarded(t *testing.T) {
	w := newcomer(t, files{config.Path: "not: a config"})
	w.onboard = 10
	w.restart()
	fork, empty := w.hub.CreateUninstalled("other/lib", files{"a": "a"}).Fork("acme"), w.hub.CreateUninstalled("acme/empty", nil)
	repos := w.uninstalled("acme/r", 3)
	archived, taken, left := repos[0], repos[1], repos[2]
	archived.Configure(githubtest.Settings{Archived: true})
	theirs := taken.Commit("writer", onboardingBranch, "Mine", files{"b": "b"})
	left.Commit("writer", "ork-ledger", "Once in use", files{"FORMAT": "ork-ledger 1\n"})
	repos = append(repos, fork, empty)
	w.hub.Install(repos...)
	if n := w.offered(repos...) + len(w.Pulls()); n != 0 || taken.Tip(onboardingBranch) != theirs {
		t.Fatalf("%d pull requests, and the person's branch is at %s", n, taken.Tip(onboardingBranch))
	}
	empty.Commit("acme", trunk, "Begin", files{"a": "a"})
	if n := w.offered(empty); n != 1 {
		t.Errorf("after its first push, a repository got %d", n)
	}
}

func TestInstallingOnManyIsNoFlood(t *testing.T) {
	w := newcomer(t, files{config.Path: configWith()})
	many, picked := w.uninstalled("acme/many", fewRepos+1), w.uninstalled("acme/picked", fewRepos+1)
	w.hub.Install(many...)
	if n := w.offered(many...); n != 0 {
		t.Fatalf("%d pull requests", n)
	}
	for _, r := range picked {
		w.hub.Install(r)
	}
	if n := w.offered(picked...); n != fewRepos {
		t.Fatalf("adding one by one gave %d pull requests", n)
	}
	w.wipe()
	if n := w.offered(append(many, picked...)...); n != fewRepos {
		t.Errorf("%d pull requests after a restart", n)
	}
}

func TestOnboardingSwitchedOffWaitsForAWriter(t *testing.T) {
	w := newcomer(t, nil)
	w.onboard = 0
	w.restart()
	issue := w.OpenIssue()
	w.say("reader", issue, "/ork init")
	w.expectPulls(0)
	reply := w.say("writer", issue, "/ork init")
	w.expectPulls(1)
	w.holds(reply, fmt.Sprintf("#%d has a first config", w.last().Number))
	w.merge(w.last().Number)
	w.holds(w.say("writer", issue, "/ork init"), "already")
}

func TestOnboardingSpendsNothingUnasked(t *testing.T) {
	w := newcomer(t, files{"@everyone #1/SKILL.md": "Be brief.", "eval/everyone-1.yaml": "- {id: a, split: heldout, input: x, expected: y}"})
	w.measuresNothing(w.settle)
	pull := w.last()
	if w.holds(pull.Body, "Comment `/ork measure`", "calls a model"); strings.Contains(pull.Body, "@everyone") || strings.Contains(pull.Body, "#1") {
		t.Errorf("a path can mention people:\n%s", pull.Body)
	}
	w.expect(pull.Number, gated, unmeasured, "waits to be asked")
	w.ahead += time.Minute
	w.say("writer", pull.Number, "/ork measure")
	w.expect(pull.Number, gated, passed)
}
