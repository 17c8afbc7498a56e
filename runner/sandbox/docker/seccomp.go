//go:build linux

package docker

import (
	"encoding/json"
	"slices"

	"github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"
)

// seccompProfile returns Docker's default profile, except that a process can
// set no limits but its own: one on the supervisor's cpu time would kill it,
// and make the trial look like a failure of ours.
func seccompProfile() (string, error) {
	const call = "prlimit64"
	profile := seccomp.DefaultProfile()
	for _, rule := range profile.Syscalls {
		rule.Names = slices.DeleteFunc(rule.Names, func(name string) bool { return name == call })
	}
	profile.Syscalls = append(profile.Syscalls, &seccomp.Syscall{LinuxSyscall: specs.LinuxSyscall{
		Names: []string{call}, Action: specs.ActAllow, Args: []specs.LinuxSeccompArg{{Index: 0, Op: specs.OpEqualTo, Value: 0}},
	}})
	text, err := json.Marshal(profile)
	return string(text), err
}
