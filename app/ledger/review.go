package ledger

import (
	"fmt"
	"slices"
	"time"

	"ork/checks/critic"
	"ork/recipes/plan"
)

// Review is all that the critic's agent has done about one diff. Its events are
// only ever added to.
type Review struct {
	Change string // the diff's name
	Events []ReviewEvent
}

// ReviewKind is what a ReviewEvent records.
type ReviewKind string

// The kinds. Each Began is followed by its Ended, and nothing follows an opinion.
const (
	ReviewBegan ReviewKind = "began"
	ReviewEnded ReviewKind = "ended"
	ReviewAgain ReviewKind = "again" // a person asks for another try
)

// ReviewEvent is one step of a Review.
type ReviewEvent struct {
	Kind ReviewKind `json:"kind"`
	Time time.Time  `json:"time"`

	// Began says who is to read what, and what is reserved for it.
	Job       string `json:"job,omitempty"`
	Token     string `json:"token,omitempty"` // that the reply must carry
	Subject   string `json:"subject,omitempty"`
	Base      string `json:"base,omitempty"`
	Head      string `json:"head,omitempty"`
	Model     string `json:"model,omitempty"`
	CLI       string `json:"cli,omitempty"`
	Command   string `json:"command,omitempty"`
	Allowance Spend  `json:"allowance,omitzero"`
	// Short is set if the day's budget had less left than the agent's cap.
	Short bool `json:"short,omitempty"`

	// Ended has an Opinion, or else the Trouble that kept it from one.
	Seconds float64         `json:"seconds,omitempty"`
	Usage   plan.Usage      `json:"usage,omitzero"`
	Reply   string          `json:"reply,omitempty"`
	Opinion *critic.Opinion `json:"opinion,omitempty"`
	Trouble string          `json:"trouble,omitempty"`
	// Retry is when ork may try again unasked. It is zero if that takes a person.
	Retry time.Time `json:"retry,omitzero"`
}

const reviewsDir = "reviews"

// Last returns the newest event, which is the zero one if there is none.
func (r Review) Last() ReviewEvent {
	if len(r.Events) == 0 {
		return ReviewEvent{}
	}
	return r.Events[len(r.Events)-1]
}

// Began returns the beginning of the newest try, or the zero event.
func (r Review) Began() ReviewEvent {
	for _, e := range slices.Backward(r.Events) {
		if e.Kind == ReviewBegan {
			return e
		}
	}
	return ReviewEvent{}
}

// Usage is what all of its tries took of models.
func (r Review) Usage() (usage plan.Usage) {
	for _, e := range r.Events {
		usage = usage.Plus(e.Usage)
	}
	return usage
}

// Review returns the review of a diff, which may have no events.
func (v *View) Review(change string) (Review, error) {
	dir := sharded(reviewsDir, change)
	names, err := v.list(dir)
	r := Review{Change: change, Events: make([]ReviewEvent, len(names))}
	for i := 0; i < len(names) && err == nil; i++ {
		r.Events[i], _, err = load[ReviewEvent](v, dir+"/"+names[i])
	}
	return r, err
}

// Reviewed names the diffs that have a review.
func (v *View) Reviewed() ([]string, error) {
	shards, err := v.list(reviewsDir)
	var changes []string
	for i := 0; i < len(shards) && err == nil; i++ {
		var names []string
		names, err = v.list(reviewsDir + "/" + shards[i])
		changes = append(changes, names...)
	}
	return changes, err
}

// AddToReview adds an event. It gives ErrBehind if r lacks one that is there.
func (tx *Tx) AddToReview(r Review, e ReviewEvent) error {
	dir := sharded(reviewsDir, r.Change)
	if names, err := tx.list(dir); err != nil {
		return err
	} else if len(names) != len(r.Events) {
		return ErrBehind
	}
	store(tx, fmt.Sprintf("%s/%06d.json", dir, len(r.Events)+1), e)
	tx.Describe(fmt.Sprintf("review %.8s: %s", r.Change, e.Kind))
	return nil
}
