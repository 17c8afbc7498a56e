//go:build linux

package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/client"
	"golang.org/x/sys/unix"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/sandbox/cgroup"
	"ork/runner/sandbox/host"
	"ork/runner/sandbox/supervisor"
	"ork/runner/workspace"
)

// Sandbox makes boxes from one image.
type Sandbox struct {
	engine    *Engine
	image     string
	scratch   string
	env       map[string]string
	volumes   []string
	noOverlay bool
}

// redirectCaches moves into the box's home the caches that official images
// keep in their own folders, which are read-only here.
func (s *Sandbox) redirectCaches(imageEnv []string) {
	homes := map[string]string{"GOPATH": "go", "CARGO_HOME": ".cargo", "GRADLE_USER_HOME": ".gradle", "MAVEN_CONFIG": ".m2"}
	for _, setting := range imageEnv {
		if name, _, _ := strings.Cut(setting, "="); homes[name] != "" {
			s.env[name] = path.Join(plan.HomeDir, homes[name])
		}
	}
}

// Info describes the sandbox.
func (s *Sandbox) Info() sandbox.Info {
	return sandbox.Info{Name: "docker", Accounting: sandbox.Cgroup, Pins: true, Image: s.image, Tools: s.image}
}

// Open opens a box.
func (s *Sandbox) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Box, error) {
	spec.Env = host.Env(spec.Network, s.env, spec.Env)
	return supervisor.Open(ctx, s.scratch, spec, func(pipes string) (supervisor.Process, error) {
		// A request that is cut short could leave a container that we never hear of.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		return s.launch(ctx, spec, pipes)
	})
}

// instance is one box's container.
type instance struct {
	client *client.Client
	id     string
	writes string // holds the overlay's folders, if there is one
}

func (s *Sandbox) launch(ctx context.Context, spec sandbox.Spec, pipes string) (supervisor.Process, error) {
	c := &instance{client: s.engine.client}
	p := supervisor.Process{
		Roots: []string{sandbox.BoxDir, "/ork", "/tmp"}, Tmpfs: []string{"/ork", "/tmp", "/dev/shm"},
		Ended: c.ended, Kill: c.kill, Close: c.close,
	}
	settings := s.hostConfig(spec, pipes)
	if p.Copy = s.noOverlay || spec.Base == "" || !hasRoom(spec.Limits.Disk); p.Copy {
		p.Tmpfs = append(p.Tmpfs, sandbox.BoxDir)
	} else {
		overlay, err := c.overlay(s.engine.owner, spec.Base)
		if err != nil {
			return p, err
		}
		p.Upper, settings.Mounts = filepath.Join(c.writes, "upper"), append(settings.Mounts, overlay)
	}
	for _, dir := range s.volumes {
		// Left alone, these would be folders on the host's disk with no limit.
		if dir = path.Join("/", dir); dir != sandbox.BoxDir && !slices.Contains(p.Tmpfs, dir) {
			p.Tmpfs = append(p.Tmpfs, dir)
		}
	}
	uid, gid := workspace.BoxUser()
	for _, dir := range p.Tmpfs {
		settings.Tmpfs[dir] = fmt.Sprintf("exec,mode=1777,uid=%d,gid=%d", uid, gid)
	}

	created, err := c.client.ContainerCreate(ctx, &container.Config{
		Image: s.image, Entrypoint: []string{"/bin/sh", "-c", supervisor.Script}, WorkingDir: "/",
		User: fmt.Sprintf("%d:%d", uid, gid), Hostname: "box", Labels: map[string]string{ownerLabel: s.engine.owner},
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		// CUDA's images ask for all GPUs, and get them where NVIDIA's runtime is the default.
		Env: []string{"NVIDIA_VISIBLE_DEVICES=" + cmp.Or(strings.Join(spec.GPUs.UUIDs, ","), "void")},
	}, settings, nil, nil, "")
	if err != nil {
		return p, err
	}
	c.id = created.ID
	if err := c.client.ContainerStart(ctx, c.id, container.StartOptions{}); err != nil {
		if len(spec.GPUs.UUIDs) > 0 {
			err = fmt.Errorf("%w; for GPUs, Docker needs the NVIDIA Container Toolkit and a restart after installing it", err)
		}
		return p, err
	}
	started, err := c.client.ContainerInspect(ctx, c.id)
	if err != nil {
		return p, err
	}
	failed := make(chan error, 1)
	go func() {
		status, err := c.wait(context.Background())
		failed <- cmp.Or(err, fmt.Errorf("/bin/sh ended at once with status %d", status))
	}()
	p.Pid, p.Failed = started.State.Pid, failed
	p.Cgroup = func() cgroup.Dirs { return cgroup.Mounted(fmt.Sprintf("/proc/%d/root/sys/fs/cgroup", p.Pid)) }
	return p, nil
}

