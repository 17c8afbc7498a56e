package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ork/recipes/plan"
	"ork/runner/runnertest"
)

// sleeper is a command whose processes can be told from all others.
type sleeper struct{ command, seconds string }

func newSleeper() sleeper {
	seconds := fmt.Sprintf("90.%09d", rand.N(1_000_000_000))
	return sleeper{"rm -f file; sleep " + seconds + " & sleep " + seconds, seconds}
}

func (s sleeper) pids() (pids []int) {
	names, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, name := range names {
		if args, _ := os.ReadFile(name); string(args) == "sleep\x00"+s.seconds+"\x00" {
			pid, _ := strconv.Atoi(strings.Split(name, "/")[2])
			pids = append(pids, pid)
		}
	}
	return pids
}

func (s sleeper) alive() bool { return len(s.pids()) > 0 }

// background runs a job until the function that it returns is called.
func (b *bench) background(job Job) (cancel func() Result) {
	job.Version = Version
	ctx, stop := context.WithCancel(b.Context())
	done := make(chan Result, 1)
	go func() { done <- b.Run(ctx, job, b.trees) }()
	return func() Result { stop(); return <-done }
}

// traces returns a function that lists what the runners now in dir have on the
// machine, beyond their cache and what they keep between jobs.
func traces(t *testing.T, dir string) func() []string {
	patterns := []string{dir + "/plain/*/box", dir + "/sessions/*/draft*", dir + "/sessions/*/*/box*", dir + "/sessions/*/*/*/box*"}
	var filters []string
	records, _ := filepath.Glob(dir + "/sessions/*/*/*")
	for _, record := range records {
		text, _ := os.ReadFile(record)
		switch filepath.Base(record) {
		case "cgroups":
			for start := range strings.FieldsSeq(string(text)) {
				patterns = append(patterns, start+"*")
			}
		case "owner":
			patterns, filters = append(patterns, "/dev/shm/"+string(text)+"*"), append(filters, "--filter=label=ork.owner="+string(text))
		}
	}
	return func() (found []string) {
		for _, pattern := range patterns {
			matches, _ := filepath.Glob(pattern)
			found = append(found, matches...)
		}
		for _, filter := range filters {
			for _, list := range [][]string{{"ps", "-aq", filter}, {"volume", "ls", "-q", filter}, {"network", "ls", "-q", filter}} {
				out, err := exec.Command("docker", list...).Output()
				if err != nil {
					t.Fatal(err)
				}
				found = append(found, strings.Fields(string(out))...)
			}
		}
		return found
	}
}

func TestCancelLeavesNothing(t *testing.T) {
	each(t, all, func(t *testing.T, b *bench) {
		sleeper, build := newSleeper(), b.build("", b.tree("file", ""), "")
		quick, slow := b.script("true", build), b.script(sleeper.command, build)
		cancel := b.background(Job{Builds: []plan.Build{build}, Timed: true, Pairs: []Pair{{quick, quick}, {slow, slow}, {quick, quick}}})
		eventually(t, "the second pair runs", sleeper.alive)
		left := traces(t, b.opts.Dir)
		if len(left()) == 0 {
			t.Error("the test does not see a box that is open")
		}
		result := cancel()
		if p := result.Pairs; len(p) != 2 || p[0].Void != "" || !p[0].Outcomes[1]["run"].OK() || p[1].Void != cancelled || result.Error != "" {
			t.Errorf("got %+v", result)
		}
		if b.opts.Sandbox == "none" {
			eventually(t, "the killed processes are gone", func() bool { return !sleeper.alive() })
		}
		if found := left(); len(found) > 0 || sleeper.alive() {
			t.Errorf("left behind: %v %v", found, sleeper.pids())
		}
	})
}

func TestCancelAtAnyMoment(t *testing.T) {
	each(t, []variant{bwrap, inDocker}, func(t *testing.T, b *bench) {
		build := b.build("", b.tree("file", ""), "")
		p := b.script("true", build)
		job := Job{Builds: []plan.Build{build}, Pairs: []Pair{{p, p}}}
		b.run(job)
		whole, moments := b.run(job).Elapsed, 40
		if b.image != "" {
			moments = 6
		}
		for i := range moments {
			cancel := b.background(job)
			time.Sleep(whole * time.Duration(i) / time.Duration(moments))
			r := cancel()
			for _, pair := range r.Pairs {
				if pair.Void != cancelled && (pair.Outcomes[0]["run"].Wall == 0 || !pair.Outcomes[0]["run"].OK() || !pair.Outcomes[1]["run"].OK()) {
					t.Errorf("neither cancelled nor whole: %+v", r)
				}
			}
		}
		if found := traces(t, b.opts.Dir)(); len(found) > 0 {
			t.Errorf("left behind: %v", found)
		}
	})
}

