package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"ork/runner/gpu"
	"ork/runner/model"
	"ork/runner/sandbox"
	"ork/runner/sandbox/none"
	"ork/runner/workspace"
)

var (
	// ErrNoSandbox means that the sandbox that a goal needs is missing or does
	// not work here.
	ErrNoSandbox = errors.New("no sandbox")
	// ErrNoRunner means that a goal asks for something that is not on offer.
	ErrNoRunner = errors.New("no runner")
)

// Unavailable reports whether err is ErrNoSandbox or ErrNoRunner, which nothing that
// was to be run is to blame for.
func Unavailable(err error) bool { return errors.Is(err, ErrNoRunner) || errors.Is(err, ErrNoSandbox) }

// OfferError is a mistake in the data sets, hosts, grants or providers that New was given.
type OfferError struct{ error }

// DefaultCacheSize is Options.CacheSize where that is zero.
const DefaultCacheSize = 10 << 30

// Options configure a Runner.
type Options struct {
	// Dir holds the cache and scratch folders. Processes may share it.
	Dir string
	// Sandbox is "bubblewrap", "docker" or "none". If it is empty, Docker serves
	// what names an image and bubblewrap the rest.
	Sandbox string
	Labels  []string
	// Data offers data sets: folders or files, by name.
	Data map[string]string
	// Hosts offers hosts to reach, each as HOST or HOST:PORT.
	Hosts []string
	// Grants offers what containers may ask of Docker, as plan.ParseGrant reads them.
	Grants []string
	// Hide lists folders that no box may see, such as the repository being
	// measured. Dir is always hidden.
	Hide []string
	// CacheSize bounds the bytes of builds and trees that are kept between jobs.
	CacheSize int64
	// Program is what a box is shown as ork. The default is this process's own.
	Program string
	// Getenv gives the variables that set up providers of models. Without it there are none.
	Getenv func(string) string
	// GPUs is where to look for them. The default is gpu.Local.
	GPUs gpu.Host

	// Tests set these to get what a lesser machine would fall back to.
	noOverlay, noCgroup bool
}

// Runner runs jobs on this machine. It is safe for concurrent use.
type Runner struct {
	opts      Options
	session   session
	cache     *workspace.Cache
	cpus      []int
	cpuModel  string
	providers *model.Providers
	program   func() (string, error) // returns the file that boxes are shown as ork

	mu        sync.Mutex
	isolating isolating
	plain     *none.Sandbox
}

