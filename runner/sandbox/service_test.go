package sandbox

import (
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
)

func TestAServiceBoundsItsConnectionsAndWaitsForThem(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var ended atomic.Int64
	began := make(chan struct{}, mostConnections+10)
	stop := Service{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		began <- struct{}{}
		<-r.Context().Done()
		ended.Add(1)
	})}.Serve(l)
	defer stop()
	var first net.Conn
	for i := range cap(began) {
		c, err := net.Dial("tcp", l.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		fmt.Fprint(c, "GET / HTTP/1.0\r\n\r\n")
		if i < mostConnections {
			<-began
		}
		if i == 0 {
			first = c
		}
	}
	first.Close()
	<-began // one that waited takes its place
	if stop(); ended.Load() != mostConnections+1 {
		t.Errorf("%d requests had ended, want %d", ended.Load(), mostConnections+1)
	}
}