func TestCancelledBuildIsNotAFailedOne(t *testing.T) {
	b, sleeper := newBench(t, bwrap), newSleeper()
	p := b.script("true")
	cancel := b.background(Job{Builds: []plan.Build{b.build("", b.tree("file", ""), sleeper.command)}, Pairs: []Pair{{p, p}}})
	eventually(t, "the build runs", sleeper.alive)
	if r, found := cancel(), traces(t, b.opts.Dir)(); r.FailedBuild != nil || len(r.Pairs) > 0 || len(found) > 0 || sleeper.alive() {
		t.Errorf("got %+v, and left %v", r, found)
	}
}

func TestABoxKilledFromOutsideIsVoid(t *testing.T) {
	each(t, isolated, func(t *testing.T, b *bench) {
		sleeper := newSleeper()
		p := b.script("exec sleep " + sleeper.seconds)
		done := make(chan Result)
		go func() { done <- b.Run(t.Context(), Job{Version: Version, Pairs: []Pair{{p, p}}}, b.trees) }()
		eventually(t, "the trial runs", sleeper.alive)
		var supervisor int
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", sleeper.pids()[0]))
		if _, err := fmt.Sscan(string(stat), new(int), new(string), new(string), &supervisor); err != nil || supervisor <= 1 {
			t.Fatalf("no parent in %q", stat)
		}
		if err := syscall.Kill(supervisor, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		if r := <-done; len(r.Pairs) != 1 || !strings.Contains(r.Pairs[0].Void, "killed from outside") {
			t.Errorf("got %+v", r)
		}
	})
}

// child is what TestMain does in place of the tests, as another ork would.
type child struct{ Sandbox, Dir, Image, Command string }

const (
	childVariable = "ORK_TEST_CHILD"
	// containerChild, as a child's Sandbox, has it run its command in a container.
	containerChild = ""
)

func TestMain(m *testing.M) {
	var c child
	if json.Unmarshal([]byte(os.Getenv(childVariable)), &c) != nil {
		os.Exit(m.Run())
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	r, err := New(Options{Dir: c.Dir, Sandbox: c.Sandbox, Hosts: []string{"unused.invalid"}})
	if err != nil {
		panic(err)
	}
	defer r.Close()
	b := &bench{image: c.Image, limits: usualLimits, trees: newStore()}
	build := b.build("", b.tree("file", "built"), "mkdir -p ~/mod/v1; cp file ~/mod/v1; chmod -R a-w ~/mod")
	p := b.script(c.Command, build)
	p.Boxes[0].Hosts = r.opts.Hosts
	p.Boxes[0].Ork, p.Boxes[0].Env = strings.Contains(c.Command, "$PROGRAM"), map[string]string{"PROGRAM": plan.OrkPath}
	if c.Sandbox == containerChild {
		p = inContainer(b.container("c"), execIn("", "run", c.Command))
		p.Boxes[0].Container.Networks, p.Boxes[0].Container.Volumes = []plan.Network{{Name: "n"}}, []plan.Volume{{At: "/v", Name: "v"}}
		build.Command = ""
	}
	_ = json.NewEncoder(os.Stdout).Encode(r.Run(ctx, Job{Version: Version, Builds: []plan.Build{build}, Pairs: []Pair{{p, p}}}, b.trees))
}

func (c child) start(t *testing.T, program string, user *syscall.Credential) (*exec.Cmd, func() Result) {
	text, _ := json.Marshal(c)
	var out bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), childVariable+"="+string(text)), &out, os.Stderr
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setpgid: true, Credential: user}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd, func() (r Result) {
		_ = cmd.Wait()
		_ = json.NewDecoder(&out).Decode(&r)
		return r
	}
}

