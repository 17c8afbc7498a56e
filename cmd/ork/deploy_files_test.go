package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// These checks are cheap. .ci/deploy starts the same files for real.

// deployFiles are those that call ork, without their comments.
func deployFiles(t *testing.T) map[string]string {
	comment := regexp.MustCompile(`(?m)(^| )#.*`)
	files := map[string]string{}
	for _, name := range []string{
		"Dockerfile", "compose/compose.yml", "action/runner/action.yml", "systemd/ork.service", "systemd/ork-runner.service",
		"kubernetes/app.yml", "kubernetes/runner.yml", "kubernetes/runner-gpu.yml",
	} {
		files[name] = comment.ReplaceAllString(string(must(os.ReadFile("../../deploy/"+name))(t)), "")
	}
	return files
}

// helpAfter has ork parse a command line, and then do nothing but give its help.
func helpAfter(t *testing.T, args ...string) (text string, ok bool) {
	var out strings.Builder
	code := (&call{stdout: &out, stderr: &out}).run(t.Context(), append(args, "--help"))
	return out.String(), code == exitPassed
}

func TestDeployFilesPassFlagsThatExist(t *testing.T) {
	commandLine := regexp.MustCompile(`\b(serve|runner)[", ]+--.*(\n +--.*)*`)
	for name, text := range deployFiles(t) {
		lines := commandLine.FindAllString(text, -1)
		if len(lines) == 0 {
			t.Errorf("%s has no command line that this test can read", name)
		}
		for _, line := range lines {
			args := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\",] \n", r) })
			if out, ok := helpAfter(t, args...); !ok {
				t.Errorf("%s: %s", name, out)
			}
		}
	}
}

func TestDeployFilesSetVariablesThatExist(t *testing.T) {
	variable := regexp.MustCompile(`\bORK_\w+`)
	help, _ := helpAfter(t, "serve")
	known := append(variable.FindAllString(help, -1), "ORK_SERVER", "ORK_RUNNER_FLAGS") // those two are the unit's own
	for name, text := range deployFiles(t) {
		for _, used := range variable.FindAllString(text, -1) {
			if !slices.Contains(known, used) {
				t.Errorf("%s uses %s, which `ork serve --help` does not name", name, used)
			}
		}
	}
}

func TestIngressKeepsMetricsInside(t *testing.T) {
	var ingress struct {
		Spec struct {
			Rules []struct {
				HTTP struct{ Paths []struct{ Path string } }
			}
		}
	}
	readYAML(t, "kubernetes/ingress.yml", &ingress)
	var paths []string
	for _, rule := range ingress.Spec.Rules {
		for _, p := range rule.HTTP.Paths {
			paths = append(paths, p.Path)
		}
	}
	if want := []string{"/webhook", "/ui", "/runner"}; !slices.Equal(paths, want) {
		t.Errorf("the Ingress exposes %q, want %q", paths, want)
	}
}
