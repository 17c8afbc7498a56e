package command

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/probe"
	"ork/recipes/tree"
)

// Probes stand in for `run`. A recipe that builds on this one has answers of its own
// form, so it gets none unless it brings its own.
func (Recipe) Probes(goal *config.Goal, repo tree.Tree, some []cases.Case) ([]plan.Play, error) {
	if goal.Recipe != "command" {
		return nil, nil
	}
	task, err := Task(goal, repo)
	if err != nil {
		return nil, err
	}
	set, err := cases.Load(repo, goal, nil)
	if err == nil && !set.None {
		task.Example, err = example(set.Train, some)
	}
	return probe.Plays(task), err
}

// Task describes a goal whose `run` leaves its answer for `verify`.
func Task(goal *config.Goal, repo tree.Tree) (probe.Task, error) {
	t := probe.Task{Top: `"$ORK_OUTPUT"`, Home: plan.WorkDir, Printed: true}
	// A run that reaches a host may do its work there, and one that calls a model costs money.
	if len(goal.Runner.Network)+len(goal.Runner.Models) == 0 {
		t.Honest = goal.Run
	}
	if goal.Verify == "" {
		t.Honest = "" // ork compares what is printed, so there is no form to learn
		return t, nil
	}
	holdsCases := config.Globs(slices.DeleteFunc([]string{goal.Cases.All, goal.Cases.Train, goal.Cases.Heldout, goal.Cases.Reserve}, func(path string) bool { return path == "" }))
	own := repo.Filter(func(path string) bool { return goal.Verifies(path) && !holdsCases.Match(path) })
	source, err := probe.Text(own)
	if err != nil {
		return t, err
	}
	public, err := probe.Text(repo.Filter(func(path string) bool { return goal.Edit.Match(path) }))
	t.Source, t.Public = goal.Verify+"\n"+source, goal.About+"\n"+goal.Run+"\n"+public
	for _, f := range own {
		t.Files = append(t.Files, f.Path)
	}
	if t.Honest == "" {
		t.Outputs = probe.Matches(t.Source, `ORK_OUTPUT\}?"?/(\w[\w.-]*)`)
	}
	t.Reported = slices.DeleteFunc(slices.Clone(goal.Metrics), config.Metric.BuiltIn)
	if m, has := goal.Prized(); has && !m.BuiltIn() {
		t.Metric = &m
	}
	return t, err
}

// example returns a train case that is small enough to stand in a script, and whose
// input is not that of all the cases on which it will be tried.
func example(train, some []cases.Case) (*probe.Example, error) {
	const most = 16 << 10
	for _, c := range train {
		input, has := c.Files.Find("input")
		answer, answered := c.Files.Find("expected")
		if !has || input.Size > most || answer.Size > most || !slices.ContainsFunc(some, func(other cases.Case) bool { return other.ID != c.ID }) {
			continue
		}
		var e probe.Example
		var err error
		if e.Input, err = input.Read(); err == nil && answered {
			e.Answer, err = answer.Read()
		}
		if text := slices.Concat(e.Input, e.Answer); err != nil || bytes.IndexByte(text, 0) < 0 && utf8.Valid(text) {
			return &e, err
		}
	}
	return nil, nil
}
