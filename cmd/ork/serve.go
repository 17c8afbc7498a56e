package main

import (
	"context"
	"errors"
	"io"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"ork/app/bot"
	"ork/app/database"
	"ork/app/fleet"
	"ork/app/ledger"
	"ork/app/queue"
	"ork/app/review"
	"ork/app/server"
	"ork/app/web/portal"
	"ork/checks/gate"
	"ork/runner"
	"ork/runner/agent/harness"
)

type serveFlags struct {
	listen, data, pools string
	cert, key           string
	noRunner            bool
	lease               time.Duration
}

func (c *call) serveCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App",
		Long: `Run the GitHub App, with a runner built in. It answers POST /webhook, the calls
of runners under /runner/, GET /healthz, GET /readyz and GET /metrics, serves the
dashboard under /ui/, and reads these variables:

  ORK_APP_ID            the App's id
  ORK_PRIVATE_KEY_FILE  the file with its private key
  ORK_WEBHOOK_SECRET    the secret that signs its webhooks
  ORK_OWNERS            the users and organisations to serve, with commas between
  ORK_CASE_SOURCES      other repositories that cases may come from (default: none)
  ORK_GITHUB_URL        the API's root (default https://api.github.com)
  ORK_DATABASE_URL      postgres://..., which replicas can share (default: SQLite under --data)
  ORK_ONBOARDING        the most repositories to offer a first config to at once, or off (default 10)
  ORK_RUNNER_TOKEN      what runners join with; while it is changed, both, with a space between
  ORK_PUBLIC_URL        where browsers reach this server; checks then link to the dashboard
  ORK_CLIENT_ID         the App's client id and one of its client secrets, with which
  ORK_CLIENT_SECRET     people sign in to the dashboard

` + modelsHelp,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.serve(cmd.Context(), flags) },
	}
	cmd.Flags().StringVar(&flags.listen, "listen", ":8080", "the address to listen on")
	cmd.Flags().StringVar(&flags.data, "data", defaultData, "the folder for the queue, mirrors and caches; each replica needs its own")
	cmd.Flags().StringVar(&flags.pools, "pools", "", "a file of further pools of runners, and what each may serve")
	cmd.Flags().BoolVar(&flags.noRunner, "no-runner", false, "run no repository's code on this machine")
	cmd.Flags().DurationVar(&flags.lease, "lease", fleet.DefaultLease, "how long a runner may be silent before its job goes to another")
	cmd.Flags().StringVar(&flags.cert, "tls-cert", "", "serve HTTPS with this certificate chain, in PEM")
	cmd.Flags().StringVar(&flags.key, "tls-key", "", "the certificate's private key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	c.machine.addTo(cmd)
	c.addHarnessFlag(cmd)
	return cmd
}

const defaultData = "ork-data"

// service is `ork serve`. Its parts are opened in order, and closed in reverse.
type service struct {
	appSettings
	serveFlags
	harness *harness.Harness
	log     zerolog.Logger
	closers []func() error

	db    *database.DB
	fleet *fleet.Fleet
	bot   *bot.Bot
	queue *queue.Queue
}

func (c *call) serve(ctx context.Context, flags serveFlags) (err error) {
	switch {
	case c.machine.sandbox == "none":
		return refuse("the App never runs a repository's code without a sandbox; install bubblewrap or Docker, and drop --sandbox none")
	case flags.lease < time.Second || flags.lease > 10*time.Minute:
		return refuse("--lease must be from 1s to 10m")
	}
	s := &service{serveFlags: flags, log: newLog(c.stderr)}
	if s.harness, err = c.harness(); err != nil {
		return err
	}
	if s.appSettings, err = readAppSettings(); err != nil {
		return err
	}
	pools, err := readPools(flags)
	if err != nil {
		return err
	}
	if s.data, err = filepath.Abs(flags.data); err != nil {
		return err
	}
	listener, err := listen(ctx, flags)
	if err != nil {
		return err
	}
	defer listener.Close()
	defer func() {
		for _, closer := range slices.Backward(s.closers) {
			err = errors.Join(err, closer())
		}
	}()
	registry := prometheus.NewRegistry()
	if err := s.open(ctx, pools, registry); errors.Is(err, fleet.ErrSharedToken) || errors.Is(err, database.ErrNewer) {
		return review.Refuse(err)
	} else if err != nil {
		return err
	}
	if !flags.noRunner {
		err = s.startRunner(ctx, c.machine, pools)
	}
	// This is closed before the runner, which reports the pairs that it records.
	if s.closers = append(s.closers, s.stopWork); err != nil {
		return err
	}
	return s.run(ctx, listener, registry)
}

