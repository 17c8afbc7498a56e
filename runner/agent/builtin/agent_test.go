package builtin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"ork/runner/agent/harness"
	"ork/runner/agent/trajectory"
	"ork/runner/model/chat"
	"ork/runner/model/modeltest"
)

type (
	request = modeltest.Request
	reply   = modeltest.Reply
)

// fixture is an agent in a scratch folder, whose model follows a script.
type fixture struct {
	*Agent
	server *modeltest.Server
	log    bytes.Buffer
}

func newFixture(t *testing.T, provider string, script func(request) reply) *fixture {
	t.Parallel()
	f := &fixture{server: modeltest.New(t, script)}
	model, err := chat.Open(provider+"/m", f.server.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	f.Agent = &Agent{Model: model, Harness: harness.Default(), Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH")}, Log: trajectory.New(&f.log)}
	return f
}

func inOrder(replies ...reply) func(request) reply {
	return func(r request) reply { return replies[min(r.Number, len(replies)-1)] }
}

func calls(name string, arguments ...string) reply {
	var r reply
	for _, a := range arguments {
		r.Calls = append(r.Calls, modeltest.Call{Name: name, Arguments: a})
	}
	return r
}

func TestWorkSurvivesAPoorModel(t *testing.T) {
	for _, provider := range []string{"anthropic", "openai"} {
		t.Run(provider, func(t *testing.T) {
			f := newFixture(t, provider, inOrder(
				calls("browse", `{}`),
				calls("bash", `{"command": "echo`, `["ls"]`),
				reply{},
				reply{Truncated: true, Calls: calls("bash", `{"command":"touch half"}`).Calls},
				calls("file_write", `{"path":"src/a","content":"slow\n"}`),
				reply{Status: 429, RetryAfter: "0"},
				reply{Text: "Now", Cut: true},
				calls("file_edit", `{"path":"src/a","old":"slow","new":"fast"}`),
				reply{Text: "I checked.\nMake it fast\n"},
			))
			said, stop, err := f.Work(t.Context(), "Speed it up.")
			if said != "I checked.\nMake it fast" || stop != trajectory.Finished || err != nil {
				t.Fatalf("got %q, %s, %v", said, stop, err)
			}
			if text, _ := os.ReadFile(filepath.Join(f.Dir, "src/a")); string(text) != "fast\n" {
				t.Errorf("the file holds %q", text)
			}
			if _, err := os.Stat(filepath.Join(f.Dir, "half")); err == nil {
				t.Error("a call in a truncated reply was carried out")
			}
			all := f.server.Requests()
			for _, want := range []string{"experienced engineer", `there is no tool "browse"; use one of bash, file_read`, "nothing was done", "reply was empty", "was cut off"} {
				if !strings.Contains(all[len(all)-1].Text(), want) {
					t.Errorf("the model was never told %q", want)
				}
			}
		})
	}
}

func TestHowWorkStops(t *testing.T) {
	busy := calls("bash", `{"command":"echo x >> made"}`)
	busy.Text = "Trying a cache"
	for want, tt := range map[trajectory.Stop]struct {
		then     reply
		requests int
	}{
		trajectory.OutOfTurns: {busy, 6},
		trajectory.Capped:     {reply{Status: 402}, 2},
		trajectory.Refused:    {reply{Refusal: true, Text: "No."}, 2},
		trajectory.Stuck:      {reply{}, 1 + patience},
		"":                    {reply{Status: 403}, 2},
	} {
		t.Run(string(want), func(t *testing.T) {
			f := newFixture(t, "anthropic", inOrder(busy, tt.then))
			f.Harness.Agent.Turns = 6
			said, stop, err := f.Work(t.Context(), "Go.")
			all := f.server.Requests()
			if said != busy.Text || stop != want || (err != nil) != (want == "") || len(all) != tt.requests {
				t.Errorf("got %q, %q, %v after %d requests", said, stop, err, len(all))
			}
			if warned := strings.Contains(all[len(all)-1].Last().Text, "your last turn"); warned != (want == trajectory.OutOfTurns) {
				t.Errorf("warned of the last turn: %t", warned)
			}
		})
	}
}

func TestReplyIsWholeOrAnError(t *testing.T) {
	f := newFixture(t, "openai", inOrder(reply{Text: "Fine."}, reply{Text: "Fi", Truncated: true}, reply{Refusal: true, Text: "No."}, reply{}, reply{Status: 402}))
	for _, want := range []string{"<nil>", "cut off", "refused", "empty", "402"} {
		if _, err := f.Reply(t.Context(), "Judge."); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if r := f.server.Requests()[0]; len(r.Tools) > 0 || r.System != "" {
		t.Errorf("sent %s", r.Body)
	}
}

func TestALongAttemptStaysWithinItsContext(t *testing.T) {
	const context, steps = 6000, 30
	size := func(r request) int { return len(r.Body) / bytesPerToken }
	for name, tt := range map[string]struct {
		setting int
		noUsage bool
	}{"counted": {context, false}, "uncounted": {context - 1500, true}, "smaller than the harness says": {100_000, false}} {
		t.Run(name, func(t *testing.T) {
			done := 0
			f := newFixture(t, "openai", func(r request) reply {
				if size(r) > context {
					return reply{Status: 400, Text: "This model's maximum context length is 6000 tokens"}
				} else if done++; done > steps {
					return reply{Text: "Done"}
				}
				next := calls("bash", fmt.Sprintf(`{"command":"echo step-%d; printf %%01500d 0; echo; echo end-%[1]d"}`, done))
				next.Input, next.NoUsage = int64(size(r)), tt.noUsage
				return next
			})
			f.Harness.Agent.ContextTokens, f.Harness.Agent.ReplyTokens = tt.setting, 500
			if _, stop, err := f.Work(t.Context(), "The task."); stop != trajectory.Finished || err != nil {
				t.Fatalf("got %s, %v", stop, err)
			}
			all, restarts := f.server.Requests(), 0
			for i, r := range all[1:] {
				if r.Turn() == 0 {
					restarts++
				} else if before := all[i].Messages; !reflect.DeepEqual(r.Messages[:len(before)], before) {
					t.Fatalf("request %d changed what had been sent, and so missed the cache", r.Number)
				}
			}
			if refused := len(all) - steps - 1; restarts == 0 || restarts > steps/3 || refused > 0 != (tt.setting > context) || refused > 2 {
				t.Errorf("%d restarts, and %d requests too long", restarts, refused)
			}
			if last := all[len(all)-1].Text(); !strings.Contains(last, "The task.") || !strings.Contains(last, fmt.Sprint("end-", steps)) {
				t.Errorf("the last request lacks the task or the latest result:\n%s", last)
			}
		})
	}
}

func TestATaskThatCanNeverFitIsAnError(t *testing.T) {
	f := newFixture(t, "anthropic", inOrder(calls("bash", `{"command":"echo hello"}`), reply{Status: 400, Text: "prompt is too long"}))
	_, _, err := f.Work(t.Context(), "Go.")
	if e, ok := errors.AsType[*chat.Error](err); !ok || !e.TooLong() || len(f.server.Requests()) > 5 {
		t.Errorf("got %v after %d requests", err, len(f.server.Requests()))
	}
}

func TestTools(t *testing.T) {
	f := newFixture(t, "openai", nil)
	f.Harness.Agent.ToolBytes = 200
	f.Harness.Tools = []harness.Tool{{Name: "shout", Run: `echo "$ARG_TEXT!"`, Args: []harness.Arg{{Name: "text"}}}}
	tools := f.tools()
	type in = map[string]any
	for _, tt := range []struct {
		tool   string
		in     in
		failed bool
		want   string
	}{
		{"bash", in{"command": `printf 'a\r\nb\r\nb\r\n' > dos; chmod +x dos; seq 500 > long; mkfifo pipe; printf '\0' > binary`}, false, "(no output)"},
		{"bash", in{"command": "echo out; echo err >&2; cat; exit 3"}, true, "it exited with 3\nout\nerr"},
		{"bash", in{"command": "cat long"}, false, "\n[1692 bytes left out]\n"},
		{"bash", in{"command": 7}, true, "must be of type string"},
		{"shout", in{"text": "$(exit 1); hi"}, false, "$(exit 1); hi!"},
		{"shout", in{}, true, `needs the argument "text"`},
		{"file_read", in{"path": "long", "from": "499", "lines": 1}, false, "499\t499\n[It has 500 lines. Go on from 500.]"},
		{"file_read", in{"path": "long"}, false, "36\t36\n[It has 500 lines. Go on from 37.]"},
		{"file_read", in{"path": "long", "from": 501}, true, "only 500 lines"},
		{"file_read", in{"path": "pipe"}, true, "not a plain file"},
		{"file_read", in{"path": "binary"}, true, "not text"},
		{"file_read", in{"path": "absent"}, true, "no such file"},
		{"file_write", in{"path": "pipe", "content": "x"}, true, "not a plain file"},
		{"file_write", in{"path": "long"}, true, `needs the argument "content"`},
		{"file_edit", in{"path": "dos", "old": "b", "new": "c"}, true, "occurs 2 times"},
		{"file_edit", in{"path": "dos", "old": "z", "new": "c"}, true, "does not hold"},
		{"file_edit", in{"path": "dos", "old": "", "new": "c"}, true, "is empty"},
		{"file_edit", in{"path": "dos", "old": "b", "new": "c", "all": true}, false, "Replaced 2, the first on line 2."},
		{"file_edit", in{"path": "dos", "old": "a\nc", "new": "x\ny"}, false, "Replaced 1"},
		{"bash", in{"command": "test -x dos && cat dos"}, false, "x\r\ny\r\nc\r\n"},
	} {
		input, _ := json.Marshal(tt.in)
		if got := tools.use(t.Context(), chat.Call{Name: tt.tool, Input: string(input)}); got.Failed != tt.failed || !strings.Contains(got.Text, tt.want) {
			t.Errorf("%s %s gave %+v, want %q", tt.tool, input, got, tt.want)
		}
	}
}

func TestACommandIsStoppedWithAllThatItStarted(t *testing.T) {
	f := newFixture(t, "openai", nil)
	// Reading the pipe ends only when the process in the background is dead.
	if _, err := f.run(t.Context(), "mkfifo pipe; exec 4<>pipe; sleep 600 >/dev/null 2>&1 &"); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := f.run(ctx, "exec 4<>pipe 5<pipe 4>&-; cat <&5"); err != nil {
		t.Errorf("a process in the background outlived its command: %v", err)
	}
	f.Harness.Agent.ToolTime = 100 * time.Millisecond
	if _, err := f.run(t.Context(), "sleep 600"); !strings.Contains(fmt.Sprint(err), "at most 100ms") {
		t.Errorf("got %v", err)
	}
}
