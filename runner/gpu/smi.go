package gpu

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// The name comes last, as it alone could hold a comma. A GPU that needs a reset
// says so in place of its pstate and temperature.
const (
	queryGPU = "--query-gpu=uuid,index,pci.bus_id,driver_version,memory.total,clocks.max.sm,clocks.max.memory," +
		"clocks.current.sm,clocks.current.memory,utilization.gpu,ecc.errors.uncorrected.volatile.total," +
		"mig.mode.current,pstate,temperature.gpu,name"
	asCSV = "--format=csv,noheader,nounits"
)

var uuidForm = regexp.MustCompile(`^GPU-[\w-]+$`)

// reading is what nvidia-smi says of a GPU at one moment.
type reading struct {
	Device
	index       string
	clocks      Clocks
	utilisation int // percent
	eccErrors   int // uncorrected, since the driver was loaded
	unfit       error
}

// smi runs nvidia-smi, and returns its standard output even if it fails.
func (h Host) smi(ctx context.Context, args ...string) (string, error) {
	return h.call(ctx, "nvidia-smi", args...)
}

func (h Host) call(ctx context.Context, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, h.Timeout, fmt.Errorf("%s gave no answer in %s", program, h.Timeout))
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of the terminal's Ctrl-C
	// A process that is stuck in the driver outlives SIGKILL, and is left behind.
	ended := make(chan error, 1)
	go func() { ended <- cmd.Run() }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("%s is not on PATH", program)
	case err != nil:
		// It reports most errors on standard output.
		err = fmt.Errorf("%s failed (%w): %.300s", program, err, strings.Join(strings.Fields(stderr.String()+" "+stdout.String()), " "))
	}
	return stdout.String(), err
}

// parse reads the answer to queryGPU. The error quotes any other lines.
func parse(out string) (all []reading, trouble error) {
	columns := strings.Count(queryGPU, ",") + 1
	for line := range strings.Lines(strings.TrimSpace(out)) {
		line = strings.TrimSpace(line)
		f := strings.SplitN(line, ", ", columns)
		if len(f) != columns || !uuidForm.MatchString(f[0]) {
			trouble = errors.Join(trouble, fmt.Errorf("nvidia-smi says %.200q", line))
			continue
		}
		r := reading{
			Device: Device{
				UUID: f[0], Model: f[14], Driver: f[3], Memory: int64(number(f[4])) << 20, Max: Clocks{number(f[5]), number(f[6])},
				bus: f[2],
			},
			index: f[1], clocks: Clocks{number(f[7]), number(f[8])}, utilisation: number(f[9]), eccErrors: number(f[10]),
		}
		switch mig, pstate := f[11], f[12]; {
		case strings.Contains(line, "requires reset"):
			r.unfit = fmt.Errorf("%s needs a reset; run `nvidia-smi --gpu-reset --id=%[1]s` as root, or reboot", r.UUID)
		case strings.Contains(line, "GPU is lost") || strings.Contains(pstate, "Unknown Error"):
			r.unfit = fmt.Errorf("%s is lost to the driver; reboot the machine", r.UUID)
		case mig == "Enabled":
			r.unfit = fmt.Errorf("%s is in MIG mode, and ork uses only whole GPUs", r.UUID)
		}
		all = append(all, r)
	}
	return all, trouble
}

// number is 0 for "[N/A]", "[Not Supported]" and the like.
func number(field string) int {
	n, _ := strconv.Atoi(field)
	return n
}

// read asks about one GPU alone, so that another's failure is not taken for its.
func (h Host) read(ctx context.Context, uuid string) (reading, error) {
	out, err := h.smi(ctx, "--id="+uuid, queryGPU, asCSV)
	if err != nil {
		return reading{}, fmt.Errorf("%s does not answer: %w", uuid, err)
	}
	all, trouble := parse(out)
	if len(all) != 1 || all[0].UUID != uuid {
		return reading{}, errors.Join(fmt.Errorf("%s has vanished", uuid), trouble)
	}
	return all[0], nil
}

// processes returns the ids of those that compute on a GPU.
func (h Host) processes(ctx context.Context, uuid string) ([]string, error) {
	out, err := h.smi(ctx, "--id="+uuid, "--query-compute-apps=gpu_uuid,pid", asCSV)
	if err != nil {
		return nil, fmt.Errorf("%s does not answer: %w", uuid, err)
	}
	var pids []string
	for line := range strings.Lines(out) {
		if pid, ok := strings.CutPrefix(strings.TrimSpace(line), uuid+", "); ok {
			pids = append(pids, pid)
		}
	}
	return pids, nil
}
