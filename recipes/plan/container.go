package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"ork/recipes/tree"
)

// Container makes a box a system of its own, as Docker would run it: its root is
// writable, its image's entry point runs, and its commands may be root's and outlive
// their steps. It has none of the folders that other boxes have, but shows its
// Build, if any, read-only in their place.
//
// It is opened by an Open step, and takes Ready, Exec, Put, Copy, Collect and Stop.
type Container struct {
	Image Image `json:"image"`
	// Entrypoint and Command replace the image's, unless they are nil.
	Entrypoint []string `json:"entrypoint,omitzero"`
	Command    []string `json:"command,omitzero"`
	User       string   `json:"user,omitempty"`
	Dir        string   `json:"dir,omitempty"`
	Hostname   string   `json:"hostname,omitempty"`
	// Layers are there before it starts.
	Layers []Layer `json:"layers,omitempty"`
	// Health, if set, replaces the image's check. Once says that the container
	// is ready when it has exited 0.
	Health *Health `json:"health,omitempty"`
	Once   bool    `json:"once,omitempty"`

	// With neither Networks nor NetworkOf, which names a box, it has a loopback alone.
	Networks   []Network `json:"networks,omitempty"`
	NetworkOf  string    `json:"network_of,omitempty"`
	DNS        []string  `json:"dns,omitempty"`
	ExtraHosts []string  `json:"extra_hosts,omitempty"` // each NAME:ADDRESS

	Volumes []Volume          `json:"volumes,omitempty"`
	Tmpfs   map[string]string `json:"tmpfs,omitempty"` // mount options, by folder
	Shm     int64             `json:"shm,omitempty"`

	Init            bool     `json:"init,omitempty"`
	Terminal        bool     `json:"terminal,omitempty"` // and an open standard input
	ReadOnly        bool     `json:"read_only,omitempty"`
	NoNewPrivileges bool     `json:"no_new_privileges,omitempty"`
	CapDrop         []string `json:"cap_drop,omitempty"`
	// Privileges are the grants that no other field stands for.
	Privileges []string `json:"privileges,omitempty"`
}

// Image is one with a Name, which is pulled if need be, or else one to build.
type Image struct {
	Name       string            `json:"name,omitempty"`
	Context    tree.Digest       `json:"context,omitempty"`
	Dockerfile string            `json:"dockerfile,omitempty"` // its path in Context
	Target     string            `json:"target,omitempty"`
	Args       map[string]string `json:"args,omitempty"`
	Online     bool              `json:"online,omitempty"` // the build has the internet
	Time       time.Duration     `json:"time_ns"`          // to pull or build it
}

// Key names the image by all that goes into it.
func (i Image) Key() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %t", i.Name, i.Context, i.Dockerfile, i.Target, i.Args, i.Online))
	return hex.EncodeToString(sum[:16])
}

// Layer is files to lay in a container. They are root's.
type Layer struct {
	At   string      `json:"at"`             // a folder; a relative one is in the step's Dir
	Tree tree.Digest `json:"tree,omitempty"` // optional
	// Fresh removes whatever is at At first, and Shared lets every user write there.
	Fresh  bool `json:"fresh,omitempty"`
	Shared bool `json:"shared,omitempty"`
}

// Health is a check that must pass before a container is ready.
type Health struct {
	Command []string      `json:"command,omitempty"` // with none, nothing is checked
	Time    time.Duration `json:"time_ns,omitempty"` // for each try
	// Patience is how long tries may go on failing.
	Patience time.Duration `json:"patience_ns,omitempty"`
}

// Network is shared by the containers of one plan that name it, and by no others.
type Network struct {
	Name     string   `json:"name"`
	Aliases  []string `json:"aliases,omitempty"` // by which the others reach this one
	Internet bool     `json:"internet,omitempty"`
}

// Volume is a folder that the containers of one plan share by Name, or a path of
// the Host. With neither, it is the container's own.
type Volume struct {
	At       string `json:"at"`
	Name     string `json:"name,omitempty"`
	Host     string `json:"host,omitempty"`
	ReadOnly bool   `json:"read_only,omitempty"`
}

// Strays says what becomes of the processes that a container's command leaves.
type Strays string

// By default they go on.
const (
	KillStrays Strays = "kill"
	// KeepServers kills them unless the command has left a socket listening.
	KeepServers Strays = "servers"
)

// A grant is something that a container may have only if its runner offers it. None
// shares a PID namespace: a runner ends a container's processes by signalling all that
// it can see from inside.
const (
	Internet      = "internet"
	BuildInternet = "build-internet"
	Privileged    = "privileged"
	Unconfined    = "unconfined" // by seccomp and AppArmor
	HostNetwork   = "host-network"
	HostIPC       = "host-ipc"
	// These are followed by a capability, or a path of the host.
	CapGrant    = "cap:"
	DeviceGrant = "device:"
	MountGrant  = "mount:"
)

// GrantForms lists the grants for people.
const GrantForms = "internet, build-internet, privileged, unconfined, host-network, host-ipc, cap:NAME, device:/PATH or mount:/PATH"

var capability = regexp.MustCompile(`^[A-Z][A-Z_]*$`)

// ParseGrant writes a grant in the one way by which goals, offers and containers are compared.
func ParseGrant(text string) (string, bool) {
	kind, rest, _ := strings.Cut(text, ":")
	switch kind += ":"; kind {
	case CapGrant:
		rest = strings.TrimPrefix(strings.ToUpper(rest), "CAP_")
		return kind + rest, capability.MatchString(rest)
	case DeviceGrant, MountGrant:
		return kind + path.Clean(rest), path.IsAbs(rest)
	}
	return text, slices.Contains([]string{Internet, BuildInternet, Privileged, Unconfined, HostNetwork, HostIPC}, text)
}

// Implied returns grants in order, with those that follow from them.
func Implied(grants []string) []string {
	if slices.Contains(grants, Internet) {
		grants = append(slices.Clip(grants), BuildInternet)
	}
	return slices.Compact(slices.Sorted(slices.Values(grants)))
}

// Grants lists all that the container asks for.
func (c *Container) Grants() []string {
	grants := slices.Clone(c.Privileges)
	if c.Image.Online {
		grants = append(grants, BuildInternet)
	}
	if slices.ContainsFunc(c.Networks, func(n Network) bool { return n.Internet }) {
		grants = append(grants, Internet)
	}
	for _, v := range c.Volumes {
		if v.Host != "" {
			grants = append(grants, MountGrant+v.Host)
		}
	}
	return grants
}

// Trees lists those that the plan names.
func (p *Plan) Trees() []tree.Digest {
	var all []tree.Digest
	lay := func(layers []Layer) {
		for _, l := range layers {
			all = append(all, l.Tree)
		}
	}
	for _, b := range p.Boxes {
		for _, m := range b.Mounts {
			all = append(all, m.Tree)
		}
		if c := b.Container; c != nil {
			all = append(all, c.Image.Context)
			lay(c.Layers)
		}
	}
	for _, s := range p.Steps {
		lay(s.Layers)
	}
	return slices.DeleteFunc(all, func(d tree.Digest) bool { return d == "" })
}
