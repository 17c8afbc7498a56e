package runner

import (
	"runtime"

	"golang.org/x/sys/unix"
)

func allowedCPUs() []int {
	cpus := make([]int, runtime.NumCPU())
	for i := range cpus {
		cpus[i] = i
	}
	return cpus
}

// confineSelf does nothing: macOS cannot pin a thread.
func confineSelf([]int) {}

func cpuModel() string {
	model, _ := unix.Sysctl("machdep.cpu.brand_string")
	return model
}

func totalMemory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize")
	return int64(size)
}
