// Package runnertest helps tests that need a real sandbox.
package runnertest

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// Sandbox skips the test, naming what is missing, if the sandbox cannot run
// here. For "docker" it returns the name of a local image that holds busybox.
//
// It asks the sandbox's own program, so that a fault in ork fails tests and
// does not skip them.
func Sandbox(t testing.TB, name string) (image string) {
	t.Helper()
	if name != "none" && runtime.GOOS != "linux" {
		t.Skipf("%s needs Linux", name)
	}
	switch name {
	case "none":
	case "bubblewrap":
		// Binding all of / would fail whenever a mount under it went meanwhile, as Docker's do.
		args := []string{"--unshare-all", "--unshare-user", "--proc", "/proc"}
		for _, dir := range []string{"/usr", "/bin", "/lib", "/lib64", "/nix"} {
			args = append(args, "--ro-bind-try", dir, dir)
		}
		if _, err := run(nil, "bwrap", append(args, "/bin/sh", "-c", ":")...); err != nil {
			t.Skipf("bubblewrap is missing or cannot make namespaces: %v", err)
		}
	case "docker":
		if _, err := run(nil, "docker", "version"); err != nil {
			t.Skipf("Docker is missing or not running: %v", err)
		}
		return busyboxImage(t)
	default:
		t.Fatalf("there is no sandbox %q", name)
	}
	return ""
}

func run(stdin []byte, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Stdin = bytes.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, bytes.TrimSpace(out))
	}
	return string(out), nil
}

func busyboxImage(t testing.TB) string {
	t.Helper()
	path, program, err := staticBusybox()
	if err != nil {
		t.Skipf("a static busybox (Debian's busybox-static) is missing: %v", err)
	}
	image := fmt.Sprintf("ork-test-busybox:%.6x", sha256.Sum256(program))

	// Two packages' tests that both imported it would give the name two ids.
	lock, err := os.Open(filepath.Dir(path))
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		t.Fatal(err)
	}
	if _, err := run(nil, "docker", "image", "inspect", image); err == nil {
		return image
	}
	layer, err := pack(path, program)
	if err == nil {
		_, err = run(layer, "docker", "import", "-", image)
	}
	if err != nil {
		t.Fatalf("importing %s: %v", image, err)
	}
	return image
}

func staticBusybox() (path string, program []byte, err error) {
	if path, err = exec.LookPath("busybox"); err != nil {
		return "", nil, err
	}
	if program, err = os.ReadFile(path); err != nil {
		return "", nil, err
	}
	f, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return "", nil, err
	}
	for _, segment := range f.Progs {
		if segment.Type == elf.PT_INTERP {
			return "", nil, errors.New(path + " is linked dynamically")
		}
	}
	return path, program, nil
}

func pack(path string, program []byte) ([]byte, error) {
	applets, err := run(nil, path, "--list")
	var layer bytes.Buffer
	w := tar.NewWriter(&layer)
	err = errors.Join(err,
		w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "bin/", Mode: 0o755}),
		w.WriteHeader(&tar.Header{Name: "bin/busybox", Mode: 0o755, Size: int64(len(program))}))
	_, failed := w.Write(program)
	for applet := range strings.FieldsSeq(applets) {
		if applet != "busybox" {
			err = errors.Join(err, w.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/" + applet, Linkname: "busybox"}))
		}
	}
	err = errors.Join(err, failed, w.Close())
	return layer.Bytes(), err
}
