package gpu

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"
)

// File is a file or folder of the host that CUDA needs to find at a path.
type File struct {
	At, Source string
	Device     bool // or else it is only read
}

// Files lists what a box needs to compute on these GPUs and on no others. The
// driver's libraries are left out: they lie in /usr, which every box has.
func (h Host) Files(ctx context.Context, devices []Device) ([]File, error) {
	// CUDA has these nodes made on first use, by a setuid program that would
	// have no power in a box.
	if !h.has("/dev/nvidia-uvm") {
		_, _ = h.call(ctx, "nvidia-modprobe", "-u", "-c=0") // if it fails, the node's absence is the error
	}
	nodes := []string{"/dev/nvidiactl", "/dev/nvidia-uvm"}
	if h.has("/dev/nvidia-uvm-tools") {
		nodes = append(nodes, "/dev/nvidia-uvm-tools")
	}
	for _, d := range devices {
		minor, err := h.minor(d)
		if err != nil {
			return nil, fmt.Errorf("finding the device file of %s: %w", d.UUID, err)
		}
		nodes = append(nodes, "/dev/nvidia"+minor)
	}
	var files []File
	for _, at := range nodes {
		source := filepath.Join(h.Root, at)
		if err := checkNode(source); err != nil {
			return nil, err
		}
		files = append(files, File{At: at, Source: source, Device: true})
	}
	// Without /sys, cuInit fails. The rest of it would show other boxes' cgroups.
	for _, at := range []string{"/sys/bus", "/sys/class", "/sys/dev", "/sys/devices", "/sys/module", "/sys/kernel/mm"} {
		if h.has(at) {
			files = append(files, File{At: at, Source: filepath.Join(h.Root, at)})
		}
	}
	return files, nil
}

func (h Host) has(path string) bool {
	_, err := os.Stat(filepath.Join(h.Root, path))
	return err == nil
}

var minorLine = regexp.MustCompile(`(?m)^Device Minor:\s*(\d+)`)

// minor returns the N of a GPU's /dev/nvidiaN. It need not be the GPU's index,
// and --query-gpu has no field for it.
func (h Host) minor(d Device) (string, error) {
	// nvidia-smi writes 00000000:4F:00.0 for the kernel's 0000:4f:00.0.
	var domain int
	var rest string
	if _, err := fmt.Sscanf(strings.ToLower(d.bus), "%x:%s", &domain, &rest); err != nil {
		return "", fmt.Errorf("its PCI address is given as %q", d.bus)
	}
	path := filepath.Join(h.Root, fmt.Sprintf("proc/driver/nvidia/gpus/%04x:%s/information", domain, rest))
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	match := minorLine.FindSubmatch(text)
	if match == nil {
		return "", fmt.Errorf("%s has no Device Minor", path)
	}
	return string(match[1]), nil
}

// checkNode finds what would otherwise look like a fault of the candidate's.
func checkNode(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%w; make the driver's device files with `nvidia-modprobe -u -c=0`", err)
	}
	// Root's boxes run as a user who is in no group.
	if unix.Access(path, unix.R_OK|unix.W_OK) != nil || os.Geteuid() == 0 && info.Mode()&0o006 != 0o006 {
		return fmt.Errorf("a box may not open %s; give it the driver's usual mode, 0666", path)
	}
	return nil
}
