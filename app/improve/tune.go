package improve

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"ork/app/ledger"
	"ork/app/measure"
	"ork/checks/gate"
	"ork/checks/report"
	"ork/recipes/plan"
	"ork/recipes/tree"
)

// setting is one value of one knob, with the file that it gives.
type setting struct {
	knob, value, was string
	file             plan.File
}

func settingName(knob, value string) string { return fmt.Sprintf("tune %s=%s", knob, value) }

func (st setting) name() string { return settingName(st.knob, st.value) }

// untried returns the values not yet tried of the first knob that has any.
func (s *search) untried() ([]setting, error) {
	for _, knob := range s.goal.Proposer.Tune {
		// Loading the config has shown that the file exists and matches once.
		file, _ := s.base.Files.Find(knob.File)
		text, err := file.Read()
		if err != nil {
			return nil, err
		}
		at := regexp.MustCompile(knob.Match).FindSubmatchIndex(text)
		before, was, after := text[:at[2]], string(text[at[2]:at[3]]), text[at[3]:]
		var settings []setting
		for _, value := range knob.Values {
			if value != was && !s.tried[settingName(knob.Name, value)] {
				changed := plan.File{Path: file.Path, Kind: file.Kind, Content: slices.Concat(before, []byte(value), after)}
				settings = append(settings, setting{knob: knob.Name, value: value, was: was, file: changed})
			}
		}
		if len(settings) > 0 {
			return settings, nil
		}
	}
	return nil, nil
}

// tune takes one knob, and proposes the value that does best on train cases.
func (im *Improver) tune(ctx context.Context, s *search, p *Progress) (finding, measure.Wait, error) {
	settings, err := s.untried()
	if err != nil || len(settings) == 0 {
		return finding{note: "every value has been tried"}, measure.Wait{}, err
	}
	set, err := s.rules.Cases(s.goal)
	if err != nil {
		return finding{}, measure.Wait{}, err
	}
	if len(settings) == 1 || len(set.Train) == 0 { // nothing to choose between, or by
		return settings[0].propose(finding{}), measure.Wait{}, nil
	}

	var found finding
	var best *setting
	var bestGain float64
	for i, st := range settings {
		g, own, wait, err := im.try(ctx, s, s.experiment(p.Iteration, st, len(settings)))
		if err != nil || !wait.Done() {
			p.Activity = fmt.Sprintf("trying %s = %s on train cases", st.knob, report.Line(st.value))
			return finding{}, wait, err
		}
		if own {
			found.took, found.usage = found.took+g.Evidence.Seconds, found.usage.Plus(g.Evidence.Usage)
		}
		switch {
		case g.Reason == gate.NoRunner:
			return im.unserved(p, g.Headline()+": "+g.Detail)
		case notItsFault(g):
			return finding{aborted: true, note: g.Headline() + ": " + g.Detail, took: found.took, usage: found.usage}, wait, nil
		case unfinished(g): // so it is neither chosen nor ruled out
			if found.cut = "`budget.hours` ran out before a value had met every train case"; len(s.goal.Runner.Models) > 0 {
				found.cut = s.cutShort()
			}
			continue
		}
		gain := gainOf(g)
		if gain <= 0 {
			found.tried = append(found.tried, st.name())
			continue
		}
		found.beaten = append(found.beaten, st.name())
		if gain > bestGain {
			best, bestGain = &settings[i], gain
		}
	}
	if best == nil {
		found.note = fmt.Sprintf("no value of %s beat the base on train cases", settings[0].knob)
		return found, measure.Wait{}, nil
	}
	return best.propose(found), measure.Wait{}, nil
}

func (st setting) propose(found finding) finding {
	found.files = []plan.File{st.file}
	found.hypothesis = report.Line(fmt.Sprintf("Set %s to %s, from %s", st.knob, st.value, st.was))
	found.tried = append(found.tried, st.name())
	found.beaten = append(found.beaten, settingName(st.knob, st.was))
	return found
}

func (s *search) experiment(it ledger.Iteration, st setting, among int) *measure.Experiment {
	if e := s.trials[st.name()]; e != nil {
		return e
	}
	changed := tree.Text(st.file.Path, st.file.Content)
	changed.Kind = st.file.Kind
	files := tree.New(append(s.base.Files.Filter(func(path string) bool { return path != changed.Path }), changed)...)
	s.trials[st.name()] = s.onTrain(it.Name()+" "+st.name(), measure.Side{Files: files})
	s.trials[st.name()].USD = s.goal.Proposer.Cap() / float64(among)
	return s.trials[st.name()]
}

// gainOf is the effect on the metric to improve, or 0 if the candidate failed.
func gainOf(g report.Goal) float64 {
	if effect := effectOf(g); effect != nil && g.State != gate.Failed {
		return *effect
	}
	return 0
}

// notItsFault reports whether a verdict says nothing about the candidate.
func notItsFault(g report.Goal) bool {
	reasons := []gate.Reason{gate.NoRunner, gate.BaseBroken, gate.VerifierError, gate.NotDeterministic}
	return g.State == gate.Unmeasured && !g.Running && (g.Chancy || slices.Contains(reasons, g.Reason) || g.Attacks != nil || g.Survival != nil && g.Survival.State == gate.Unmeasured)
}
