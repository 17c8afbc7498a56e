package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ork/runner"
)

// recently is how long a runner of an Actions pool speaks for the next ones.
const recently = 10 * time.Minute

// demand is what a job asks of the fleet.
type demand struct {
	repo     string
	needs    runner.Needs
	declined map[string]string // why, by runner
}

// roster is the runners as of one moment.
type roster struct {
	online []*member
	// expected also has those that left so lately that they may be restarting.
	expected []*member
	recent   []*member
	// standby has the pools whose runners start on demand, and why one cannot.
	standby  []*Pool
	problems map[string]string
}

// rosterCache saves reading every runner for every job.
type rosterCache struct {
	changes atomic.Int64

	mu     sync.Mutex
	roster *roster
	as     [2]int64 // of which change, and which second
}

func (c *rosterCache) forget() { c.changes.Add(1) }

func (f *Fleet) runners(ctx context.Context) (*roster, error) {
	c := &f.roster
	c.mu.Lock()
	defer c.mu.Unlock()
	as := [2]int64{c.changes.Load(), f.now() / 1000}
	if c.roster == nil || c.as != as {
		r, err := f.readRoster(ctx)
		if err != nil {
			return nil, err
		}
		c.roster, c.as = r, as
	}
	return c.roster, nil
}

func (f *Fleet) readRoster(ctx context.Context) (*roster, error) {
	members, err := list(ctx, f.db, (*member).columns,
		"SELECT "+memberColumns+" FROM fleet_runners WHERE state <> 'revoked' AND seen > $1 ORDER BY id", f.ago(max(recently, f.opts.Lease)))
	if err != nil {
		return nil, err
	}
	r := &roster{}
	for _, m := range members {
		if m.pool = f.pools[m.poolName]; m.pool == nil || json.Unmarshal([]byte(m.offerText), &m.offer) != nil {
			continue
		}
		m.offer, r.recent = m.pool.bound(m.offer), append(r.recent, &m)
		online := m.state == "in" && m.seen > f.ago(f.opts.Lease)
		if online {
			r.online = append(r.online, &m)
		}
		if online || m.seen > f.ago(f.grace()) {
			r.expected = append(r.expected, &m)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.pools)) {
		if f.pools[name].Actions != nil {
			r.standby = append(r.standby, f.pools[name])
		}
	}
	if len(r.standby) > 0 {
		r.problems, err = f.summonsProblems(ctx)
	}
	return r, err
}

// objection says why a runner with all that a goal lists still cannot serve it.
func (m *member) objection(d demand) string {
	like, class := d.needs.Like, m.offer.Machine.For(d.needs).Class()
	switch {
	case d.needs.Containers && !m.offer.Machine.Containers:
		return "it is too old to run a task's containers; upgrade it to the App's version"
	case m.offer.NoPlain != "" && !d.needs.Docker():
		return m.offer.NoPlain
	case m.offer.NoImages != "" && d.needs.Docker():
		return m.offer.NoImages
	case like != runner.Class{} && (like.Platform != class.Platform || like.GPU != class.GPU):
		return "earlier pairs ran on " + like.String()
	}
	return d.declined[m.id]
}

func (m *member) fits(d demand) bool {
	return m.pool.serves(d.repo) && len(m.offer.Machine.Lacks(d.needs)) == 0 && m.objection(d) == ""
}

func fitting(members []*member, d demand) []*member {
	return slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return !m.fits(d) })
}

func inPool(members []*member, p *Pool) []*member {
	return slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.pool != p })
}

// summonable reports whether it is worth starting a runner of a standby pool.
// Each start is paid for, so the last ones that came must have been of use.
func (r *roster) summonable(p *Pool, d demand) bool {
	came := inPool(r.recent, p)
	return r.problems[p.Name] == "" && p.serves(d.repo) && len(p.promised().Lacks(d.needs)) == 0 &&
		(len(came) == 0 || len(fitting(came, d)) > 0) && !slices.ContainsFunc(came, func(m *member) bool { return d.declined[m.id] != "" })
}

func (r *roster) servable(d demand) bool {
	return slices.ContainsFunc(r.expected, func(m *member) bool { return m.fits(d) }) ||
		slices.ContainsFunc(r.standby, func(p *Pool) bool { return r.summonable(p, d) })
}

// width is how many runners could serve a demand at once.
func (r *roster) width(d demand) int {
	n := len(fitting(r.online, d))
	for _, p := range r.standby {
		if r.summonable(p, d) {
			n += max(0, p.Actions.Most-len(inPool(r.online, p)))
		}
	}
	return n
}

// commonest describes a runner of the class that most of those that fit have.
func (r *roster) commonest(d demand) (best runner.Machine, found bool) {
	counts := map[runner.Class]int{}
	for _, m := range fitting(r.expected, d) {
		machine := m.offer.Machine.For(d.needs)
		if counts[machine.Class()]++; !found || counts[machine.Class()] > counts[best.Class()] {
			best, found = machine, true
		}
	}
	return best, found
}

// explain returns the ErrNoRunner of a demand that is not servable. It names
// nothing of a pool that is tied to other repositories.
func (r *roster) explain(d demand) error {
	var lacks [][]string
	candidates := slices.Clone(r.expected)
	for _, p := range r.standby {
		came := inPool(r.recent, p)
		switch missing := p.promised().Lacks(d.needs); {
		case !p.serves(d.repo):
		case len(missing) == 0 && r.problems[p.Name] != "":
			return fmt.Errorf("%w of the pool %s could be started: %s", runner.ErrNoRunner, p.Name, r.problems[p.Name])
		case len(missing) == 0:
			candidates = append(candidates, came...)
		default:
			lacks = append(lacks, missing)
		}
	}
	for _, m := range candidates {
		switch missing := m.offer.Machine.Lacks(d.needs); {
		case !m.pool.serves(d.repo):
		case len(missing) == 0:
			return fmt.Errorf("%w can serve this goal; %s says: %s", runner.ErrNoRunner, m.id, cmp.Or(m.objection(d), "it has left"))
		default:
			lacks = append(lacks, missing)
		}
	}
	return explainLacks(d.needs, lacks)
}

// explainLacks names what every runner lacks, or else what the closest does.
func explainLacks(needs runner.Needs, lacks [][]string) error {
	wanted := runner.Machine{}.Lacks(needs)
	switch nowhere := slices.DeleteFunc(slices.Clone(wanted), func(need string) bool {
		return slices.ContainsFunc(lacks, func(missing []string) bool { return !slices.Contains(missing, need) })
	}); {
	case len(wanted) == 0:
		return fmt.Errorf("%w that serves this repository is online", runner.ErrNoRunner)
	case len(nowhere) > 0:
		return runner.NoneOffers(nowhere)
	default:
		closest := slices.MinFunc(lacks, func(a, b []string) int { return len(a) - len(b) })
		return fmt.Errorf("%w together with the rest of what the goal asks for", runner.NoneOffers(closest))
	}
}
