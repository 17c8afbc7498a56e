package sandbox

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
)

// mostConnections bounds what one box can take of the runner's descriptors and
// memory through a Service. Further connections wait their turn.
const mostConnections = 256

// Service is a server of the runner's that a box reaches at a port of its own
// loopback. It runs outside the box, and no other box can reach it.
type Service struct {
	// Handler's contexts end when the box stops, and the box waits for it to
	// return. It must close a connection that it takes over.
	Handler http.Handler
	// Env returns the variables that tell the box where it is, given as HOST:PORT.
	Env func(address string) map[string]string
}

// Serve serves on l until stop is called, which ends every connection. It may be
// called again.
func (s Service) Serve(l net.Listener) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	gate := &gate{Listener: l, ctx: ctx, slots: make(chan struct{}, mostConnections)}
	server := &http.Server{
		Handler: s.Handler, MaxHeaderBytes: 64 << 10, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	gate.busy.Go(func() { _ = server.Serve(gate) }) // it ends when l is closed
	return func() {
		cancel()
		l.Close()
		gate.busy.Wait()
	}
}

// gate keeps track of connections, which a Server forgets once they are hijacked.
type gate struct {
	net.Listener
	ctx   context.Context
	slots chan struct{}
	busy  sync.WaitGroup
}

func (g *gate) Accept() (net.Conn, error) {
	select {
	case g.slots <- struct{}{}:
	case <-g.ctx.Done():
		return nil, net.ErrClosed
	}
	c, err := g.Listener.Accept()
	if err != nil {
		<-g.slots
		return nil, err
	}
	g.busy.Add(1)
	forget := context.AfterFunc(g.ctx, func() { c.Close() })
	return connection{c.(*net.TCPConn), sync.OnceFunc(func() {
		forget()
		<-g.slots
		g.busy.Done()
	})}, nil
}

type connection struct {
	*net.TCPConn
	release func()
}

func (c connection) Close() error {
	defer c.release()
	return c.TCPConn.Close()
}
