package model

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ork/recipes/plan"
	"ork/runner/model/modeltest"
)

func TestEveryKindOfTokenIsCounted(t *testing.T) {
	eachWay(t, func(t *testing.T, path, body string) {
		r := newRig(t, 1, always(modeltest.Reply{Text: "a", Calls: []modeltest.Call{{Name: "bash"}}, Input: 10, CacheRead: 200, CacheWrite: 3000, Output: 40}))
		r.want(r.ask(path, body), http.StatusOK, "bash")
		want := plan.Usage{Calls: 1, Input: 10, CacheRead: 200, CacheWrite: 3000, Output: 40, USD: (10 + 200 + 3750 + 200) / 1e6}
		if got := r.Draw().Usage; got != want || r.job.Usage() != want || r.Draw().Usage.Calls != 0 {
			t.Errorf("counted %+v, and for the job %+v", got, r.job.Usage())
		}
		r.blames("")
	})
}

func TestAnAnswerWithNoCountsIsEstimatedHigh(t *testing.T) {
	eachWay(t, func(t *testing.T, path, body string) {
		r := newRig(t, 1, always(modeltest.Reply{Text: strings.Repeat("word ", 100), NoUsage: true}))
		r.want(r.ask(path, body), http.StatusOK, "word")
		if u := r.Draw().Usage; u.Input < int64(len(body)/3) || u.Output < 250 || u.Output > 1000 || u.USD == 0 {
			t.Errorf("counted %+v", u)
		}
	})
}

func TestChatsCountsAreShownOnlyToThoseWhoAsk(t *testing.T) {
	r := newRig(t, 1, first())
	for more, shown := range map[string]bool{"": false, `"stream_options":{"include_usage":true},`: true, `"stream_options":{"include_usage":false},`: false} {
		got := r.ask(chatPath, hello(chatPath, `"stream":true,`+more))
		if strings.Contains(got.body, "prompt_tokens") != shown || r.Draw().Usage.USD != callUSD {
			t.Errorf("with %s: %s", more, got.body)
		}
	}
}

// The provider holds back the rest until the test ends, so a gateway that buffered would hang.
func TestAStreamIsPassedOnAsItComesAndChargedIfTheBoxHangsUp(t *testing.T) {
	for _, path := range []string{messagesPath, chatPath, responsesPath} {
		r := newRig(t, 1, always(modeltest.Reply{Text: "begun" + strings.Repeat("x", 395), Midway: make(chan struct{})}))
		response, err := post(t.Context(), r.server.URL+path, r.key, hello(path, `"stream":true,`))
		if err != nil {
			t.Fatal(err)
		}
		lines := bufio.NewScanner(response.Body)
		for !strings.Contains(lines.Text(), "begun") {
			if !lines.Scan() {
				t.Fatal("the stream ended")
			}
		}
		response.Body.Close()
		r.server.Close()
		if u := r.Draw().Usage; u.Input == 0 || u.Output < 100 {
			t.Errorf("%s: counted %+v", path, u)
		}
		r.blames("")
	}
}

func TestHangingUpOnAWholeAnswerCostsAllThatWasAskedFor(t *testing.T) {
	ctx, hangUp := context.WithCancel(t.Context())
	r := newRig(t, 1, func(modeltest.Request) modeltest.Reply {
		hangUp()
		return modeltest.Reply{Delay: time.Hour}
	})
	if response, err := post(ctx, r.server.URL+chatPath, r.key, hello(chatPath, "")); err == nil {
		response.Body.Close()
		t.Fatal("it was answered")
	}
	if r.server.Close(); r.Draw().Usage.Output != 1000 {
		t.Errorf("counted %+v", r.job.Usage())
	}
	r.blames("")
}

func TestCallsStopAtTheCap(t *testing.T) {
	eachWay(t, func(t *testing.T, path, body string) {
		r := newRig(t, 3*callUSD, first())
		for range 3 {
			r.want(r.ask(path, body), http.StatusOK, "fi")
		}
		if r.Draw().Capped {
			t.Error("nothing has been refused yet")
		}
		r.want(r.ask(path, body), http.StatusPaymentRequired, "the cap of $0.0006")
		if s := r.Draw(); !s.Capped || s.Starved || len(r.provider.Requests()) != 3 {
			t.Errorf("got %+v", s)
		}
	})
}