// New returns a Runner, having removed what killed ones left in the same Dir.
// It looks for a sandbox only when one is needed.
func New(opts Options) (*Runner, error) {
	if !slices.Contains([]string{"", "bubblewrap", "docker", "none"}, opts.Sandbox) {
		return nil, fmt.Errorf("there is no sandbox %q: choose bubblewrap, docker or none", opts.Sandbox)
	}
	if opts.Dir == "" {
		return nil, errors.New("a runner needs a folder for its cache")
	}
	dir, err := ownFolder(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("preparing the runner's folder: %w", err)
	}
	opts.Hide = append(slices.Clone(opts.Hide), opts.Dir)
	opts.Dir, opts.GPUs = dir, cmp.Or(opts.GPUs, gpu.Local())
	if opts.Program == "" {
		if opts.Program, err = os.Executable(); err != nil {
			return nil, fmt.Errorf("finding ork's own program: %w", err)
		}
	}
	if opts.Hosts, err = parseHosts(opts.Hosts); err != nil {
		return nil, &OfferError{err}
	}
	if opts.Grants, err = parseGrants(opts.Grants); err != nil {
		return nil, &OfferError{err}
	}
	if opts.Data, err = resolveData(opts); err != nil {
		return nil, &OfferError{err}
	}
	// A box that did not ask for a data set must not come upon it in a toolchain.
	opts.Hide = slices.AppendSeq(opts.Hide, maps.Values(opts.Data))
	r := &Runner{opts: opts, cpus: allowedCPUs(), cpuModel: cpuModel()}
	if opts.Getenv == nil {
		opts.Getenv = func(string) string { return "" }
	}
	if r.providers, err = model.Configure(opts.Getenv); err != nil {
		return nil, &OfferError{err}
	}
	if r.session, err = openSession(dir); err != nil {
		return nil, fmt.Errorf("preparing the runner's folder: %w", err)
	}
	r.program = sync.OnceValues(func() (string, error) { return r.session.copyProgram(opts.Program) })
	if r.cache, err = workspace.OpenCache(dir, r.session.dir, workspace.Bounds{Size: cmp.Or(opts.CacheSize, DefaultCacheSize), Age: 30 * 24 * time.Hour}); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// ownFolder makes a private folder in dir, and returns its real path. What lies
// in it must be readable by boxes, and includes held-out cases.
func ownFolder(dir string) (string, error) {
	dir, err := filepath.Abs(filepath.Join(dir, "runner"))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// Close removes the runner's scratch folders. No job may be running.
func (r *Runner) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.providers.Close()
	return errors.Join(r.isolating.close(), r.session.close())
}

// Machine describes what would serve these needs. The error wraps ErrNoSandbox
// or ErrNoRunner if nothing would.
func (r *Runner) Machine(ctx context.Context, needs Needs) (Machine, error) {
	devices, err := r.check(ctx, needs)
	if err != nil {
		return Machine{}, err
	}
	info, err := r.serving(ctx, needs)
	if err != nil {
		return Machine{}, err
	}
	return r.describe(info, devices).For(needs), nil
}

// check fails unless the needs are on offer. If they include a GPU, it returns
// all that there are.
func (r *Runner) check(ctx context.Context, needs Needs) ([]gpu.Device, error) {
	var devices []gpu.Device
	var leftOut error
	if needs.GPUs > 0 {
		devices, leftOut = r.opts.GPUs.List(ctx)
	}
	all := r.describe(sandbox.Info{}, devices)
	switch lacks := all.Lacks(needs); {
	case len(lacks) == 0:
		return devices, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case leftOut != nil && all.For(needs).GPUs == nil:
		return nil, fmt.Errorf("%w (%s)", NoneOffers(lacks), strings.ReplaceAll(leftOut.Error(), "\n", "; "))
	default:
		return nil, NoneOffers(lacks)
	}
}

// Offer describes all that this machine has. It calls nvidia-smi, which could
// disturb a timed pair.
func (r *Runner) Offer(ctx context.Context) Offer {
	devices, leftOut := r.opts.GPUs.List(ctx)
	offer := Offer{Machine: r.describe(sandbox.Info{}, devices), Memory: totalMemory(), GPUsLeftOut: leftOut}
	if s, err := r.sandbox(ctx, ""); err != nil {
		offer.NoPlain = err.Error()
	} else {
		offer.Machine = r.describe(s.Info(), devices)
	}
	if err := r.servesImages(ctx); err != nil {
		offer.NoImages = err.Error()
	}
	return offer
}

func (r *Runner) describe(info sandbox.Info, devices []gpu.Device) Machine {
	return Machine{
		Sandbox: info.Name, Accounting: info.Accounting, Pinned: info.Pins, Image: info.Image,
		Platform: runtime.GOOS + "/" + runtime.GOARCH, CPU: r.cpuModel, CPUs: len(r.cpus), Labels: slices.Clone(r.opts.Labels),
		GPUs: describeGPUs(devices), Data: slices.Sorted(maps.Keys(r.opts.Data)), Network: slices.Clone(r.opts.Hosts), Providers: r.providers.Offered(),
		Containers: true, Grants: slices.Clone(r.opts.Grants),
	}
}

// sandbox returns the sandbox that serves an image, or a box with none.
func (r *Runner) sandbox(ctx context.Context, image string) (sandbox.Sandbox, error) {
	switch {
	case r.opts.Sandbox == "none":
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.plain == nil {
			r.plain = none.New(filepath.Join(r.opts.Dir, plainFolder), r.opts.Hide)
		}
		return r.plain, nil
	case image == "" && r.opts.Sandbox == "docker":
		return nil, fmt.Errorf("%w: Docker needs an image; name one in the goal's runner.image, or leave out --sandbox docker", ErrNoRunner)
	case image != "" && r.opts.Sandbox == "bubblewrap":
		return nil, fmt.Errorf("%w: bubblewrap cannot run the image %q; leave out --sandbox bubblewrap to use Docker", ErrNoRunner, image)
	case image == "":
		return r.bubblewrap(ctx)
	}
	return r.docker(ctx, image)
}

// noSandbox explains a sandbox's failure, unless the caller gave up first.
func noSandbox(ctx context.Context, cause error, remedy string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w: %w; %s, or pass --sandbox none to run code that you trust with no isolation", ErrNoSandbox, cause, remedy)
}
