package runner

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"ork/recipes/plan"
)

// sharedName is what Docker takes as part of a network's or a volume's name.
var sharedName = regexp.MustCompile(`^[\w.-]{1,128}$`)

func checkContainer(b plan.Box) error {
	c := b.Container
	switch image := c.Image; {
	case b.Image != "" || b.Network || b.Socket != "":
		return errors.New("a container has an image and networks of its own, and no socket")
	case (image.Name == "") == (image.Context == "") || image.Name == "" && image.Dockerfile == "" || image.Time <= 0:
		return errors.New("its image needs a time limit, and either a name or a context with a Dockerfile")
	case c.Health != nil && len(c.Health.Command) > 0 && c.Health.Time <= 0:
		return errors.New("its health check has no time limit")
	}
	for _, grant := range c.Grants() {
		if parsed, ok := plan.ParseGrant(grant); !ok || parsed != grant {
			return fmt.Errorf("there is no grant %q", grant)
		}
	}
	for _, n := range c.Networks {
		if !sharedName.MatchString(n.Name) {
			return fmt.Errorf("%q cannot name a network", n.Name)
		}
	}
	for _, v := range c.Volumes {
		if v.Name != "" && !sharedName.MatchString(v.Name) {
			return fmt.Errorf("%q cannot name a volume", v.Name)
		}
	}
	return errors.Join(checkVariables(b.Env), checkLayers(c.Layers))
}

// checkVariables allows more names than a shell does, as Docker does.
func checkVariables(env map[string]string) (err error) {
	for name, value := range env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("%q cannot name a variable", name)
		}
		err = errors.Join(err, checkText("$"+name, value))
	}
	return err
}

func checkLayers(layers []plan.Layer) (err error) {
	for _, l := range layers {
		if err = errors.Join(err, checkPlace(l.At)); l.At == "/" && (l.Fresh || l.Shared) {
			return errors.New("a layer cannot replace the root")
		}
	}
	return err
}

func checkPlace(p string) error {
	if p != path.Clean(p) || strings.ContainsRune(p, 0) {
		return fmt.Errorf("%q is not a clean path", p)
	}
	return nil
}

// inContainer checks a step of a box that is a container.
func (c checker) inContainer(s plan.Step) error {
	if s.Action == plan.Open {
		if of := c.containers[s.Box].NetworkOf; c.opened[s.Box] || of != "" && !c.opened[of] {
			return fmt.Errorf("the box %q is open already, or the one whose network it shares is not", s.Box)
		}
		c.opened[s.Box] = true
		return nil
	}
	if !c.opened[s.Box] || s.Action == plan.Copy && (!c.opened[s.To] || s.To == s.Box) {
		return errors.New("it names a container that has not been opened")
	}
	switch s.Action {
	case plan.Ready:
		return c.box(s.Box, false)
	case plan.Exec:
		if s.Stdin+s.ReadPipe+s.WritePipe != "" || s.Strays != "" && s.Strays != plan.KillStrays && s.Strays != plan.KeepServers {
			return errors.New("a container's command has no standard input or pipes, and a known rule for strays")
		}
		return errors.Join(c.box(s.Box, false), checkText("the command", s.Command), checkVariables(s.Env))
	case plan.Put:
		return errors.Join(c.box(s.Box, false), checkLayers(s.Layers))
	case plan.Copy:
		return errors.Join(c.box(s.To, false), checkPlace(s.Path), checkLayers([]plan.Layer{{At: s.ToPath, Fresh: true}}))
	case plan.Collect:
		if s.Want != plan.Content {
			return fmt.Errorf("%q cannot be collected from a container", s.Want)
		}
		return checkPlace(s.Path)
	case plan.Stop:
		err := c.box(s.Box, false)
		c.stopped[s.Box] = true
		return err
	}
	return errors.New("a container takes no such action")
}

// forContainers reports whether a step has anything that another box would overlook.
func forContainers(s plan.Step) bool {
	return s.User != "" || s.Dir != "" || s.Strays != "" || s.Patience != 0 || s.Most != 0 || s.Time != 0 || len(s.Env)+len(s.Layers)+len(s.Only)+len(s.Except) > 0
}