func (s *Sandbox) hostConfig(spec sandbox.Spec, pipes string) *container.HostConfig {
	memory, tasks := supervisor.HardLimits(spec.Limits)
	settings := &container.HostConfig{
		NetworkMode: "none", ReadonlyRootfs: true, CapDrop: []string{"ALL"}, Init: new(false),
		SecurityOpt:  []string{"no-new-privileges", "seccomp=" + s.engine.seccomp},
		CgroupnsMode: container.CgroupnsModePrivate, IpcMode: container.IPCModePrivate,
		LogConfig: container.LogConfig{Type: "none"}, Tmpfs: map[string]string{},
		Resources: container.Resources{Memory: memory, MemorySwap: memory, PidsLimit: new(int64(tasks)), CpusetCpus: cpuSet(spec.CPUs), DeviceRequests: gpuRequests(spec.GPUs)},
	}
	mounts := append([]sandbox.Mount{{At: supervisor.PipeDir, Folder: pipes}}, spec.Mounts...)
	if spec.Network {
		// As under bubblewrap, so that the host's proxy settings mean the same inside.
		settings.NetworkMode = "host"
		for _, file := range host.NetworkFiles(s.engine.Hide) {
			mounts = append(mounts, sandbox.Mount{At: file, Folder: file})
		}
	}
	settings.Mounts = readOnly(mounts)
	return settings
}

// hasRoom reports whether a box could fill its disk and leave the host's shared
// memory half free.
func hasRoom(disk int64) bool {
	var fs unix.Statfs_t
	return unix.Statfs(shm, &fs) == nil && fs.Type == unix.TMPFS_MAGIC && fs.Bavail*uint64(fs.Bsize)/2 > uint64(disk)
}

// overlay returns a volume that shows base and keeps its writes in memory,
// where the container's cgroup bounds them.
func (c *instance) overlay(owner, base string) (_ mount.Mount, err error) {
	if c.writes, err = os.MkdirTemp(shm, owner+"-"); err != nil {
		return mount.Mount{}, err
	}
	root, err := os.OpenRoot(c.writes)
	if err != nil {
		return mount.Mount{}, err
	}
	defer root.Close()
	// The link stands for a path that may hold commas or colons.
	err = errors.Join(workspace.Folders(root, "upper", "work"), root.Symlink(base, "lower"))
	return mount.Mount{Type: mount.TypeVolume, Target: sandbox.BoxDir, VolumeOptions: &mount.VolumeOptions{
		NoCopy: true, Labels: map[string]string{ownerLabel: owner},
		DriverConfig: &mount.Driver{Name: "local", Options: map[string]string{
			"type": "overlay", "device": "overlay", "o": fmt.Sprintf("nodev,nosuid,lowerdir=%s/lower,upperdir=%[1]s/upper,workdir=%[1]s/work", c.writes),
		}},
	}}, err
}

// wait returns the container's exit status.
func (c *instance) wait(ctx context.Context) (int64, error) {
	done, failed := c.client.ContainerWait(ctx, c.id, container.WaitConditionNotRunning)
	select {
	case r := <-done:
		return r.StatusCode, nil
	case err := <-failed:
		return 0, err
	}
}

// ended blames the outside only for SIGKILL, which nothing in the box can send
// to its first process.
func (c *instance) ended() (plan.Limit, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	status, lost := c.wait(ctx)
	found, err := c.client.ContainerInspect(ctx, c.id)
	switch err = cmp.Or(lost, err); {
	case err != nil:
		return "", fmt.Errorf("the container was lost: %w", err)
	case found.State.OOMKilled:
		return plan.MemoryLimit, nil
	case status == sandbox.Killed:
		return "", errors.New("the container was killed from outside")
	}
	return "", nil
}

func (c *instance) kill() {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = c.client.ContainerKill(ctx, c.id, "KILL") // it may have stopped already
}

func (c *instance) close() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if c.id != "" {
		err = c.remove(ctx, c.writes != "" && !isEmpty(filepath.Join(c.writes, "work", "work")))
	}
	if c.writes != "" {
		err = errors.Join(err, workspace.Remove(c.writes))
	}
	return err
}

// isEmpty reports whether dir is known to hold nothing that we cannot remove.
// A tmpfs tells that by the folder's size, even to one who may not list it.
func isEmpty(dir string) bool {
	const dotAndDotDot = 40
	info, err := os.Lstat(dir)
	return os.Geteuid() == 0 || err != nil || info.Size() <= dotAndDotDot
}

// remove removes a container and its volume. The kernel may have left a file of
// root's in the overlay's work folder; with remount, it is made to clear that
// by mounting the overlay once more.
func (c *instance) remove(ctx context.Context, remount bool) error {
	if remount {
		c.kill()
		_, _ = c.wait(ctx)
		_, _ = c.client.ContainerStatPath(ctx, c.id, sandbox.BoxDir)
	}
	err := c.client.ContainerRemove(ctx, c.id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if cerrdefs.IsNotFound(err) {
		return nil
	}
	return err
}
