package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"
)

var writeSeccomp = flag.Bool("write-seccomp", false, "rewrite deploy/compose/seccomp.json")

// A profile cannot extend Docker's, so the file is a copy that has to keep up.
func TestComposeSeccompProfileIsDockersAndBubblewraps(t *testing.T) {
	const file = "../../deploy/compose/seccomp.json"
	profile := seccomp.DefaultProfile()
	rules := []string{string(must(json.Marshal(seccomp.Syscall{
		LinuxSyscall: specs.LinuxSyscall{Names: []string{"clone", "mount", "pivot_root", "sethostname", "umount2", "unshare"}, Action: specs.ActAllow},
		Comment:      "For bubblewrap. The rest is generated from github.com/moby/profiles/seccomp (Apache-2.0).",
	}))(t))}
	for _, rule := range profile.Syscalls {
		needsCapability := rule.Includes != nil && len(rule.Includes.Caps) > 0
		if !needsCapability && rule.Names[0] != "clone" { // Docker's rules for clone only forbid namespaces
			rules = append(rules, string(must(json.Marshal(rule))(t)))
		}
	}
	want := fmt.Sprintf("{\"defaultAction\": %q, \"defaultErrnoRet\": %d,\n\"archMap\": %s,\n\"syscalls\": [\n%s\n]}\n",
		profile.DefaultAction, *profile.DefaultErrnoRet, must(json.Marshal(profile.ArchMap))(t), strings.Join(rules, ",\n"))
	if *writeSeccomp {
		plant(t, file, want)
	}
	if string(must(os.ReadFile(file))(t)) != want {
		t.Errorf("%s is out of date: run go test ./cmd/ork -run Seccomp -write-seccomp", file)
	}
}
