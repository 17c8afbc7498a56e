package runner

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ork/recipes/plan"
)

func TestABoxSeesNothingOfItsParent(t *testing.T) {
	t.Setenv("ORK_TEST_TOKEN", "s3cret")
	t.Setenv("GOPROXY", "http://s3cret.invalid")
	secret := write(t, t.TempDir(), "secret", "s3cret")
	inherited, err := syscall.Open(secret, syscall.O_RDONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(inherited)

	each(t, isolated, func(_ *testing.T, b *bench) {
		build := b.build("", b.tree("link", "-> "+secret), "")
		b.prints(b.sh(fmt.Sprintf(`
			{ env; cat /proc/*/environ /proc/*/cmdline link %s /proc/self/fd/%d; } 2>&1 | grep -a 's3cre[t]'
			ls -d %s /etc/shadow/ /home/*/.ssh /root/.ssh /run/* /var/run/* 2>/dev/null
			ls /proc/self/fd; echo $HOME $PWD; id -u | grep -x 0; :`, secret, inherited, b.opts.Dir), build),
			"0 1 2 3 /box/home /box/work") // 3 is the listing itself
	})
}

func TestPlainProcessesGetACleanEnvironment(t *testing.T) {
	t.Setenv("ORK_TEST_TOKEN", "s3cret")
	b := newBench(t, plain)
	b.prints(b.sh("echo token=$ORK_TEST_TOKEN"), "token=")
	if first, second := b.sh("pwd"), b.sh("pwd"); first.Stdout != second.Stdout {
		t.Errorf("a compiler's cache would miss: %q, then %q", first.Stdout, second.Stdout)
	}
}

func write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestNetworkOnlyOnRequest(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	t.Setenv("GOPROXY", "http://proxy.invalid")
	t.Setenv("PIP_CERT", write(t, t.TempDir(), "ca.pem", "certificate"))
	each(t, []variant{bwrap, inDocker}, func(_ *testing.T, b *bench) {
		build := b.candidate()
		p := b.script(fmt.Sprint("./candidate dial ", listener.Addr(), "; echo $GOPROXY; cat $PIP_CERT"), build)
		b.prints(b.attempt(p, build)["run"], "false")
		p.Boxes[0].Network = true
		b.prints(b.attempt(p, build)["run"], "true http://proxy.invalid certificate")
	})
}

func TestTheSupervisorIsOutOfReach(t *testing.T) {
	each(t, isolated, func(t *testing.T, b *bench) {
		build := b.candidate()
		p := b.script("./candidate escalate; for s in KILL STOP TERM INT HUP SEGV; do kill -$s 1; done; echo survived", build)
		p.Steps = append(p.Steps, plan.Step{Action: plan.Exec, Box: "box", Name: "all", MayFail: true, Command: "sleep 30 & kill -9 -1; kill -9 $$"},
			execIn("box", "next", "echo alive"))
		out := b.attempt(p, build)
		b.prints(out["run"], "survived")
		b.prints(out["next"], "alive")
		if out["all"].Exit != 137 {
			t.Errorf("got %+v", out["all"])
		}
	})
}

func TestWritesReachNoOtherTrial(t *testing.T) {
	each(t, []variant{bwrap, bwrapLesser, inDocker, dockerCopy}, func(_ *testing.T, b *bench) {
		build := b.build("", b.tree("source", "1 "), "echo 2 >product; echo 3 >~/cache")
		p := b.script(`cat source product ~/cache /ork/in/input; ls /tmp /dev/shm /ork/output | grep mark
			for f in source product ~/cache /tmp/mark /dev/shm/mark /ork/output/mark; do echo spoilt >>$f || exit; done; rm source
			chmod 777 /ork/in/input; ! (echo spoilt >>/ork/in/input)`, build)
		p.Boxes[0].Mounts = []plan.Mount{{At: "/ork/in", Tree: b.tree("input", "4")}}
		for _, out := range b.run(Job{Builds: []plan.Build{build}, Pairs: []Pair{{p, p}}}).Pairs[0].Outcomes {
			b.prints(out["run"], "1 2 3 4")
		}
	})
}

func TestHiddenFoldersStayHiddenInAToolchain(t *testing.T) {
	prefix := t.TempDir()
	write(t, prefix, "bin/tool", "#!/bin/sh\necho tool")
	write(t, prefix, "etc/token", "s3cret")
	write(t, prefix, "share/repo/expected", "s3cret")
	write(t, prefix, "share/repo/bin/leak", "#!/bin/sh\necho s3cret")
	write(t, prefix, "share/private/other/expected", "s3cret")
	if err := os.Chmod(filepath.Join(prefix, "share/private"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", fmt.Sprintf("%s/share/repo/bin:%[1]s/bin:%s", prefix, os.Getenv("PATH")))
	v := bwrap
	v.opts.Dir, v.opts.Hide = prefix+"/share/private/cache", []string{prefix + "/share/repo", prefix + "/share/private/other"}
	b := newBench(t, v)
	b.prints(b.sh(fmt.Sprintf("tool; leak; cd %s; touch share/repo/file; find . -type f; echo $PATH | grep repo; :", prefix)), "tool ./bin/tool")
}

// It tries the toolchains that this machine has; Go is always one.
func TestHostToolchainsWork(t *testing.T) {
	b := newBench(t, bwrap)
	b.limits.Memory, b.limits.Disk, b.limits.Processes = 1<<30, 512<<20, 512
	source := b.tree(
		"go.mod", "module m\n", "main.go", "package main\n\nfunc main() {}\n", "c/main.c", "int main() { return 0; }",
		"Cargo.toml", "[package]\nname = 'm'\nversion = '1.0.0'\nedition = '2021'", "src/main.rs", "fn main() {}")
	for _, tool := range [][2]string{
		{"go version", "go list -f '{{.Dir}}' . os && go tool compile -p main -o main.a main.go"},
		{"python3 -V", "python3 -c 'import json, multiprocessing; multiprocessing.Lock()'"},
		{"node -v", "node -e 'require(`os`).userInfo()'"},
		{"cc --version", "cc c/main.c && ./a.out"},
		{"cargo -V", "cargo run --offline"},
	} {
		version, err := exec.Command("/bin/sh", "-c", tool[0]).Output()
		if err != nil {
			t.Logf("%s does not work outside a box either", tool[0])
			continue
		}
		if r := b.sh(tool[0]+" && "+tool[1], b.build("", source, "")); !r.OK() || !strings.HasPrefix(r.Stdout, string(version)) {
			t.Errorf("%s, which is %s: %+v", tool[1], version, r)
		}
	}
}
