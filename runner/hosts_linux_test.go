package runner

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"ork/recipes/plan"
)

func serveHost(t *testing.T, handle http.HandlerFunc) string {
	s := httptest.NewServer(handle)
	t.Cleanup(s.Close)
	return s.Listener.Addr().String()
}

func TestABoxReachesOnlyTheHostsThatItNames(t *testing.T) {
	hello := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }
	named, offered := serveHost(t, hello), serveHost(t, hello)
	variants := slices.Clone(all)
	for i := range variants {
		variants[i].opts.Hosts = []string{named, offered}
	}
	each(t, variants, func(t *testing.T, b *bench) {
		build := b.candidate()
		asks := b.script(fmt.Sprintf("./candidate tunnel %s | tail -n 1; ./candidate tunnel %s | grep -c '^HTTP/1.1 403 .*runner.network'", named, offered), build)
		asks.Boxes[0].Hosts = []string{named}
		want := "hello1"
		if b.opts.Sandbox != "none" {
			asks.Steps[0].Command += "; ./candidate dial " + named + "; ls /.ork | grep -e inbox -e socket; :"
			want += " false"
		}
		r := b.run(Job{Builds: []plan.Build{build}, Timed: true, Pairs: []Pair{{asks, b.script("echo [$HTTPS_PROXY$https_proxy]")}}})
		b.prints(r.Pairs[0].Outcomes[0]["run"], want)
		b.prints(r.Pairs[0].Outcomes[1]["run"], "[]")
		if !slices.Equal(r.Machine.Network, []string{named}) {
			t.Errorf("recorded %q", r.Machine.Network)
		}
	})
}

func TestAnOfferedHostMatchesHoweverItIsWritten(t *testing.T) {
	v := plain
	v.opts.Hosts = []string{"API.example:443"}
	b := newBench(t, v)
	if _, err := b.Machine(t.Context(), Needs{Network: []string{"api.example"}}); err != nil {
		t.Error(err)
	}
	_, err := b.Machine(t.Context(), Needs{Network: []string{"api.example:80"}})
	wantError(t, err, ErrNoRunner, "api.example:80")
}

func TestConnectionsEndWithTheBox(t *testing.T) {
	// This host stays silent, and does not close even when the box's end has.
	held := make(chan net.Conn, 1)
	host := serveHost(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		held <- conn
	})
	v := bwrap
	v.opts.Hosts = []string{host}
	b := newBench(t, v)
	build := b.candidate()
	p := b.script("./candidate tunnel "+host, build)
	p.Boxes[0].Hosts = v.opts.Hosts
	cancel := b.background(Job{Builds: []plan.Build{build}, Attempt: &p})
	eventually(t, "the box connects", func() bool { return len(held) > 0 })
	conn := <-held
	defer conn.Close()
	cancel()
	eventually(t, "the host's end is reset", func() bool {
		_, err := conn.Write([]byte("."))
		return err != nil
	})
}
