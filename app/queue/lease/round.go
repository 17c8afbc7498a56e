package lease

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

// round renews the replica's leases, and brings their number to its share: none,
// once life has ended. It opens no transaction, whose locks a frozen replica
// would keep from the others while their leases ran out.
func (r *Replica) round(life context.Context, routine bool) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(life), r.timing.Fence/2)
	defer cancel()
	if r.conn == nil {
		if r.conn, err = r.db.Conn(ctx); err != nil {
			return err
		}
	}
	defer func() {
		if err != nil {
			r.hangUp()
		}
	}()

	present := life.Err() == nil
	if err := r.attend(ctx, present); err != nil {
		return err
	}
	held := r.held()
	if err := r.renew(ctx, held); err != nil || !present {
		return err
	}
	share, err := r.share(ctx)
	if err != nil {
		return err
	}
	working := slices.DeleteFunc(slices.Clone(held), func(l *Lease) bool { return !l.Valid() })
	for _, l := range working[min(share, len(working)):] {
		l.cancel()
	}
	short := share - len(working)
	if short > 0 {
		asked := time.Now()
		terms, err := r.claim(ctx, short, held)
		if err != nil {
			return err
		}
		for shard, term := range terms {
			r.take(r.newLease(life, shard, term, asked))
		}
		short -= len(terms)
	}
	// Shards are handed over one by one, and what follows Gained is costly.
	if r.news && (short <= 0 || routine) {
		r.news = false
		r.log.Info().Int("shards", share-max(short, 0)).Int("of", Shards).Msg("took on shards")
		r.gained()
	}
	return nil
}

func (r *Replica) take(l *Lease) {
	r.mu.Lock()
	r.leases[l.Shard] = l
	r.mu.Unlock()
	r.news = true
	r.hold(l)
}

func (r *Replica) held() []*Lease {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.leases), func(a, b *Lease) int { return cmp.Compare(a.Shard, b.Shard) })
}

func (r *Replica) renew(ctx context.Context, held []*Lease) error {
	if len(held) == 0 {
		return nil
	}
	asked := time.Now()
	terms, err := r.extend(ctx, held)
	if err != nil {
		return err
	}
	for _, l := range held {
		if terms[l.Shard] == l.term {
			l.renewed(asked)
		} else {
			l.lose("another replica has it")
		}
	}
	return nil
}
