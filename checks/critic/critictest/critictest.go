// Package critictest lets a scripted agent answer the critic's task.
package critictest

import (
	"encoding/json"
	"regexp"

	"ork/checks/critic"
)

var end = regexp.MustCompile(`END DIFF (\w+)(?:\n|\\n){2}## Your reply`)

// Token returns the token of the critic's task in a text, which may be a request
// that has the task as a JSON string. It is "" if there is no such task.
func Token(text string) string {
	all := end.FindAllStringSubmatch(text, -1)
	if len(all) == 0 {
		return ""
	}
	return all[len(all)-1][1]
}

// Pass is a reply that lets the task's change by.
func Pass(task string) string { return reply(task, "pass", "It does what it says.", nil) }

// Hold is a reply that holds it back.
func Hold(task string, findings ...critic.Finding) string {
	return reply(task, "hold", "It should not merge as it is.", findings)
}

func reply(task, verdict, summary string, findings []critic.Finding) string {
	text, _ := json.Marshal(struct { // plain data always encodes
		Review   string           `json:"review"`
		Summary  string           `json:"summary"`
		Findings []critic.Finding `json:"findings"`
		Verdict  string           `json:"verdict"`
	}{Token(task), summary, findings, verdict})
	return string(text)
}
