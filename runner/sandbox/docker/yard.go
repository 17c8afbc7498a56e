//go:build linux

package docker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/client"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/sandbox/supervisor"
	"ork/runner/workspace"
)

// yard holds the containers of one trial.
type yard struct {
	*Engine
	prefix   string // of the names of its networks and volumes
	systems  map[string]*system
	networks map[string]bool
	shares   bool // it has a network or a named volume
}

const yardLabel = "ork.yard"

// NewYard returns an empty yard.
func (e *Engine) NewYard() sandbox.Yard {
	return &yard{Engine: e, prefix: e.owner + "-" + rand.Text()[:8] + "-", systems: map[string]*system{}, networks: map[string]bool{}}
}

func (y *yard) labels() map[string]string {
	return map[string]string{ownerLabel: y.owner, yardLabel: y.prefix}
}

// steady is for a request that must not be cut short, as it could leave something
// that we never hear of.
func steady() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), patience)
}

func (y *yard) Create(_ context.Context, name, image string, c *plan.Container, spec sandbox.Spec) (sandbox.Container, error) {
	ctx, cancel := steady()
	defer cancel()
	found, err := y.client.ImageInspect(ctx, image)
	if err != nil {
		return nil, err
	}
	s := &system{instance: instance{client: y.client}, plan: c, spec: spec, dir: c.Dir, health: c.Health, env: map[string]string{}}
	y.systems[name] = s
	if found.Config != nil {
		s.dir, s.health = cmp.Or(s.dir, found.Config.WorkingDir), cmp.Or(s.health, imageHealth(found.Config.Healthcheck))
	}
	if len(spec.Services) > 0 {
		if s.pipes, err = os.MkdirTemp(y.Scratch, "box"); err != nil {
			return nil, err
		}
		spec.Mounts = append(spec.Mounts, sandbox.Mount{At: supervisor.PipeDir, Folder: s.pipes})
	}
	if spec.Base != "" {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{At: sandbox.BoxDir, Folder: spec.Base})
	}
	settings := y.settings(c, spec)
	endpoints, err := y.join(ctx, c, settings)
	if err != nil {
		return nil, err
	}
	grant(settings, c.Privileges)
	env := maps.Clone(spec.Env)
	// CUDA's images ask for all GPUs, and get them where NVIDIA's runtime is the default.
	env["NVIDIA_VISIBLE_DEVICES"] = cmp.Or(strings.Join(spec.GPUs.UUIDs, ","), "void")
	config := &container.Config{
		Image: image, Entrypoint: c.Entrypoint, Cmd: c.Command, User: c.User, WorkingDir: c.Dir, Hostname: c.Hostname,
		Env: variables(env), Tty: c.Terminal, OpenStdin: c.Terminal, Labels: y.labels(),
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}}, // Ready checks it, without the waits
	}
	if c.Entrypoint != nil && len(c.Entrypoint) == 0 {
		config.Entrypoint = []string{""} // Docker's word for none
	}
	// Engines before 25 take one network at first.
	first := string(settings.NetworkMode)
	joined := &network.NetworkingConfig{}
	if endpoint := endpoints[first]; endpoint != nil {
		joined.EndpointsConfig = map[string]*network.EndpointSettings{first: endpoint}
		delete(endpoints, first)
	}
	created, err := y.client.ContainerCreate(ctx, config, settings, joined, nil, "")
	if err != nil {
		return nil, blame("the container", "cannot be made", err)
	}
	s.id = created.ID
	for name, endpoint := range endpoints {
		err = errors.Join(err, y.client.NetworkConnect(ctx, name, s.id, endpoint))
	}
	return s, err
}

// blame makes a refusal of an error that the plan's own settings explain.
func blame(what, did string, err error) error {
	for _, sign := range []string{"unable to find user", "unable to find group", "executable file not found", "No command specified", "no command specified", "not a directory", `exec: "`} {
		if cerrdefs.IsInvalidArgument(err) || strings.Contains(err.Error(), sign) {
			return &workspace.Refusal{Path: what, Why: fmt.Sprintf("%s: %.500s", did, err)}
		}
	}
	return err
}

