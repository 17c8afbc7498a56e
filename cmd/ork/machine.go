package main

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/textfile"
	"ork/runner"
	"ork/runner/gpu"
)

// modelsHelp is for the commands that run jobs unattended.
const modelsHelp = `Where jobs run, these offer models:

  ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL, OPENAI_API_KEY, OPENAI_BASE_URL
  ORK_ALLOWED_MODELS    those that repositories may use, like anthropic/claude-haiku-* (default: all)
  ORK_MODEL_PRICES      dollars for a million tokens in and out, like openai/mine=0.5/2`

// machineFlags say how this machine runs trials.
type machineFlags struct {
	sandbox         string
	labels          []string
	dataSets, hosts []string
	grants          []string
	cacheSize       int64
	// getenv, if set, still has the providers' variables that were taken from the environment.
	getenv func(string) string
	gpus   gpu.Host // as in runner.Options
}

func (m *machineFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&m.sandbox, "sandbox", "", "bubblewrap, docker or none (default: docker for a goal with an image, else bubblewrap)")
	cmd.Flags().StringSliceVar(&m.labels, "label", nil, "a label that this machine has, for goals that ask for one")
	cmd.Flags().StringArrayVar(&m.dataSets, "data-set", nil, "offer a folder or file, as `NAME=PATH`, to goals that ask for it in runner.data")
	cmd.Flags().StringSliceVar(&m.hosts, "allow-host", nil, "offer `HOST[:PORT]` (default port 443) to goals that ask for it in runner.network")
	cmd.Flags().StringSliceVar(&m.grants, "grant", nil, "offer `NAME` to Harbor tasks whose goal asks for it: "+plan.GrantForms)
	m.cacheSize = runner.DefaultCacheSize
	cmd.Flags().Var((*sizeFlag)(&m.cacheSize), "cache-size", "how much of builds and cases to keep between jobs")
}

// open starts a runner that keeps its cache in dir and hides the folders hide.
func (m *machineFlags) open(dir string, hide ...string) (*runner.Runner, error) {
	if !slices.Contains([]string{"", "bubblewrap", "docker", "none"}, m.sandbox) {
		return nil, refuse("there is no sandbox %q; use bubblewrap, docker or none", m.sandbox)
	}
	data := map[string]string{}
	for _, set := range m.dataSets {
		name, path, _ := strings.Cut(set, "=")
		switch {
		case path == "":
			return nil, refuse("--data-set %s lacks a name or a path; write it like --data-set corpus=/srv/corpus", set)
		case data[name] != "":
			return nil, refuse("--data-set names %q twice; give each data set a name of its own", name)
		}
		data[name] = path
	}
	if m.getenv == nil {
		m.getenv = os.Getenv
	}
	r, err := runner.New(runner.Options{
		Dir: dir, Sandbox: m.sandbox, Labels: m.labels, Data: data, Hosts: m.hosts, Grants: m.grants, Hide: hide, CacheSize: m.cacheSize, Getenv: m.getenv, GPUs: m.gpus,
	})
	if _, mistake := errors.AsType[*runner.OfferError](err); mistake {
		return nil, refuse("%w", err)
	}
	return r, err
}

// sizeFlag is a number of bytes, written as in the config.
type sizeFlag int64

func (s *sizeFlag) Type() string   { return "size" }
func (s *sizeFlag) String() string { return strings.ReplaceAll(textfile.Size(int64(*s)), " ", "") }

func (s *sizeFlag) Set(text string) error {
	bytes, ok := config.ParseSize(text)
	if !ok || bytes == 0 {
		return errors.New("give a size above 0 with a unit, such as 20GiB")
	}
	*s = sizeFlag(bytes)
	return nil
}
