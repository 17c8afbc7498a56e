package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"ork/recipes/plan"
	"ork/runner/sandbox"
	"ork/runner/workspace"
)

// trial is one plan being carried out.
type trial struct {
	*execution
	plan    plan.Plan
	left    []plan.Step
	cpus    []int
	outcome plan.Outcome

	boxes   map[string]sandbox.Box
	started []started
	printed map[string]*os.File // by step, where a Copy will want it
	pipes   map[string]*pipe
	ends    map[string]*end // of sockets, by box

	yard       sandbox.Yard // nil until a container opens
	containers map[string]sandbox.Container

	gateways map[string]*metered // by box
	usd      float64             // that its boxes have spent
	void     error               // why models could not serve it
}

// started is a command whose result has not been taken.
type started struct {
	step plan.Step
	done <-chan sandbox.Exit
}

// pipe holds the ends that no step has taken yet.
type pipe struct{ read, write *os.File }

func (e *execution) newTrial(p plan.Plan, cpus []int) *trial {
	return &trial{
		execution: e, plan: p, left: p.Steps, cpus: cpus, outcome: plan.Outcome{}, containers: map[string]sandbox.Container{},
		boxes: map[string]sandbox.Box{}, printed: map[string]*os.File{}, pipes: map[string]*pipe{}, gateways: map[string]*metered{},
		ends: map[string]*end{},
	}
}

// run carries the plan out. An error is never the doing of the code in it.
func (t *trial) run(ctx context.Context) error { return errors.Join(t.finish(ctx), t.close()) }

// prepare opens the box of the first step ahead of time.
func (t *trial) prepare(ctx context.Context) (err error) {
	if len(t.left) > 0 && t.left[0].Action != plan.Open {
		_, err = t.box(ctx, t.left[0].Box)
	}
	return err
}

// advance takes steps up to the next Stop that leaves nothing running.
func (t *trial) advance(ctx context.Context) error {
	for len(t.left) > 0 {
		step := t.left[0]
		t.left = t.left[1:]
		goOn, err := t.take(ctx, step)
		if err != nil || goOn && step.Action == plan.Stop && len(t.started) == 0 {
			return err
		}
		if !goOn {
			t.left = nil
		}
	}
	return t.stopAll()
}

func (t *trial) finish(ctx context.Context) (err error) {
	for err == nil && len(t.left) > 0 {
		err = t.advance(ctx)
	}
	return err
}

func (t *trial) stopAll() (err error) {
	for name := range t.boxes {
		err = errors.Join(err, t.stop(name))
	}
	return err
}

func (t *trial) close() error {
	err := t.stopAll()
	for _, box := range t.boxes {
		err = errors.Join(err, box.Close())
	}
	if t.yard != nil {
		err = errors.Join(err, t.yard.Close())
	}
	for _, f := range t.printed {
		f.Close()
	}
	for _, p := range t.pipes {
		p.read.Close()
		p.write.Close()
	}
	return errors.Join(err, t.closeSockets(), t.closeBooks())
}

// take takes one step, and reports whether the plan goes on.
func (t *trial) take(ctx context.Context, step plan.Step) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	if step.Action == plan.Open || t.containers[step.Box] != nil {
		result, err := t.inContainer(ctx, step)
		return t.record(step, result), err
	}
	var result plan.StepResult
	var err error
	switch step.Action {
	case plan.Start:
		return true, t.start(ctx, step)
	case plan.Stop:
		err = t.stop(step.Box)
	case plan.Exec:
		if err = t.start(ctx, step); err == nil {
			result, err = t.wait(ctx, len(t.started)-1)
		}
	case plan.Wait:
		result = t.outcome[step.Of] // where its box has stopped
		if i := slices.IndexFunc(t.started, func(s started) bool { return s.step.Name == step.Of }); i >= 0 {
			step.MayFail = step.MayFail || t.started[i].step.MayFail
			result, err = t.wait(ctx, i)
		}
	case plan.Copy:
		result.Refused, err = refusal(t.copy(ctx, step))
	case plan.Collect:
		if result, err = t.collect(ctx, step); err != nil {
			result = plan.StepResult{}
			result.Refused, err = refusal(err)
		}
	}
	return t.record(step, result), err
}

// record keeps a step's result, and reports whether the plan goes on.
func (t *trial) record(step plan.Step, result plan.StepResult) bool {
	if step.Name != "" {
		t.outcome[step.Name] = result
	}
	return result.OK() || step.MayFail && result.Refused == ""
}

func (t *trial) spec(box string) plan.Box {
	return t.plan.Boxes[slices.IndexFunc(t.plan.Boxes, func(b plan.Box) bool { return b.Name == box })]
}

// box returns a box, which it opens on first use.
func (t *trial) box(ctx context.Context, name string) (sandbox.Box, error) {
	if box := t.boxes[name]; box != nil {
		return box, nil
	}
	b := t.spec(name)
	spec, err := t.equip(ctx, b)
	if err != nil {
		return nil, err
	}
	box, err := t.sandboxes[b.Image].Open(ctx, spec)
	if err != nil {
		return nil, fmt.Errorf("opening the box %q: %w", name, ours(err))
	}
	t.boxes[name] = box
	return box, nil
}

