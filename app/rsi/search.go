package rsi

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"

	"ork/app/errand"
	"ork/app/ledger"
	"ork/checks/compound"
	"ork/checks/gate"
	"ork/runner/agent/harness"
	aide "ork/runner/search"
)

// search is the outer loop: one improver's search for a better harness.
type search struct {
	replicate  *replicate
	generation int
	arm        compound.Arm
	improver   *harness.Harness
	tested     *harness.Harness // the lineage's improver in this generation

	versions []ledger.Version // nil until the ledger has been read; only the last can be open
}

// name is fit for a path.
func (s *search) name() string {
	return fmt.Sprintf("r%d-g%d-%s", s.replicate.number, s.generation, s.arm)
}

func (s *search) nodes() (nodes []aide.Node) {
	for _, v := range s.versions {
		if v.State != aide.Open {
			nodes = append(nodes, v.Node)
		}
	}
	return nodes
}

// chosen is the version with the best train score, or 0 if none beats the baseline's.
func (s *search) chosen() int {
	if best := aide.Best(s.nodes()); best > 0 && s.versions[best-1].Score > s.replicate.train.mean+1e-9 {
		return best
	}
	return 0
}

func (s *search) outcome(steps int) compound.Outcome {
	o, priced := compound.Outcome{Steps: steps, Train: &s.replicate.train.mean}, true
	if chosen := s.chosen(); chosen > 0 {
		o.Train = &s.versions[chosen-1].Score
	}
	for _, v := range s.versions {
		o.USD, priced = o.USD+v.Usage.USD, priced && !v.Usage.Unpriced
	}
	if !priced {
		o.USD = 0
	}
	return o
}

func (r *run) commitOf(s *search, version int) string {
	if version == 0 {
		return r.base.Commit
	}
	return s.versions[version-1].Commit
}

// grow takes a search as far as it can go. Its steps take turns, so each knows of all
// before it however many runners there are, and every search has the same chance.
func (r *run) grow(ctx context.Context, s *search) error {
	if s.versions == nil {
		view, err := r.Ledger.Read(ctx)
		if err != nil {
			return err
		}
		if s.versions, err = view.Versions(r.RSI, s.name()); err != nil {
			s.versions = nil
			return err
		}
	}
	seed := fnv.New64a()
	fmt.Fprint(seed, r.Question, s.name())
	var policy aide.Policy
	var noMove error // costs the step, as any other fault of an improver's would
	if s.improver.Search.Policy != "" {
		policy = func(q aide.Question) (move aide.Move, _ error) {
			answer, err := r.ask(ctx, errand.ForMove(r.Scope(), s.name(), r.goal, s.improver, q))
			move, noMove = errand.Move(q, answer)
			return cmp.Or(move, aide.Move{Kind: aide.Draft}), err
		}
	}
	_, err := aide.Run(s.improver.Settings(r.Steps, 0), seed.Sum64(), s.nodes(), policy, func(number int, move aide.Move) (aide.Node, error) {
		if number > len(s.versions) {
			if err := r.write(ctx, s, ledger.Version{Number: number, Node: aide.Node{Move: move}}, noMove); err != nil {
				return aide.Node{}, err
			}
		}
		err := r.score(ctx, s, s.versions[number-1])
		return s.versions[number-1].Node, err
	})
	return err
}

// ask returns an errand's answer. One that came to nothing through no fault of the
// agent's halts the run, and is put again when someone asks again.
func (r *run) ask(ctx context.Context, o errand.Order) (ledger.Errand, error) {
	o.Daily = r.rules.Config.Budget
	for name, try := o.Name, 1; ; try++ {
		o.Name = ledger.Hash(name, fmt.Sprint(try))
		switch e, wait, err := r.Desk.Ask(ctx, o); {
		case err != nil:
			return e, err
		case !wait.Done():
			return e, r.pause(wait, "waiting for "+o.About)
		case !e.Void:
			return e, nil
		case try >= r.Asks:
			return e, halt{gate.NoRunner, fmt.Sprintf("Nothing could run %s: %s", o.About, e.Trouble)}
		}
	}
}

// score tries an open version on the train cases.
func (r *run) score(ctx context.Context, s *search, v ledger.Version) error {
	if v.State != aide.Open {
		return nil
	}
	scored, err := r.sit(ctx, s.replicate, ledger.ForTraining, v.Commit, fmt.Sprintf("version %d of %s", v.Number, s.name()))
	if err != nil {
		return err
	}
	v.State, v.Score, v.Attempt, v.Usage = aide.Scored, scored.mean, scored.attempt, v.Usage.Plus(scored.usage)
	if scored.problem != "" {
		v.State, v.Score, v.Problem = aide.Broken, 0, scored.problem
	}
	return r.put(ctx, s, v)
}

func (r *run) put(ctx context.Context, s *search, v ledger.Version) error {
	err := r.Ledger.Append(ctx, func(tx *ledger.Tx) error {
		tx.PutVersion(r.RSI, s.name(), v)
		return nil
	})
	if err == nil {
		s.versions = append(s.versions[:v.Number-1], v)
	}
	return err
}
