package queue_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ork/app/queue"
	"ork/app/server"
)

const secret = "a webhook secret"

func webhookHandler(t testing.TB, q *queue.Queue) http.Handler {
	h, err := server.New(server.Options{Secret: secret, Owners: []string{"acme"}}, q)
	check(t, err)
	return h
}

// webhook is a signed pull_request event with the size, 20 kB, and the density
// of fields that GitHub's have.
type webhook struct {
	body      []byte
	signature string
}

func newWebhook(repo int) webhook {
	var links strings.Builder
	for i := range 88 {
		fmt.Fprintf(&links, `"link_%d_url":"https://api.github.com/repos/acme/r%d/resource{/id}",`, i, repo)
	}
	about := fmt.Sprintf(`{%s"id":%d,"name":"r%[2]d","private":true,"owner":{"login":"acme"}}`, &links, repo+1)
	body := fmt.Appendf(nil, `{"action":"synchronize","pull_request":{"number":1,"head":{"repo":%s},"base":{"repo":%[1]s}},
		"repository":%[1]s,"sender":{"login":"person"},"installation":{"id":1}}`, about)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return webhook{body, fmt.Sprintf("sha256=%x", mac.Sum(nil))}
}

// send returns nil if the webhook was acknowledged as stored.
func (w webhook) send(client *http.Client, url, guid string) error {
	req, err := http.NewRequest(http.MethodPost, url+"/webhook", bytes.NewReader(w.body))
	if err != nil {
		return err
	}
	req.Header.Set("X-GitHub-Event", "pull_request")
	req.Header.Set("X-GitHub-Delivery", guid)
	req.Header.Set("X-Hub-Signature-256", w.signature)
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if why, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusAccepted {
		return fmt.Errorf("%s: %s", resp.Status, why)
	}
	return nil
}

// load is what came of offering webhooks at a fixed rate.
type load struct {
	p50, p99       time.Duration
	acked, handled float64 // a second
}

// offer sends n webhooks on a schedule that does not wait for answers, and times
// each from when it was due, so that a stall counts against all that it delays.
// Each Step asks for a later one, which the next wake must then replace.
func offer(b *testing.B, n, rate int, singly bool) load {
	hooks := make([]webhook, 1000)
	for i := range hooks {
		hooks[i] = newWebhook(i)
	}
	var handled atomic.Int64
	all := make(chan bool)
	q := open(b, site{dir: b.TempDir()}, funcs{
		func(context.Context, queue.Event) error {
			if handled.Add(1) == int64(n) {
				close(all)
			}
			return nil
		},
		func(context.Context, queue.Repo) (time.Duration, error) { return time.Hour, nil },
	})
	if singly {
		q.CommitSingly()
	}
	check(b, q.Start(b.Context()))
	web := httptest.NewServer(webhookHandler(b, q))
	defer web.Close()
	client := &http.Client{Transport: &http.Transport{MaxConnsPerHost: 400, MaxIdleConnsPerHost: 400}}
	defer client.CloseIdleConnections()

	took := make([]time.Duration, n)
	var senders sync.WaitGroup
	began := time.Now()
	for i := range n {
		due := began.Add(time.Duration(i) * time.Second / time.Duration(rate))
		time.Sleep(time.Until(due))
		senders.Go(func() {
			if err := hooks[i%len(hooks)].send(client, web.URL, rand.Text()); err != nil {
				b.Error(err)
			}
			took[i] = time.Since(due)
		})
	}
	senders.Wait()
	acked := time.Since(began)
	receive(b, all)
	done := time.Since(began)
	check(b, q.Stop(b.Context()))
	slices.Sort(took)
	return load{took[n/2], took[n*99/100], float64(n) / acked.Seconds(), float64(n) / done.Seconds()}
}

// BenchmarkWebhooks offers 500 webhooks a second, for 1,000 repositories, over
// HTTP to a queue that handles them meanwhile. An op is a second of that, so
// -benchtime 30x sustains it for half a minute. The sender shares the process.
// "singly" is the same load, for at most five seconds, with a commit a change.
func BenchmarkWebhooks(b *testing.B) {
	const rate = 500
	grouped, singly := offer(b, b.N*rate, rate, false), offer(b, min(b.N, 5)*rate, rate, true)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(grouped.acked, "acked/s")
	b.ReportMetric(grouped.handled, "handled/s")
	b.ReportMetric(grouped.p50.Seconds()*1000, "p50-ms")
	b.ReportMetric(grouped.p99.Seconds()*1000, "p99-ms")
	b.ReportMetric(singly.acked, "singly-acked/s")
	b.ReportMetric(float64(singly.p99)/float64(grouped.p99), "singly-p99/p99")
}

// BenchmarkInstallation times storing an event for each of 1,000 repositories,
// and gives the Go memory that is left in use once all have been stepped.
func BenchmarkInstallation(b *testing.B) {
	inUse := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapInuse+m.StackInuse) / 1e6
	}
	before := inUse()
	events := make([]queue.Event, 1000)
	stepped := make(chan bool, len(events))
	q := open(b, site{dir: b.TempDir()}, funcs{
		func(context.Context, queue.Event) error { return nil },
		func(context.Context, queue.Repo) (time.Duration, error) { stepped <- true; return time.Hour, nil },
	})
	check(b, q.Start(b.Context()))
	var storing time.Duration
	for b.Loop() {
		guid := rand.Text()
		for i := range events {
			events[i] = queue.Event{Delivery: guid, Repo: queue.Repo{Installation: 1, ID: int64(i), Owner: "acme", Name: fmt.Sprint("r", i)}}
		}
		began := time.Now()
		check(b, q.Add(b.Context(), events...))
		storing += time.Since(began)
		for range events {
			receive(b, stepped)
		}
	}
	time.Sleep(time.Second) // for River to record the last of them
	b.ReportMetric(storing.Seconds()*1000/float64(b.N), "store-ms")
	b.ReportMetric(inUse()-before, "idle-MB")
}
