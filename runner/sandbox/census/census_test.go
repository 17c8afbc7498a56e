//go:build linux

package census

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestAContainerMustHaveAPIDNamespaceOfItsOwn(t *testing.T) {
	for ids, own := range map[string]bool{"700 1": true, "700 30 1": true, "700": false, "1": false, "700 12": false, "700 1 12": false} {
		if ownsNamespace(strings.Fields(ids)) != own {
			t.Errorf("a first process with the ids %s: want %t", ids, own)
		}
	}
	if _, err := Open(os.Getpid(), "/"); !errors.Is(err, errShared) {
		t.Errorf("for a process of our own namespace: got %v", err)
	}
}

func TestACommandsFamilyIsKnownAfterItsDeath(t *testing.T) {
	const first, command = 1, 20
	others := Processes{
		first: {inside: "first", session: first, first: true},
		10:    {inside: "an earlier server", parent: first, session: 9},
		21:    {inside: "a server that it let go", parent: first, session: command},
		22:    {inside: "its daemon", parent: first, session: 22},
		25:    {inside: "a server that its child let go", parent: first, session: 24},
	}
	with := func(more Processes) Processes {
		maps.Copy(more, others)
		return more
	}
	running := with(Processes{
		command: {inside: "command", session: command},
		23:      {inside: "child", parent: command, session: command},
		24:      {inside: "child with a session", parent: command, session: 24},
	})
	killed := with(Processes{
		23: {inside: "child", parent: first, session: command},
		24: {inside: "child with a session", parent: first, session: 24},
		30: {inside: "late child", parent: first, session: command},
		31: {inside: "the first's new child", parent: first, session: first},
		32: {inside: "the earlier server's orphan", parent: first, session: 9},
		33: {inside: "a server's new worker", parent: 21, session: command},
	})
	apart := running.Apart(command)
	for want, all := range map[string]Processes{"child, child with a session, command": running, "child, child with a session, late child": killed, "": others} {
		if got := strings.Join(slices.Sorted(slices.Values(all.Since(apart))), ", "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
