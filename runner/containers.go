package runner

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"time"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/sandbox/archive"
	"ork/runner/workspace"
)

// prepared is an image's id, or why there is none.
type prepared struct {
	id     string
	result plan.StepResult
}

// containers returns what makes them.
func (r *Runner) containers(ctx context.Context) (sandbox.Containers, error) {
	if r.opts.Sandbox == "none" || r.opts.Sandbox == "bubblewrap" {
		return nil, fmt.Errorf("%w: the goal's tasks run in Docker; leave out --sandbox %s", ErrNoRunner, r.opts.Sandbox)
	}
	return r.dockerContainers(ctx)
}

// serving describes the sandbox for some needs. Containers' images are the cases' own,
// so they are no part of that.
func (r *Runner) serving(ctx context.Context, needs Needs) (sandbox.Info, error) {
	if needs.Containers {
		if _, err := r.containers(ctx); err != nil || needs.Image == "" {
			return sandbox.Info{Name: "docker", Accounting: sandbox.Cgroup, Pins: true}, err
		}
	}
	s, err := r.sandbox(ctx, needs.Image)
	if err != nil {
		return sandbox.Info{}, err
	}
	return s.Info(), nil
}

func parseGrants(given []string) ([]string, error) {
	var grants []string
	for _, text := range given {
		grant, ok := plan.ParseGrant(text)
		if !ok {
			return nil, fmt.Errorf("%q cannot be granted; use %s", text, plan.GrantForms)
		}
		grants = append(grants, grant)
	}
	return plan.Implied(grants), nil
}

// prepareImages makes the images of the job's containers. One that fails does so once,
// and so for both sides alike, and leaves the other cases to be run.
func (e *execution) prepareImages(ctx context.Context, job Job) error {
	e.images = map[string]prepared{}
	for p := range job.Plans() {
		for _, b := range p.Boxes {
			if b.Container == nil {
				continue
			}
			image, began := b.Container.Image, time.Now()
			if _, done := e.images[image.Key()]; done {
				continue
			}
			id, result, err := e.docks.Prepare(ctx, image, e.tar(ctx, image.Context))
			if err != nil {
				return fmt.Errorf("preparing an image: %w", err)
			}
			e.images[image.Key()] = prepared{id, result}
			e.say("image %d: %s in %s", len(e.images), ending(result), round(time.Since(began)))
		}
	}
	return nil
}

// inContainer takes a step in a box that is a container.
func (t *trial) inContainer(ctx context.Context, step plan.Step) (result plan.StepResult, err error) {
	c, limit := t.containers[step.Box], t.spec(step.Box).Limits.Disk
	switch step.Action {
	case plan.Open:
		result, err = t.open(ctx, t.spec(step.Box))
	case plan.Ready:
		result, err = c.Ready(ctx)
	case plan.Exec:
		result, err = c.Exec(ctx, step)
		t.bill(step.Box, step.Name, &result)
	case plan.Put:
		err = t.lay(ctx, c, step.Dir, step.Layers)
	case plan.Copy:
		err = c.Read(ctx, within(c, step.Dir, step.Path), func(r io.Reader) error {
			to := t.containers[step.To]
			step.ToPath = within(to, step.Dir, step.ToPath)
			return to.Write(ctx, func(w *tar.Writer) error { return archive.Move(w, r, step, limit) })
		})
	case plan.Collect:
		err = c.Read(ctx, within(c, step.Dir, step.Path), func(r io.Reader) (err error) {
			result.Files, err = archive.Collect(r, step, limit)
			return err
		})
	case plan.Stop:
		err = c.Stop()
	}
	if err != nil {
		result = plan.StepResult{}
		result.Refused, err = refusal(err)
	}
	return result, err
}

// within makes a path absolute, as a command of the step would read it.
func within(c sandbox.Container, dir, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(cmp.Or(dir, c.Dir()), name)
}

func (t *trial) open(ctx context.Context, b plan.Box) (plan.StepResult, error) {
	image := t.images[b.Container.Image.Key()]
	if !image.result.OK() {
		return image.result, nil
	}
	spec, err := t.equip(ctx, b)
	if err != nil {
		return plan.StepResult{}, err
	}
	if t.yard == nil {
		t.yard = t.docks.NewYard()
	}
	c, err := t.yard.Create(ctx, b.Name, image.id, b.Container, spec)
	if err != nil {
		return plan.StepResult{}, err
	}
	t.containers[b.Name] = c
	if err := t.lay(ctx, c, "", b.Container.Layers); err != nil {
		return plan.StepResult{}, err
	}
	return plan.StepResult{}, c.Start(ctx)
}

func (t *trial) lay(ctx context.Context, c sandbox.Container, dir string, layers []plan.Layer) error {
	if len(layers) == 0 {
		return nil
	}
	return c.Write(ctx, func(w *tar.Writer) (err error) {
		for _, l := range layers {
			var files workspace.Tar
			if l.At = within(c, dir, l.At); l.Tree != "" {
				files = t.tar(ctx, l.Tree)
			}
			err = errors.Join(err, archive.Lay(w, l, files))
		}
		return err
	})
}

// aliases lists the names by which the plan's containers reach each other.
func (t *trial) aliases() []string {
	var names []string
	for _, b := range t.plan.Boxes {
		if b.Container != nil {
			for _, n := range b.Container.Networks {
				names = append(names, n.Aliases...)
			}
		}
	}
	return names
}
