package proxy_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"ork/runner/proxy"
)

func start(t *testing.T, serve func(http.Handler) *httptest.Server, handler http.Handler) (*httptest.Server, string) {
	s := serve(handler)
	t.Cleanup(s.Close)
	return s, s.Listener.Addr().String()
}

func TestOnlyNamedHostsAreReached(t *testing.T) {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/redirect" {
			http.Redirect(w, r, r.URL.RawQuery, http.StatusFound)
			return
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s", r.URL, body)
	})
	plain, plainHost := start(t, httptest.NewServer, echo)
	secure, secureHost := start(t, httptest.NewTLSServer, echo)
	_, other := start(t, httptest.NewServer, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("reached a host that is not named") }))
	_, rude := start(t, httptest.NewServer, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	_, address := start(t, httptest.NewServer, proxy.New([]string{plainHost, secureHost, rude}))

	client := secure.Client()
	client.Transport.(*http.Transport).Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: address})
	refusal := `ork: "` + other + `" is not in the goal's runner.network`
	for target, want := range map[string]string{
		plain.URL + "/a?b;c":                    "200 /a?b;c sent",
		secure.URL + "/a":                       "200 /a sent",
		"http://" + other:                       "403 " + refusal,
		"https://" + other:                      refusal,
		plain.URL + "/redirect?http://" + other: "403 " + refusal,
		"http://" + rude:                        "502 ork: ",
	} {
		reply, err := client.Post(target, "text/plain", strings.NewReader("sent"))
		got := fmt.Sprint(err)
		if err == nil {
			body, _ := io.ReadAll(reply.Body)
			reply.Body.Close()
			got = fmt.Sprint(reply.StatusCode, " ", string(body))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
}

func TestATunnelCarriesEarlyBytesAndAHalfClose(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	go func() {
		if c, err := server.Accept(); err == nil {
			defer c.Close()
			all, _ := io.ReadAll(c)
			fmt.Fprintf(c, "got %s", all)
		}
	}()
	_, address := start(t, httptest.NewServer, proxy.New([]string{server.Addr().String()}))
	c, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	fmt.Fprintf(c, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\nearly", server.Addr())
	answer := bufio.NewReader(c)
	if _, err := answer.Peek(1); err != nil {
		t.Fatal(err)
	}
	_ = c.(*net.TCPConn).CloseWrite()
	if got, err := io.ReadAll(answer); string(got) != "HTTP/1.1 200 OK\r\n\r\ngot early" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestABoxsOwnLoopbackIsNotProxied(t *testing.T) {
	for host, want := range map[string]string{"api.example": "localhost,127.0.0.1", "localhost:8000": "127.0.0.1"} {
		if got := proxy.New([]string{host}).Env("127.0.0.1:1")["no_proxy"]; got != want {
			t.Errorf("%s: got %q, want %q", host, got, want)
		}
	}
}
