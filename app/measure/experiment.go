package measure

import (
	"fmt"
	"slices"

	"ork/app/ledger"
	"ork/checks/gate"
	"ork/recipes"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/suite"
	"ork/recipes/tree"
	"ork/runner"
)

// Side is one of the two things compared.
type Side struct {
	Commit string
	Files  tree.Tree // hidden ones are stripped before anything runs
	Run    string    // stands in for the goal's `run`, if set
}

// Experiment is one question about one goal. Set its fields before its first
// Step, and leave them alone after.
type Experiment struct {
	Rules      *Rules
	Goal       *config.Goal
	Base, Head Side
	// Aim is Improve to claim a gain in the goal's metric and guard the others,
	// or Guard to guard them all.
	Aim gate.Aim
	// Purpose picks the split and the metrics.
	Purpose ledger.Purpose
	// Only, if set, narrows the split to the cases with these ids.
	Only []string
	// Apart keeps an improve claim out of the goal's campaign. Wins that were
	// counted once must not lower the bar again when they are measured together.
	Apart bool
	// TrustSetup lets the head run setup, and so have the network, on its own
	// files. A proposal never does.
	TrustSetup bool
	// Subject names the pull request or branch, and Change its diff.
	Subject, Change string
	// Trials and USD, if set, replace those of the goal's budget.
	Trials int
	USD    float64
	// Control, if set, has even identical sides measured, in an attempt that no
	// experiment with another Control shares.
	Control string
	// Contest is set for the purposes that try plays.
	Contest *Contest
	// Purse, if set, caps what it spends together with others.
	Purse *Purse
	// Background marks ork's own work, which waits for people's.
	Background bool

	stage   *stage
	key     string      // of its attempt, once known
	advised *Experiment // gathers advice on this one
}

// stage is what an experiment's jobs are made from.
type stage struct {
	recipe   recipes.Recipe
	cases    []cases.Case
	plays    []plan.Play // in a contest, one for each of cases
	split    string
	ungraded int // held-out cases that can't be scored
	content  ledger.Content
	trees    tree.Set
	builds   []plan.Build // parents first, the base's before the head's
	// These are the sides' files, without the hidden ones.
	baseFiles, headFiles tree.Tree
	// Trials start from these builds.
	base, head string
	verifierOf func(caseID string) string
	headOnly   []string // builds whose failure is the head's
}

func (e *Experiment) prepare() error {
	if e.stage != nil {
		return nil
	}
	set, err := e.Rules.Cases(e.Goal)
	if err != nil {
		return err
	}
	s := &stage{recipe: recipes.For(e.Goal), cases: set.Heldout, split: "heldout", ungraded: len(set.Ungraded), trees: tree.Set{}}
	switch {
	case set.None:
		s.split = "none"
	case e.Purpose == ledger.ForSearch, e.Purpose == ledger.ForTraining:
		s.cases, s.split = set.Train, "train"
	case e.Purpose == ledger.ForReserve:
		s.cases, s.split = set.Reserve, "reserve"
	case e.Purpose == ledger.ForSoundness, e.Contest != nil:
		s.cases, s.split = set.All(), "all"
	case e.Purpose == ledger.ForAdvice:
		s.cases = e.advisable(set)
	}
	if e.Only != nil {
		only := slices.Sorted(slices.Values(e.Only))
		s.cases = slices.DeleteFunc(slices.Clone(s.cases), func(c cases.Case) bool {
			_, wanted := slices.BinarySearch(only, c.ID)
			return !wanted
		})
	}
	if e.Contest != nil {
		s.enlist(e.Contest)
	}
	s.content = ledger.Content{
		Base:     e.Rules.Watched(e.Goal, e.Base.Files),
		Head:     e.Rules.Watched(e.Goal, e.Head.Files),
		Verifier: e.Rules.verifier(e.Goal),
		Cases:    digestCases(s.cases),
		Goal:     e.hashGoal(),
	}
	if set.SelfContained { // so that a push to other files keeps evidence that was paid for
		s.content.Verifier = tree.New().Digest()
	}
	s.baseFiles, s.headFiles = e.Rules.Visible(e.Rules.pin(e.Goal, e.Base.Files)), e.Rules.Visible(e.Rules.pin(e.Goal, e.Head.Files))
	e.planBuilds(s, set.All(), s.trees.Add(s.baseFiles), s.trees.Add(s.headFiles))
	e.stage = s
	return nil
}

// Inputs names all that the experiment's verdict depends on, but its claims.
func (e *Experiment) Inputs() (string, error) {
	if err := e.prepare(); err != nil {
		return "", err
	}
	return fmt.Sprint(e.stage.content), nil
}

