package builtin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ork/runner/agent/harness"
	"ork/runner/agent/shell"
	"ork/runner/model/chat"
)

// tool is what a model is offered, and what does it. An error is for the model to read.
type tool struct {
	chat.Tool
	do func(context.Context, args) (string, error)
}

// args holds a call's arguments as text, once they have been checked.
type args map[string]string

type toolbox struct {
	all   []tool
	bytes int // as in harness.Agent
}

func (a *Agent) tools() toolbox {
	limits := a.Harness.Agent
	bash := tool{
		chat.Tool{
			Name: "bash",
			About: fmt.Sprintf("Runs a command in a new shell in the workspace, and returns what it printed, of which the middle is left out beyond %d bytes. "+
				"It is stopped after %v. Whatever it starts in the background ends with it.", limits.ToolBytes, limits.ToolTime),
			Params: []chat.Param{{Name: "command", Type: "string", About: "The command."}},
		},
		func(ctx context.Context, in args) (string, error) { return a.run(ctx, in["command"]) },
	}
	all := append([]tool{bash}, files{a.Dir, limits.ToolBytes}.tools()...)
	for _, extra := range a.Harness.Tools {
		all = append(all, a.extraTool(extra))
	}
	return toolbox{all, limits.ToolBytes}
}

func (a *Agent) extraTool(extra harness.Tool) tool {
	t := tool{Tool: chat.Tool{Name: extra.Name, About: extra.About}}
	for _, arg := range extra.Args {
		t.Params = append(t.Params, chat.Param{Name: arg.Name, About: arg.About, Type: "string"})
	}
	t.do = func(ctx context.Context, in args) (string, error) {
		var env []string
		for name, value := range in {
			env = append(env, "ARG_"+strings.ToUpper(name)+"="+value)
		}
		return a.run(ctx, extra.Run, env...)
	}
	return t
}

func (a *Agent) run(ctx context.Context, script string, env ...string) (string, error) {
	limits := a.Harness.Agent
	ctx, cancel := context.WithTimeout(ctx, limits.ToolTime)
	defer cancel()
	output := &shell.Clipped{Size: limits.ToolBytes}
	exit, err := shell.Command{Script: script, Dir: a.Dir, Env: slices.Concat(a.Env, env), Stdout: output, Stderr: output}.Run(ctx)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("it was stopped, as a command may take at most %v", limits.ToolTime)
	case err == nil && exit != 0:
		err = fmt.Errorf("it exited with %d", exit)
	}
	return output.String(), err
}

// use carries a call out. Whatever is wrong with it goes back to the model.
func (b toolbox) use(ctx context.Context, call chat.Call) chat.Result {
	text, err := b.do(ctx, call)
	if err != nil {
		text = strings.TrimSpace(shell.Clip(err.Error(), b.bytes) + "\n" + text)
	}
	return chat.Result{ID: call.ID, Text: cmp.Or(text, "(no output)"), Failed: err != nil}
}

func (b toolbox) do(ctx context.Context, call chat.Call) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	var names []string
	for _, t := range b.all {
		if names = append(names, t.Name); t.Name != call.Name {
			continue
		}
		in, err := t.check(call.Input)
		if err != nil {
			return "", err
		}
		return t.do(ctx, in)
	}
	return "", fmt.Errorf("there is no tool %q; use one of %s", call.Name, strings.Join(names, ", "))
}

// check reads a call's arguments. It lets a number come in quotes, as small models send it.
func (t tool) check(input string) (args, error) {
	var given map[string]json.RawMessage
	if json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(input), "{}")), &given) != nil {
		return nil, errors.New("the arguments are not a JSON object, so nothing was done; send the call again")
	}
	in := args{}
	for _, p := range t.Params {
		text := string(given[p.Name])
		if text == "" || text == "null" {
			if p.Optional {
				continue
			}
			return nil, fmt.Errorf("%s needs the argument %q, so nothing was done", t.Name, p.Name)
		}
		isText := json.Unmarshal(given[p.Name], &text) == nil
		_, notInteger := strconv.Atoi(text)
		if p.Type == "string" && !isText || p.Type == "integer" && notInteger != nil || p.Type == "boolean" && text != "true" && text != "false" {
			return nil, fmt.Errorf("the argument %q must be of type %s, so nothing was done", p.Name, p.Type)
		}
		in[p.Name] = text
	}
	return in, nil
}

// integer returns an argument that check has passed, or else its default.
func (in args) integer(name string, otherwise int) int {
	if n, err := strconv.Atoi(in[name]); err == nil {
		return n
	}
	return otherwise
}
