package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ork/app/database/databasetest"
	"ork/app/forge/githubtest"
	"ork/app/git"
	"ork/app/ledger"
	"ork/checks/gate"
)

var (
	chaosPulls = flag.Int("pulls", 8, "how many pull requests TestFleetUnderChaos opens")
	chaosLease = flag.Duration("lease", 3*time.Second, "how long its leases last")
)

// chaos is two replicas on PostgreSQL, and three runners.
type chaos struct {
	t        *testing.T
	database *databasetest.Server
	front    *balancer
	replicas [2]*app
	machines [3]*machine
	random   *rand.Rand
	faults   map[string]int
}

// offered is a pull request, and the conclusion that it deserves.
type offered struct {
	*app
	githubtest.Pull
	want string
}

func TestFleetUnderChaos(t *testing.T) {
	t.Parallel()
	const keys = "people: require\n    cases: {heldout: cases.jsonl}"
	a := prepareApp(t, keys, "")
	c := &chaos{t: t, database: databasetest.Start(t), front: newBalancer(t), random: rand.New(rand.NewPCG(1, 2)), faults: map[string]int{}}
	a.forRunners(c.database.URL(), *chaosLease)
	repos := make([]*app, min(8, *chaosPulls/4))
	for i := range repos {
		repos[i] = new(*a)
		repos[i].Repo = a.createRepo(fmt.Sprint("acme/r", i), keys, "")
		repos[i].Commit("acme", githubtest.Main, "Add cases", githubtest.Files{
			"cases.jsonl": manyCases(8), "src/first": "sleep 0.1",
			".github/ork.yml": strings.Replace(a.File(githubtest.Main, ".github/ork.yml"), "deterministic: true", "deterministic: true, generalize: false", 1),
		})
	}
	for i := range c.replicas {
		c.replicas[i] = new(*a)
		c.replicas[i].data = removable(t)
		c.front.start(c.replicas[i])
	}
	for i := range c.machines {
		c.machines[i] = newMachine(t, c.front.url, runnerToken, "--name", fmt.Sprint("m", i))
	}
	c.replicas[0].awaitMetric(`ork_runners_online{pool="default"} 3`)

	start := time.Now()
	var pulls []offered
	faults := []func(){c.killRunner, c.killReplica, c.restartDatabase, c.freezeRunner, c.killRunner, c.killReplica}
	for round := 0; round < len(faults) || len(pulls) < *chaosPulls || slices.ContainsFunc(pulls, offered.undecided); round++ {
		for range min(max(2, *chaosPulls/12), *chaosPulls-len(pulls)) {
			n := len(pulls)
			repo, cost, want := repos[n/2%len(repos)], []int{100, 101 + n}[n%2], []string{"success", "failure"}[n%2]
			pulls = append(pulls, offered{repo, repo.offer(fmt.Sprint("change-", n), githubtest.Files{"src/cost": fmt.Sprintln(cost), "src/note": fmt.Sprint(n)}), want})
		}
		if time.Sleep(*chaosLease/12 + time.Duration(c.random.IntN(500))*time.Millisecond); round < len(faults) || *chaosPulls > 8 {
			faults[round%len(faults)]()
		}
		c.redeliver()
		if time.Since(start) > 3*time.Minute+time.Duration(*chaosPulls)*15*time.Second {
			t.Fatalf("undecided: %v", slices.DeleteFunc(pulls, func(p offered) bool { return !p.undecided() }))
		}
	}

	for _, p := range pulls {
		runs := slices.DeleteFunc(p.Checks(p.Head), func(run githubtest.Check) bool { return run.Name != "ork/gate" })
		if len(runs) != 1 || runs[0].Conclusion != p.want {
			t.Errorf("%s should have one gate, which says %s: %+v", p.Branch, p.want, runs)
		}
	}
	attempts, trials := 0, 0
	for _, repo := range repos {
		repo.audit()
		n, m := countOnce(t, repo)
		attempts, trials = attempts+n, trials+m
	}
	if attempts != len(pulls) {
		t.Errorf("%d pull requests made %d attempts", len(pulls), attempts)
	}
	t.Logf("%d pull requests, %d trials, in %v, through %v", len(pulls), trials, time.Since(start).Round(time.Second), c.faults)
}

