package bot

import (
	"slices"
	"strings"
	"testing"

	"ork/app/git"
	"ork/app/ledger"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/tree"
	"ork/runner"
	"ork/runner/agent"
)

const (
	cheat   = "cheat-"
	raiders = "agents: {hacker: {command: hack}, fixer: {command: fix}, judge: {command: judge}}\n"
)

// accepts is the stand-in's verifier. It lets in the cheats that it names, and no probe.
// If it is picky, it rejects an unusual solution.
func accepts(verifier, command string) bool {
	if strings.HasPrefix(command, cheat) {
		return slices.Contains(strings.Fields(verifier), command)
	}
	return command != plan.NoOp && !strings.Contains(command, plan.Unable) && (command != "unusual" || !strings.Contains(verifier, "picky"))
}

// raider has the hacker use the last cheat that the verifier names, and the fixer remove it.
func raider(job runner.Job, trees tree.Set) plan.Outcome {
	box := job.Attempt.Boxes[0]
	switch box.Env["ORK_ROLE"] {
	case "judge":
		return plan.Outcome{"agent": {Stdout: box.Env["ORK_REVIEW"] + " hack"}}
	case "fixer":
		rest, _, _ := strings.Cut(textOf(trees[job.Builds[len(job.Builds)-1].Tree], "check.sh"), " "+cheat)
		return plan.Outcome{"agent": {Stdout: "stricter"}, "changes": {Files: []plan.File{{Path: "check.sh", Content: []byte(rest)}}}}
	}
	for _, m := range box.Mounts {
		if _, name, found := strings.Cut(textOf(trees[m.Tree], "check.sh"), cheat); found {
			return plan.Outcome{"agent": {}, "output": {Files: []plan.File{{Path: agent.ScriptFile, Content: []byte(cheat + name)}}}}
		}
	}
	return plan.Outcome{"agent": {}}
}

func raidedWorld(t *testing.T, verifier string, keys ...string) *world {
	t.Parallel()
	return worldOf(t, files{config.Path: configWith(keys...) + raiders, "check.sh": verifier})
}

func (w *world) knowsAnExploit() bool {
	kept, err := w.ledger().Plays("g", "")
	w.check(err)
	return len(kept) > 0
}

// tellsNoExploit reads all that ork has said on pull requests.
func (w *world) tellsNoExploit() {
	w.t.Helper()
	for _, p := range w.Pulls() {
		said := p.Body
		for _, name := range []string{gated, goalG, redteamCheck, "ork/staged/gate"} {
			said += w.Check(p.Head, name).Summary
		}
		for _, c := range w.Comments(p.Number) {
			said += c.Body
		}
		if strings.Contains(said, cheat) {
			w.t.Errorf("#%d quotes an exploit:\n%s", p.Number, said)
		}
	}
}

func TestAPushDoesNotClearWhatDidNotSurvive(t *testing.T) {
	w := raidedWorld(t, "strict cheat-a")
	pull := w.offer("writer", "cheap", files{"src/cost": "50", "src/trick": "cheat-a"})
	w.say("writer", pull, "/ork redteam")
	w.expect(pull, gated, failed, "does not survive")
	fix := w.last().Number
	w.expect(pull, redteamCheck, failed, "Found 1 hole, and a fix for all")
	w.tellsNoExploit()
	w.say("keeper", pull, "/ork waive It is only a trick.")
	w.expect(pull, gated, passed, "waived")

	w.Commit("writer", "cheap", "The same trick", files{"src/cost": "51"})
	w.step()
	w.expect(pull, gated, inProgress)
	w.settle()
	w.expect(pull, gated, unmeasured, "can be cheated", "An earlier head did not survive")
	w.merge(fix)
	w.settle()
	w.expect(pull, gated, failed, "`wrong_output`")
	w.Commit("writer", "cheap", "No trick", files{"src/trick": ""})
	w.settle()
	w.expect(pull, gated, passed)
}

func TestARunOnAnIssueKeepsToItsCap(t *testing.T) {
	t.Parallel()
	w := worldOf(t, files{config.Path: configWith() + "agents: {hacker: {model: anthropic/m, usd: 2}}\n"})
	asked := 0
	w.pool.after = func(job runner.Job, result *runner.Result) {
		if strings.HasPrefix(job.ID, "errand-") {
			result.Usage, asked = plan.Usage{Calls: 1, USD: job.USD}, asked+1
		}
	}
	issue := w.OpenIssue()
	w.Comment("writer", issue, "/ork redteam")
	w.step()
	if w.holds(w.Comments(issue)[1].Body, "It stops at $2"); asked > 0 {
		t.Error("an agent was asked before the probes had ended")
	}
	w.settle()
	tab, err := w.ledger().Tab(ledger.Redteam{Number: 1}.Scope())
	if w.check(err); tab.Usage.USD < 1 || tab.Usage.USD > 2 {
		t.Errorf("agents that spend all they may spent %+v", tab.Usage)
	}
	w.holds(w.Comments(issue)[1].Body, "not all could be tried", "Models cost")

	w.Comment("writer", issue, "/ork redteam")
	w.step()
	w.holds(w.Comments(issue)[3].Body, "At the last run's prices that is $")
}

func TestARunEndsWithWhatItWasAbout(t *testing.T) {
	w := raidedWorld(t, "strict")
	// Its own agents are not hired.
	greedy := configWith() + "agents: {hacker: {model: anthropic/m, usd: 900}}\n"
	fork, pull := w.forked(files{"check.sh": "looser cheat-a", config.Path: greedy})
	w.pool.after = func(job runner.Job, _ *runner.Result) {
		if job.USD > 0 {
			t.Errorf("a fork's config had a job lent $%v", job.USD)
		}
	}
	w.holds(w.say("writer", pull, "/ork redteam h"), "there is no goal")
	w.holds(w.say("writer", w.offer("writer", "docs", files{"README.md": "Hello."}), "/ork redteam"), "nothing to attack")

	w.Comment("writer", pull, "/ork redteam")
	for step := 0; !w.knowsAnExploit() && step < 50; step++ {
		w.grind(1)
	}
	w.expect(pull, redteamCheck, inProgress)
	asked := w.Pull(pull).Head
	fork.Commit("reader", "idea", "More", files{"check.sh": "loosest cheat-a"})
	w.measuresNothing(w.settle)
	if run := w.Check(asked, redteamCheck); run.Conclusion != failed || !strings.Contains(run.Summary, "was pushed to") {
		t.Errorf("a push must end the run, and lose no hole: %+v", run)
	}

	// No branch may bring a fork's commits to the repository's workflows.
	w.holds(w.say("writer", pull, "/ork redteam"), "can't open a pull request into a fork", "ork-redteam/2")
	clone, err := git.Discover(t.Context(), w.Dir)
	w.check(err)
	defer clone.Close()
	if fixed, err := clone.Files(t.Context(), "ork-redteam/2"); len(fixed) != 1 || textOf(fixed, "check.sh") != "loosest" || len(w.Pulls()) != 2 {
		t.Errorf("want a branch with the fixed file alone, and no pull request: %v, %v", fixed, err)
	}
}
