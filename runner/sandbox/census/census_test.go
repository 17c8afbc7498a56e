//go:build linux

package census

import (
	"errors"
	"os"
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
