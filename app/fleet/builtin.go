package fleet

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"sync"

	"ork/runner/remote"
)

// NewBuiltInPool returns the pool of the runner inside this process, whose token
// never leaves it.
func NewBuiltInPool() Pool { return Pool{Name: BuiltIn, Tokens: []string{rand.Text()}} }

// RunBuiltIn has a machine in this process join, and work as any runner does,
// but over no network. stop gives up the job in hand, and returns when it has left.
func (f *Fleet) RunBuiltIn(ctx context.Context, m remote.Machine, opts remote.Options) (stop func(), err error) {
	pipes := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	opts.Server, opts.Dial, opts.Token = "http://localhost", pipes.dial, f.pools[BuiltIn].Tokens[0]
	worker, err := remote.New(m, opts)
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	server := &http.Server{Handler: f.Handler(life)}
	var serving, working sync.WaitGroup
	serving.Go(func() { _ = server.Serve(pipes) }) // it ends only when closed
	stop = func() {
		end()
		working.Wait()
		worker.Close()
		server.Close()
		serving.Wait()
	}
	if err := worker.Join(ctx); err != nil {
		stop()
		return nil, err
	}
	working.Go(func() {
		if err := worker.Work(life, life); err != nil {
			f.opts.Log.Error().Err(err).Msg("the built-in runner has stopped")
		}
	})
	return stop, nil
}

// pipeListener accepts connections that are only memory.
type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) dial(context.Context) (net.Conn, error) {
	ours, theirs := net.Pipe()
	select {
	case l.conns <- theirs:
		return ours, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (*pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: BuiltIn, Net: "pipe"} }
