package githubtest

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Delivery is a webhook.
type Delivery struct {
	GUID          string
	Event, Action string
	Body          []byte
	// Status is the answer to the last attempt, or 0 if there has been none.
	Status int
}

type outbox struct {
	url     string
	all     []*Delivery
	waiting []*Delivery
	held    bool
	sending bool
	closed  bool
	changed *sync.Cond
}

// SendWebhooksTo sets the App's webhook URL. Webhooks go out one at a time, in
// order, in the background, and are never retried. Those from while there was
// no URL are lost, but for Redeliver.
func (s *Server) SendWebhooksTo(url string) {
	defer s.lock()()
	s.outbox.url = url
}

// HoldWebhooks keeps webhooks back until ReleaseWebhooks.
func (s *Server) HoldWebhooks() {
	defer s.lock()()
	s.outbox.held = true
}

// ReleaseWebhooks ends a hold, and waits until what was held has been sent.
func (s *Server) ReleaseWebhooks() {
	s.mu.Lock()
	s.outbox.held = false
	s.outbox.changed.Broadcast()
	s.mu.Unlock()
	s.FlushWebhooks()
}

// DropWebhooks loses the webhooks that are held or not yet sent.
func (s *Server) DropWebhooks() {
	defer s.lock()()
	s.outbox.waiting = nil
	s.outbox.changed.Broadcast()
}

// FlushWebhooks waits until every webhook that is not held has been sent.
func (s *Server) FlushWebhooks() {
	defer s.lock()()
	for o := &s.outbox; !o.closed && (o.sending || len(o.waiting) > 0 && !o.held); {
		o.changed.Wait()
	}
}

// Deliveries returns every webhook so far, sent or not, oldest first.
func (s *Server) Deliveries() []Delivery {
	defer s.lock()()
	var all []Delivery
	for _, d := range s.outbox.all {
		all = append(all, *d)
	}
	return all
}

// Redeliver sends a webhook again, with the same GUID, even during a hold. It
// returns the status of the answer, or 0 if there was none.
func (s *Server) Redeliver(guid string) int {
	defer s.lock()()
	i := slices.IndexFunc(s.outbox.all, func(d *Delivery) bool { return d.GUID == guid })
	if i < 0 {
		s.t.Fatalf("githubtest: there was no delivery %s", guid)
	}
	return s.deliver(context.Background(), s.outbox.all[i])
}

func (r *Repo) emit(event, sender string, payload object) {
	if !r.installed || r.s.suspended(r.Installation) {
		return
	}
	payload["repository"], payload["sender"] = r.repoJSON(), r.s.userJSON(sender)
	payload["installation"] = object{"id": r.Installation, "node_id": fmt.Sprint("I_", r.Installation)}
	r.s.send(event, payload)
}

func (s *Server) send(event string, payload object) {
	body, err := json.Marshal(payload)
	if err != nil {
		s.t.Errorf("githubtest: encoding a %s: %v", event, err)
	}
	// Random, since a receiver may remember the GUIDs of an earlier server.
	id := make([]byte, 16)
	_, _ = rand.Read(id) // it never fails
	action, _ := payload["action"].(string)
	d := &Delivery{GUID: fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]), Event: event, Action: action, Body: body}
	o := &s.outbox
	o.all = append(o.all, d)
	if o.url != "" {
		o.waiting = append(o.waiting, d)
		o.changed.Broadcast()
	}
}

// startCourier starts the goroutine that sends webhooks.
func (s *Server) startCourier() (stop func()) {
	o := &s.outbox
	o.changed = sync.NewCond(&s.mu)
	ctx, cancel := context.WithCancel(context.Background())
	var courier sync.WaitGroup
	courier.Go(func() {
		defer s.lock()()
		for !o.closed {
			if o.held || len(o.waiting) == 0 {
				o.changed.Wait()
				continue
			}
			d := o.waiting[0]
			o.waiting, o.sending = o.waiting[1:], true
			s.deliver(ctx, d)
			o.sending = false
			o.changed.Broadcast()
		}
	})
	return func() {
		cancel()
		s.mu.Lock()
		o.closed = true
		o.changed.Broadcast()
		s.mu.Unlock()
		courier.Wait()
	}
}

// deliver lets go of the lock meanwhile, as the receiver may call the API.
func (s *Server) deliver(ctx context.Context, d *Delivery) int {
	url := s.outbox.url
	s.mu.Unlock()
	status := post(ctx, url, d)
	s.mu.Lock()
	d.Status = status
	return status
}

func post(ctx context.Context, url string, d *Delivery) int {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(d.Body))
	if err != nil {
		return 0
	}
	mac := hmac.New(sha256.New, []byte(Secret))
	mac.Write(d.Body)
	req.Close = true // a kept connection could be to a receiver that has since restarted
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "GitHub-Hookshot/githubtest")
	req.Header.Set("X-GitHub-Event", d.Event)
	req.Header.Set("X-GitHub-Delivery", d.GUID)
	req.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0
	}
	resp.Body.Close()
	return resp.StatusCode
}
