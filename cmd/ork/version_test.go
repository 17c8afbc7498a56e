package main

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestVersionOfEachKindOfBuild(t *testing.T) {
	built := func(version, modified string) *debug.BuildInfo {
		return &debug.BuildInfo{Main: debug.Module{Version: version}, Settings: []debug.BuildSetting{
			{Key: "vcs.revision", Value: "0123456789abcdef0123"}, {Key: "vcs.modified", Value: modified},
		}}
	}
	for _, c := range []struct {
		release string
		info    *debug.BuildInfo
		want    string
	}{
		{"2.0.0", built("v0.0.0-20260102030405-0123456789ab", "false"), "ork 2.0.0 (commit 0123456789ab, go"},
		{"", built("v1.4.0", "false"), "ork 1.4.0 (commit 0123456789ab, go"},
		{"", built("v1.4.1-0.20260102030405-0123456789ab+dirty", "true"), "ork 1.4.1-0.20260102030405-0123456789ab (commit 0123456789ab with changes, go"},
		{"", &debug.BuildInfo{Main: debug.Module{Version: "(devel)"}}, "ork devel (commit unknown, go"},
		{"", &debug.BuildInfo{}, "ork devel (commit unknown, go"},
	} {
		if got := versionOf(c.release, c.info).String(); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q...", got, c.want)
		}
	}
}
