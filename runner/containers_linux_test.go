package runner

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ork/recipes/plan"
	"ork/runner/model/modeltest"
)

// container is a box of the test image that waits for commands.
func (b *bench) container(name string) plan.Box {
	return plan.Box{Name: name, Limits: b.limits, Container: &plan.Container{
		Image: plan.Image{Name: b.image, Time: time.Minute}, Command: []string{"sleep", "600"},
	}}
}

func open(box string) plan.Step { return plan.Step{Action: plan.Open, Box: box, Name: "open " + box} }

// inContainer is a plan that opens one and takes steps there, whatever becomes of each.
func inContainer(box plan.Box, steps ...plan.Step) plan.Plan {
	for i := range steps {
		steps[i].Box, steps[i].MayFail = box.Name, true
	}
	return plan.Plan{Boxes: []plan.Box{box}, Steps: append([]plan.Step{open(box.Name)}, steps...)}
}

func TestAContainerIsBuiltFromATreeAndTakesFilesAnywhere(t *testing.T) {
	b := newBench(t, inDocker)
	box := b.container("c")
	box.Container.Image = plan.Image{
		Context:    b.tree("Dockerfile", "FROM "+b.image+"\nARG WORD\nRUN mkdir /app /tests && echo $WORD >/app/built && touch /tests/planted\nWORKDIR /app\n"),
		Dockerfile: "Dockerfile", Args: map[string]string{"WORD": "hello"}, Time: time.Minute,
	}
	outcome := b.attempt(inContainer(box,
		plan.Step{Action: plan.Put, Layers: []plan.Layer{{At: ".", Tree: b.tree("d/laid", "laid")}, {At: "/tests", Fresh: true, Tree: b.tree("own", "")}, {At: "/out", Shared: true}}},
		plan.Step{Action: plan.Exec, Name: "user", User: "123", Env: map[string]string{"A": "a"}, Command: "id -u; echo $A; cat built d/laid; ls /tests; touch /tests/x || echo 1 >/out/n; ln -s n /out/link"},
		plan.Step{Action: plan.Collect, Name: "file", Path: "/out", Want: plan.Content, Only: []string{"n", "absent"}},
		plan.Step{Action: plan.Collect, Name: "nothing", Path: "/absent", Want: plan.Content},
		plan.Step{Action: plan.Collect, Name: "link", Path: "/out", Want: plan.Content, Only: []string{"link"}},
	))
	b.prints(outcome["user"], "123 a hello laidown")
	if files := outcome["file"].Files; len(files) != 1 || string(files[0].Content) != "1\n" || !outcome["nothing"].OK() || outcome["link"].Refused != `"/out/link" is a link` {
		t.Errorf("collected %+v", outcome)
	}
}

func TestContainersReachEachOtherByNameAndHandFilesOn(t *testing.T) {
	b := newBench(t, inDocker)
	server, client := b.container("server"), b.container("client")
	server.Container.Command = []string{"sh", "-c", "sleep 0.2; mkdir /www; echo served >/www/index.html; exec httpd -f -h /www"}
	server.Container.Health = &plan.Health{Command: []string{"wget", "-qO-", "http://127.0.0.1"}, Time: time.Minute, Patience: time.Minute}
	server.Container.Networks, client.Container.Networks = []plan.Network{{Name: "n", Aliases: []string{"web"}}}, []plan.Network{{Name: "n"}}
	outcome := b.attempt(plan.Plan{Boxes: []plan.Box{server, client}, Steps: []plan.Step{
		open("server"), open("client"), {Action: plan.Ready, Box: "server"},
		execIn("client", "get", "wget -qO- http://web; mkdir /www; touch /www/old"),
		stop("server"),
		{Action: plan.Copy, Box: "server", Path: "/www", To: "client", ToPath: "/www"},
		execIn("client", "copied", "ls /www"),
	}})
	b.prints(outcome["get"], "served")
	b.prints(outcome["copied"], "index.html")
}

