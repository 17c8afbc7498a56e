//go:build linux

package supervisor

import (
	"context"
	"fmt"
	"maps"

	"ork/runner/sandbox/loopback"
)

func (b *box) startServices(ctx context.Context) error {
	for _, service := range b.spec.Services {
		listener, err := loopback.Listen(b.pipes, PipeDir, func(script string) error {
			b.send(script + "; echo sync")
			return b.awaitSync(ctx)
		})
		if err != nil {
			return fmt.Errorf("listening on the box's loopback: %w", err)
		}
		b.services = append(b.services, service.Serve(listener))
		maps.Copy(b.spec.Env, service.Env(listener.Addr().String()))
	}
	return nil
}

func (b *box) stopServices() {
	for _, stop := range b.services {
		stop()
	}
}
