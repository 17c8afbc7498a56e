package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"ork/checks/report"
)

func (c *call) addJSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.json, "json", false, "print one JSON object")
}

func printJSON[T any](w io.Writer, value T) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(value)
}

// printResult prints what a command has found: value with --json, and otherwise text.
func printResult[T any](c *call, value T, text string) error {
	if c.json {
		return printJSON(c.stdout, value)
	}
	_, err := io.WriteString(c.stdout, text)
	return err
}

// progress shows work that is under way: on a terminal as one line that
// changes, and in a log as a line now and then.
type progress struct {
	w        io.Writer
	terminal bool
	showing  bool
	shown    time.Time
	said     map[string]bool
}

func newProgress(w io.Writer) *progress {
	p := &progress{w: w, said: map[string]bool{}}
	if f, ok := w.(*os.File); ok {
		info, err := f.Stat()
		p.terminal = err == nil && info.Mode()&os.ModeCharDevice != 0 && os.Getenv("TERM") != "dumb"
	}
	return p
}

func (p *progress) show(line string) {
	const width, every = 79, 5 * time.Second
	switch {
	case p.terminal:
		fmt.Fprintf(p.w, "\r\x1b[K%.*s", width, line)
		p.showing = true
	case time.Since(p.shown) >= every:
		fmt.Fprintln(p.w, line)
		p.shown = time.Now()
	}
}

// review shows the goal that is being measured, after any warning about it.
func (p *progress) review(r report.Review) {
	for _, g := range r.Goals {
		if !g.Running {
			continue
		}
		for _, note := range g.Notes {
			p.say(g.Name + ": " + note)
		}
		p.show(g.Progress())
		return
	}
	if r.Critic != nil && r.Critic.Running {
		p.show(r.Critic.Headline)
	}
}

// say prints a line that stays, once.
func (p *progress) say(line string) {
	if !p.said[line] {
		p.said[line] = true
		p.clear()
		fmt.Fprintln(p.w, line)
	}
}

// clear makes way for other output.
func (p *progress) clear() {
	if p.showing {
		fmt.Fprint(p.w, "\r\x1b[K")
	}
	p.showing, p.shown = false, time.Time{}
}