func TestAKilledRunnersContainersAreSweptWithTheirNetworkAndVolume(t *testing.T) {
	v := inDocker
	v.opts.Dir = t.TempDir()
	b, sleeper := newBench(t, v), newSleeper()
	cmd, wait := child{containerChild, v.opts.Dir, b.image, sleeper.command}.start(t, self(t), nil)
	eventually(t, "the trial runs", sleeper.alive)
	left := traces(t, v.opts.Dir+"/runner")
	routes, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/fib_trie", sleeper.pids()[0]))
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if ip := address.(*net.IPNet); err != nil || !ip.IP.IsLoopback() && strings.Contains(string(routes), "-- "+ip.IP.Mask(ip.Mask).String()+"\n") {
			t.Errorf("the host has the address %s on the container's network (%v)", ip, err)
		}
	}
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if wait(); len(left()) != 3 {
		t.Fatalf("there is %v to sweep", left())
	}
	if newBench(t, v); len(left()) > 0 || sleeper.alive() {
		t.Errorf("left behind: %v", left())
	}
}

func TestWhatACommandLeavesInAContainer(t *testing.T) {
	b := newBench(t, inDocker)
	outcome := b.attempt(inContainer(b.container("c"),
		plan.Step{Action: plan.Exec, Strays: plan.KeepServers, Command: "httpd; sleep 701 >/dev/null 2>&1 &"},
		plan.Step{Action: plan.Exec, Strays: plan.KeepServers, Command: "setsid sleep 702 >/dev/null 2>&1 &"},
		plan.Step{Action: plan.Exec, Name: "late", Time: 300 * time.Millisecond, Command: "sleep 703; :"},
		plan.Step{Action: plan.Exec, Name: "left", Command: "ps -o args | grep -o '^sleep 70.'"},
		// Signals come from inside, so a shell that sends none must not pass for one that did.
		plan.Step{Action: plan.Exec, Name: "stubborn", Strays: plan.KillStrays, Command: "sleep 704 >/dev/null 2>&1 & ln -sf /absent /bin/sh"},
		plan.Step{Action: plan.Exec, Name: "after", Command: ":"},
	))
	b.prints(outcome["left"], "sleep 701")
	if outcome["late"].Limit != plan.TimeLimit || outcome["stubborn"].Limit != plan.ProcessLimit || outcome["after"].OK() {
		t.Errorf("got %+v", outcome)
	}
}

// The limit may pass before the engine has started the command, or between two of its forks.
func TestATimeLimitEndsACommandWheneverItPasses(t *testing.T) {
	b := newBench(t, inDocker)
	outcome := b.attempt(inContainer(b.container("c"),
		plan.Step{Action: plan.Exec, Name: "early", Time: time.Nanosecond, Command: "sleep 701; :"},
		plan.Step{Action: plan.Exec, Name: "forking", Time: 300 * time.Millisecond, Command: "while :; do sleep 702 & usleep 20000; done"},
		plan.Step{Action: plan.Exec, Name: "left", Command: "ps -o args | grep '^sleep 70.' | wc -l"},
	))
	b.prints(outcome["left"], "0")
	if outcome["early"].Limit != plan.TimeLimit || outcome["forking"].Limit != plan.TimeLimit {
		t.Errorf("got %+v", outcome)
	}
}

func TestAContainersLimitsAndItsOwnEndAreResults(t *testing.T) {
	b := newBench(t, inDocker)
	box := b.container("c")
	box.Limits.Memory, box.Limits.Disk, box.Limits.Output, box.Limits.Processes = 32<<20, 1<<20, 1<<10, 32
	outcome := b.attempt(inContainer(box,
		plan.Step{Action: plan.Exec, Name: "memory", Command: "dd if=/dev/zero of=/dev/null bs=64M count=1"},
		plan.Step{Action: plan.Exec, Name: "output", Command: "yes"},
		plan.Step{Action: plan.Exec, Name: "processes", Strays: plan.KillStrays, Command: "exec >/dev/null 2>&1; for i in $(seq 40); do sleep 1 & done"},
		plan.Step{Action: plan.Exec, Name: "disk", Command: "head -c 2000000 /dev/zero >/big"},
	))
	for name, result := range outcome {
		if name != "open c" && string(result.Limit) != name || len(outcome) != 5 {
			t.Errorf("%s: %+v", name, result)
		}
	}
	box = b.container("c")
	box.Container.Command = []string{"sh", "-c", "sleep 600 & wait"}
	outcome = b.attempt(inContainer(box, execIn("", "end", "killall sleep; sleep 60"), plan.Step{Action: plan.Put, Layers: []plan.Layer{{At: "/a", Fresh: true}}}, execIn("", "after", ":")))
	if outcome["end"].OK() || !strings.Contains(outcome["after"].Stderr, "has stopped") {
		t.Errorf("got %+v", outcome)
	}
}

