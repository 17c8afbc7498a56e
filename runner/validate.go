package runner

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/sandbox/host"
)

// maxArgument is under what Linux allows for one argument or variable.
const maxArgument = 120 << 10

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// validate finds what is wrong with a job before any of it runs, so that a
// recipe's mistake is never taken for a candidate's.
func (j Job) validate() error {
	switch {
	case j.Version != Version:
		return fmt.Errorf("it has version %d, and this runner reads version %d", j.Version, Version)
	case j.Attempt != nil && len(j.Pairs) > 0:
		return errors.New("it has both pairs and an attempt")
	case !(j.USD > 0) && len(j.needs().Providers) > 0:
		return errors.New("it names models, but has no dollars to spend on them")
	}
	builds := map[string]bool{"": true}
	for _, b := range j.Builds {
		if !builds[b.Parent] {
			return fmt.Errorf("the build %s does not follow its parent", b.Key())
		}
		if b.Command != "" {
			if err := errors.Join(checkLimits(b.Limits), checkText("the command", b.Command)); err != nil {
				return fmt.Errorf("the build %s: %w", b.Key(), err)
			}
		}
		builds[b.Key()] = true
	}
	for p := range j.Plans() {
		if err := checkPlan(p, builds); err != nil {
			return err
		}
	}
	return nil
}

func checkLimits(l plan.Limits) error {
	if l.Time <= 0 || l.CPUs <= 0 || l.Memory <= 0 || l.Processes <= 0 || l.Disk <= 0 || l.Output <= 0 {
		return fmt.Errorf("not every limit is set: %+v", l)
	}
	return nil
}

func checkText(what, text string) error {
	if len(text) > maxArgument || strings.ContainsRune(text, 0) {
		return fmt.Errorf("%s is over %d bytes or holds a NUL", what, maxArgument)
	}
	return nil
}

func checkPath(p string) error {
	if p != path.Clean(p) || !path.IsAbs(p) || !host.Within(p, sandbox.BoxDir, "/ork", "/tmp") || strings.ContainsRune(p, 0) {
		return fmt.Errorf("%q is not a clean path in /box, /ork or /tmp", p)
	}
	return nil
}

func checkBox(b plan.Box, builds map[string]bool) error {
	err := checkLimits(b.Limits)
	if !builds[b.Build] {
		return fmt.Errorf("the job lacks its build %s", b.Build)
	}
	if b.GPUs < 0 {
		return fmt.Errorf("it asks for %d GPUs", b.GPUs)
	}
	if b.Network && len(b.Hosts) > 0 {
		return errors.New("it has both the whole network and a list of hosts")
	}
	if len(b.Models) > 0 && !(b.USD > 0) {
		return errors.New("it names models, but has no cap in dollars")
	}
	taken := []string{plan.OutputDir, plan.DataDir, plan.OrkPath, path.Dir(plan.SocketPath)}
	for _, m := range b.Mounts {
		overlaps := slices.ContainsFunc(taken, func(at string) bool { return host.Within(m.At, at) || host.Within(at, m.At) })
		if checkPath(m.At) != nil || !host.Within(m.At, "/ork") || overlaps {
			return fmt.Errorf("%q is not a free folder under /ork to mount on", m.At)
		}
		if !builds[m.Build] {
			return fmt.Errorf("the job lacks the build %s to mount", m.Build)
		}
		taken = append(taken, m.At)
	}
	if b.Container != nil {
		return errors.Join(err, checkContainer(b))
	}
	for name, value := range b.Env {
		if !variableName.MatchString(name) {
			return fmt.Errorf("%q cannot name a variable", name)
		}
		err = errors.Join(err, checkText("$"+name, value))
	}
	return err
}

// checker follows a plan's steps without taking them.
type checker struct {
	stopped    map[string]bool      // by box
	steps      map[string]plan.Step // by name
	waited     map[string]bool
	pipes      map[string][2]int          // readers and writers
	containers map[string]*plan.Container // by box
	opened     map[string]bool            // of those
}

func checkPlan(p *plan.Plan, builds map[string]bool) error {
	c := checker{map[string]bool{}, map[string]plan.Step{}, map[string]bool{}, map[string][2]int{}, map[string]*plan.Container{}, map[string]bool{}}
	for _, b := range p.Boxes {
		if _, twice := c.stopped[b.Name]; twice {
			return fmt.Errorf("two boxes are named %q", b.Name)
		}
		if err := checkBox(b, builds); err != nil {
			return fmt.Errorf("the box %q: %w", b.Name, err)
		}
		c.stopped[b.Name], c.containers[b.Name] = false, b.Container
	}
	for i, s := range p.Steps {
		if err := c.step(s); err != nil {
			return fmt.Errorf("step %d (%s): %w", i+1, s.Action, err)
		}
		if _, twice := c.steps[s.Name]; twice && s.Name != "" {
			return fmt.Errorf("two steps are named %q", s.Name)
		}
		c.steps[s.Name] = s
	}
	for name, ends := range c.pipes {
		if name != "" && ends != [2]int{1, 1} {
			return fmt.Errorf("the pipe %q needs one reader and one writer", name)
		}
	}
	return checkSockets(p)
}

func (c checker) box(name string, wantStopped bool) error {
	switch stopped, known := c.stopped[name]; {
	case !known:
		return fmt.Errorf("there is no box %q", name)
	case stopped && !wantStopped:
		return fmt.Errorf("the box %q has been stopped", name)
	case !stopped && wantStopped:
		return fmt.Errorf("the box %q must be stopped first", name)
	}
	return nil
}

func (c checker) step(s plan.Step) error {
	if c.containers[s.Box] != nil {
		return c.inContainer(s)
	}
	if forContainers(s) || c.containers[s.To] != nil {
		return errors.New("it is for a container, and its box is none")
	}
	switch s.Action {
	case plan.Exec, plan.Start:
		return c.command(s)
	case plan.Wait:
		if s.Of == "" || c.steps[s.Of].Action != plan.Start || c.waited[s.Of] {
			return fmt.Errorf("no step %q has been started and not waited for", s.Of)
		}
		c.waited[s.Of] = true
		return nil
	case plan.Stop:
		err := c.box(s.Box, false)
		c.stopped[s.Box] = true
		return err
	case plan.Copy:
		return errors.Join(c.box(s.To, false), checkPath(s.ToPath), c.source(s))
	case plan.Collect:
		switch s.Want {
		case plan.Changes:
			return c.box(s.Box, true)
		case plan.Sum, plan.Content:
			return errors.Join(c.box(s.Box, true), checkPath(s.Path))
		}
		return fmt.Errorf("%q cannot be collected", s.Want)
	}
	return errors.New("there is no such action")
}

func (c checker) command(s plan.Step) error {
	for end, name := range []string{s.ReadPipe, s.WritePipe} {
		ends := c.pipes[name]
		ends[end]++
		c.pipes[name] = ends
	}
	err := errors.Join(c.box(s.Box, false), checkText("the command", s.Command))
	switch {
	case s.Stdin == "":
		return err
	case s.ReadPipe != "":
		return errors.New("it has both a file and a pipe for standard input")
	}
	return errors.Join(err, checkPath(s.Stdin))
}

func (c checker) source(s plan.Step) error {
	if s.Of == "" {
		return errors.Join(c.box(s.Box, true), checkPath(s.Path))
	}
	of := c.steps[s.Of]
	ended := of.Action == plan.Exec || of.Action == plan.Start && (c.waited[s.Of] || c.stopped[of.Box])
	if !ended || of.WritePipe != "" {
		return fmt.Errorf("no command %q has ended with output to copy", s.Of)
	}
	return nil
}
