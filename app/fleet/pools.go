package fleet

import (
	"errors"
	"path"
	"slices"
	"strings"

	"ork/runner"
)

// The pools that no file names.
const (
	BuiltIn = "built-in" // the runner inside each `ork serve`
	Default = "default"  // those that join with ORK_RUNNER_TOKEN
)

// ErrSharedToken means that a token would not say which pool a runner is in.
var ErrSharedToken = errors.New("have a token in common: give each its own")

// Pool is the runners that join with its tokens, and what they may be used for.
type Pool struct {
	Name      string
	Tokens    []string
	TokenFile string // where they were read, if from a file
	// Repositories are patterns of owner/name. With none, it serves all.
	Repositories []string
	// Data, Network, Providers and Grants, unless nil, bound what its runners can offer.
	Data, Network, Providers, Grants []string
	Actions                          *Actions
}

// Actions says how to start a pool's runners as runs of a workflow.
type Actions struct {
	Repository, Workflow, Ref string
	RunsOn                    []string
	// Labels and GPUs are what such a runner will have.
	Labels []string
	GPUs   int
	Most   int // at once
}

func (p *Pool) serves(repo string) bool {
	return len(p.Repositories) == 0 || slices.ContainsFunc(p.Repositories, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(repo))
		return matched
	})
}

// bound takes out of a runner's offer what the pool does not allow.
func (p *Pool) bound(offer runner.Offer) runner.Offer {
	within := func(offered, allowed []string) []string {
		return slices.DeleteFunc(slices.Clone(offered), func(name string) bool { return allowed != nil && !slices.Contains(allowed, name) })
	}
	offer.Machine.Data, offer.Machine.Network = within(offer.Machine.Data, p.Data), within(offer.Machine.Network, p.Network)
	offer.Machine.Providers, offer.Machine.Grants = within(offer.Machine.Providers, p.Providers), within(offer.Machine.Grants, p.Grants)
	return offer
}

// promised describes a runner of an Actions pool that has yet to start.
func (p *Pool) promised() runner.Machine {
	return runner.Machine{Labels: p.Actions.Labels, GPUs: make([]runner.GPU, p.Actions.GPUs), Data: p.Data, Network: p.Network, Providers: p.Providers, Grants: p.Grants}
}
