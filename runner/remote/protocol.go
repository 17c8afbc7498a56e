// Package remote is the runner's side of the fleet: join, lease, renew, report.
//
// Every call is a POST that the runner makes, so it listens on nothing. The App
// holds a call for a lease, and a renewal, open until it has news.
package remote

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"ork/runner"
)

// Root begins every path. An App serves older roots for as long as it can.
const Root = "/runner/v1/"

// Limits on what a runner sends, in bytes.
const (
	MaxCall   = 256 << 10
	MaxReport = 64 << 20
	MaxLog    = 256 << 10 // for one lease
	MaxText   = 8 << 10   // for a cause
	// maxBlobs is how many contents one call may ask for.
	maxBlobs = 2000
)

// Hello goes to "join", with a pool's token.
type Hello struct {
	Name  string       `json:"name"`
	Offer runner.Offer `json:"offer"`
	// Was is the credential that this runner had before, which the new one ends.
	Was string `json:"was,omitempty"`
}

// Welcome answers a Hello.
type Welcome struct {
	ID         string `json:"id"`
	Pool       string `json:"pool"`
	Credential string `json:"credential"`
}

// Ask goes to "lease". It also says that the runner has no lease, so any that
// the App has it down for is given to another.
type Ask struct {
	Offer runner.Offer `json:"offer"`
	// Warm lists, for each of its latest jobs, the key of the last build.
	Warm []string `json:"warm,omitempty"`
	// Patience, if set, shortens the wait for a job.
	Patience time.Duration `json:"patience_ns,omitempty"`
}

// Lease is the right to run a task, which is a job or a share of one.
type Lease struct {
	Task    string          `json:"task"`
	Attempt int             `json:"attempt"` // from 1; only the latest may report
	Lasts   time.Duration   `json:"lasts_ns"`
	Job     json.RawMessage `json:"job"`
}

// Path is that of a call on the lease: "renew", "log", "trees/DIGEST",
// "trees/DIGEST/blobs" or "report".
func (l Lease) Path(call string) string {
	return fmt.Sprintf("tasks/%s/%d/%s", l.Task, l.Attempt, call)
}

// Renewal answers "renew", after a third of the lease or as soon as Cancel is
// set. The lease lasts from when the call was made.
type Renewal struct {
	Cancel bool `json:"cancel,omitempty"` // stop, and report what has finished
}

// Log goes to "log". Sending the same again does no harm.
type Log struct {
	Offset int    `json:"offset"`
	Text   []byte `json:"text"`
}

// Blobs goes to "trees/DIGEST/blobs". The answer is their contents, end to end.
type Blobs struct {
	IDs []string `json:"ids"`
}

// Report goes to "report", and ends a lease. It has a Result or says Unfit.
type Report struct {
	Result *runner.Result `json:"result,omitempty"`
	// Unfit says why this runner cannot serve the job's needs after all.
	Unfit string `json:"unfit,omitempty"`
	Log   Log    `json:"log,omitzero"` // what is left of it
}

// Refusal is the App's answer to a call that no repeat will mend. Programs go
// by its Code, since a proxy can answer with any status.
type Refusal struct {
	Code   Code   `json:"refused"`
	Reason string `json:"reason"`
}

func (r *Refusal) Error() string { return r.Reason }

// Code is a kind of Refusal.
type Code string

// The kinds of refusal.
const (
	WrongToken Code = "wrong_token"
	Unknown    Code = "unknown_credential" // the runner may join again
	Revoked    Code = "revoked"
	NotLeased  Code = "not_leased"
	NotYours   Code = "not_in_job"
	TooLarge   Code = "too_large"
	Malformed  Code = "malformed"
)

// Status is the HTTP status that goes with the code.
func (c Code) Status() int {
	switch c {
	case WrongToken, Unknown:
		return http.StatusUnauthorized
	case Revoked, NotYours:
		return http.StatusForbidden
	case NotLeased:
		return http.StatusConflict
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	default:
		return http.StatusBadRequest
	}
}
