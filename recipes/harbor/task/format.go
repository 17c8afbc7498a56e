package task

import (
	"fmt"
	"strconv"
	"strings"

	"ork/recipes/textfile"
)

// number and truth may also be written in quotes, as Harbor allows.
type (
	number float64
	truth  bool
)

func (n *number) UnmarshalText(text []byte) error {
	parsed, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if *n = number(parsed); err != nil {
		return fmt.Errorf("%s is not a number", textfile.Quote(string(text)))
	}
	return nil
}

func (t *truth) UnmarshalText(text []byte) error {
	parsed, err := strconv.ParseBool(string(text))
	if *t = truth(parsed); err != nil {
		return fmt.Errorf("%s is neither true nor false", textfile.Quote(string(text)))
	}
	return nil
}

// The tables of task.toml. As in Harbor, a key that is not known is passed over.

type taskTable struct {
	Metadata    map[string]any   `toml:"metadata"`
	Environment environmentTable `toml:"environment"`
	Agent       phaseTable       `toml:"agent"`
	Verifier    verifierTable    `toml:"verifier"`
	Solution    struct {
		Env map[string]string `toml:"env"`
	} `toml:"solution"`
	Artifacts []any       `toml:"artifacts"` // each a path, or a table
	Strategy  string      `toml:"multi_step_reward_strategy"`
	Steps     []stepTable `toml:"steps"`
}

type networkTable struct {
	Mode  string   `toml:"network_mode"`
	Hosts []string `toml:"allowed_hosts"`
}

type environmentTable struct {
	networkTable
	BuildTimeout number            `toml:"build_timeout_sec"`
	Image        string            `toml:"docker_image"`
	OS           string            `toml:"os"`
	CPUs         number            `toml:"cpus"`
	MemoryMB     number            `toml:"memory_mb"`
	StorageMB    number            `toml:"storage_mb"`
	GPUs         number            `toml:"gpus"`
	TPU          map[string]any    `toml:"tpu"`
	Env          map[string]string `toml:"env"`
	Workdir      string            `toml:"workdir"`
	Health       *healthTable      `toml:"healthcheck"`
	SkillsDir    string            `toml:"skills_dir"`
	Servers      []serverTable     `toml:"mcp_servers"`
	// These are older spellings.
	AllowInternet *truth `toml:"allow_internet"`
	Memory        string `toml:"memory"`
	Storage       string `toml:"storage"`
}

type healthTable struct {
	Command     string `toml:"command"`
	Interval    number `toml:"interval_sec"`
	Timeout     number `toml:"timeout_sec"`
	StartPeriod number `toml:"start_period_sec"`
	Retries     number `toml:"retries"`
}

type serverTable struct {
	Name      string   `toml:"name"`
	Transport string   `toml:"transport"`
	URL       string   `toml:"url"`
	Command   string   `toml:"command"`
	Args      []string `toml:"args"`
}

type phaseTable struct {
	networkTable
	Timeout number `toml:"timeout_sec"`
	User    any    `toml:"user"` // a name, or a number
}

type verifierTable struct {
	phaseTable
	Env         map[string]string `toml:"env"`
	Where       string            `toml:"environment_mode"`
	Environment *environmentTable `toml:"environment"`
	Collect     []hookTable       `toml:"collect"`
}

type hookTable struct {
	Command string `toml:"command"`
	Service string `toml:"service"`
	Timeout number `toml:"timeout_sec"`
	User    any    `toml:"user"`
}

type stepTable struct {
	Name      string        `toml:"name"`
	Agent     phaseTable    `toml:"agent"`
	Verifier  verifierTable `toml:"verifier"`
	MinReward any           `toml:"min_reward"` // a number, or a table of them
	Health    *healthTable  `toml:"healthcheck"`
	Artifacts []any         `toml:"artifacts"`
}
