package model

import (
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"time"
)

// patience is how long the gateway bears with a provider. It alone retries: its
// errors tell the SDKs in a box not to.
type patience struct {
	retries, limitRetries int           // after an error, and after a rate limit
	firstWait, mostWait   time.Duration // between tries, doubling
	allWaits              time.Duration // of one call
	lastWait              time.Duration // before a probe, once the box has left
	silence               time.Duration // before an answer, or within one
	// A box that gives up after so long a silence may have met a provider that hangs.
	worrying time.Duration
	probe    time.Duration
	// grace lets the counts arrive after a box has hung up at the last word.
	grace time.Duration
}

// usualPatience has the waits and the time-out of both makers' SDKs, and more
// tries, since giving up here loses a whole pair.
func usualPatience() patience {
	return patience{
		retries: 3, limitRetries: 10, firstWait: 500 * time.Millisecond, mostWait: 8 * time.Second, allWaits: 2 * time.Minute,
		lastWait: 2 * time.Second, silence: 10 * time.Minute, worrying: 10 * time.Second, probe: 30 * time.Second, grace: 250 * time.Millisecond,
	}
}

func (p patience) wait(f *failure, retried int) time.Duration {
	if f.asked {
		return f.after
	}
	wait := min(p.firstWait<<retried, p.mostWait)
	return wait - rand.N(wait/4+1)
}

// call answers a vetted request, and settles whose fault it is if that fails.
func (g *Gateway) call(ctx context.Context, w http.ResponseWriter, req request) *refusal {
	if refused := g.admit(); refused != nil {
		return refused
	}
	t := g.persist(ctx, w, req)
	// Or else code that is about to lose could provoke an error, and have its trial voided.
	if t.failure != nil && t.failure.doubtful && !req.free && g.healthy(req, t.failure) {
		switch {
		case ctx.Err() == nil && t.begun:
			// The box has part of the answer, so only ork can find out if it would recur.
			again := req
			if again.probing = true; g.answers(again, g.providers.patience.silence) {
				return t.conclude()
			}
		case ctx.Err() == nil && t.failure.retries > 0:
			t.settle()
			t = g.try(ctx, w, req) // the provider may have just recovered
		}
		t.provoked = t.provoked || t.failure != nil && t.failure.doubtful
	}
	return t.conclude()
}

// persist tries until it is no use, and returns the last try.
func (g *Gateway) persist(ctx context.Context, w http.ResponseWriter, req request) *try {
	p, left := g.providers.patience, g.providers.patience.allWaits
	var last *failure
	for retried := 0; ; retried++ {
		t := g.try(ctx, w, req)
		if t.abandoned && last != nil { // the box has tired of a provider that was failing
			t.failure, last.doubtful = last, true
			return t
		}
		// Once the gateway has given up on a model, it is the box that is retrying.
		if last = t.failure; last == nil || t.begun || retried >= last.retries || g.gaveUp(req.model) || g.job.Spent() {
			return t
		}
		wait, began := p.wait(last, retried), time.Now()
		if left -= wait; left < 0 {
			return t
		}
		if !g.pause(ctx, wait, !last.doubtful && !req.free) {
			// One brief refusal is no outage, just because the box left during it.
			last.doubtful = true
			g.pause(g.lifetime, min(wait, p.lastWait)-time.Since(began), false)
			return t
		}
		t.settle()
	}
}

// pause reports whether the box is still there after a wait.
func (g *Gateway) pause(ctx context.Context, wait time.Duration, excused bool) bool {
	if excused {
		g.addWaiting(1)
		defer g.addWaiting(-1)
	}
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// healthy reports whether the model answers a request of our own. A server need
// not speak both of OpenAI's formats, and it was the box that chose this one.
func (g *Gateway) healthy(req request, f *failure) bool {
	if g.answers(req.asProbe(), g.providers.patience.probe) {
		return true
	}
	other, has := formatAt(req.sibling)
	req.format = other
	unspoken := f.status == http.StatusNotFound || f.status == http.StatusMethodNotAllowed || f.status == http.StatusNotImplemented
	return has && unspoken && g.answers(req.asProbe(), g.providers.patience.probe)
}

func (g *Gateway) answers(req request, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(g.lifetime, limit)
	defer cancel()
	t := g.try(ctx, nowhere{}, req)
	t.settle()
	return t.failure == nil && ctx.Err() == nil
}

// nowhere takes the answer to a probe.
type nowhere struct{}

func (nowhere) Header() http.Header         { return http.Header{} }
func (nowhere) WriteHeader(int)             {}
func (nowhere) Write(p []byte) (int, error) { return io.Discard.Write(p) }