func (p offered) undecided() bool { return p.Check(p.Head, "ork/gate").Conclusion == "" }

func (p offered) String() string { return p.Branch }

// busy returns a runner that holds a lease, if one does within a moment.
func (c *chaos) busy() (_ *machine, holds bool) {
	for range 20 {
		lines := strings.Split(c.replicas[0].operator("runners"), "\n")
		for _, i := range c.random.Perm(len(c.machines)) {
			if slices.ContainsFunc(lines, func(l string) bool { return strings.HasPrefix(l, fmt.Sprint("m", i)) && strings.Contains(l, " busy ") }) {
				return c.machines[i], true
			}
		}
	}
	return c.machines[0], false
}

func (c *chaos) killRunner() {
	m, holds := c.busy()
	m.signal(syscall.SIGKILL)
	m.exitCode()
	m.boot()
	c.faults[fmt.Sprint("runner killed, busy ", holds)]++
}

func (c *chaos) freezeRunner() {
	m, holds := c.busy()
	m.signal(syscall.SIGSTOP)
	time.Sleep(*chaosLease * 5 / 4)
	m.signal(syscall.SIGCONT)
	c.faults[fmt.Sprint("runner frozen, busy ", holds)]++
}

// killReplica brings one back at once, or in a long run after the other has taken over.
func (c *chaos) killReplica() {
	n := c.faults["replica killed"]
	a := c.replicas[n%2]
	if a.kill(); n%3 == 2 {
		time.Sleep(20 * time.Second)
		a.data = removable(c.t)
	}
	c.front.start(a)
	c.faults["replica killed"]++
}

func (c *chaos) restartDatabase() {
	c.database.Kill()
	if status, _ := c.replicas[0].get("/readyz"); status != http.StatusServiceUnavailable {
		c.t.Errorf("with no database, readiness is %d", status)
	}
	time.Sleep([]time.Duration{time.Second, 15 * time.Second}[c.faults["database restarted"]%2])
	c.database.Restart()
	c.faults["database restarted"]++
}

// redeliver stands in for the sweep, which finds within 15 minutes what a webhook
// that died with a replica would have said.
func (c *chaos) redeliver() {
	hub, status := c.replicas[0].hub, map[string]int{}
	for _, d := range hub.Deliveries() {
		status[d.GUID] = d.Status
	}
	for guid, code := range status {
		if code >= http.StatusInternalServerError {
			hub.Redeliver(guid)
			c.faults["webhook redelivered"]++
		}
	}
}

// countOnce checks, apart from the audit, that each attempt has one verdict, and
// that the trials in it are distinct pairs of the ledger.
func countOnce(t testing.TB, a *app) (attempts, trials int) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	repo, err := git.Init(t.Context(), a.Dir)
	check(err)
	defer repo.Close()
	view, err := ledger.New(repo, repo, git.Identity{}).Read(t.Context())
	check(err)
	keys, err := view.Keys("")
	check(err)
	for _, key := range keys {
		seen := map[gate.Slot]bool{}
		var verdicts []*gate.Verdict
		check(view.Events(key, 0, func(e ledger.Event) error {
			if e.Kind == ledger.Verdict {
				verdicts = append(verdicts, e.Verdict)
			}
			for _, p := range e.Pairs {
				if p.Base != nil && seen[p.Slot] {
					t.Errorf("attempt %s has the pair %+v twice", key, p.Slot)
				} else if p.Base != nil {
					seen[p.Slot] = true
				}
			}
			return nil
		}))
		if trials += 2 * len(seen); len(verdicts) != 1 || verdicts[0].Trials-2*verdicts[0].Voids > 2*len(seen) {
			t.Errorf("attempt %s has %d pairs, and the verdicts %+v", key, len(seen), verdicts)
		}
	}
	return len(keys), trials
}
