// Package setup registers the GitHub App, has GitHub enforce its checks, and
// says whether all that worked. It acts for a person at a terminal, with rights
// that the App itself never holds.
package setup

import (
	"fmt"

	"ork/app/review"
)

// requiredChecks are what a branch must require for the gate to bind.
func requiredChecks() []string { return []string{review.GateCheck, review.CriticCheck} }

// permission is one that the App asks for.
type permission struct{ Name, Access, Why string }

// permissions leaves out administration and workflows, with which the App could
// lift the rules that bind it, or reach a repository's secrets.
func permissions() []permission {
	return []permission{
		{"checks", "write", "to post verdicts"},
		{"contents", "write", "to push branches and the ledger, and to merge"},
		{"issues", "write", "to hear commands and answer them"},
		{"pull_requests", "write", "to open, close and comment on pull requests"},
		{"statuses", "write", "so that a required check can be pinned to the App"},
		{"merge_queues", "read", "to hear of merge groups"},
		{"metadata", "read", "to ask who may give commands"},
	}
}

func events() []string {
	return []string{"check_run", "check_suite", "issue_comment", "merge_group", "pull_request", "push", "repository"}
}

const (
	freePlan = "GitHub enforces no branch rule on a private repository of the free plan, so any writer can merge past the gate or rewrite the ledger. " +
		"ork still posts its checks, and still holds its own merges to them."
	freePlanFix = "Make the repository public, or move it to GitHub Pro or Team."
	actionsPin  = "Every workflow posts as GitHub Actions, so this pin does not identify ork: whoever can push a workflow can pass the checks."
)

func refuse(format string, args ...any) error { return review.Refuse(fmt.Errorf(format, args...)) }