func variables(env map[string]string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

func (y *yard) settings(c *plan.Container, spec sandbox.Spec) *container.HostConfig {
	limits := spec.Limits
	settings := &container.HostConfig{
		NetworkMode: "none", ReadonlyRootfs: c.ReadOnly, CapDrop: slices.Clone(c.CapDrop), Init: &c.Init,
		DNS: c.DNS, ExtraHosts: c.ExtraHosts, Tmpfs: c.Tmpfs, ShmSize: c.Shm,
		CgroupnsMode: container.CgroupnsModePrivate, IpcMode: container.IPCModePrivate,
		LogConfig: container.LogConfig{Type: "json-file", Config: map[string]string{"max-size": "1m"}},
		Resources: container.Resources{
			Memory: limits.Memory, MemorySwap: limits.Memory, PidsLimit: new(int64(limits.Processes)),
			CPUPeriod: 100_000, CPUQuota: int64(limits.CPUs) * 100_000, CpusetCpus: cpuSet(spec.CPUs), DeviceRequests: gpuRequests(spec.GPUs),
		},
		Mounts: readOnly(spec.Mounts),
	}
	if c.NoNewPrivileges {
		settings.SecurityOpt = []string{"no-new-privileges"}
	}
	for _, v := range c.Volumes {
		m := mount.Mount{Type: mount.TypeVolume, Target: v.At, ReadOnly: v.ReadOnly, VolumeOptions: &mount.VolumeOptions{Labels: y.labels()}}
		if v.Host != "" {
			m.Type, m.Source, m.VolumeOptions = mount.TypeBind, v.Host, nil
		} else if v.Name != "" {
			m.Source, y.shares = y.prefix+v.Name, true
		}
		settings.Mounts = append(settings.Mounts, m)
	}
	return settings
}

func cpuSet(cpus []int) string {
	var list []string
	for _, cpu := range cpus {
		list = append(list, strconv.Itoa(cpu))
	}
	return strings.Join(list, ",")
}

func gpuRequests(gpus sandbox.GPUs) []container.DeviceRequest {
	if len(gpus.UUIDs) == 0 {
		return nil
	}
	return []container.DeviceRequest{{Driver: "nvidia", DeviceIDs: gpus.UUIDs, Capabilities: [][]string{{"gpu", "compute", "utility"}}}}
}

func readOnly(mounts []sandbox.Mount) []mount.Mount {
	var binds []mount.Mount
	for _, m := range mounts {
		binds = append(binds, mount.Mount{
			Type: mount.TypeBind, Source: m.Folder, Target: m.At, ReadOnly: true,
			BindOptions: &mount.BindOptions{NonRecursive: true}, // engines before 25 leave mounts within it writable
		})
	}
	return binds
}

// grant gives privileges, which the runner has found to be on offer.
func grant(settings *container.HostConfig, privileges []string) {
	for _, p := range privileges {
		_, name, _ := strings.Cut(p, ":")
		switch strings.TrimSuffix(p, name) {
		case plan.Privileged:
			settings.Privileged = true
		case plan.Unconfined:
			settings.SecurityOpt = append(settings.SecurityOpt, "seccomp=unconfined", "apparmor=unconfined")
		case plan.HostNetwork:
			settings.NetworkMode = "host"
		case plan.HostIPC:
			settings.IpcMode = container.IPCModeHost
		case plan.CapGrant:
			settings.CapAdd = append(settings.CapAdd, name)
		case plan.DeviceGrant:
			settings.Devices = append(settings.Devices, container.DeviceMapping{PathOnHost: name, PathInContainer: name, CgroupPermissions: "rwm"})
		}
	}
}

// join makes the container's networks, and returns its place in each.
func (y *yard) join(ctx context.Context, c *plan.Container, settings *container.HostConfig) (map[string]*network.EndpointSettings, error) {
	endpoints, online := map[string]*network.EndpointSettings{}, slices.Contains(c.Grants(), plan.Internet)
	if c.NetworkOf != "" {
		settings.NetworkMode = container.NetworkMode("container:" + y.systems[c.NetworkOf].id)
	}
	for _, n := range slices.Backward(c.Networks) {
		name := y.prefix + n.Name
		endpoints[name], settings.NetworkMode = &network.EndpointSettings{Aliases: n.Aliases}, container.NetworkMode(name)
		if y.networks[name] {
			continue
		}
		opts := network.CreateOptions{Driver: "bridge", Labels: y.labels(), EnableIPv6: new(false)}
		if !n.Internet {
			// An internal network would still reach the host, at the bridge's address.
			opts.Internal, opts.Options = true, map[string]string{"com.docker.network.bridge.inhibit_ipv4": "true"}
		}
		y.networks[name], y.shares = true, true
		if _, err := y.client.NetworkCreate(ctx, name, opts); err != nil {
			return nil, fmt.Errorf("making a network: %w", err)
		}
	}
	if !online && (len(c.Networks) > 0 || c.NetworkOf != "") {
		settings.CapDrop = append(settings.CapDrop, "NET_RAW") // raw frames reach the host with no address
	}
	if !online && len(c.Networks) > 0 && len(c.DNS) == 0 {
		settings.DNS = []string{"127.0.0.1"} // older engines would ask the host's resolver on its behalf
	}
	return endpoints, nil
}

func (y *yard) Close() error {
	var removing sync.WaitGroup
	errs := make([]error, len(y.systems))
	for i, s := range slices.Collect(maps.Values(y.systems)) {
		removing.Go(func() { errs[i] = s.release() })
	}
	removing.Wait()
	if y.shares {
		ctx, cancel := steady()
		defer cancel()
		errs = append(errs, removeShared(ctx, y.client, yardLabel+"="+y.prefix))
	}
	return errors.Join(errs...)
}

// removeShared removes the networks and volumes that have a label.
func removeShared(ctx context.Context, c *client.Client, label string) error {
	labelled := filters.NewArgs(filters.Arg("label", label))
	networks, err := c.NetworkList(ctx, network.ListOptions{Filters: labelled})
	for _, n := range networks {
		err = errors.Join(err, c.NetworkRemove(ctx, n.ID))
	}
	volumes, unlisted := c.VolumeList(ctx, volume.ListOptions{Filters: labelled})
	for _, v := range volumes.Volumes {
		err = errors.Join(err, c.VolumeRemove(ctx, v.Name, true))
	}
	return errors.Join(err, unlisted)
}
