package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// release is set by the linker in a release build, and by nothing else.
var release string

// version is what `ork version --json` prints.
type version struct {
	Version string `json:"version"`
	// Commit is empty where Go recorded none, as outside a clone.
	Commit   string `json:"commit"`
	Modified bool   `json:"modified"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// addVersion gives root the command `version` and the flag --version.
func (c *call) addVersion(root *cobra.Command) {
	info, _ := debug.ReadBuildInfo()
	v := versionOf(release, cmp.Or(info, &debug.BuildInfo{}))
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print which ork this is",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return printResult(c, v, v.String()+"\n") },
	}
	c.addJSONFlag(cmd)
	root.AddCommand(cmd)
	root.Version = v.String()
	root.SetVersionTemplate("{{.Version}}\n")
	root.Flags().Bool("version", false, "print which ork this is") // cobra's own would take -v too
}

// versionOf prefers a release's name to the one that Go derives from a clone's tags.
func versionOf(release string, info *debug.BuildInfo) version {
	derived := strings.TrimSuffix(strings.TrimPrefix(info.Main.Version, "v"), "+dirty")
	v := version{
		Version: cmp.Or(release, strings.Trim(derived, "()"), "devel"),
		Go:      runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
	for _, s := range info.Settings {
		switch s.Key {
		case "vcs.revision":
			v.Commit = s.Value
		case "vcs.modified":
			v.Modified = s.Value == "true"
		}
	}
	return v
}

func (v version) String() string {
	source := fmt.Sprintf("commit %.12s", cmp.Or(v.Commit, "unknown"))
	if v.Modified {
		source += " with changes"
	}
	return fmt.Sprintf("ork %s (%s, %s, %s)", v.Version, source, v.Go, v.Platform)
}
