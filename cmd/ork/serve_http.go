package main

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"
)

func listen(ctx context.Context, flags serveFlags) (net.Listener, error) {
	var config *tls.Config
	if flags.cert != "" {
		cert, err := tls.LoadX509KeyPair(flags.cert, flags.key)
		if err != nil {
			return nil, refuse("--tls-cert and --tls-key must be a certificate and its key, in PEM: %w", err)
		}
		config = &tls.Config{Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS12}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", flags.listen)
	if err != nil {
		return nil, refuse("%w; choose another address with --listen", err)
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	return listener, nil
}

// serveHTTP serves until ctx ends, and lets requests under way finish.
func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	srv := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- srv.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if srv.Shutdown(last) != nil {
		return srv.Close() // what was not acknowledged is only a missed hint
	}
	return nil
}
