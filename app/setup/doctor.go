package setup

import (
	"context"
	"fmt"

	"ork/app/git"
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
	// BadConfig is set if the clone's config is missing or has a mistake.
	BadConfig bool `json:"-"`
}

// Subject is what to examine.
type Subject struct {
	Env     Env
	Clone   *git.Clone
	NoClone error  // why Clone is nil
	Repo    string // owner/name; by default, the clone's origin
	// Machine describes what would run a goal here, as runner.Runner does.
	Machine func(context.Context, runner.Needs) (runner.Machine, error)
}

// exam carries what each check has learnt to those after it. What could not be
// learnt stays nil.
type exam struct {
	Subject
	result Diagnosis
	check  string // the one under way

	config       *config.Config
	app          *app
	installation *installation
	repo         *repository
	asApp        bool // repo is read with the App's token, not a person's
}

// Examine makes every check that the credentials at hand allow, and changes
// nothing. A check that fails is a finding, not an error.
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
	}
	return e.result, nil
}

func (e *exam) say(state State, fix, format string, args ...any) {
	e.result.Findings = append(e.result.Findings, Finding{e.check, state, fmt.Sprintf(format, args...), fix})
}

func (e *exam) ok(format string, args ...any) { e.say(OK, "", format, args...) }
