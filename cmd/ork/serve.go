package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"ork/app/bot"
	"ork/app/forge/github"
	"ork/app/queue"
	"ork/app/review"
	"ork/app/server"
	"ork/runner"
)

func (c *call) serveCommand() *cobra.Command {
	var listen, data string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App",
		Long: `Run the GitHub App, with a runner built in. It answers POST /webhook,
GET /healthz and GET /metrics, and reads these variables:

  ORK_APP_ID            the App's id
  ORK_PRIVATE_KEY_FILE  the file with its private key
  ORK_WEBHOOK_SECRET    the secret that signs its webhooks
  ORK_OWNERS            the users and organisations to serve, with commas between
  ORK_GITHUB_URL        the API's root (default https://api.github.com)`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.serve(cmd.Context(), listen, data) },
	}
	cmd.Flags().StringVar(&listen, "listen", ":8080", "the address to listen on")
	cmd.Flags().StringVar(&data, "data", "ork-data", "the folder for the queue, mirrors and caches")
	c.machine.addTo(cmd)
	return cmd
}

// appSettings is the App's part of the environment.
type appSettings struct {
	app             *github.App
	secret, keyFile string
	owners          []string
}

func readAppSettings() (s appSettings, err error) {
	required := []string{"ORK_APP_ID", "ORK_PRIVATE_KEY_FILE", "ORK_WEBHOOK_SECRET", "ORK_OWNERS"}
	if unset := slices.DeleteFunc(required, func(name string) bool { return strings.TrimSpace(os.Getenv(name)) != "" }); len(unset) > 0 {
		return s, refuse("set %s; `ork serve --help` says what each is", strings.Join(unset, ", "))
	}
	if os.Getenv("ORK_DATABASE_URL") != "" {
		return s, refuse("this ork keeps its queue in SQLite under --data; unset ORK_DATABASE_URL")
	}
	id, err := strconv.ParseInt(strings.TrimSpace(os.Getenv("ORK_APP_ID")), 10, 64)
	if err != nil {
		return s, refuse("ORK_APP_ID must be the number that the App's settings page calls App ID")
	}
	if s.keyFile, err = filepath.Abs(os.Getenv("ORK_PRIVATE_KEY_FILE")); err != nil {
		return s, err
	}
	key, err := os.ReadFile(s.keyFile)
	if err != nil {
		return s, refuse("ORK_PRIVATE_KEY_FILE must name the App's private key: %w", err)
	}
	s.secret = os.Getenv("ORK_WEBHOOK_SECRET")
	s.owners = strings.Fields(strings.ReplaceAll(os.Getenv("ORK_OWNERS"), ",", " "))
	if s.app, err = github.NewApp(github.Options{AppID: id, PrivateKey: key, URL: os.Getenv("ORK_GITHUB_URL")}); err != nil {
		return s, review.Refuse(err)
	}
	return s, nil
}

func (c *call) serve(ctx context.Context, listen, data string) (err error) {
	if c.machine.sandbox == "none" {
		return refuse("the App never runs a repository's code without a sandbox; install bubblewrap or Docker, and drop --sandbox none")
	}
	settings, err := readAppSettings()
	if err != nil {
		return err
	}
	if data, err = filepath.Abs(data); err != nil {
		return err
	}
	log := zerolog.New(zerolog.SyncWriter(c.stderr)).With().Timestamp().Logger()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", listen)
	if err != nil {
		return refuse("%w; choose another address with --listen", err)
	}
	defer listener.Close()

	// ork setup leaves the webhook's secret beside the key.
	machine, err := c.machine.open(filepath.Join(data, "cache"), data, settings.keyFile, filepath.Join(filepath.Dir(settings.keyFile), "ork.env"))
	if err != nil {
		return err
	}
	pool := runner.NewPool(machine, nil)
	defer func() { err = errors.Join(err, pool.Close(), machine.Close()) }()
	if _, err := machine.Machine(ctx, runner.Needs{}); err != nil {
		log.Warn().Err(err).Msg("goals that name no image will be unmeasured")
	}

	var q *queue.Queue
	b := bot.New(bot.Options{
		App: settings.app, Pool: pool, Dir: filepath.Join(data, "repos"), Log: log,
		Wake: func(ctx context.Context, r queue.Repo) error { return q.Wake(ctx, r) },
	})
	if q, err = queue.Open(ctx, data, nil, b, log); err != nil {
		return err
	}
	defer func() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		if stopErr := q.Stop(last); stopErr != nil { // steps may still be running, so leave the bot alone
			err = errors.Join(err, stopErr)
		} else if closeErr := b.Close(last); closeErr != nil {
			log.Warn().Err(closeErr).Msg("the last batch is not recorded, and will be run again")
		}
	}()
	handler, err := server.New(server.Options{Secret: settings.secret, Owners: settings.owners, Log: log}, q)
	if err != nil {
		return review.Refuse(err)
	}
	if err := q.Start(context.WithoutCancel(ctx)); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	var sweeper sync.WaitGroup
	defer sweeper.Wait()
	defer cancel()
	sweeper.Go(func() { b.Sweep(ctx, settings.owners) })
	log.Info().Str("address", listener.Addr().String()).Msg("listening")
	return serveHTTP(ctx, listener, handler)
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
