package setup

import (
	"context"
	"fmt"
	"time"

	"ork/app/estimate"
	"ork/app/git"
	"ork/app/measure"
	"ork/recipes/config"
	"ork/runner"
)

// State is how a finding turned out.
type State string

// A warning is a weakness that may be a choice. Skipped says nothing either way.
const (
	OK      State = "ok"
	Warning State = "warning"
	Problem State = "problem"
	Skipped State = "skipped"
)

// Finding is one thing that was looked at. All but OK come with a fix.
type Finding struct {
	Check string `json:"check"`
	State State  `json:"state"`
	Text  string `json:"text"`
	Fix   string `json:"fix,omitempty"`
}

// Diagnosis is all the findings.
type Diagnosis struct {
	Repo     string    `json:"repo"`
	Findings []Finding `json:"findings"`
	// Estimates has one for each goal whose own trial worked.
	Estimates []estimate.Verdict `json:"estimates,omitempty"`
	// BadConfig is set if the clone's config is missing or has a mistake.
	BadConfig bool `json:"-"`
}

// Subject is what to examine.
type Subject struct {
	Env     Env
	Clone   *git.Clone
	NoClone error  // why Clone is nil
	Repo    string // owner/name; by default, the clone's origin
	Runner  Runner
	Sources measure.Sources // of cases
	Goal    string          // the only one to try, if set
	// Time and USD bound all trials together. With no USD, no model is called.
	Time     time.Duration
	USD      float64
	Progress func(line string)
}

// Runner is this machine, as runner.Runner has it.
type Runner interface {
	measure.Runner
	Machine(ctx context.Context, needs runner.Needs) (runner.Machine, error)
}

// exam carries what each check has learnt to those after it. What could not be
// learnt stays nil.
type exam struct {
	Subject
	result Diagnosis
	check  string // the one under way

	rules        *measure.Rules
	app          *app
	installation *installation
	repo         *repository
	asApp        bool // repo is read with the App's token, not a person's
}

// Examine makes every check that the credentials at hand allow, and writes only
// to the runner's cache. A check that fails is a finding, not an error.
func Examine(ctx context.Context, s Subject) (Diagnosis, error) {
	if s.Repo == "" && s.Clone != nil {
		origin, _ := s.Clone.Run(ctx, git.Cmd{Args: []string{"config", "remote.origin.url"}}) // it fails if there is none
		s.Repo = s.Env.Host.repoAt(origin)
	} else if s.Repo != "" {
		if err := checkRepo(s.Repo); err != nil {
			return Diagnosis{}, err
		}
	}
	e := &exam{Subject: s, result: Diagnosis{Repo: s.Repo}}
	for _, check := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"config", e.checkConfig},
		{"sandbox", e.checkSandbox},
		{"trial", e.checkTrials},
		{"app", e.checkApp},
		{"installation", e.checkInstallation},
		{"repository", e.checkRepository},
		{"owners", e.checkOwners},
		{"gate", e.checkGate},
		{"ledger", e.checkLedger},
	} {
		e.check = check.name
		if err := check.run(ctx); ctx.Err() != nil {
			return Diagnosis{}, ctx.Err()
		} else if err != nil {
			e.say(Problem, "Mend that, or try again later.", "It could not be checked: %v.", err)
		}
		if e.rules != nil && e.Goal != "" {
			if _, err := e.rules.Config.Goal(e.Goal); err != nil {
				return Diagnosis{}, err
			}
		}
	}
	return e.result, nil
}

// goals lists those that are to be tried.
func (e *exam) goals() (goals []*config.Goal) {
	for i := 0; e.rules != nil && i < len(e.rules.Config.Goals); i++ {
		if goal := &e.rules.Config.Goals[i]; e.Goal == "" || e.Goal == goal.Name {
			goals = append(goals, goal)
		}
	}
	return goals
}

func (e *exam) say(state State, fix, format string, args ...any) {
	e.result.Findings = append(e.result.Findings, Finding{e.check, state, fmt.Sprintf(format, args...), fix})
}

func (e *exam) ok(format string, args ...any) { e.say(OK, "", format, args...) }