func (e *Experiment) planBuilds(s *stage, all []cases.Case, base, head tree.Digest) {
	s.builds = recipes.Builds(e.Goal, all, plan.Sources{Base: base, SetupOn: base, Files: base})
	last := s.builds[len(s.builds)-1]
	s.base = last.Key()
	e.planVerifiers(s, last)
	if e.Purpose == ledger.ForSoundness { // both sides are the head's
		for _, b := range s.builds {
			s.headOnly = append(s.headOnly, b.Key())
		}
	}
	setupOn := base
	if e.TrustSetup {
		setupOn = head
	}
	for _, b := range recipes.Builds(e.Goal, all, plan.Sources{Base: base, SetupOn: setupOn, Files: head}) {
		if !b.Tests {
			s.head = b.Key()
		}
		if !slices.Contains(s.builds, b) {
			s.builds, s.headOnly = append(s.builds, b), append(s.headOnly, b.Key())
		}
	}
}

// planVerifiers adds the goal's verifier or, for a suite, that of each part.
func (e *Experiment) planVerifiers(s *stage, base plan.Build) {
	goal, files, keys := e.Goal, s.trees.Add(e.Rules.Files), map[string]string{}
	for _, g := range goal.Graded() {
		if verifier, has := recipes.For(g).Verifier(g, base, files); has {
			if keys[g.Name] = verifier.Key(); !slices.Contains(s.builds, verifier) {
				s.builds = append(s.builds, verifier)
			}
		}
	}
	s.verifierOf = func(caseID string) string {
		g, _ := suite.PartOf(goal, caseID)
		return keys[g.Name]
	}
}

// hashGoal covers all of the goal that a trial depends on, and nothing else:
// a new budget or description must not start the evidence afresh.
func (e *Experiment) hashGoal() string {
	g, r := e.Goal, e.Goal.Runner
	parts := []string{g.Recipe, g.Setup, g.Build, g.Run, g.Verify, string(g.Compare), e.Base.Run, e.Head.Run, r.Image,
		fmt.Sprint(e.TrustSetup && g.Setup != "", r.Labels, r.Data, r.Network, r.GPUs, r.CPUs, r.Memory, r.Processes, r.Disk, r.Output, int64(r.Timeout))}
	if len(r.Models) > 0 || len(g.With) > 0 || e.Control != "" { // or else keys stay as ledgers have them
		parts = append(parts, fmt.Sprint(r.Models, r.TrialUSD()), string(g.With), e.Control)
	}
	if e.Contest != nil {
		parts = append(parts, e.Contest.hash())
	}
	if e.Purpose == ledger.ForAdvice {
		parts = append(parts, fmt.Sprint(g.Advice.Grader, g.Advice.Compare))
	}
	return ledger.Hash(parts...)
}

func (e *Experiment) identical() bool {
	return e.alike() && !alone(e.Purpose) && e.Control == ""
}

func (e *Experiment) alike() bool {
	return e.stage.content.Base == e.stage.content.Head && e.Base.Run == e.Head.Run
}

// sat reports whether a purpose only scores the head, on each case once.
func sat(p ledger.Purpose) bool { return p == ledger.ForTraining || p == ledger.ForTesting }

// alone reports whether a purpose checks one side, and compares no metrics.
func alone(p ledger.Purpose) bool {
	return p == ledger.ForRepair || p == ledger.ForSoundness || contested(p) || sat(p)
}

func (e *Experiment) budget() ledger.Budget {
	b := ledger.Budget{Trials: e.Goal.Budget.Trials, Seconds: e.Goal.Budget.Hours * 3600, USD: e.Goal.AttemptUSD()}
	if e.Purpose == ledger.ForAdvice {
		return ledger.Budget{Seconds: b.Seconds, USD: e.Goal.Advice.USD}
	}
	if sat(e.Purpose) { // its cases bound it
		return ledger.Budget{USD: e.USD}
	}
	if b.USD > 0 && e.USD > 0 {
		b.USD = e.USD
	}
	if e.Trials > 0 || e.Purpose == ledger.ForSoundness || e.Contest != nil { // which its cases bound
		b.Trials = e.Trials
	}
	return b
}

// Needs is what a goal asks of a runner.
func Needs(goal *config.Goal) runner.Needs {
	r := goal.Runner
	return runner.Needs{Image: r.Image, Labels: r.Labels, GPUs: r.GPUs, Data: r.Data, Network: r.Network, Providers: plan.Providers(r.Models...), Containers: r.Containers, Grants: r.Grants}
}

func (e *Experiment) needs() runner.Needs {
	needs := Needs(e.Goal)
	if e.Purpose == ledger.ForAdvice {
		needs.Providers = plan.Providers(append(slices.Clip(e.Goal.Runner.Models), e.Goal.Advice.Grader)...)
	}
	return needs
}

func digestCases(all []cases.Case) tree.Digest {
	parts := make([]string, 0, 2*len(all))
	for _, c := range all {
		parts = append(parts, c.ID, string(c.Files.Digest()))
	}
	return tree.Digest(ledger.Hash(parts...))
}
