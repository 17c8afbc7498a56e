// Package sandbox says what a box is. Its sub-packages make boxes, with
// bubblewrap, with Docker, or with no isolation at all.
//
// An error from a box is a failure of the machine's. Whatever the code inside
// does, it must end in a plan.StepResult.
package sandbox

import (
	"context"
	"os"

	"ork/recipes/plan"
	"ork/runner/gpu"
	"ork/runner/workspace"
)

// BoxDir holds plan.WorkDir and plan.HomeDir.
const BoxDir = "/box"

// Killed is the exit status of a command that the box ended, as a shell would
// report SIGKILL.
const Killed = 137

// MinMemory is the least memory that a command is said to take. The kernel
// counts in batches, so differences below it are noise.
const MinMemory = 4 << 20

// The ways of counting cpu and memory.
const (
	Cgroup = "cgroup"
	Rusage = "rusage"
)

// Sandbox makes boxes of one kind.
type Sandbox interface {
	Info() Info
	Open(ctx context.Context, spec Spec) (Box, error)
}

// Info describes a Sandbox.
type Info struct {
	Name       string
	Accounting string
	Pins       bool   // whether it honours Spec.CPUs
	Image      string // the image's id
	// Tools changes when the programs that a box sees do. Builds are cached
	// under it.
	Tools string
}

// Spec describes a box to open.
type Spec struct {
	Base    string // a folder of which BoxDir is a fresh copy; optional
	Mounts  []Mount
	Env     map[string]string
	Limits  plan.Limits
	Network bool
	CPUs    []int // to pin the box to; optional
	GPUs    GPUs
	// Services are served from when the box opens until it stops.
	Services []Service
	// Certificates shows the host's roots of trust, as Network does. An image has its own.
	Certificates bool
}

// GPUs are those that a box may use.
type GPUs struct {
	UUIDs []string
	// Files is for a sandbox that has to show the devices itself.
	Files func() ([]gpu.File, error)
}

// Mount shows a folder or file of the host, read-only.
type Mount struct {
	At, Folder string
	Large      bool // so a sandbox that cannot mount must link to it, not copy it
}

// Box is an open sandbox. Its methods are for one goroutine.
type Box interface {
	// Start starts a command. The channel yields once, when it has ended. Until
	// then no other may be started, unless this one is in the Background.
	Start(Command) <-chan Exit
	// Stop ends all commands, and returns when their processes are dead.
	Stop()
	// Files lets use read or write at a path in the box. What it writes does
	// not count against the box's limit.
	Files(path string, use func(workspace.Place) error) error
	// Close stops the box and removes every trace of it.
	Close() error
}

// Command is a script for sh -c, which starts in plan.WorkDir.
type Command struct {
	Script     string
	Background bool
	Stdin      string // a file in the box
	// ReadPipe and WritePipe stand in for standard input and output. The box
	// closes them.
	ReadPipe, WritePipe *os.File
	// Stdout, if set, also gets all of standard output.
	Stdout *os.File
}

// ClosePipes closes the pipes of a command that no longer needs them.
func (c Command) ClosePipes() {
	c.ReadPipe.Close()
	c.WritePipe.Close()
}

// Exit is how a command ended.
type Exit struct {
	Result plan.StepResult
	Err    error
}
