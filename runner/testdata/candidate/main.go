// Candidate does, inside a box, what a shell script cannot. All of it is bounded.
package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func main() {
	action, arg := os.Args[1], os.Args[len(os.Args)-1]
	n, _ := strconv.Atoi(arg)
	switch action {
	case "hold": // n MiB, briefly
		block, _ := unix.Mmap(-1, 0, n<<20, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
		for i := 0; i < len(block); i += 4096 {
			block[i] = 1
		}
	case "spin": // for n ms of cpu time
		var now unix.Timespec
		for now.Nano() < int64(n)*1e6 {
			unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now)
		}
	case "spin-unwaited":
		signal.Ignore(syscall.SIGCHLD)
		exec.Command(os.Args[0], "spin", arg).Run()
	case "threads":
		for range n {
			go func() { runtime.LockOSThread(); time.Sleep(time.Hour) }()
		}
		time.Sleep(30 * time.Second)
	case "dial":
		_, err := net.DialTimeout("tcp", arg, 5*time.Second)
		fmt.Println(err == nil)
	case "tunnel": // and print the proxy's answer, and the host's
		c, _ := net.Dial("tcp", strings.TrimPrefix(os.Getenv("HTTPS_PROXY"), "http://"))
		fmt.Fprintf(c, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\nGET / HTTP/1.0\r\n\r\n", arg)
		io.Copy(os.Stdout, c)
	case "ask": // a model, and print the status and what it says
		ask(arg)
	case "memfd":
		_, err := unix.MemfdCreate("", 0)
		fmt.Println(err == nil)
	case "widen":
		runtime.LockOSThread()
		var set unix.CPUSet
		set.Fill()
		unix.SchedSetaffinity(0, &set)
		set.Zero()
		unix.SchedGetaffinity(0, &set)
		fmt.Println(set.Count())
	case "escalate":
		escalate()
	}
}

// ask does without net/http, which would make the program several times as large.
func ask(words string) {
	address := strings.Split(os.Getenv("OPENAI_BASE_URL"), "/")[2]
	body := fmt.Sprintf(`{"model":"small","max_tokens":1000,"messages":[{"role":"user","content":%q}]}`, words)
	c, _ := net.Dial("tcp", address)
	fmt.Fprintf(c, "POST /v1/chat/completions HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", os.Getenv("OPENAI_API_KEY"), len(body), body)
	answer, _ := io.ReadAll(c)
	_, said, _ := strings.Cut(string(answer), `"content":"`)
	said, _, _ = strings.Cut(said, `"`)
	fmt.Println(strings.Fields(string(answer))[1], said)
}

// escalate prints each thing that should have failed and did not.
func escalate() {
	open := func(name string, flag int) error {
		_, err := os.OpenFile(name, flag, 0)
		return err
	}
	nested := exec.Command("/bin/sh", "-c", ":")
	nested.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER}
	pidfd, _ := unix.PidfdOpen(1, 0)
	_, stolen := unix.PidfdGetfd(pidfd, 1, 0)
	for what, err := range map[string]error{
		"ptrace":          unix.PtraceSeize(1),
		"memory":          open("/proc/1/mem", os.O_RDWR),
		"reports":         open("/proc/1/fd/1", os.O_WRONLY),
		"named reports":   open("/.ork/status", os.O_WRONLY),
		"named script":    open("/.ork/control", os.O_WRONLY),
		"stolen reports":  stolen,
		"limit":           unix.Prlimit(1, unix.RLIMIT_CPU, &unix.Rlimit{}, nil),
		"user namespace":  nested.Run(),
		"terminal":        open("/dev/tty", os.O_RDWR),
		"device":          os.Chmod("/dev/null", 0o666),
		"system file":     open("/bin/sh", os.O_WRONLY),
		"kernel settings": open("/proc/sys/kernel/hostname", os.O_WRONLY),
	} {
		if err == nil {
			fmt.Println(what)
		}
	}
}
