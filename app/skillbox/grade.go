package skillbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"ork/recipes/skills/assert"
)

// Grade holds the answer in a file to the assertions of the case in a folder. As a
// verifier does, it prints the score last: 1 if all hold, and otherwise 0, below a
// line for each that does not. What commands print goes to log.
func Grade(ctx context.Context, caseDir, answerFile string, out, log io.Writer) error {
	list, err := assertions(caseDir)
	if err != nil {
		return err
	}
	answer, err := os.ReadFile(answerFile)
	if err != nil {
		return err
	}
	failures, err := list.Failures(string(answer), func(command string) (bool, error) { return passes(ctx, command, answer, log) })
	if err != nil {
		return err
	}
	score := "1"
	if len(failures) > 0 {
		score = "0"
	}
	const most = 8 // so that all fit in the tail that a runner keeps
	if n := len(failures) - most; n > 0 {
		failures = append(failures[:most], fmt.Sprintf("and %d more", n))
	}
	_, err = fmt.Fprintln(out, strings.Join(append(failures, score), "\n"))
	return err
}

func assertions(caseDir string) (assert.List, error) {
	data, err := os.ReadFile(filepath.Join(caseDir, assert.File))
	if err != nil {
		return nil, err
	}
	return assert.Decode(data)
}

// passes runs a command with the answer on its standard input.
func passes(ctx context.Context, command string, answer []byte, log io.Writer) (bool, error) {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(answer), log, log, time.Second
	err := cmd.Run()
	const cannotRun, notFound = 126, 127
	switch exit, ended := errors.AsType[*exec.ExitError](err); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return true, nil
	case !ended:
		return false, err
	case exit.ExitCode() == cannotRun || exit.ExitCode() == notFound: // no fault of the answer's
		return false, fmt.Errorf("the shell could not run it (%w)", err)
	}
	return false, nil
}
