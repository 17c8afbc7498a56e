package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ork/runner/model/modeltest"
)

// newcomer follows a guide in one shell, which starts in an empty folder. It has ork, a
// name for git, and no key to any model.
type newcomer struct {
	t *testing.T
	// byHand has what the guide asks for in prose. Each returns what the newcomer then sees.
	byHand map[string]func() string

	keys   io.Writer
	codes  *bufio.Reader
	screen string // the file that commands print to
	seen   string // since the last block began
}

func arrive(t *testing.T) *newcomer {
	home := removable(t)
	plant(t, filepath.Join(home, ".gitconfig"), "[user]\nname = test\nemail = test@example.com\n[gc]\nauto = 0\n")
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Minute)
	shell := exec.CommandContext(ctx, "bash")
	shell.Dir, shell.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GORACE=" + os.Getenv("GORACE")}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	n := &newcomer{t: t, byHand: map[string]func() string{}, screen: filepath.Join(home, "screen")}
	n.keys, n.codes = must(shell.StdinPipe())(t), bufio.NewReader(must(shell.StdoutPipe())(t))
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		_ = shell.Wait() // it was killed
	})
	return n
}

// enter returns a command's exit code and all that it printed.
func (n *newcomer) enter(command string) (code int, printed string) {
	n.t.Helper()
	// One left in the background keeps the old file, and so prints into no later command's.
	_ = os.Remove(n.screen)
	fmt.Fprintf(n.keys, "{ :; %s\n} </dev/null >%s 2>&1; echo $?\n", command, n.screen)
	if _, err := fmt.Fscanln(n.codes, &code); err != nil {
		n.t.Fatalf("the shell ended at %q: %v", command, err)
	}
	return code, string(must(os.ReadFile(n.screen))(n.t))
}

func (n *newcomer) export(variables ...string) {
	for _, v := range variables {
		n.enter("export '" + v + "'")
	}
}

// withModel gives the newcomer a key only when the guide asks for one, so the steps before
// that are shown to need none. ork's own prices apply.
func (n *newcomer) withModel(script func(modeltest.Request) modeltest.Reply) {
	n.byHand["set the key"] = func() string {
		server := modeltest.New(n.t, script)
		n.export("ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY="+server.Key)
		return ""
	}
}

func (n *newcomer) follow(guide string, steps []guideStep) {
	for _, step := range steps {
		if err := n.take(step); err != nil {
			n.t.Fatalf("%s:%d: %v", guide, step.line, err)
		}
	}
}

func (n *newcomer) take(step guideStep) error {
	switch step.kind {
	case stepRun:
		if step.first {
			n.seen = ""
		}
		began := time.Now()
		code, printed := n.enter(step.text)
		n.seen += printed
		n.t.Logf("$ %s (%.1f s)\n%s", step.text, time.Since(began).Seconds(), printed)
		if code != step.code {
			return fmt.Errorf("it exited with %d, not %d", code, step.code)
		}
	case stepQuote:
		if missing := unquoted(step.text, n.seen); missing != "" {
			return fmt.Errorf("this was not printed: %s", missing)
		}
	case stepWrite, stepAppend:
		return n.write(step)
	case stepByHand:
		act, known := n.byHand[step.text]
		if !known {
			return fmt.Errorf("the test does not know how to %s", step.text)
		}
		n.seen = act()
		n.t.Logf("%s\n%s", step.text, n.seen)
	case stepNotRun:
		if said, err := exec.Command("bash", "-n", "-c", step.text).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, said)
		}
	}
	return nil
}

// write makes no folder, as an editor would not.
func (n *newcomer) write(step guideStep) error {
	_, dir := n.enter("pwd")
	path, content := filepath.Join(strings.TrimSpace(dir), step.path), step.text
	if step.kind == stepAppend {
		old, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		content = string(old) + content
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
