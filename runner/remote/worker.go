package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"ork/runner"
)

const (
	// callLimit bounds a call that carries little. The App holds one for 20 s.
	callLimit = 35 * time.Second
	// offerFor is how long what the machine has is taken to stay the same.
	offerFor = 15 * time.Second
	mostWarm = 32
)

// ErrNoToken means that a runner has to join, and cannot.
var ErrNoToken = errors.New("set ORK_RUNNER_TOKEN to a token that the App has for its runners")

// Machine runs jobs, as runner.Runner does.
type Machine interface {
	Offer(ctx context.Context) runner.Offer
	Machine(ctx context.Context, needs runner.Needs) (runner.Machine, error)
	RunLogged(ctx context.Context, job runner.Job, trees runner.Trees, log io.Writer) runner.Result
}

// Options configure a Worker.
type Options struct {
	Server    string
	AllowHTTP bool // beyond loopback
	// Dial, if set, stands in for the network: the App is in this process.
	Dial  func(ctx context.Context) (net.Conn, error)
	Token string // optional once it has joined
	Name  string
	// Dir holds the credential and fetched files. No box may see it.
	Dir       string
	CacheSize int64 // for fetched files
	// Linger, if set, makes the worker leave once it has had no job for this long.
	Linger time.Duration
	Log    zerolog.Logger
}

// Worker runs a fleet's jobs on one machine, one at a time.
type Worker struct {
	opts    Options
	machine Machine
	app     *client
	seat    seat
	blobs   *blobCache

	joined  credential
	offer   runner.Offer
	offered time.Time
	warm    []string
}

// New returns a Worker that has yet to make a call. The caller must Close it.
func New(m Machine, opts Options) (_ *Worker, err error) {
	w := &Worker{opts: opts, machine: m}
	if w.app, err = newClient(opts); err != nil {
		return nil, err
	}
	if w.seat, err = takeSeat(opts.Dir); err != nil {
		return nil, fmt.Errorf("preparing the runner's folder: %w", err)
	}
	if w.blobs, err = openBlobCache(filepath.Join(w.seat.dir, "blobs"), opts.CacheSize); err == nil {
		w.joined, err = w.seat.load(w.app.root)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close frees the worker's folder for another.
func (w *Worker) Close() {
	w.app.http.CloseIdleConnections()
	w.seat.lock.Release()
}

// Join gets a credential, unless the worker has one from the same token.
func (w *Worker) Join(ctx context.Context) error {
	if w.joined.Revoked {
		return &Refusal{Revoked, fmt.Sprintf("the runner %s has been revoked; to join anew, delete %s and give it a valid token", w.joined.ID, w.seat.file())}
	}
	if w.joined.Credential != "" && (w.opts.Token == "" || Fingerprint(w.opts.Token) == w.joined.Token) {
		return nil
	}
	return w.join(ctx)
}

func (w *Worker) join(ctx context.Context) error {
	if w.opts.Token == "" {
		return fmt.Errorf("this runner has no credential that the App knows: %w", ErrNoToken)
	}
	next := credential{Server: w.app.root, Token: Fingerprint(w.opts.Token)}
	var wrongServer error
	ctx, cancel := w.patience(ctx)
	defer cancel()
	err := w.app.persist(ctx, callLimit, func(ctx context.Context) error {
		hello := Hello{Name: w.opts.Name, Offer: w.currentOffer(ctx), Was: w.joined.Credential}
		err := w.app.post(ctx, "join", w.opts.Token, hello, into(&next.Welcome))
		// Once it has worked, an odd answer is more likely a proxy's bad moment.
		if errors.Is(err, ErrServer) && w.joined.Credential == "" {
			wrongServer, err = err, nil
		}
		return err
	})
	if err = errors.Join(err, wrongServer); err != nil {
		return err
	}
	w.joined = next
	w.opts.Log.Info().Str("runner", next.ID).Str("pool", next.Pool).Msg("joined")
	return w.seat.save(next)
}

func (w *Worker) currentOffer(ctx context.Context) runner.Offer {
	if time.Since(w.offered) > offerFor {
		if offer := w.machine.Offer(ctx); ctx.Err() == nil {
			w.offer, w.offered = offer, time.Now()
			w.offer.NoPlain, w.offer.NoImages = brief(offer.NoPlain), brief(offer.NoImages)
		}
	}
	return w.offer
}

// Work runs jobs until drain ends, and then leaves the fleet. The job in hand is
// finished first, unless abort ends too: then another runner gets it.
func (w *Worker) Work(drain, abort context.Context) error {
	err := w.Join(drain)
	if err == nil {
		offer := w.currentOffer(drain)
		w.opts.Log.Info().Str("runner", w.joined.ID).Strs("labels", offer.Machine.Labels).
			Int("gpus", len(offer.Machine.GPUs)).AnErr("gpus_left_out", offer.GPUsLeftOut).Msg("waiting for jobs")
		err = w.loop(drain, abort)
	}
	if refusedWith(err, Revoked) {
		w.joined.Revoked = true
		return errors.Join(w.Join(drain), w.seat.save(w.joined))
	}
	if _, refused := errors.AsType[*Refusal](err); refused || err != nil && drain.Err() == nil {
		return err
	}
	if w.joined.Credential != "" {
		last, cancel := context.WithTimeout(context.WithoutCancel(drain), 3*time.Second)
		defer cancel()
		_ = w.app.post(last, "leave", w.joined.Credential, struct{}{}, ignore) // or else the App notices within a lease
	}
	return nil
}

func (w *Worker) loop(drain, abort context.Context) error {
	for failures := 0; drain.Err() == nil; {
		lease, err := w.next(drain)
		if lease == nil {
			return err
		}
		if w.serve(abort, *lease) {
			failures = 0
		} else {
			// A broken machine fails fast, and would otherwise get most of the work.
			sleep(drain, min(time.Second/2<<min(failures, 8), 30*time.Second))
			failures++
		}
		if err := w.blobs.prune(); err != nil {
			w.opts.Log.Warn().Err(err).Msg("the cache of fetched files is over its budget")
		}
	}
	return nil
}

// next waits for a lease. It returns none once the worker has lingered enough.
func (w *Worker) next(ctx context.Context) (*Lease, error) {
	ctx, cancel := w.patience(ctx)
	defer cancel()
	for began := time.Now(); ; {
		ask := Ask{Warm: w.warm}
		if w.opts.Linger > 0 {
			if ask.Patience = w.opts.Linger - time.Since(began); ask.Patience <= 0 {
				return nil, nil
			}
		}
		var lease *Lease
		asked := time.Now()
		err := w.app.persist(ctx, callLimit, func(ctx context.Context) error {
			ask.Offer = w.currentOffer(ctx)
			return w.app.post(ctx, "lease", w.joined.Credential, ask, into(&lease))
		})
		if refusedWith(err, Unknown) { // the database was lost, or the token changed
			err = w.join(ctx)
		}
		if lease != nil || err != nil {
			return lease, err
		}
		sleep(ctx, 100*time.Millisecond-time.Since(asked)) // an App that is stopping answers at once
	}
}

// patience bounds the wait for the App, where the machine is paid for by the minute.
func (w *Worker) patience(ctx context.Context) (context.Context, func()) {
	if w.opts.Linger == 0 {
		return ctx, func() {}
	}
	limit := 30 * w.opts.Linger
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("the App has not answered for %v", limit))
}

func brief(text string) string { return text[:min(len(text), MaxText/4)] }
