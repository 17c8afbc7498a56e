package runner

import (
	"os"
	"os/signal"
	"reflect"
	"strings"
	"testing"

	"ork/recipes/plan"
	"ork/recipes/tree"
)

func TestRunThenVerify(t *testing.T) {
	each(t, append([]variant{dockerCopy}, all...), func(t *testing.T, b *bench) {
		build := b.build("", b.tree("greet.in", "tr a-z A-Z"), `cp greet.in greet; echo cached >"$HOME/cache"`)
		run, verify := b.box("run", build), b.box("verify")
		run.Mounts = []plan.Mount{{At: "/ork/in", Tree: b.tree("input", "it's me\n")}}
		run.Env = map[string]string{"ORK_OUTPUT": plan.OutputDir, "ODD": "a 'b'\n$c"}
		verify.Mounts = []plan.Mount{{At: "/ork/case", Tree: b.tree("expected", "IT'S ME\n")}}
		verify.Env = map[string]string{"ORK_OUTPUT": plan.OutputDir, "ORK_STDOUT": "/ork/stdout", "ORK_CASE": "/ork/case"}
		out := b.attempt(plan.Plan{Boxes: []plan.Box{run, verify}, Steps: []plan.Step{
			{Action: plan.Exec, Box: "run", Name: "run", Stdin: "/ork/in/input",
				Command: `sh greet; mkdir "$ORK_OUTPUT/d"; cp ~/cache "$ORK_OUTPUT/d"; printf %s "$ODD" >&2`},
			stop("run"),
			{Action: plan.Copy, Box: "run", Path: plan.OutputDir, To: "verify", ToPath: plan.OutputDir},
			{Action: plan.Copy, Of: "run", To: "verify", ToPath: "/ork/stdout"},
			execIn("verify", "verify", `cmp "$ORK_STDOUT" "$ORK_CASE/expected" && cat "$ORK_OUTPUT/d/cache" && ls`),
			{Action: plan.Collect, Name: "files", Box: "run", Path: plan.OutputDir, Want: plan.Content},
		}}, build)

		b.prints(out["run"], "IT'S ME")
		b.prints(out["verify"], "cached")
		sum := plan.NewTextSum()
		_, _ = sum.Write([]byte("IT'S ME"))
		if r := out["run"]; r.Sum != sum.String() || r.Stderr != run.Env["ODD"] || r.CPU <= 0 || r.Memory <= 0 {
			t.Errorf("run: %+v", r)
		}
		if got, want := out["files"].Files, []plan.File{{Path: "d/cache", Kind: tree.Regular, Content: []byte("cached\n")}}; !reflect.DeepEqual(got, want) {
			t.Errorf("collected %+v, want %+v", got, want)
		}
	})
}

func TestStepsShareABox(t *testing.T) {
	each(t, all, func(t *testing.T, b *bench) {
		out := b.attempt(plan.Plan{Trust: plan.SharedBox, Boxes: []plan.Box{b.box("box")}, Steps: []plan.Step{
			execIn("box", "", "echo 1 >state; mkfifo ask answer"),
			{Action: plan.Start, Box: "box", Name: "server", Command: `read n <ask; echo $((n + 1)) >answer; echo served; exit 3`},
			{Action: plan.Start, Box: "box", Name: "idle", Command: "sleep 100"},
			execIn("box", "client", "cat state >ask; cat answer"),
			{Action: plan.Wait, Of: "server", MayFail: true},
			execIn("box", "last", "cat state; exit 4"),
			execIn("box", "unreached", "true"),
		}})
		b.prints(out["client"], "2")
		if r := out["server"]; r.Exit != 3 || r.Stdout != "served\n" {
			t.Errorf("server: %+v", r)
		}
		if r := out["last"]; r.Exit != 4 || r.Stdout != "1\n" {
			t.Errorf("last: %+v", r)
		}
		if r := out["idle"]; r.Exit != 137 || r.Limit != "" {
			t.Errorf("a command that its box's closing ended: %+v", r)
		}
		if _, reached := out["unreached"]; reached {
			t.Error("the plan went on after a failure")
		}
	})
}

func TestBoxesJoinedByPipes(t *testing.T) {
	each(t, all, func(t *testing.T, b *bench) {
		out := b.attempt(plan.Plan{Boxes: []plan.Box{b.box("a"), b.box("b")}, Steps: []plan.Step{
			{Action: plan.Start, Box: "a", Name: "doubler", ReadPipe: "ask", WritePipe: "answer",
				Command: `: >mine; while read n; do echo $((2 * n)); done`},
			{Action: plan.Exec, Box: "b", Name: "judge", ReadPipe: "answer", WritePipe: "ask",
				Command: `n=1; for _ in 1 2 3; do echo $n; read n; done; echo $n $(ls) >&2`},
			{Action: plan.Wait, Of: "doubler"},

			{Action: plan.Start, Box: "a", Name: "bulk", WritePipe: "bulk", Command: "head -c 9000000 /dev/zero"},
			{Action: plan.Exec, Box: "b", Name: "count", ReadPipe: "bulk", Command: "wc -c"},

			{Action: plan.Start, Box: "a", Name: "endless", WritePipe: "endless", Command: "yes"},
			{Action: plan.Exec, Box: "b", Name: "first", ReadPipe: "endless", Command: "head -n 1"},
			{Action: plan.Wait, Of: "endless"},
		}})
		if r := out["judge"]; r.Stderr != "8\n" || !out["doubler"].OK() {
			t.Errorf("judge: %+v, doubler: %+v", r, out["doubler"])
		}
		b.prints(out["count"], "9000000")
		b.prints(out["first"], "y")
		if r := out["endless"]; r.Exit != 141 || r.Limit != "" {
			t.Errorf("a writer whose reader left should get SIGPIPE: %+v", r)
		}
	})
}