// equip gathers what a box is to be given.
func (t *trial) equip(ctx context.Context, b plan.Box) (sandbox.Spec, error) {
	spec := sandbox.Spec{Base: t.builds[b.Build].folder, Env: map[string]string{}, Limits: b.Limits, Network: b.Network, GPUs: t.boxGPUs(ctx, b.GPUs)}
	maps.Copy(spec.Env, b.Env)
	t.showData(&spec, b.Data)
	reachHosts(&spec, b.Hosts, t.aliases())
	t.reachModels(ctx, &spec, b)
	if err := t.showSocket(&spec, b); err != nil {
		return spec, err
	}
	if b.Ork {
		program, err := t.program()
		if err != nil {
			return spec, fmt.Errorf("copying ork's own program for the box %q: %w", b.Name, err)
		}
		spec.Mounts = append(spec.Mounts, sandbox.Mount{At: plan.OrkPath, Folder: program, Large: true})
	}
	spec.CPUs = t.cpus[max(0, len(t.cpus)-b.Limits.CPUs):]
	for _, m := range b.Mounts {
		if m.Build != "" {
			spec.Mounts = append(spec.Mounts, sandbox.Mount{At: m.At, Folder: t.builds[m.Build].folder, Large: true})
			continue
		}
		folder, err := t.mount(ctx, m.Tree)
		if err != nil {
			return spec, err
		}
		spec.Mounts = append(spec.Mounts, sandbox.Mount{At: m.At, Folder: folder})
	}
	return spec, nil
}

func (t *trial) start(ctx context.Context, step plan.Step) error {
	box, err := t.box(ctx, step.Box)
	if err != nil {
		return err
	}
	c := sandbox.Command{Script: step.Command, Stdin: step.Stdin, Background: step.Action == plan.Start}
	if slices.ContainsFunc(t.plan.Steps, func(s plan.Step) bool { return s.Action == plan.Copy && s.Of != "" && s.Of == step.Name }) {
		if c.Stdout, err = os.CreateTemp(t.session.dir, "stdout"); err != nil {
			return err
		}
		t.printed[step.Name] = c.Stdout
		if err := os.Remove(c.Stdout.Name()); err != nil {
			return err
		}
	}
	for _, name := range []string{step.ReadPipe, step.WritePipe} {
		if name != "" && t.pipes[name] == nil {
			r, w, err := os.Pipe()
			if err != nil {
				return err
			}
			t.pipes[name] = &pipe{r, w}
		}
	}
	if p := t.pipes[step.ReadPipe]; p != nil {
		c.ReadPipe, p.read = p.read, nil
	}
	if p := t.pipes[step.WritePipe]; p != nil {
		c.WritePipe, p.write = p.write, nil
	}
	t.started = append(t.started, started{step, box.Start(c)})
	return nil
}

// wait takes the result of the i'th started command.
func (t *trial) wait(ctx context.Context, i int) (plan.StepResult, error) {
	s := t.started[i]
	t.started = slices.Delete(t.started, i, i+1)
	result, err := await(ctx, s.done)
	t.bill(s.step.Box, s.step.Name, &result)
	t.record(s.step, result)
	return result, err
}

// stop ends a box's commands. Its files stay until the plan ends.
func (t *trial) stop(name string) (err error) {
	if box := t.boxes[name]; box != nil {
		box.Stop()
	}
	t.ends[name].close()
	for i, s := range slices.Backward(t.started) {
		if s.step.Box == name {
			_, failed := t.wait(context.Background(), i)
			err = errors.Join(err, failed)
		}
	}
	return err
}

func (t *trial) files(ctx context.Context, name, path string, use func(workspace.Place) error) error {
	box, err := t.box(ctx, name)
	if err != nil {
		return err
	}
	return box.Files(path, use)
}

func (t *trial) copy(ctx context.Context, step plan.Step) error {
	return t.files(ctx, step.To, step.ToPath, func(to workspace.Place) error {
		if f := t.printed[step.Of]; f != nil {
			if _, err := f.Seek(0, io.SeekStart); err != nil {
				return err
			}
			return workspace.Put(to, f)
		}
		return t.files(ctx, step.Box, step.Path, func(from workspace.Place) error {
			return workspace.Copy(ctx, from, to, t.spec(step.Box).Limits.Disk)
		})
	})
}

func (t *trial) collect(ctx context.Context, step plan.Step) (result plan.StepResult, err error) {
	box := t.spec(step.Box)
	if step.Want == plan.Changes {
		step.Path = plan.WorkDir
	}
	err = t.files(ctx, step.Box, step.Path, func(p workspace.Place) (err error) {
		switch step.Want {
		case plan.Sum:
			result.Sum, err = workspace.Sum(ctx, p, box.Limits.Disk)
		case plan.Content:
			result.Files, err = workspace.Content(ctx, p)
		case plan.Changes:
			result.Files, err = workspace.Changes(ctx, p, t.builds[box.Build].folder)
		}
		return err
	})
	return result, err
}
