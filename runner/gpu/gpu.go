// Package gpu finds a machine's NVIDIA GPUs, lends each to one job at a time,
// and tells whether one was fit to measure on. It asks nvidia-smi, since the
// driver's library would need cgo.
package gpu

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Host is the machine that has the GPUs.
type Host struct {
	Root     string        // holds dev, proc and sys
	Timeout  time.Duration // for one call of nvidia-smi
	Patience time.Duration // with a GPU that another program uses
	Lag      time.Duration // for which work that has ended may still show
	Poll     time.Duration
}

// Local returns this machine.
func Local() Host {
	// Utilisation is an average over up to a second, and is refreshed as often.
	return Host{Root: "/", Timeout: 30 * time.Second, Patience: 5 * time.Minute, Lag: 3 * time.Second, Poll: 250 * time.Millisecond}
}

// Device is a whole GPU.
type Device struct {
	UUID, Model, Driver string
	Memory              int64 // bytes
	Max                 Clocks

	bus string
}

// Clocks are in MHz. Zero means that the driver does not say.
type Clocks struct{ SM, Memory int }

// List returns the GPUs that a job could be given. The error says why any
// others are left out, so there may be both.
func (h Host) List(ctx context.Context) ([]Device, error) {
	all, trouble := h.readAll(ctx)
	if setting, ok := os.LookupEnv("CUDA_VISIBLE_DEVICES"); ok {
		kept := visible(all, setting)
		if len(kept) < len(all) {
			trouble = errors.Join(trouble, fmt.Errorf("CUDA_VISIBLE_DEVICES leaves out %d of %d", len(all)-len(kept), len(all)))
		}
		all = kept
	}
	var devices []Device
	for _, r := range all {
		if r.unfit == nil {
			devices = append(devices, r.Device)
		}
		trouble = errors.Join(trouble, r.unfit)
	}
	return devices, trouble
}

var listedUUID = regexp.MustCompile(`\(UUID: (GPU-[\w-]+)\)`)

func (h Host) readAll(ctx context.Context) ([]reading, error) {
	out, failed := h.smi(ctx, queryGPU, asCSV)
	if _, refused := errors.AsType[*exec.ExitError](failed); !refused {
		all, trouble := parse(out)
		return all, errors.Join(failed, trouble)
	}
	// One lost GPU can fail the whole query, while -L still names the others.
	out, _ = h.smi(ctx, "-L")
	var all []reading
	for _, match := range listedUUID.FindAllStringSubmatch(out, -1) {
		if r, err := h.read(ctx, match[1]); err == nil {
			all = append(all, r)
		}
	}
	return all, failed
}

// visible reads CUDA_VISIBLE_DEVICES as CUDA does: indexes and starts of UUIDs,
// up to the first entry that does not name exactly one GPU.
func visible(all []reading, setting string) []reading {
	var kept []reading
	for entry := range strings.SplitSeq(setting, ",") {
		entry = strings.TrimSpace(entry)
		named := slices.DeleteFunc(slices.Clone(all), func(r reading) bool {
			return r.index != entry && (!strings.HasPrefix(entry, "GPU-") || !strings.HasPrefix(r.UUID, entry))
		})
		if len(named) != 1 || slices.Contains(kept, named[0]) {
			break
		}
		kept = append(kept, named[0])
	}
	return kept
}
