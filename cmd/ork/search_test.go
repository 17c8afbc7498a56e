package main

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"ork/app/improve"
	"ork/app/ledger"
	"ork/runner/model/modeltest"
	"ork/runner/runnertest"
)

func newSearchProject(t *testing.T, proposer, top string, script func(modeltest.Request) modeltest.Reply) (*project, *modeltest.Server) {
	t.Parallel()
	runnertest.Sandbox(t, "bubblewrap")
	p, model := newProject(t, shoutFiles(proposer, top)), modeltest.New(t, script)
	p.env = model.Env()
	return p, model
}

// oneEdit is an agent that writes some code, and then says so.
func oneEdit(r modeltest.Request, code string) modeltest.Reply {
	if r.Turn() == 0 {
		return bash(writeShout(code) + "\ntouch scratch.txt")
	}
	return modeltest.Reply{Text: "Wrote " + code}
}

func TestASearchThatBeatsNothingOffersNothing(t *testing.T) {
	p, _ := newSearchProject(t, "{model: openai/m, steps: 2, drafts: 2}", "", func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Text(), "Earlier nodes") {
			return oneEdit(r, shoutBroken)
		} else if r.Turn() > 0 {
			return modeltest.Reply{Text: "It now scores 1.0 on every case."}
		}
		return oneEdit(r, "cat -")
	})
	it := p.improve(exitPassed)
	if it.Stage != ledger.Empty || it.Note != "nothing beat the base on train cases, in 2 nodes" || *it.Nodes[0].Effect != 0 || it.Nodes[1].State != "broken" || p.Git("branch", "--list", "ork/g/1") != "" {
		t.Errorf("%+v", it)
	}
}

func TestAnInterruptedSearchPaysForNoNodeTwice(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			var hung atomic.Bool
			p, model := newSearchProject(t, "{model: anthropic/m, steps: 2, usd: 2}", "", func(r modeltest.Request) modeltest.Reply {
				if !strings.Contains(r.Text(), "Earlier nodes") {
					return oneEdit(r, shoutHalf)
				} else if r.Turn() == 1 || hung.Load() {
					return oneEdit(r, shoutWhole)
				}
				hung.Store(true)
				return bash("sleep 60")
			})
			proc := p.start("improve")
			eventually(t, "the second node", hung.Load)
			time.Sleep(300 * time.Millisecond) // for that answer to arrive
			if err := proc.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			proc.exitCode()

			it := p.improve(exitPassed)
			spend, err := readLedger(t, p.Dir).Spend(it.Started)
			// What a killed job had spent is not known, so it is charged all that it was allowed.
			want := dollars(5)
			if signal == syscall.SIGKILL {
				want = dollars(2) + (2-dollars(2))/2 + dollars(2)
			}
			if it.Stage != ledger.Merged || len(model.Requests()) != 5 || err != nil || !near(spend.USD, want) || !near(it.Usage.USD, want) {
				t.Errorf("after %d calls, want $%v: %+v, %+v, %v", len(model.Requests()), want, it, spend, err)
			}
			if files := p.Git("diff", "--name-only", "main", "ork/g/best"); files != "src/shout.sh" {
				t.Errorf("it merged %s", files)
			}
			mustHold(t, "the search", p.output("log", "g/1"), "node 1: draft, +50.0% on train cases; Wrote tr", "node 2: improve of 1, +100.0%", "prompted by the train case lesson1: old 0, new 1")
			mustHold(t, "the trajectory", p.output("log", "g/1/2"), "touch scratch.txt")
			p.audit()
		})
	}
}

// spendthrift never stops, at ten cents a call.
func spendthrift(r modeltest.Request) modeltest.Reply {
	reply := bash(writeShout(shoutHalf + " #" + strings.Repeat("!", r.Number)))
	reply.Input, reply.Output = 50_000, 10_000
	return reply
}

func TestASearchStopsAtItsCapAndSaysSo(t *testing.T) {
	p, model := newSearchProject(t, "{model: openai/m, steps: 6, usd: 0.5}", "", spendthrift)
	var forecast struct {
		Goals []improve.Forecast
		Most  float64 `json:"most_usd"`
	}
	err := json.Unmarshal([]byte(p.output("improve", "--dry-run", "--json", "--iterations", "3")), &forecast)
	if err != nil || forecast.Most != 1.5 || forecast.Goals[0].Trials != 4+6*20 || len(model.Requests()) > 0 || p.Git("branch", "--list", "ork*") != "" {
		t.Fatalf("a dry run gives %+v, %v", forecast, err)
	}
	mustHold(t, "a dry run", p.output("improve", "--dry-run"), "up to 6 candidates", "at most $0.50 on models")

	// What was done when the cap came is measured, and here is a gain.
	it := p.improve(exitPassed)
	if calls := len(model.Requests()); it.Stage != ledger.Merged || !strings.Contains(it.Cut, "cap of $0.50 cut the search short") || calls > 5+1 || !near(it.Usage.USD, 0.1*float64(calls)) {
		t.Errorf("after %d calls: %+v", calls, it)
	}
}

func TestTheDaysCapHoldsAcrossRestarts(t *testing.T) {
	p, model := newSearchProject(t, "{model: openai/m, steps: 6}", "budget: {usd_per_day: 0.25}", spendthrift)
	for range 2 {
		proc := p.start("improve")
		eventually(t, "the day's cap", func() bool { return strings.Contains(proc.stderr.String(), "Today's budget is spent") })
		_ = proc.Process.Kill()
		if proc.exitCode(); len(model.Requests()) != 3 {
			t.Fatalf("$0.25 paid for %d calls:\n%s", len(model.Requests()), proc.stderr.String())
		}
	}
}

func TestAnOutageIsNotTheProposersFailure(t *testing.T) {
	p, _ := newSearchProject(t, "{model: anthropic/m}", "", func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Status: http.StatusUnauthorized, Text: "invalid key"}
	})
	if it := p.improve(exitUnmeasured); it.Stage != ledger.Aborted || len(it.Nodes) != 2 || !strings.Contains(it.Note, "401") {
		t.Errorf("%+v", it)
	}
	p.env = []string{"ANTHROPIC_API_KEY=", "ANTHROPIC_BASE_URL="}
	if it := p.improve(exitUnmeasured); it.Stage != ledger.Aborted || len(it.Nodes) != 0 || !strings.Contains(it.Note, "ANTHROPIC_API_KEY") {
		t.Errorf("with no key: %+v", it)
	}
}