func TestChanges(t *testing.T) {
	each(t, all, func(t *testing.T, b *bench) {
		build := b.build("", b.tree("same", "1", "touched", "1", "edited", "1", "mode", "1", "dir/gone", "1", "link", "-> same"), "echo >product")
		p := b.script(`cp -p edited /$HOME/was; printf 2 >edited; touch -r $HOME/was edited; touch touched; chmod +x mode
			rm -r dir; ln -s /etc/passwd new-link; mkdir empty`, build)
		p.Steps = append(p.Steps, stop("box"), plan.Step{Action: plan.Collect, Name: "changes", Box: "box", Want: plan.Changes})
		want := []plan.File{
			{Path: "dir/gone", Deleted: true},
			{Path: "edited", Kind: tree.Regular, Content: []byte("2")},
			{Path: "mode", Kind: tree.Executable, Content: []byte("1")},
			{Path: "new-link", Kind: tree.Symlink, Content: []byte("/etc/passwd")},
		}
		if out := b.attempt(p, build); !reflect.DeepEqual(out["changes"].Files, want) {
			t.Errorf("got %+v, want %+v", out, want)
		}
	})
}

// Whatever a candidate leaves in its output, the trial is refused and not void.
func TestOddOutputIsRefused(t *testing.T) {
	each(t, []variant{bwrap, inDocker}, func(t *testing.T, b *bench) {
		for script, want := range map[string]string{
			"ln -s /ork/case/expected answer":                    `"answer" is a link`,
			"mkfifo pipe":                                        `"pipe" is not a regular file`,
			"mkdir shut; chmod 0 shut":                           `"shut" is not readable`,
			"dd if=/dev/null of=sparse bs=1M seek=99999":         `"sparse" goes over the limit`,
			"cd ..; rmdir output; ln -s /etc output":             `"output" is a link`,
			"for _ in $(seq 200); do mkdir d && cd d; done; :; ": "folders deep",
		} {
			p := b.script("cd /ork/output; " + script)
			p.Boxes = append(p.Boxes, b.box("other"))
			step := plan.Step{Action: plan.Collect, Name: "take", Box: "box", Path: plan.OutputDir, Want: plan.Sum}
			if b.image == "" {
				step.Action, step.To, step.ToPath = plan.Copy, "other", plan.OutputDir
			}
			p.Steps = append(p.Steps, stop("box"), step, execIn("other", "unreached", "true"))
			if out := b.attempt(p); !strings.Contains(out["take"].Refused, want) || len(out) != 2 {
				t.Errorf("%s: got %+v, want a refusal with %s", script, out, want)
			}
		}
	})
}

func TestACommandCanBeInterrupted(t *testing.T) {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // in case the tests inherited its being ignored
	defer signal.Reset(os.Interrupt)
	each(t, all, func(_ *testing.T, b *bench) {
		b.prints(b.sh(`trap 'echo caught; exit' INT; kill -INT $$; echo ignored`), "caught")
	})
}

func TestOnlyTheTailIsKept(t *testing.T) {
	b := newBench(t, plain)
	r := b.sh("seq 100000; seq 100000 >&2")
	for _, tail := range []string{r.Stdout, r.Stderr} {
		if len(tail) != plan.TailSize || !strings.HasSuffix(tail, "\n99999\n100000\n") {
			t.Errorf("kept %d bytes, ending in %q", len(tail), tail[max(0, len(tail)-20):])
		}
	}
}

// Both trials of a timed pair run before either is verified. Each must still
// be verified on its own output, and fail alone.
func TestTimedPairsKeepTheirTrialsApart(t *testing.T) {
	each(t, all, func(t *testing.T, b *bench) {
		trial := func(command string) plan.Plan {
			return plan.Plan{Boxes: []plan.Box{b.box("run"), b.box("verify")}, Steps: []plan.Step{
				execIn("run", "run", command),
				stop("run"),
				{Action: plan.Copy, Of: "run", To: "verify", ToPath: "/ork/stdout"},
				{Action: plan.Exec, Box: "verify", Name: "verify", Command: "cat", Stdin: "/ork/stdout"},
			}}
		}
		result := b.run(Job{Timed: true, Pairs: []Pair{{trial("echo a"), trial("echo b")}, {trial("exit 3"), trial("echo d")}}})
		b.prints(result.Pairs[0].Outcomes[0]["verify"], "a")
		b.prints(result.Pairs[0].Outcomes[1]["verify"], "b")
		b.prints(result.Pairs[1].Outcomes[1]["verify"], "d")
		if failed := result.Pairs[1].Outcomes[0]; len(failed) != 1 || failed["run"].Exit != 3 {
			t.Errorf("a trial that fails must end there: %+v", failed)
		}
	})
}
