// Package cli runs other makers' coding agents, inside a box.
package cli

import (
	"fmt"
	"slices"
	"strings"

	"ork/recipes/textfile"
)

// Program says how to run a coding agent with no terminal, against the gateway
// alone. Its own questions and its own sandbox are off, since it is in a box.
type Program struct {
	Name      string
	Providers []string // whose formats it speaks

	binary, install string
	// script gets the task on standard input, the model without its provider as
	// $MODEL_NAME, and an empty folder as $SCRATCH. replyFlags take away its tools.
	script, replyFlags string
	env                []string
	// Its events are the lines that it prints or, if this is set, the list at
	// this path in $SCRATCH/events.json. Paths are gjson's.
	list string
	// said and failure are paths in an event. The last that is found counts.
	said, failure string
}

func programs() []Program {
	return []Program{{
		Name: "claude-code", Providers: []string{"anthropic"},
		binary: "claude", install: "npm install -g @anthropic-ai/claude-code",
		script: `CLAUDE_CONFIG_DIR=$SCRATCH claude --bare --print --model "$MODEL_NAME" --output-format stream-json --verbose` +
			` --no-session-persistence --permission-mode bypassPermissions`,
		replyFlags: `--tools ""`,
		env:        []string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"},
		said:       `[@this].#(is_error==false).result`, failure: `[@this].#(is_error==true).result`,
	}, {
		Name: "codex", Providers: []string{"openai"},
		binary: "codex", install: "npm install -g @openai/codex",
		script: `CODEX_HOME=$SCRATCH codex exec --json --ephemeral --skip-git-repo-check --sandbox danger-full-access --model "$MODEL_NAME"` +
			` -c model_provider=ork -c "model_providers.ork={name='ork', base_url='$OPENAI_BASE_URL', env_key='OPENAI_API_KEY', wire_api='responses'}"` +
			` -c web_search=disabled -c analytics.enabled=false -c allow_login_shell=false`, // whose profile would reset PATH
		said: `[item].#(type=="agent_message").text`, failure: `[@this].#(type=="turn.failed").error.message`,
	}, {
		Name: "mini-swe-agent", Providers: []string{"anthropic", "openai"},
		binary: "mini", install: "pip install mini-swe-agent",
		script: `MSWEA_GLOBAL_CONFIG_DIR=$SCRATCH mini --task "$(cat)" --model "$ORK_MODEL" --yolo --exit-immediately --cost-limit 0 --output "$SCRATCH/events.json"`,
		env:    []string{"MSWEA_CONFIGURED=true", "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT=3", "MSWEA_COST_TRACKING=ignore_errors", "LITELLM_LOCAL_MODEL_COST_MAP=True"},
		list:   "messages", said: `[@this].#(role=="assistant").content`,
	}}
}

// Find returns the program of that name, if it can use the model PROVIDER/NAME.
func Find(name, model string) (Program, error) {
	provider, _, _ := strings.Cut(model, "/")
	var names []string
	for _, p := range programs() {
		if names = append(names, p.Name); p.Name != name {
			continue
		}
		if !slices.Contains(p.Providers, provider) {
			return p, fmt.Errorf("%s can't use the model %s; name one of %s, or another `cli`", name, textfile.Quote(model), strings.Join(p.Providers, " or "))
		}
		return p, nil
	}
	return Program{}, fmt.Errorf("there is no `cli` %s; use one of %s, or run the program as a `command`", textfile.Quote(name), strings.Join(names, ", "))
}
