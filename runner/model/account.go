package model

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"ork/recipes/plan"
)

// Statement is what a box's calls came to over some time.
type Statement struct {
	// Usage leaves out calls that the provider broke, which only the job pays for.
	Usage plan.Usage
	// Waited is how long calls were held up by a provider that was busy or down. It
	// is never taken off a measured time, since a box can go on working meanwhile.
	Waited time.Duration
	// Capped is set if a call was refused for the box's own cap, and Starved if
	// one was refused for the job's allowance.
	Capped, Starved bool
}

// Outage is a failure of a provider's. It says nothing about the code in a box.
type Outage struct{ Model, Cause string }

func (o *Outage) Error() string {
	return fmt.Sprintf("the provider of %s failed: %s", o.Model, o.Cause)
}

// account keeps the books of one box.
type account struct {
	usd    float64
	tokens int64 // or 0 for any number
	job    *Allowance

	mu      sync.Mutex
	spent   float64
	used    int64     // tokens
	open    Statement // since the last was drawn
	waiting int       // calls
	since   time.Time // up to which their wait is in open
	failed  map[string]failed
	// unanswered holds the calls that a provider failed, by a hash of the request.
	unanswered map[[sha256.Size]byte]*Outage
}

// failed is a model's latest failure that nothing has made good.
type failed struct {
	cause  string
	at     time.Time
	gaveUp bool // as against a stream that had begun, and could not be tried again
}

// Draw returns what has happened since it was last called.
func (a *account) Draw() Statement {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.clock()
	drawn := a.open
	a.open = Statement{}
	return drawn
}

// Outage returns an *Outage if a provider failed, and no later call to that model worked.
func (a *account) Outage() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.failed) == 0 {
		return nil
	}
	model := slices.Min(slices.Collect(maps.Keys(a.failed)))
	return &Outage{model, a.failed[model].cause}
}

// Unanswered returns an *Outage if a provider failed a call, and no repeat of that
// very call worked. A trial that lacks one answer may fail for that alone.
func (a *account) Unanswered() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, outage := range a.unanswered {
		return outage
	}
	return nil
}

// admit refuses a call once the money is spent. What a call costs is known only
// when it ends, so those in flight can pass a cap.
func (a *account) admit() *refusal {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.spent >= a.usd-rounding:
		a.open.Capped = true
		return refuse(http.StatusPaymentRequired, "the cap of %s on models is spent", plan.Dollars(a.usd))
	case a.tokens > 0 && a.used >= a.tokens:
		a.open.Capped = true
		return refuse(http.StatusPaymentRequired, "the cap of %d tokens is spent", a.tokens)
	case a.job.Spent():
		a.open.Starved = true
		return refuse(http.StatusPaymentRequired, "the job's allowance for models is spent")
	}
	return nil
}

func (a *account) charge(u plan.Usage) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.spent, a.used, a.open.Usage = a.spent+u.USD, a.used+u.Tokens(), a.open.Usage.Plus(u)
	a.job.charge(u)
}

// chargeCap counts dollars against the box's cap, and not in its metrics.
func (a *account) chargeCap(usd float64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.spent += usd
}

func (a *account) noteFailure(req request, cause string, gaveUp bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.failed[req.model], a.unanswered[sha256.Sum256(req.body)] = failed{cause, time.Now(), gaveUp}, &Outage{req.model, cause}
}

// noteSuccess makes good what failed before the call began.
func (a *account) noteSuccess(req request, began time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !began.Before(a.failed[req.model].at) {
		delete(a.failed, req.model)
	}
	if len(a.unanswered) > 0 {
		delete(a.unanswered, sha256.Sum256(req.body))
	}
}

func (a *account) gaveUp(model string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.failed[model].gaveUp
}

// addWaiting counts calls that begin, or cease, to wait. Waits that overlap count once.
func (a *account) addWaiting(calls int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.clock()
	a.waiting += calls
}

func (a *account) clock() {
	now := time.Now()
	if a.waiting > 0 {
		a.open.Waited += now.Sub(a.since)
	}
	a.since = now
}
