package main

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// These checks are cheap. .ci/release builds the release, and installs it.

func atTop(t *testing.T, name string) string { return string(must(os.ReadFile("../../" + name))(t)) }

func TestReleaseNamesWhatExists(t *testing.T) {
	text := atTop(t, ".goreleaser.yaml")
	sources := regexp.MustCompile(`(?m)(?:src: |main: |- )(deploy/[^\s,]+|\./\S+|[A-Z]+(?:\.md)?\b)`).FindAllStringSubmatch(text, -1)
	if len(sources) < 5 {
		t.Fatalf("this test can read only %q", sources)
	}
	for _, source := range sources {
		if _, err := os.Stat("../../" + source[1]); err != nil {
			t.Error(err)
		}
	}
	for _, entry := range must(os.ReadDir("../../deploy/systemd"))(t) {
		if !strings.Contains(text, "systemd/"+entry.Name()+", dst:") {
			t.Errorf("the package leaves out deploy/systemd/%s", entry.Name())
		}
	}
	// The linker says nothing of a variable that is not there.
	if !strings.Contains(text, "-X main.release=") || !strings.Contains(atTop(t, "cmd/ork/version.go"), "\nvar release string\n") {
		t.Error("the linker's -X and version.go name different variables")
	}
}

func TestReleaseIsCompiledAsTheTestsAre(t *testing.T) {
	var config struct{ Builds []struct{ GCFlags []string } }
	if err := yaml.Unmarshal([]byte(atTop(t, ".goreleaser.yaml")), &config); err != nil {
		t.Fatal(err)
	}
	flags := must(exec.Command("bash", "-c", `. ../../deploy/action/flags.sh && echo "$GOFLAGS"`).Output())(t)
	var want []string
	for _, flag := range regexp.MustCompile(`'-gcflags=([^']+)'`).FindAllSubmatch(flags, -1) {
		want = append(want, string(flag[1]))
	}
	if got := config.Builds[0].GCFlags; !slices.Equal(got, want) {
		t.Errorf("the release has the gcflags %q, and deploy/action/flags.sh %q", got, want)
	}
}

func TestReleaseIsTriedWithTheGoReleaserThatCutsIt(t *testing.T) {
	used := regexp.MustCompile(`version: v(\S+)`).FindAllStringSubmatch(atTop(t, ".github/workflows/release.yml"), -1)
	if len(used) == 0 {
		t.Fatal("the workflow names no version of GoReleaser")
	}
	for _, version := range used {
		if !strings.Contains(atTop(t, ".ci/release"), "\ngoreleaser="+version[1]+"\n") {
			t.Errorf("the workflow uses GoReleaser %s, and .ci/release another", version[1])
		}
	}
}
