package bot

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"ork/app/ledger"
	rules "ork/checks/critic"
	"ork/checks/critic/critictest"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/runner"
)

const (
	oneStep   = "model: openai/m, steps: 1"
	dearRuns  = "runner: {models: [openai/m]}\n    cases: {train: train, heldout: held}"
	agentsFee = 0.45
)

func paidConfig(proposer, top string, keys ...string) files {
	return files{config.Path: strings.Replace(configWith(append(keys, auto)...), "command: ./propose", proposer, 1) + top}
}

// paidWorld charges for each agent, and for each pair. Its day has just begun.
func paidWorld(t *testing.T, pair float64, all files) *world {
	t.Parallel()
	for i := range 4 {
		all[fmt.Sprintf("train/t%d/input", i)], all[fmt.Sprintf("held/h%d/input", i)] = fmt.Sprint("t", i), fmt.Sprint("h", i)
	}
	w := worldOf(t, all)
	w.ahead = time.Until(time.Now().UTC().Truncate(24 * time.Hour).Add(25 * time.Hour))
	w.pool.critic.reply = holding(rules.Finding{Text: "no"})
	w.pool.after = func(job runner.Job, r *runner.Result) {
		if job.Attempt != nil {
			r.Usage = plan.Usage{Calls: 1, USD: min(job.USD, agentsFee)}
		} else if pair > 0 {
			r.Pairs = r.Pairs[:min(len(r.Pairs), max(1, int(job.USD/pair+1e-9)))]
			for _, p := range r.Pairs {
				p.Outcomes[0]["run"] = plan.StepResult{Usage: plan.Usage{USD: pair}}
			}
			r.Usage = plan.Usage{Calls: 1, USD: pair * float64(len(r.Pairs))}
		}
	}
	return w
}

func (w *world) expectSpend(usd float64) {
	w.t.Helper()
	if spend, err := w.ledger().Spend(time.Now().Add(w.ahead)); err != nil || math.Abs(spend.USD-usd) > 1e-9 {
		w.t.Errorf("the day's spend is $%v, want $%v: %v", spend.USD, usd, err)
	}
}

// untilTask steps until a proposer has been given its n-th task.
func (w *world) untilTask(n int) {
	w.Comment("writer", w.OpenIssue(), "/ork improve")
	for range 50 {
		if w.step(); len(w.pool.tasks) == n {
			return
		}
		w.pool.finish()
	}
	w.t.Fatalf("there were %d tasks", len(w.pool.tasks))
}

func TestClosingAPullRequestStopsItsAnswer(t *testing.T) {
	w := paidWorld(t, 0, paidConfig(oneStep, modelCritic))
	w.pool.proposals = []files{{"src/cost": "50"}, {"src/cost": "51"}}
	w.untilTask(2)
	w.Close("writer", w.last().Number)
	if w.step(); w.pool.cancelled != 1 {
		t.Error("the proposer goes on")
	}
	w.expectSpend(2 * agentsFee)
}

func TestAPauseStopsASearchAndPutsOffItsAnswer(t *testing.T) {
	w := paidWorld(t, 0, paidConfig(oneStep, modelCritic))
	w.pool.proposals = []files{{"src/cost": "50"}, {"src/cost": "50"}, {"src/cost": "51"}}
	w.untilTask(1)
	issue := w.OpenIssue()
	w.Comment("keeper", issue, "/ork pause g")
	w.step()
	w.expectSpend(0)

	w.Comment("keeper", issue, "/ork resume g")
	for len(w.Pulls()) == 0 && w.iteration(1).Open() {
		w.pool.finish()
		w.step()
	}
	if w.say("keeper", issue, "/ork pause g"); len(w.pool.tasks) != 2 || w.last().State != "open" {
		t.Fatalf("after %d tasks, it is %+v", len(w.pool.tasks), w.iteration(1))
	}
	w.pool.critic.reply = critictest.Pass
	w.say("keeper", issue, "/ork resume g")
	w.expectStage(1, ledger.Merged)
}

