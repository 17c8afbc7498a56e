package runner

import (
	"testing"

	"ork/runner/gpu/gputest"
)

func TestABoxSeesOnlyItsOwnGPUs(t *testing.T) {
	m := gputest.New(t, "A", "A")
	each(t, []variant{withGPUs(bwrap, m), withGPUs(bwrapLesser, m)}, func(_ *testing.T, b *bench) {
		build := b.candidate()
		const show = "ls /dev | grep nvidia; cat /dev/nvidia[0-9] /sys/module/nvidia/initstate /sys/fs/cgroup/tasks; ls /sys; "
		b.prints(b.attempt(b.onGPU(show+"./candidate memfd", build), build)["run"],
			"nvidia-uvm nvidia-uvm-tools nvidia1 nvidiactl "+gputest.UUID(0)+" live module true")
		b.prints(b.sh(show+":"), "")
	})
}
