package main

import (
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"

	"ork/checks/report"
)

// A runner obeys a line that starts with "::", and "##[" anywhere. It compares
// by the rules of a language, which pass over characters that have no width.
var (
	newCommand = regexp.MustCompile(`(?m)^[^!-~\n]*:`)
	oldCommand = regexp.MustCompile(`#[^ -~\n]*\[`)
)

// inertLog keeps a runner from taking what a candidate printed for a workflow
// command. Each write must be of whole lines.
type inertLog struct{ w io.Writer }

func (l inertLog) Write(p []byte) (int, error) {
	text := newCommand.ReplaceAllString(report.Plain(string(p)), "| $0")
	if _, err := io.WriteString(l.w, oldCommand.ReplaceAllString(text, "# [")); err != nil {
		return 0, err
	}
	return len(p), nil
}

// jobSummary keeps the end of the log for the run's page.
type jobSummary struct {
	credential string

	mu    sync.Mutex
	lines []string
}

func (s *jobSummary) Write(p []byte) (int, error) {
	const most = 30
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines = append(s.lines[max(0, len(s.lines)-most+1):], clip(strings.TrimSpace(string(p))))
	return len(p), nil
}

// clip keeps a summary far below GitHub's limit of 1 MiB.
func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), 2000)], "") }

func (s *jobSummary) write(file, ending string, failure error) error {
	if file == "" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	text := "### ork\n\n" + ending + " Verdicts are posted as " + s.credential + ".\n\n"
	if failure != nil {
		text += report.Block(clip(failure.Error()))
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text + report.Block(strings.Join(s.lines, "\n")))
	return errors.Join(err, f.Close())
}