func newLog(w io.Writer) zerolog.Logger {
	return zerolog.New(zerolog.SyncWriter(w)).Level(zerolog.InfoLevel).With().Timestamp().Logger()
}

func (s *service) open(ctx context.Context, pools []fleet.Pool, registry *prometheus.Registry) (err error) {
	if s.db, err = openDatabase(ctx, s.data); err != nil {
		return err
	}
	s.closers = append(s.closers, s.db.Close)
	if s.fleet, err = fleet.Open(ctx, s.db, fleet.Options{Pools: pools, Lease: s.lease, Workflows: s.app, Log: s.log}); err != nil {
		return err
	}
	s.closers = append(s.closers, func() error { s.fleet.Close(); return nil })

	verdicts := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "ork_verdicts_total", Help: "Verdicts written to ledgers."}, []string{"purpose", "state", "reason"})
	s.bot = bot.New(bot.Options{
		App: s.app, Fleet: s.fleet, Dir: filepath.Join(s.data, "repos"), Log: s.log, Harness: s.harness, Onboard: s.onboard, Grants: s.grants,
		Wake: func(ctx context.Context, r queue.Repo) error { return s.queue.Wake(ctx, r) },
		Concluded: func(p ledger.Purpose, v gate.Verdict) {
			verdicts.WithLabelValues(string(p), string(v.State), string(v.Reason)).Inc()
		},
	})
	var shared *database.DB
	if s.db.Shared() {
		shared = s.db
	}
	if s.queue, err = queue.Open(ctx, s.data, shared, s.bot, s.log); err != nil {
		return err
	}
	registry.MustRegister(verdicts, s.fleet.Collector(), s.queue.Collector(), s.app.Collector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return nil
}

// startRunner has this machine join the fleet.
func (s *service) startRunner(ctx context.Context, flags machineFlags, pools []fleet.Pool) error {
	// ork setup leaves the webhook's secret beside the key.
	secrets := []string{s.data, s.keyFile, filepath.Join(filepath.Dir(s.keyFile), "ork.env"), s.key}
	for _, p := range pools {
		secrets = append(secrets, p.TokenFile)
	}
	machine, opts, err := flags.openForFleet(filepath.Join(s.data, "cache"), slices.DeleteFunc(secrets, func(path string) bool { return path == "" })...)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, machine.Close)
	if _, err := machine.Machine(ctx, runner.Needs{}); err != nil {
		s.log.Warn().Err(err).Msg("the built-in runner cannot serve goals that name no image")
	}
	opts.Name, opts.Log = fleet.BuiltIn, s.log.Level(zerolog.WarnLevel)
	leave, err := s.fleet.RunBuiltIn(ctx, machine, opts)
	if err == nil {
		s.closers = append(s.closers, func() error { leave(); return nil })
	}
	return err
}

func (s *service) stopWork() error {
	last, cancel := context.WithTimeout(context.Background(), 25*time.Second)
	defer cancel()
	if err := s.queue.Stop(last); err != nil { // steps may still be running, so leave the bot alone
		return err
	}
	if err := s.bot.Close(last); err != nil {
		s.log.Warn().Err(err).Msg("the last batch is not recorded, and will be run again")
	}
	return nil
}

func (s *service) run(ctx context.Context, listener net.Listener, registry *prometheus.Registry) error {
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	dashboard := portal.New(portal.Options{Settings: s.portal, App: s.app, Owners: s.owners, Fleet: s.fleet, MirrorDir: s.bot.MirrorDir, Holds: s.queue.Holds, Log: s.log})
	handler, err := server.New(server.Options{
		Secret: s.secret, Owners: s.owners, Log: s.log, Registry: registry, Runners: s.fleet.Handler(ctx), Dashboard: dashboard, Ready: s.db.PingContext,
	}, s.queue)
	if err != nil {
		return review.Refuse(err)
	}
	if err := s.queue.Start(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	var failure error
	background.Go(func() { s.bot.Sweep(ctx, s.owners, s.queue) })
	background.Go(func() {
		select {
		case failure = <-s.queue.Failed():
			cancel()
		case <-ctx.Done():
		}
	})
	s.log.Info().Str("address", listener.Addr().String()).Msg("listening")
	err = serveHTTP(ctx, listener, handler)
	cancel()
	background.Wait()
	return errors.Join(err, failure)
}
