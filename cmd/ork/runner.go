package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"ork/app/review"
	"ork/runner"
	"ork/runner/remote"
)

// linger is how long --once waits for more. A verdict takes several jobs, and
// between two the App writes to the ledger.
const linger = 10 * time.Second

type runnerFlags struct {
	server, data, name string
	once, allowHTTP    bool
}

func (c *call) runnerCommand() *cobra.Command {
	var flags runnerFlags
	cmd := &cobra.Command{
		Use:   "runner --server URL",
		Short: "Run the App's jobs on this machine",
		Long: `Join the App's fleet with the token in ORK_RUNNER_TOKEN, and run its jobs in
sandboxes, one at a time. A runner only calls out, and holds no credential for
GitHub.

On SIGTERM it finishes the job in hand and exits. On a second signal it gives
that job back. It exits 2 if its token is refused or it is revoked.

` + modelsHelp,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.work(cmd.Context(), flags) },
	}
	cmd.Flags().StringVar(&flags.server, "server", "", "the App's address, such as https://ork.example.com")
	cmd.Flags().StringVar(&flags.data, "data", "", "the folder for its credential and its cache (default: ork's cache folder)")
	cmd.Flags().StringVar(&flags.name, "name", "", "what the evidence calls this runner (default: the host's name)")
	cmd.Flags().BoolVar(&flags.once, "once", false, "exit once there has been no job for "+linger.String())
	cmd.Flags().BoolVar(&flags.allowHTTP, "allow-http", false, "allow a server without TLS, on a network that you trust")
	c.machine.addTo(cmd)
	return cmd
}

// openForFleet opens a runner whose cache leaves a quarter of its budget to the
// files that are fetched for it.
func (m machineFlags) openForFleet(dir string, hide ...string) (*runner.Runner, remote.Options, error) {
	opts := remote.Options{Dir: filepath.Join(dir, "fleet"), CacheSize: m.cacheSize / 4}
	m.cacheSize -= opts.CacheSize
	machine, err := m.open(dir, hide...)
	return machine, opts, err
}

func (c *call) work(ctx context.Context, flags runnerFlags) (err error) {
	if c.machine.sandbox == "none" {
		return refuse("a runner never runs a repository's code without a sandbox; install bubblewrap or Docker, and drop --sandbox none")
	}
	dir, err := filepath.Abs(flags.data)
	if flags.data == "" {
		dir, err = cacheDir()
	}
	if err != nil {
		return err
	}
	machine, opts, err := c.machine.openForFleet(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, machine.Close()) }()
	opts.Server, opts.AllowHTTP, opts.Name, opts.Log = flags.server, flags.allowHTTP, cmp.Or(flags.name, hostName()), newLog(c.stderr)
	// Where the App has two, the first is the new one.
	if tokens := strings.Fields(os.Getenv("ORK_RUNNER_TOKEN")); len(tokens) > 0 {
		opts.Token = tokens[0]
	}
	if flags.once {
		opts.Linger = linger
	}
	worker, err := remote.New(machine, opts)
	if err != nil {
		return review.Refuse(err)
	}
	defer worker.Close()
	if offer := machine.Offer(ctx); len(offer.Sandboxes()) == 0 && ctx.Err() == nil {
		return refuse("no sandbox works here. bubblewrap: %s. Docker: %s", offer.NoPlain, offer.NoImages)
	}

	abort, stop := secondSignal(ctx, opts.Log)
	defer stop()
	err = worker.Work(ctx, abort)
	if _, refused := errors.AsType[*remote.Refusal](err); refused || errors.Is(err, remote.ErrServer) || errors.Is(err, remote.ErrNoToken) {
		return review.Refuse(err)
	}
	return err
}

// secondSignal returns a context that ends at the signal after the one that
// ended first.
func secondSignal(first context.Context, log zerolog.Logger) (context.Context, func()) {
	second, abort := context.WithCancel(context.WithoutCancel(first))
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer abort()
		for _, step := range []string{"draining: the job in hand is finished first, unless a second signal comes", "giving the job back"} {
			select {
			case <-signals:
				log.Info().Msg(step)
			case <-second.Done():
				return
			}
		}
	}()
	return second, func() { signal.Stop(signals); abort() }
}

func hostName() string {
	name, _ := os.Hostname()
	name, _, _ = strings.Cut(name, ".")
	name = strings.Trim(regexp.MustCompile(`[^A-Za-z0-9-]+`).ReplaceAllString(name, "-"), "-")
	return cmp.Or(name[:min(len(name), 63)], "runner")
}
