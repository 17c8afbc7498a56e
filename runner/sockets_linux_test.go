package runner

import (
	"strings"
	"testing"

	"ork/recipes/plan"
)

// takeEnd is Python that leaves the box's end of its socket in `end`.
const takeEnd = `import os, socket
os.chdir(os.path.dirname(os.environ["DOOR"]))
door = socket.socket(socket.AF_UNIX)
door.connect(os.path.basename(os.environ["DOOR"]))
end = socket.socket(fileno=socket.recv_fds(door, 1, 1)[1][0])
`

func TestTwoBoxesShareASocket(t *testing.T) {
	each(t, []variant{bwrap, plain}, func(_ *testing.T, b *bench) {
		joined := func(name, python string) plan.Box {
			box := b.box(name)
			box.Socket, box.Env = "s", map[string]string{"DOOR": plan.SocketPath, "CODE": takeEnd + python}
			return box
		}
		const python = `python3 -c "$CODE"`
		talk := func(giver string) plan.Outcome {
			return b.attempt(plan.Plan{
				Boxes: []plan.Box{
					joined("taker", `print([os.read(fd, 9) for fd in socket.recv_fds(end, 9, 1)[1]], end.recv(9))`),
					joined("giver", `r, w = os.pipe(); os.write(w, b"hello"); socket.send_fds(end, [b"."], [r])`),
				},
				Steps: []plan.Step{
					{Action: plan.Start, Box: "taker", Name: "taker", Command: python},
					execIn("giver", "giver", giver), stop("giver"), {Action: plan.Wait, Of: "taker"},
				},
			})
		}
		b.prints(talk(python)["taker"], "[b'hello'] b''")
		b.prints(talk("true")["taker"], "[] b''") // an end that is never taken closes with its box
	})
}

func TestASocketNeedsTwoBoxes(t *testing.T) {
	p := plan.Plan{Boxes: []plan.Box{{Name: "alone", Limits: usualLimits, Socket: "s"}}}
	if err := (Job{Version: Version, Attempt: &p}).validate(); err == nil || !strings.Contains(err.Error(), "needs two boxes") {
		t.Errorf("got %v", err)
	}
}
