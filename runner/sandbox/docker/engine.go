//go:build linux

// Package docker makes boxes from images. It is the only package that imports
// Docker's client.
package docker

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"

	"ork/runner/sandbox/supervisor"
	"ork/runner/workspace"
)

// ErrNoImage means that an image can be neither found nor pulled, or is of no use.
var ErrNoImage = errors.New("image")

const (
	ownerLabel = "ork.owner"
	ownerFile  = "owner"    // in the scratch folder
	hostFile   = "host"     // likewise
	shm        = "/dev/shm" // a tmpfs that the engine can name, for overlays' writes
	patience   = time.Minute
)

// Options configure an Engine.
type Options struct {
	Scratch   string   // an empty folder, which Sweep is given if ork is killed
	Hide      []string // folders that no box may see
	NoOverlay bool     // choose what a lesser machine would fall back to
}

// Engine is a Docker engine on this machine.
type Engine struct {
	Options
	client  *client.Client
	owner   string
	seccomp string

	mu     sync.Mutex
	images map[string]*Sandbox // by id
}

// Connect connects to the engine that DOCKER_HOST names, or the usual one.
func Connect(ctx context.Context, opts Options) (*Engine, error) {
	c, err := client.NewClientWithOpts(client.FromEnv, client.WithAPIVersionNegotiation())
	if err != nil {
		return nil, err
	}
	e := &Engine{Options: opts, client: c, owner: "ork-" + rand.Text()[:12], images: map[string]*Sandbox{}}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	ping, err := c.Ping(ctx)
	if err == nil {
		c.NegotiateAPIVersionPing(ping)
		e.seccomp, err = seccompProfile()
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(e.Scratch, hostFile), []byte(c.DaemonHost()), 0o600)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(e.Scratch, ownerFile), []byte(e.owner), 0o600)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return e, nil
}

// Close closes the connection.
func (e *Engine) Close() error { return e.client.Close() }

// Sweep removes what is left of the Engine that had this scratch folder.
func Sweep(scratch string) error {
	owner, _ := os.ReadFile(filepath.Join(scratch, ownerFile))
	if len(owner) == 0 {
		return nil
	}
	address, _ := os.ReadFile(filepath.Join(scratch, hostFile))
	c, err := client.NewClientWithOpts(client.FromEnv, client.WithHost(string(address)), client.WithAPIVersionNegotiation())
	if err != nil {
		return err
	}
	defer c.Close()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	left, err := c.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", ownerLabel+"="+string(owner)))})
	for _, box := range left {
		err = errors.Join(err, (&instance{client: c, id: box.ID}).remove(ctx, true))
	}
	err = errors.Join(err, removeShared(ctx, c, ownerLabel+"="+string(owner)))
	uppers, _ := filepath.Glob(filepath.Join(shm, string(owner)+"-*"))
	for _, dir := range uppers {
		err = errors.Join(err, workspace.Remove(dir))
	}
	return err
}

// Image returns the sandbox for an image, which it pulls if need be.
func (e *Engine) Image(ctx context.Context, name string) (*Sandbox, error) {
	found, err := e.client.ImageInspect(ctx, name)
	if cerrdefs.IsNotFound(err) || cerrdefs.IsInvalidArgument(err) {
		if err := e.pull(ctx, name); err != nil {
			return nil, fmt.Errorf("%w %q is not here and cannot be pulled: %w", ErrNoImage, name, err)
		}
		found, err = e.client.ImageInspect(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if s := e.images[found.ID]; s != nil {
		return s, nil
	}
	s := &Sandbox{engine: e, image: found.ID, env: map[string]string{}, noOverlay: e.NoOverlay}
	if found.Config != nil {
		s.volumes = slices.Sorted(maps.Keys(found.Config.Volumes))
		s.redirectCaches(found.Config.Env)
	}
	if s.scratch, err = os.MkdirTemp(e.Scratch, "image"); err != nil {
		return nil, err
	}
	if err = supervisor.Probe(ctx, s, s.scratch); err != nil && !s.noOverlay {
		s.noOverlay = true
		err = supervisor.Probe(ctx, s, s.scratch)
	}
	if err != nil {
		if err = errors.Join(err, workspace.Remove(s.scratch)); strings.Contains(err.Error(), "/bin/sh") {
			return nil, fmt.Errorf("%w %q has no working /bin/sh: %w", ErrNoImage, name, err)
		}
		return nil, fmt.Errorf("a container of %q does not work as a box: %w", name, err)
	}
	e.images[found.ID] = s
	return s, nil
}

func (e *Engine) pull(ctx context.Context, name string) error {
	progress, err := e.client.ImagePull(ctx, name, image.PullOptions{})
	if err != nil {
		return err
	}
	defer progress.Close()
	for messages := json.NewDecoder(progress); ; {
		var message struct{ Error string }
		switch err := messages.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.Error != "":
			return errors.New(message.Error)
		}
	}
}