func TestAnOutageIsNotTheProposersOneChance(t *testing.T) {
	w := paidWorld(t, 0, paidConfig(oneStep, modelCritic))
	w.pool.proposals = []files{{"src/cost": "50"}, {"src/cost": "51"}, {"src/cost": "51"}}
	w.pool.after = func(job runner.Job, r *runner.Result) {
		if strings.HasPrefix(job.ID, "propose") && len(w.pool.tasks) == 2 {
			r.Error, w.pool.critic.reply = "the provider is down", critictest.Pass
		}
	}
	w.say("writer", w.OpenIssue(), "/ork improve")
	w.expectStage(1, ledger.Merged)
}

func TestAHeldProposalCanBeReopenedAndWaived(t *testing.T) {
	w := paidWorld(t, 0, paidConfig("command: ./propose", modelCritic))
	pull := w.improve(files{"src/cost": "50"}).Number
	w.holds(w.iteration(1).Note, "the critic held it")
	w.Reopen("keeper", pull)
	w.settle()
	w.say("keeper", pull, "/ork waive it is fine")
	w.expectState(pull, "open")
	w.expect(pull, critic, passed)
}

func TestACriticsTriesShareItsCap(t *testing.T) {
	w := paidWorld(t, 0, paidConfig("command: ./propose", modelCritic))
	w.pool.after = func(job runner.Job, r *runner.Result) {
		if strings.HasPrefix(job.ID, "review") {
			r.Error, r.Attempt, r.Usage = "the provider is down", nil, plan.Usage{Calls: 9, USD: min(job.USD, 1.5)}
		}
	}
	pull := w.improve(files{"src/cost": "50"}).Number
	for range 5 {
		w.wait(2 * time.Hour)
	}
	w.expectSpend(1 + 0.5 + 0.25 + 0.125 + 0.0625)
	w.expect(pull, critic, unmeasured, "/ork review")
}

func TestAReviewDoesNotFollowItsLinesToAnotherPlace(t *testing.T) {
	const code = "debug() {\n}\ncheck() {\nverify\n}\n"
	w, c := criticWorld(t, modelCritic, files{"src/code": code})
	pull := w.offer("writer", "topic", files{"src/code": strings.Replace(code, "debug() {\n", "debug() {\nreturn\n", 1)})
	w.say("writer", pull, "/ork review")
	w.expect(pull, critic, passed)
	c.reply = holding(rules.Finding{Text: "it skips verify"})
	w.Commit("writer", "topic", "Move it", files{"src/code": strings.Replace(code, "check() {\n", "check() {\nreturn\n", 1)})
	w.say("writer", pull, "/ork review")
	w.expect(pull, critic, failed, "it skips verify")
}

func TestEveryDraftThatWasPaidForIsMeasured(t *testing.T) {
	w := paidWorld(t, 0.02, paidConfig("model: openai/m, steps: 8", "", dearRuns))
	w.pool.width = 4
	w.pool.proposals = []files{{"src/cost": "90"}, {"src/cost": "80"}, {"src/cost": "70"}, {"src/cost": "10"}}
	w.say("writer", w.OpenIssue(), "/ork improve")
	if it := w.iteration(1); it.Stage != ledger.Merged || it.Node != 4 || it.Usage.USD > 5 {
		t.Errorf("%+v", it)
	}
}

func TestRaisingACapThatCutASearchShortHelps(t *testing.T) {
	for name, proposer := range map[string]string{"agent": oneStep, "tune": `tune: {c: {file: src/cost, match: '(\d+)', values: [90, 20]}}`} {
		t.Run(name, func(t *testing.T) {
			w := paidWorld(t, 0.2, paidConfig(proposer+", usd: 1", "", dearRuns))
			w.pool.proposals = []files{{"src/cost": "20"}, {"src/cost": "20"}}
			w.say("writer", w.OpenIssue(), "/ork improve")
			w.expectStage(1, ledger.Empty)
			w.holds(w.iteration(1).Cut, "cap of $1.00 cut the search short")
			w.pushMain(paidConfig(proposer+", usd: 100", "", dearRuns))
			w.say("writer", w.OpenIssue(), "/ork improve")
			w.expectStage(2, ledger.Merged)
			w.audit()
		})
	}
}