func self(t *testing.T) string {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// A terminal signals the whole process group. A child that got the signal too
// would seem to have crashed.
func TestCtrlC(t *testing.T) {
	for _, name := range []string{"bubblewrap", "docker", "none"} {
		t.Run(name, func(t *testing.T) {
			sleeper, dir := newSleeper(), t.TempDir()
			cmd, wait := child{name, dir, runnertest.Sandbox(t, name), sleeper.command}.start(t, self(t), nil)
			eventually(t, "the trial runs", sleeper.alive)
			left := traces(t, dir+"/runner")
			if group, _ := syscall.Getpgid(sleeper.pids()[0]); group == cmd.Process.Pid {
				t.Error("the command is in ork's process group")
			}
			if err := syscall.Kill(-cmd.Process.Pid, syscall.SIGINT); err != nil {
				t.Fatal(err)
			}
			if r := wait(); len(r.Pairs) != 1 || r.Pairs[0].Void != cancelled {
				t.Errorf("got %+v", r)
			}
			eventually(t, "the killed processes are gone", func() bool { return !sleeper.alive() })
			if sessions, _ := filepath.Glob(dir + "/runner/sessions/*"); len(left())+len(sessions) > 0 {
				t.Errorf("left behind: %v %v", left(), sessions)
			}
		})
	}
}

func TestAKilledRunnerIsSweptAndALiveOneIsNot(t *testing.T) {
	for _, v := range []variant{bwrap, inDocker, plain} {
		t.Run(v.name, func(t *testing.T) {
			v.opts.Dir = t.TempDir()
			sleeper := newSleeper()
			cmd, wait := child{v.opts.Sandbox, v.opts.Dir, runnertest.Sandbox(t, v.opts.Sandbox), sleeper.command}.start(t, self(t), nil)
			eventually(t, "the trial runs", sleeper.alive)
			left := traces(t, v.opts.Dir+"/runner")
			before := len(left())
			if newBench(t, v); len(left()) != before || !sleeper.alive() {
				t.Fatal("a live runner was swept")
			}
			if err := cmd.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			if wait(); len(left()) == 0 {
				t.Fatal("there is nothing to sweep")
			}
			newBench(t, v)
			eventually(t, "its processes are gone", func() bool { return !sleeper.alive() })
			if sessions, _ := filepath.Glob(v.opts.Dir + "/runner/sessions/*"); len(left()) > 0 || len(sessions) != 2 {
				t.Errorf("left behind: %v %v", left(), sessions)
			}
		})
	}
}

func TestAnOrdinaryUser(t *testing.T) {
	for _, name := range []string{"bubblewrap", "none"} {
		t.Run(name, func(t *testing.T) {
			runnertest.Sandbox(t, name)
			home, err := os.MkdirTemp("/tmp", "ork-user")
			if err != nil {
				t.Fatal(err)
			}
			defer os.RemoveAll(home)
			program, err := os.ReadFile(self(t))
			if err != nil {
				t.Fatal(err)
			}
			var user *syscall.Credential
			if os.Geteuid() == 0 {
				user = &syscall.Credential{Uid: 65534, Gid: 65534}
				if err := os.Chown(home, 65534, 65534); err != nil {
					t.Fatal(err)
				}
			}
			c := child{name, home, "", "cat ~/mod/v1/file; rm file; mkdir -p shut/in; chmod 0 shut/in shut"}
			c.Command += `; grep -q "$(printf '0100007F:%04X' "${HTTP_PROXY##*:}")" /proc/net/tcp && echo " and served"`
			c.Command += `; "$PROGRAM" -test.list AnOrdinaryUser`
			_, wait := c.start(t, write(t, home, "ork", string(program)), user)
			r := wait()
			if len(r.Pairs) != 1 || r.Pairs[0].Outcomes[1]["run"].Stdout != "built and served\nTestAnOrdinaryUser\n" {
				t.Errorf("got %+v", r)
			}
			if found := traces(t, home+"/runner")(); len(found) > 0 {
				t.Errorf("left behind: %v", found)
			}
		})
	}
}

// Go's telemetry does this after any short command, and build tools' daemons for longer.
func TestWithNoSandboxADaemonThatWritesOnFailsNoRun(t *testing.T) {
	b, alive := newBench(t, plain), t.TempDir()
	const daemon = `import os, sys, time
home, alive, end = os.environ["HOME"], sys.argv[1], time.time() + 60
os.setsid()
open(alive + "/ready", "w")
while not os.path.exists(alive + "/stop") and time.time() < end:
    for n in range(300):
        try: os.makedirs(f"{home}/{n}")
        except OSError: pass
os.remove(alive + "/ready")`
	defer func() {
		if err := os.WriteFile(alive+"/stop", nil, 0o600); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the daemon ends", func() bool { _, err := os.Stat(alive + "/ready"); return err != nil })
	}()
	b.prints(b.sh(fmt.Sprintf("python3 -c '%s' %s >/dev/null 2>&1 & until [ -d ~/299 ]; do sleep 0.01; done; echo left", daemon, alive)), "left")
	for range 20 {
		b.prints(b.sh("echo later"), "later")
	}
}
