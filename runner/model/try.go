package model

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// try is one sending of a request. If it works, it answers the box itself. If it
// has a failure, conclude does.
type try struct {
	*Gateway
	from  provider
	req   request
	w     http.ResponseWriter
	began time.Time
	took  time.Duration

	meter     meter
	failure   *failure
	billable  bool   // the model may have been set to work, and that is not yet charged
	begun     bool   // the box has part of a stream
	held      string // the event that told of the failure
	provoked  bool   // the failure is the request's doing
	abandoned bool   // the box hung up before any answer
}

func (g *Gateway) try(box context.Context, w http.ResponseWriter, req request) *try {
	t := &try{Gateway: g, from: g.providers.byName[req.provider], req: req, w: w, began: time.Now()}
	p := g.providers.patience
	ctx, cancel := context.WithCancel(g.lifetime)
	defer cancel()
	defer context.AfterFunc(box, func() { time.AfterFunc(p.grace, cancel) })()
	watch := &watchdog{patience: p.silence, timer: time.AfterFunc(p.silence, cancel), heard: t.began}
	defer watch.timer.Stop()

	err := t.exchange(ctx, watch)
	t.took = time.Since(t.began)
	switch silent := time.Since(watch.heard); {
	case err == nil:
	case g.lifetime.Err() != nil:
		t.failure = &failure{cause: "the job was cancelled"}
	case errors.Is(err, bufio.ErrTooLong): // only a request for that much gives it
		t.meter.output, t.provoked = req.mostOutput, true
		t.failure = &failure{status: http.StatusRequestEntityTooLarge, body: fmt.Sprintf(`{"error":{"message":"ork's gateway: the answer is over %d MiB"}}`, mostBytes>>20)}
	case ctx.Err() == nil && box.Err() == nil && watch.body == nil:
		t.failure = p.unreachable(t.from, err)
	case ctx.Err() == nil && box.Err() == nil:
		t.failure = &failure{cause: "its answer was cut short", retries: p.retries}
	case silent >= min(p.worrying, p.silence):
		t.failure = &failure{cause: fmt.Sprintf("it was silent for %s", silent.Round(time.Second)), doubtful: true}
	default:
		t.abandoned = watch.body == nil
	}
	return t
}

// exchange returns an error if no whole answer came.
func (t *try) exchange(ctx context.Context, watch *watchdog) error {
	var sent atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(info httptrace.WroteRequestInfo) { sent.Store(info.Err == nil) }})
	// A transport follows no redirect, which could take the key elsewhere.
	response, err := t.providers.transport.RoundTrip(t.req.to(t.from).WithContext(ctx))
	if err != nil {
		t.billable = sent.Load()
		return err
	}
	defer response.Body.Close()
	watch.body, t.billable = response.Body, response.StatusCode == http.StatusOK
	if t.billable && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return t.relay(watch)
	}
	whole, err := io.ReadAll(io.LimitReader(watch, mostBytes+1))
	if len(whole) > mostBytes {
		return bufio.ErrTooLong
	}
	body, status := string(whole), response.StatusCode
	if status == http.StatusOK {
		if t.meter.written = len(body); err != nil {
			return err
		}
		answer := gjson.Parse(body)
		if !answer.IsObject() || !gjson.Valid(body) {
			t.billable, t.failure = false, &failure{cause: "its answer is not JSON; check the runner's " + urlVariable(t.from.name)}
			return nil
		}
		if t.req.read(&t.meter, answer); !t.meter.failure.Exists() {
			t.succeed()
			t.send(status, t.from.redact(body))
			return nil
		}
		status = statusOf(t.meter.failure)
	}
	if t.failure = t.providers.patience.judge(t.from, status, response.Header, body); t.failure == nil {
		t.settle()
		t.send(status, t.from.redactError(body))
	}
	return nil
}

func (t *try) send(status int, body string) {
	t.w.Header().Set("Content-Type", "application/json")
	t.w.Header().Set("X-Should-Retry", "false")
	t.w.WriteHeader(status)
	_, _ = io.WriteString(t.w, body) // the box may have hung up
}

// succeed closes the books before the box has the end of its answer, so that its
// next call finds this one charged.
func (t *try) succeed() {
	if t.settle(); !t.req.free && !t.req.probing {
		t.noteSuccess(t.req, t.began)
	}
}

// settle charges the try, once. The box pays only for what is its own doing.
func (t *try) settle() {
	if !t.billable || t.req.free {
		return
	}
	if t.billable = false; t.took == 0 {
		t.took = time.Since(t.began)
	}
	usage := t.providers.prices.bill(t.req.model, t.meter.total(t.req, t.took))
	if t.req.probing || t.failure != nil && !t.provoked {
		if t.job.charge(usage); t.req.probing && t.failure == nil { // or else a box could have probes made without end
			t.chargeCap(usage.USD)
		}
	} else {
		t.charge(usage)
	}
}

// conclude settles the last try of a call, and tells the box of its failure.
func (t *try) conclude() *refusal {
	t.settle()
	f := t.failure
	if f != nil && !t.provoked && !t.req.free {
		t.noteFailure(t.req, f.cause, !t.begun)
	}
	switch {
	case f == nil:
	case t.held != "":
		t.emit(t.held)
	case t.begun:
		panic(http.ErrAbortHandler) // or else the box would take the stream for whole
	case t.provoked && f.status >= 400 && f.status != http.StatusUnauthorized:
		t.send(f.status, t.from.redactError(f.body))
	default:
		return refuse(http.StatusBadGateway, "%v", &Outage{t.req.model, f.cause})
	}
	return nil
}

// watchdog reads an answer, and keeps a timer from firing while more of it comes.
type watchdog struct {
	body     io.Reader
	timer    *time.Timer
	patience time.Duration
	heard    time.Time
}

func (w *watchdog) Read(p []byte) (int, error) {
	n, err := w.body.Read(p)
	if n > 0 {
		w.heard = time.Now()
		w.timer.Reset(w.patience)
	}
	return n, err
}

// drain briefly waits for the end, without which the connection can't be used again.
func (w *watchdog) drain(wait time.Duration) {
	w.timer.Reset(wait)
	_, _ = io.Copy(io.Discard, w.body)
}
