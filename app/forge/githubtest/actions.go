package githubtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"go.yaml.in/yaml/v3"
)

// OnDispatch has f play GitHub Actions. It is called for each workflow_dispatch
// that is accepted, before the reply is sent, so it should leave long work to a
// goroutine. It may call the methods of Server and Repo.
//
// As on GitHub, the App needs SetPermission("actions", "write"), and the
// repository a file in .github/workflows that declares the trigger and inputs.
func (r *Repo) OnDispatch(f func(workflow, ref string, inputs map[string]string)) {
	defer r.s.lock()()
	r.onDispatch = f
}

type workflowInput struct {
	Required bool
	Default  string
}

func (r *Repo) dispatchWorkflow(c *call) reply {
	var in struct {
		Ref    string
		Inputs map[string]string
	}
	if !c.decode(&in) || in.Ref == "" {
		return invalid("ref is required, and inputs must be strings")
	}
	workflow := c.PathValue("workflow")
	file := ":.github/workflows/" + workflow
	if r.command("cat-file", "-e", Main+file).Run() != nil {
		return notFound()
	}
	if r.branches[in.Ref] == "" {
		return refuse(http.StatusUnprocessableEntity, "No ref found for: "+in.Ref)
	}
	source, _ := r.command("cat-file", "blob", r.branches[in.Ref]+file).Output() // a missing file has no trigger
	declared, triggered := dispatchInputs(source)
	if !triggered {
		return refuse(http.StatusUnprocessableEntity, "Workflow does not have 'workflow_dispatch' trigger")
	}
	unexpected := slices.DeleteFunc(slices.Sorted(maps.Keys(in.Inputs)), func(name string) bool {
		_, known := declared[name]
		return known
	})
	if len(unexpected) > 0 {
		list, _ := json.Marshal(unexpected) // strings always encode
		return refuse(http.StatusUnprocessableEntity, fmt.Sprintf("Unexpected inputs provided: %s", list))
	}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		if input := declared[name]; input.Required && input.Default == "" && in.Inputs[name] == "" {
			return refuse(http.StatusUnprocessableEntity, fmt.Sprintf("Required input '%s' not provided", name))
		}
	}
	answer := reply{status: http.StatusNoContent}
	if f := r.onDispatch; f != nil {
		answer.unlocked = func() { f(workflow, in.Ref, in.Inputs) }
	}
	return answer
}

// dispatchInputs reads a workflow's `on`, which is a map, a list or one name.
func dispatchInputs(source []byte) (inputs map[string]workflowInput, triggered bool) {
	const event = "workflow_dispatch"
	var workflow struct{ On yaml.Node }
	if yaml.Unmarshal(source, &workflow) != nil {
		return nil, false
	}
	var names []string
	if workflow.On.Value == event || workflow.On.Decode(&names) == nil && slices.Contains(names, event) {
		return nil, true
	}
	var triggers map[string]yaml.Node
	var trigger struct{ Inputs map[string]workflowInput }
	if workflow.On.Decode(&triggers) != nil {
		return nil, false
	}
	node, triggered := triggers[event]
	triggered = triggered && node.Decode(&trigger) == nil
	return trigger.Inputs, triggered
}
