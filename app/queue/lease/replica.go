package lease

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"ork/app/database"
)

// topic says that a replica has come or gone, or that a shard is free.
const topic = "shards"

// Options configure a Replica.
type Options struct {
	// IDFile tells a replica who it was before a crash. The caller's lock on it
	// must prove that process dead.
	IDFile string
	Timing Timing
	Log    zerolog.Logger
	// Hold is given each new lease. Gained follows, once for all that come close
	// together. Neither may block.
	Hold   func(*Lease)
	Gained func()
}

// Replica is one process among those that share the shards.
type Replica struct {
	db     *database.DB
	id     string
	timing Timing
	log    zerolog.Logger
	hold   func(*Lease)
	gained func()
	nudged chan struct{}

	// These belong to the goroutine that runs the rounds.
	conn    *sql.Conn // its own, so that a busy pool costs no lease
	present bool      // as the others were last told
	news    bool      // Gained is owed

	mu     sync.Mutex
	leases map[int]*Lease // by shard, until released
}

// Join records a new replica, which takes no shard before Start. It succeeds the
// one that last had the file, whose leases it need not wait out. Each process has
// an id of its own, so that copies of one folder do not go on sharing leases.
func Join(ctx context.Context, db *database.DB, o Options) (*Replica, error) {
	if err := db.Migrate(ctx, "leases", schema()); err != nil {
		return nil, err
	}
	before, err := os.ReadFile(o.IDFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	r := &Replica{
		db: db, id: rand.Text(), timing: o.Timing, log: o.Log, hold: o.Hold, gained: o.Gained,
		nudged: make(chan struct{}, 1), leases: map[int]*Lease{},
	}
	if err := db.Tx(ctx, "", func(tx *sql.Tx) error { return r.register(ctx, tx, before) }); err != nil {
		return nil, fmt.Errorf("joining the replicas: %w", err)
	}
	return r, os.WriteFile(o.IDFile, []byte(r.id), 0o600)
}

// Start takes the replica's share of the free shards, and from then on renews,
// takes and gives up leases. Once ctx has ended and all are released, the channel
// is closed. It first yields an error if the replica cannot go on.
func (r *Replica) Start(ctx context.Context) <-chan error {
	ended := make(chan error, 1)
	stopHearing := r.db.Hear(topic, r.nudge)
	ctx, leave := context.WithCancel(ctx)
	err := r.report(nil, r.round(ctx, false))
	go func() {
		defer close(ended)
		defer r.hangUp()
		defer stopHearing()
		defer leave()
		for leaving := ctx.Done(); leaving != nil || len(r.held()) > 0; {
			if errors.Is(err, errForgotten) && ctx.Err() == nil {
				leave()
				ended <- err
			}
			pause, routine := r.timing.Renew, false
			if err != nil {
				pause /= 4
			}
			select {
			case <-time.After(pause):
				routine = true
			case <-r.nudged:
			case <-leaving:
				leaving = nil
			}
			err = r.report(err, r.round(ctx, routine))
		}
	}()
	return ended
}

// report logs the two ends of an outage, and returns err.
func (r *Replica) report(last, err error) error {
	if err != nil && last == nil && !errors.Is(err, errForgotten) {
		r.log.Warn().Err(err).Msg("renewing leases failed; work stops unless the database is back soon")
	} else if err == nil && last != nil {
		r.log.Info().Msg("the database is back")
	}
	return err
}

func (r *Replica) nudge(string) {
	select {
	case r.nudged <- struct{}{}:
	default:
	}
}

func (r *Replica) hangUp() {
	if r.conn != nil {
		_ = r.conn.Close() // the pool throws away one that is broken
		r.conn = nil
	}
}