func TestAContainerReachesItsModels(t *testing.T) {
	b := newBench(t, withModels(inDocker, modeltest.New(t, agreeable)))
	build, box := b.candidate(), b.container("c")
	box.Build, box.Models, box.USD, box.Ork = build.Key(), []string{"openai/small"}, 1, true
	p := inContainer(box, plan.Step{Action: plan.Exec, Name: "run", User: "123", Command: "/box/work/candidate ask a; test -x " + plan.OrkPath})
	r := b.run(Job{Builds: []plan.Build{build}, USD: 1, Attempt: &p})
	if b.prints(r.Attempt["run"], "200 ok"); r.Attempt["run"].Usage.Calls != 1 || !r.Machine.Containers || r.Machine.Sandbox != "docker" {
		t.Errorf("got %+v", r)
	}
}

func TestAContainerThatCannotOpenSaysWhy(t *testing.T) {
	b := newBench(t, inDocker)
	dockerfile := func(line string) func(*plan.Container) {
		return func(c *plan.Container) {
			c.Image.Name, c.Image.Dockerfile, c.Image.Context = "", "Dockerfile", b.tree("Dockerfile", "FROM "+b.image+"\n"+line)
		}
	}
	for want, change := range map[string]func(*plan.Container){
		"did not build":        dockerfile("COPY absent /"),
		"could download":       dockerfile("ADD $SOURCE /"),
		"written for BuildKit": dockerfile("RUN cat <<END\ntext\nEND"),
		"unable to find user":  func(c *plan.Container) { c.User = "absent" },
		"not a directory":      func(c *plan.Container) { c.Dir = "/bin/busybox" },
		"exited with 3:\nno":   func(c *plan.Container) { c.Once, c.Command = true, []string{"sh", "-c", "echo no; exit 3"} },
	} {
		box := b.container("c")
		change(box.Container)
		outcome := b.attempt(inContainer(box, plan.Step{Action: plan.Ready, Name: "ready"}))
		if !strings.Contains(outcome["open c"].Trouble()+outcome["ready"].Trouble(), want) {
			t.Errorf("got %+v, want %q", outcome, want)
		}
	}
}

func TestAContainerGetsOnlyWhatIsGranted(t *testing.T) {
	dir, v := t.TempDir(), inDocker
	v.opts.Grants = []string{"cap:cap_net_admin", "mount:" + dir + "/"}
	b := newBench(t, v)
	for grant, ask := range map[string]func(*plan.Container){
		"privileged":            func(c *plan.Container) { c.Privileges = []string{plan.Privileged} },
		"internet":              func(c *plan.Container) { c.Networks = []plan.Network{{Name: "n", Internet: true}} },
		"build-internet":        func(c *plan.Container) { c.Image.Online = true },
		"mount:" + dir + "/sub": func(c *plan.Container) { c.Volumes = []plan.Volume{{At: "/m", Host: dir + "/sub"}} },
	} {
		box := b.container("c")
		ask(box.Container)
		if r := b.Run(t.Context(), Job{Version: Version, Attempt: new(inContainer(box))}, b.trees); !strings.Contains(r.Error, "--grant "+grant+" ") {
			t.Errorf("%s: got %+v", grant, r)
		}
	}
	box := b.container("c")
	box.Container.Privileges, box.Container.Volumes = []string{"cap:NET_ADMIN"}, []plan.Volume{{At: "/m", Host: dir, ReadOnly: true}}
	r := b.run(Job{Attempt: new(inContainer(box, execIn("", "run", "ip link set lo down && echo may; touch /m/x || echo not")))})
	if b.prints(r.Attempt["run"], "may not"); !slices.Equal(r.Machine.Grants, []string{"cap:NET_ADMIN", "mount:" + dir}) {
		t.Errorf("recorded %q", r.Machine.Grants)
	}
	if _, err := newBench(t, plain).Machine(t.Context(), Needs{Containers: true}); !errors.Is(err, ErrNoRunner) {
		t.Errorf("with no sandbox: %v", err)
	}
}
