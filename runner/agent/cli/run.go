package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"ork/runner/agent/shell"
	"ork/runner/agent/trajectory"
)

// Attempt is one run of a Program.
type Attempt struct {
	Program
	Model, Task string
	Reply       bool // words alone are wanted
	Dir         string
	Env         []string
	Log         *trajectory.Writer

	lastWord, lastFailure string
}

// Run returns the program's last word, which it may have even after an error.
func (a *Attempt) Run(ctx context.Context) (string, error) {
	provider, name, _ := strings.Cut(a.Model, "/")
	// Without an address, each of them would call its maker's.
	if address := strings.ToUpper(provider) + "_BASE_URL"; !slices.ContainsFunc(a.Env, func(v string) bool { return strings.HasPrefix(v, address+"=http") }) {
		return "", fmt.Errorf("%s must be the address of %s; in a box, the gateway sets it", address, a.Model)
	}
	if _, err := exec.LookPath(a.binary); err != nil {
		return "", fmt.Errorf("%s is not installed in the box, whose PATH has no `%s`; run `%s` on the runner, or in the goal's image", a.Name, a.binary, a.install)
	}
	scratch, err := os.MkdirTemp("", a.Name)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)

	stderr := &shell.Clipped{Size: 800}
	command := shell.Command{
		Script: a.script, Dir: a.Dir, Env: slices.Concat(a.Env, a.env, []string{"MODEL_NAME=" + name, "SCRATCH=" + scratch}),
		Stdin: strings.NewReader(a.Task), Stderr: stderr,
	}
	if a.Reply {
		command.Script += " " + a.replyFlags
	}
	exit, err := a.follow(ctx, command, filepath.Join(scratch, "events.json"))
	if err == nil && (exit != 0 || a.lastFailure != "") {
		err = fmt.Errorf("%s failed (exit code %d): %s", a.Name, exit, cmp.Or(shell.Clip(a.lastFailure, stderr.Size), stderr.String()))
	}
	return a.lastWord, err
}

// follow runs the command, and notes each of its events.
func (a *Attempt) follow(ctx context.Context, command shell.Command, file string) (exit int, err error) {
	if a.list != "" {
		exit, err = command.Run(ctx)
		text, _ := os.ReadFile(file) // there is none if it failed early
		for _, event := range gjson.GetBytes(text, a.list).Array() {
			a.note(gjson.Get(event.Raw, "@ugly").Raw)
		}
		return exit, err
	}
	printed, stdout := io.Pipe()
	command.Stdout = stdout
	go func() {
		exit, err = command.Run(ctx)
		stdout.Close()
	}()
	lines := bufio.NewScanner(printed)
	for lines.Buffer(nil, 16<<20); lines.Scan(); {
		a.note(lines.Text())
	}
	_, _ = io.Copy(io.Discard, printed) // what follows an overlong line, until the command has ended
	return exit, err
}

func (a *Attempt) note(event string) {
	a.Log.Add(trajectory.Event{Kind: trajectory.Program, Text: event})
	a.lastWord = cmp.Or(strings.TrimSpace(gjson.Get(event, a.said).Str), a.lastWord)
	a.lastFailure = cmp.Or(gjson.Get(event, a.failure).Str, a.lastFailure)
}
