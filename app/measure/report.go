package measure

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/plan"
	"ork/runner"
)

// Read reports on an attempt from the ledger alone.
func Read(view *ledger.View, key string) (ledger.Attempt, report.Goal, error) {
	a, err := load(view, key)
	if a == nil || err != nil {
		return ledger.Attempt{}, report.Goal{}, lostAttempt(key, err)
	}
	return a.Attempt, a.report(), nil
}

// lostAttempt is why an attempt could not be loaded: err, or that it is not there.
func lostAttempt(key string, err error) error {
	if err != nil {
		return err
	}
	return fmt.Errorf("the ledger has lost attempt %s; `ork audit` says more", key)
}

func (a *attempt) report() report.Goal {
	var v gate.Verdict
	if a.verdict != nil {
		v = *a.verdict
	} else {
		v = a.decide()
		// Nothing counts as decided before the ledger says so.
		v.State, v.Reason, v.Final = gate.Unmeasured, gate.Budget, false
	}
	g := report.Goal{
		Name: a.Goal, State: v.State, Reason: v.Reason, Final: v.Final, Running: a.verdict == nil,
		Chancy:  a.halt != nil && a.halt.Chancy && a.halts == 1 || v.Reason == gate.Missing && v.Voids > 0 && !v.Final,
		Metrics: []report.Metric{}, Wrong: a.ids(v.Wrong), Flaky: a.ids(v.Flaky), Detail: a.explain(v), Notes: a.caveats(v),
		Evidence: &report.Evidence{
			Attempt: a.Key, Base: a.Base, Head: a.Head, Split: a.Split, Cases: a.Design.Cases, Rounds: v.Rounds, Trials: v.Trials, Seconds: a.used.Seconds, Usage: a.usage,
			Sandbox: a.Machine.Sandbox, Machine: describeMachine(a.ranOn), Trust: a.Trust,
		},
	}
	if a.Purpose == ledger.ForAdvice {
		g.Advice, g.Detail, g.Notes = a.reportAdvice(), "", nil
	}
	for i, r := range v.Metrics {
		m := report.MetricOf(a.Design.Claims[i], r)
		m.Worse = a.ids(r.Worse)
		if r.Summed != nil && a.verdict != nil {
			g.Notes = append(g.Notes, fmt.Sprintf("The effect on %s is that of a typical trial. Summed over all trials it is %s: one side stalls now and then.", m.Name, m.Signed(r.Summed)))
		}
		g.Metrics = append(g.Metrics, m)
	}
	if a.verdict != nil { // they are too dear to work out for every line of progress
		a.addFigures(&g)
	}
	return g
}

func describeMachine(m runner.Machine) string {
	text := strings.TrimSpace(m.Platform + " " + m.CPU)
	if n := len(m.GPUs); n > 0 {
		text += fmt.Sprintf(", %d × %s (driver %s)", n, m.GPUs[0].Model, m.GPUs[0].Driver)
	}
	return text
}

func lacksCgroup(m runner.Machine) bool { return m.Sandbox != "none" && m.Accounting == "rusage" }

func (a *attempt) ids(indexes []int) []string {
	var ids []string
	for _, i := range indexes {
		if i >= 0 && i < len(a.caseIDs) {
			ids = append(ids, a.caseIDs[i])
		}
	}
	return ids
}

// explain quotes the fault behind a verdict.
func (a *attempt) explain(v gate.Verdict) string {
	switch {
	case a.verdict == nil || v.State == gate.Passed:
		return ""
	case a.halt != nil:
		return a.halt.Detail
	case v.Reason == gate.Missing && v.Voids > 0 && a.baseFault == "":
		return "the last void pair: " + a.voidCause
	case a.Purpose == ledger.ForSoundness, contested(a.Purpose): // it has no base
	case v.Reason == gate.BaseBroken && a.baseFault == "":
		return "the base scored 0 on every case"
	case v.Reason == gate.BaseBroken || v.Reason == gate.VerifierError:
		return a.baseFault
	}
	for _, c := range slices.Concat(v.Wrong, slices.Sorted(maps.Keys(a.headFaults))) {
		if fault := a.headFaults[c]; fault != "" {
			return fault
		}
	}
	return a.baseFault
}

// caveats lists what weakens the evidence.
func (a *attempt) caveats(v gate.Verdict) []string {
	if a.Design.Identical {
		return nil
	}
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	reachable, needed := gate.Reachable(a.Design)
	note(!reachable, fmt.Sprintf("With %s this claim can fail but never pass: that takes at least %d.", report.Count(a.Design.Cases, "case"), needed))
	note(len(a.Design.Claims) == 0 && !alone(a.Purpose), "The goal lists no metrics, so only correctness is checked.")
	note(a.Machine.Sandbox == "none", "There was no sandbox: nothing kept the candidate from the answers or the network.")
	note(a.Trust == plan.SharedBox, "The candidate and the verifier shared a box.")
	note(a.Trust == plan.SharedProcess, "The candidate and the verifier shared a process, so only wall, cpu and memory are beyond its reach.")
	note((a.inexact || lacksCgroup(a.Machine)) && slices.ContainsFunc(a.Design.Claims, func(c gate.Claim) bool { return c.Metric == "cpu" || c.Metric == "memory" }),
		"This machine gave ork no cgroup, so cpu and memory may miss short-lived processes that nobody waits for.")
	note(len(a.Machine.Network) > 0, "The candidate could reach "+strings.Join(a.Machine.Network, ", ")+".")
	note(a.Machine.Containers && !slices.Contains(a.Machine.Grants, plan.Internet), "The tasks ran without the internet, also those that expect it.")
	note(len(a.Machine.Grants) > 0, "Tasks that asked were granted "+strings.Join(a.Machine.Grants, ", ")+".")
	note(len(a.Machine.Data) > 0, "The candidate could read the runner's data sets "+strings.Join(a.Machine.Data, ", ")+", whose content the evidence does not cover.")
	note(v.State == gate.Unmeasured && a.verdict != nil && a.outOfMoney(), fmt.Sprintf("The cap of %s on models cut this short. `budget.usd` sets it.", plan.Dollars(a.allowed.USD)))
	note(a.Follows != "", fmt.Sprintf("Attempt %.8s began on another class of machine, of which none was left. Its trials are not counted.", a.Follows))
	note(v.Voids > 0, fmt.Sprintf("%s void, through no fault of either side.", report.Count(v.Voids, "pair")))
	return notes
}
