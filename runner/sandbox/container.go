package sandbox

import (
	"archive/tar"
	"context"
	"io"

	"ork/recipes/plan"
	"ork/runner/workspace"
)

// Containers makes the boxes that have a plan.Container. What is the doing of a plan,
// or of the code in it, comes back as a result or as a *workspace.Refusal.
type Containers interface {
	// Prepare pulls or builds an image, and returns its id.
	Prepare(ctx context.Context, image plan.Image, files workspace.Tar) (string, plan.StepResult, error)
	NewYard() Yard
}

// Yard holds the containers of one trial, with the networks and volumes that they share.
// Its methods, and theirs, are for one goroutine.
type Yard interface {
	// Create makes a container from a prepared image. Spec.Base is shown read-only.
	Create(ctx context.Context, name, image string, c *plan.Container, spec Spec) (Container, error)
	// Close removes every trace of them all.
	Close() error
}

// Container is a box that has been created.
type Container interface {
	Start(ctx context.Context) error
	// Ready returns when it is, or says why it is not.
	Ready(ctx context.Context) (plan.StepResult, error)
	Exec(ctx context.Context, step plan.Step) (plan.StepResult, error)
	// Dir is where commands start, unless their step says otherwise.
	Dir() string
	// Write unpacks at the root what fill writes.
	Write(ctx context.Context, fill func(*tar.Writer) error) error
	// Read gives use an archive of the file or folder at path, if there is one.
	Read(ctx context.Context, path string, use func(io.Reader) error) error
	// Stop returns when its processes are dead. Its files can still be read.
	Stop() error
}
