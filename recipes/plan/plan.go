// Package plan holds the plain data that passes between a recipe and a runner.
//
// A recipe writes a Plan: which boxes to open and which steps to take in them.
// A runner carries it out, knowing nothing of the recipe, and answers with an
// Outcome. No type here holds a path on the host, so all of it can travel.
package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"ork/recipes/tree"
)

// Every box has these folders, writable and private to it.
const (
	WorkDir   = "/box/work" // the built tree, and where commands start
	HomeDir   = "/box/home" // $HOME, with what setup and build cached there
	OutputDir = "/ork/output"
)

// DataDir holds a box's data sets, by name.
const DataDir = "/ork/data"

// OrkPath is ork's own program, in a box that asks for it.
const OrkPath = "/ork/bin/ork"

// SocketPath is a Unix stream socket, in a box that names a Socket. Its first caller
// is sent one byte, with the descriptor of the box's end.
const SocketPath = "/ork/socket/door"

// Trust says what stands between the candidate and the verifier.
type Trust string

// The degrees of trust, from the strongest.
const (
	Isolated      Trust = "isolated"
	SharedBox     Trust = "shared_box"
	SharedProcess Trust = "shared_process"
)

// Plan is one trial, or one agent's attempt at a task.
type Plan struct {
	Trust Trust  `json:"trust"`
	Boxes []Box  `json:"boxes"`
	Steps []Step `json:"steps"`
}