func TestSpendPassesACapByNoMoreThanTheCallsInFlight(t *testing.T) {
	const calls = 20
	for _, c := range []struct {
		boxes          int
		boxUSD, jobUSD float64
	}{{1, calls * callUSD, 1}, {3, 1, calls * callUSD}} {
		var flying, most atomic.Int64
		s := modeltest.New(t, func(modeltest.Request) modeltest.Reply {
			now := flying.Add(1)
			defer flying.Add(-1)
			for was := most.Load(); now > was && !most.CompareAndSwap(was, now); {
				was = most.Load()
			}
			time.Sleep(5 * time.Millisecond)
			return modeltest.Reply{}
		})
		job := NewAllowance(c.jobUSD)
		var all sync.WaitGroup
		for range c.boxes {
			r := rigWith(t, s.Getenv, c.boxUSD, job)
			for range 40 {
				all.Go(func() { r.ask(messagesPath, hello(messagesPath, `"stream":true,`)) })
			}
		}
		all.Wait()
		made, bound := int64(len(s.Requests())), int64(c.boxes*mostCalls)
		if t.Logf("%d calls against a cap of %d, with %d in flight", made, calls, most.Load()); made < calls || made >= calls+bound || most.Load() > bound {
			t.Error("that is not within the calls in flight")
		}
		if u := job.Usage(); u.Calls != made || math.Abs(u.USD-float64(made)*callUSD) > 1e-9 {
			t.Errorf("counted %+v", u)
		}
	}
}

func TestOnlyInferenceIsServedAndOnlyWithTheBoxsKey(t *testing.T) {
	r := newRig(t, 1, first())
	for _, path := range []string{"/v1/files", "/v1/messages/batches", "/v1/messages/../files", "/v1/responses/compact", "/v1/embeddings", "/"} {
		r.want(r.ask(path, hello(chatPath, "")), http.StatusNotFound, "only POST")
	}
	r.want(r.ask(chatPath, hello(chatPath, ""), "X-Api-Key", "", "Authorization", "Bearer "+r.provider.Key), http.StatusUnauthorized, "use the key")
	r.want(r.ask(chatPath, strings.Replace(hello(chatPath, ""), "small", "large", 1)), http.StatusNotFound, "use anthropic/small or openai/small")
	r.want(r.ask(messagesPath+"/count_tokens?beta=true", hello(messagesPath, "")), http.StatusOK, "input_tokens")

	req, _ := http.NewRequest(http.MethodGet, r.server.URL+"/v1/models", nil)
	req.Header.Set("Authorization", "Bearer "+r.key)
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if list, _ := io.ReadAll(response.Body); strings.Count(string(list), `"id":"small"`) != 1 {
		t.Errorf("the list is %s", list)
	}
	if n := len(r.provider.Requests()); n > 0 || r.job.Usage() != (plan.Usage{}) {
		t.Errorf("%d calls cost %+v", n, r.job.Usage())
	}
}

func TestTheKeyAndTheURLStayOutsideEvenIfEchoed(t *testing.T) {
	eachWay(t, func(t *testing.T, path, body string) {
		for _, status := range []int{0, 400, 401, 500} {
			var r *rig
			r = newRig(t, 1, func(modeltest.Request) modeltest.Reply {
				if status == 0 {
					return modeltest.Reply{Text: r.provider.Key + strings.Repeat(".", 100)}
				}
				return modeltest.Reply{Status: status, Text: r.provider.Key + " at " + r.provider.URL}
			})
			got := r.ask(path, body)
			if all := fmt.Sprint(got, r.Outage(), r.Env("here")); strings.Contains(all, r.provider.Key) || strings.Contains(all, r.provider.URL[7:]) || got.body == "" {
				t.Errorf("with status %d: %s", status, all)
			}
		}
	})
}
