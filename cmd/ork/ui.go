package main

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ork/app/web"
	"ork/checks/report"
)

const defaultUI = "127.0.0.1:8642"

func (c *call) uiCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve this clone's dashboard to a browser on this machine",
		Long: `Serve the dashboard of this clone's ledger until interrupted: goals, attempts,
searches, and runs of the red team and of RSI. It shows what other ork commands
write meanwhile, and changes nothing itself.

It asks for no sign-in and shows held-out detail, so it listens only on loopback.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.ui(cmd.Context(), address) },
	}
	cmd.Flags().StringVar(&address, "listen", "", "the loopback address to listen on (default "+defaultUI+", or else any free port)")
	return cmd
}

func (c *call) ui(ctx context.Context, address string) error {
	listener, err := listenOnLoopback(ctx, address)
	if err != nil {
		return err
	}
	defer listener.Close()
	return c.readClone(ctx, func(cl *clone) error {
		site := cl.site()
		if err := site.Prepare(ctx); err != nil {
			return err
		}
		fmt.Fprintf(c.stdout, "http://%s/\n", listener.Addr())
		fmt.Fprintln(c.stderr, "The dashboard is at that address. Ctrl-C ends it.")
		return serveHTTP(ctx, listener, site.Local(func(err error) { fmt.Fprintln(c.stderr, "ork:", report.Plain(err.Error())) }))
	})
}

func listenOnLoopback(ctx context.Context, address string) (net.Listener, error) {
	var config net.ListenConfig
	if address == "" {
		if listener, err := config.Listen(ctx, "tcp", defaultUI); err == nil {
			return listener, nil
		}
		address = "127.0.0.1:0"
	} else if strings.HasPrefix(address, ":") && !strings.HasPrefix(address, "::") {
		address = "127.0.0.1" + address
	}
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, refuse("--listen takes a host and a port, such as %s", defaultUI)
	} else if !web.IsLoopback(address) {
		return nil, refuse("ork ui has no sign-in, so it listens only on loopback, such as %s; to look from elsewhere, use `ssh -L`, or `ork report --out DIR`", defaultUI)
	}
	listener, err := config.Listen(ctx, "tcp", address)
	if err != nil {
		return nil, refuse("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// site is the clone's dashboard.
func (cl *clone) site() *web.Site {
	name := filepath.Base(cl.git.Folders[len(cl.git.Folders)-1])
	return web.New(web.Options{Name: name, Repo: cl.git.Repo, Read: cl.Ledger.Read})
}