// Box is one sandbox. It opens when its first command is due, and closes at
// its Stop step or at the end of the plan.
type Box struct {
	Name string `json:"name"`
	// Build is the key of the Build of which WorkDir and HomeDir are a fresh
	// copy. Without one they start empty.
	Build   string            `json:"build,omitempty"`
	Image   string            `json:"image,omitempty"` // needs Docker
	Mounts  []Mount           `json:"mounts,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Limits  Limits            `json:"limits"`
	Network bool              `json:"network,omitempty"` // all that the host has
	// The rest must be on the runner's offer. A job's boxes share its GPUs.
	GPUs  int      `json:"gpus,omitempty"`
	Data  []string `json:"data,omitempty"`  // data sets, shown read-only in DataDir
	Hosts []string `json:"hosts,omitempty"` // reached through a proxy; as ParseHost writes them
	// Models, each PROVIDER/NAME, are reached through the gateway, which refuses
	// further calls once they have cost USD, or Tokens if that is set.
	Models []string `json:"models,omitempty"`
	USD    float64  `json:"usd,omitempty"`
	Tokens int64    `json:"tokens,omitempty"`
	// Ork shows the runner's own program as OrkPath.
	Ork bool `json:"ork,omitempty"`
	// Socket joins the two boxes that have the same one by a pair of SOCK_SEQPACKET
	// sockets. Unlike a pipe it has no relay on its way, and carries descriptors.
	Socket string `json:"socket,omitempty"`
	// Container, if set, makes it another kind of box, which has no Image or Network.
	Container *Container `json:"container,omitempty"`
}

// Mount shows a tree, read-only, as the folder At, which lies under /ork. With Build
// in place of Tree, it shows that build's WorkDir and HomeDir as At/work and At/home.
type Mount struct {
	At    string      `json:"at"`
	Tree  tree.Digest `json:"tree"`
	Build string      `json:"build,omitempty"`
}

// Limits bound a box. All must be set.
type Limits struct {
	Time      time.Duration `json:"time_ns"` // for each command
	CPUs      int           `json:"cpus"`
	Memory    int64         `json:"memory"`
	Processes int           `json:"processes"` // threads count too
	Disk      int64         `json:"disk"`      // bytes written to all of the box's folders
	Output    int64         `json:"output"`    // bytes that a command prints, on both streams
}

// Action is what a Step does.
type Action string

// The actions.
const (
	// Exec runs Command with sh -c and waits for it. If it exits non-zero or
	// hits a limit, the plan ends there, unless the step has MayFail.
	Exec Action = "exec"
	// Start runs Command and goes on. Its result is taken at a Wait step, or
	// when its box closes.
	Start Action = "start"
	// Wait waits for the started step named Of, and then acts as Exec does.
	Wait Action = "wait"
	// Stop closes Box. When it returns, every process of the box is dead.
	Stop Action = "stop"
	// Copy gives the box To, at ToPath, either the file or folder Path of the
	// stopped box Box, or what the step named Of printed. Only regular files
	// and folders are copied: anything else fails the step, by name.
	Copy Action = "copy"
	// Collect reports on Path in the stopped box Box, as Want says.
	Collect Action = "collect"
	// Open starts Box, a container.
	Open Action = "open"
	// Ready waits, for as long as the box's limit, until a container is healthy.
	Ready Action = "ready"
	// Put lays Layers in Box, a container.
	Put Action = "put"
)

// Want is what a Collect step reports.
type Want string

// What can be collected.
const (
	Sum     Want = "sum"     // a hash of the names and contents under Path
	Content Want = "content" // the regular files under Path
	Changes Want = "changes" // how WorkDir differs from when the box opened
)

// Step is one action of a Plan. Which fields apply depends on Action.
type Step struct {
	Action Action `json:"action"`
	Name   string `json:"name,omitempty"` // its key in the Outcome
	Box    string `json:"box,omitempty"`

	Command string `json:"command,omitempty"`
	Stdin   string `json:"stdin,omitempty"` // a file in the box; standard input is empty without one
	// ReadPipe and WritePipe join standard input and output to the named
	// pipes, each of which has one reading and one writing step.
	ReadPipe  string `json:"read_pipe,omitempty"`
	WritePipe string `json:"write_pipe,omitempty"`
	MayFail   bool   `json:"may_fail,omitempty"`

	Of     string `json:"of,omitempty"`
	Path   string `json:"path,omitempty"`
	To     string `json:"to,omitempty"`
	ToPath string `json:"to_path,omitempty"`
	Want   Want   `json:"want,omitempty"`

	// The rest is for containers. A Copy or Collect there need not wait for a Stop,
	// and passes over a Path that does not exist.
	User string            `json:"user,omitempty"` // the default is the container's
	Dir  string            `json:"dir,omitempty"`  // likewise; relative paths are in it
	Env  map[string]string `json:"env,omitempty"`
	Time time.Duration     `json:"time_ns,omitempty"` // replaces the box's limit
	// Patience is how long a command is repeated while it fails.
	Patience time.Duration `json:"patience_ns,omitempty"`
	Strays   Strays        `json:"strays,omitempty"`
	Layers   []Layer       `json:"layers,omitempty"`
	// Except has patterns for what a Copy leaves out.
	Except []string `json:"except,omitempty"`
	// Only, if set, names the files in Path to collect. They may have Most bytes together.
	Only []string `json:"only,omitempty"`
	Most int64    `json:"most,omitempty"`
}

// Build prepares the folders that boxes start from. It is named by its
// content, runs once, and is never written again, so no side can reach a cache
// that the other reads.
type Build struct {
	// Parent is the key of the Build to start from, if any.
	Parent string `json:"parent,omitempty"`
	// Tree is laid over the parent's WorkDir. Files of the parent's Tree that
	// this one lacks are removed; what the parent's Command made stays.
	Tree    tree.Digest `json:"tree"`
	Command string      `json:"command,omitempty"` // optional; must exit 0
	Image   string      `json:"image,omitempty"`
	Limits  Limits      `json:"limits"`
	Network bool        `json:"network,omitempty"`
	// Tests says that Command runs a side's tests, so that its failure is a wrong answer.
	// No trial starts from such a build.
	Tests bool `json:"tests,omitempty"`
}

// Sources are the trees that one side is built from.
type Sources struct {
	Base    tree.Digest // the base's files, whichever side this is
	SetupOn tree.Digest // those that setup runs on
	Files   tree.Digest // the side's own
}

// Key names the build by all that goes into it.
func (b Build) Key() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %v %t", b.Parent, b.Tree, b.Command, b.Image, b.Limits, b.Network))
	return hex.EncodeToString(sum[:16])
}
