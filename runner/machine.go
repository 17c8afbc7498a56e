package runner

import (
	"fmt"
	"slices"
	"strings"

	"ork/runner/model"
)

// Machine is what the evidence records of where it was measured.
type Machine struct {
	Runner  string `json:"runner,omitempty"` // its name in the fleet
	Sandbox string `json:"sandbox"`          // bubblewrap, docker or none
	// Accounting is how cpu and memory were counted: "cgroup" sees every
	// process, "rusage" may miss ones that nobody waits for.
	Accounting string   `json:"accounting"`
	Platform   string   `json:"platform"` // such as linux/amd64
	CPU        string   `json:"cpu,omitempty"`
	CPUs       int      `json:"cpus"`
	Pinned     bool     `json:"pinned"`          // whether timed pairs are pinned
	Image      string   `json:"image,omitempty"` // the image's id
	Labels     []string `json:"labels,omitempty"`
	// These hold what a job is given, and in an Offer all that there is.
	GPUs      []GPU    `json:"gpus,omitempty"`
	Data      []string `json:"data,omitempty"`
	Network   []string `json:"network,omitempty"`
	Providers []string `json:"providers,omitempty"` // of models
	// Containers says that boxes are a plan's containers, which have Grants and nothing
	// more. In an Offer it says that the runner is new enough to know them.
	Containers bool     `json:"containers,omitempty"`
	Grants     []string `json:"grants,omitempty"`
}

// GPU is one device, as nvidia-smi describes it.
type GPU struct {
	UUID   string `json:"uuid"`
	Model  string `json:"model"`
	Driver string `json:"driver"`
	Memory int64  `json:"memory,omitempty"` // bytes
	Max    Clocks `json:"max_clocks,omitzero"`
}

// Clocks are a GPU's, in MHz. Zero means that the driver does not say.
type Clocks struct {
	SM     int `json:"sm_mhz,omitempty"`
	Memory int `json:"memory_mhz,omitempty"`
}

// Class is what machines must have in common for their pairs to add up to one
// verdict.
type Class struct {
	Sandbox  string `json:"sandbox"`
	Platform string `json:"platform"`
	Image    string `json:"image,omitempty"`
	GPU      string `json:"gpu,omitempty"` // the model; a job's GPUs are all of one
}

// Class returns the class of a machine that was described for a job.
func (m Machine) Class() Class {
	c := Class{Sandbox: m.Sandbox, Platform: m.Platform, Image: m.Image}
	if len(m.GPUs) > 0 {
		c.GPU = m.GPUs[0].Model
	}
	return c
}

func (c Class) String() string {
	return strings.Join(strings.Fields(strings.Join([]string{c.Sandbox, c.Platform, c.GPU, c.Image}, " ")), " ")
}

// Needs is what a goal asks of a runner.
type Needs struct {
	Image      string   `json:"image,omitempty"`
	Labels     []string `json:"labels,omitempty"`
	GPUs       int      `json:"gpus,omitempty"`
	Data       []string `json:"data,omitempty"`
	Network    []string `json:"network,omitempty"`
	Providers  []string `json:"providers,omitempty"`
	Containers bool     `json:"containers,omitempty"`
	Grants     []string `json:"grants,omitempty"`
	// Like, if set, is the class that earlier pairs ran on. A job must run on
	// it. A question about machines is answered with it where that is possible.
	Like Class `json:"like,omitzero"`
}

// Docker reports whether it takes Docker to serve the needs.
func (n Needs) Docker() bool { return n.Image != "" || n.Containers }

// Lacks names what a machine, described with all that it has, would need more.
func (m Machine) Lacks(needs Needs) []string {
	var lacks []string
	each := func(what string, wanted, had []string) {
		for _, name := range wanted {
			if !slices.Contains(had, name) {
				lacks = append(lacks, fmt.Sprintf("the %s %q", what, name))
			}
		}
	}
	each("label", needs.Labels, m.Labels)
	switch enough := len(m.For(needs).GPUs) == needs.GPUs; {
	case enough:
	case needs.GPUs == 1:
		lacks = append(lacks, "a GPU")
	default:
		lacks = append(lacks, fmt.Sprintf("%d GPUs of one model", needs.GPUs))
	}
	each("data set", needs.Data, m.Data)
	each("network host", needs.Network, m.Network)
	for _, name := range needs.Grants {
		if !slices.Contains(m.Grants, name) {
			lacks = append(lacks, fmt.Sprintf("the grant %q (add --grant %[1]s where the runner starts)", name))
		}
	}
	for _, name := range needs.Providers {
		if !slices.Contains(m.Providers, name) {
			lacks = append(lacks, fmt.Sprintf("the model provider %q (set %s where the runner starts)", name, model.KeyVariable(name)))
		}
	}
	return lacks
}

// For narrows a machine, described with all that it has, to what a job with
// these needs is given. It has no GPUs if there are too few of one model.
func (m Machine) For(needs Needs) Machine {
	all := m.GPUs
	m.GPUs, m.Data, m.Network, m.Providers = nil, needs.Data, needs.Network, needs.Providers
	m.Containers, m.Grants = needs.Containers, needs.Grants
	for _, first := range all {
		alike := slices.DeleteFunc(slices.Clone(all), func(g GPU) bool { return g.Model != first.Model })
		if needs.GPUs > 0 && len(alike) >= needs.GPUs && (m.GPUs == nil || first.Model == needs.Like.GPU) {
			m.GPUs = alike[:needs.GPUs]
		}
	}
	return m
}

// Describing is an error that means "not yet": a pool has had to ask a runner
// what it is, and can say once this job is done.
type Describing struct{ Job string }

func (*Describing) Error() string { return "no runner has described itself yet" }

// NoneOffers returns an ErrNoRunner that names what Lacks found.
func NoneOffers(lacks []string) error {
	return fmt.Errorf("%w offers %s", ErrNoRunner, strings.Join(lacks, " or "))
}

// Offer is all that a runner has.
type Offer struct {
	// Machine describes it as it serves a job that names no image.
	Machine Machine `json:"machine"`
	Memory  int64   `json:"memory"` // bytes
	// NoPlain says why it cannot serve a job with no image, and NoImages why it
	// cannot serve one with an image. Each is empty where it can.
	NoPlain  string `json:"no_plain,omitempty"`
	NoImages string `json:"no_images,omitempty"`
	// GPUsLeftOut says why Machine may lack a GPU. It is for the runner's own log.
	GPUsLeftOut error `json:"-"`
}

// Sandboxes names those that work.
func (o Offer) Sandboxes() []string {
	names := []string{}
	if o.NoPlain == "" {
		names = append(names, o.Machine.Sandbox)
	}
	if o.NoImages == "" {
		names = append(names, "docker")
	}
	return names
}
