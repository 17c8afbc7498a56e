package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"ork/runner/gpu"
	"ork/runner/sandbox"
)

func describeGPUs(devices []gpu.Device) []GPU {
	var gpus []GPU
	for _, d := range devices {
		gpus = append(gpus, GPU{UUID: d.UUID, Model: d.Model, Driver: d.Driver, Memory: d.Memory, Max: Clocks(d.Max)})
	}
	return gpus
}

// leaseGPUs takes GPUs like those that m has, and puts the ones that it got in m.
func (e *execution) leaseGPUs(ctx context.Context, all []gpu.Device, m *Machine) (err error) {
	alike := slices.DeleteFunc(all, func(d gpu.Device) bool { return d.Model != m.GPUs[0].Model })
	if e.lease, err = e.opts.GPUs.Acquire(ctx, alike, len(m.GPUs), e.sayWaiting); err == nil {
		m.GPUs = describeGPUs(e.lease.Devices())
	}
	return err
}

func (e *execution) sayWaiting(why string) { e.say("waiting for a GPU: %s", why) }

// boxGPUs returns the first n of the job's GPUs.
func (e *execution) boxGPUs(ctx context.Context, n int) sandbox.GPUs {
	if n == 0 {
		return sandbox.GPUs{}
	}
	devices := e.lease.Devices()[:n]
	gpus := sandbox.GPUs{Files: func() ([]gpu.File, error) { return e.opts.GPUs.Files(ctx, devices) }}
	for _, d := range devices {
		gpus.UUIDs = append(gpus.UUIDs, d.UUID)
	}
	return gpus
}

// onGPUs runs a pair between two looks at the job's GPUs, and reports whether
// they are fit for another.
func (e *execution) onGPUs(ctx context.Context, run func() PairResult) (_ PairResult, fit bool) {
	began := time.Now()
	err := e.lease.AwaitIdle(ctx, e.sayWaiting)
	if e.waited += time.Since(began); err != nil {
		return PairResult{Void: cause(ctx, err)}, false
	}
	began = time.Now()
	result := run()
	clocks, err := e.lease.Check(ctx)
	if err != nil {
		if result.Void != "" {
			err = errors.Join(err, errors.New(result.Void))
		}
		result = PairResult{Void: cause(ctx, err)}
	}
	for _, c := range clocks {
		result.Clocks = append(result.Clocks, Clocks(c))
	}
	result.Elapsed = time.Since(began)
	return result, err == nil
}
