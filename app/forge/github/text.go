package github

import (
	"strings"
	"unicode/utf8"
)

// GitHub's limits, in bytes: where it says characters, it can count bytes.
const (
	maxTitle       = 255
	maxSummary     = 65535
	maxBody        = 65000
	maxDescription = 140 // of a commit status
)

// cut makes text fit a limit, ending it with an ellipsis if it was too long.
// The result is what GitHub gives back, so that the two can be compared.
func cut(text string, limit int) string {
	const ellipsis = "…"
	// JSON would turn each stray byte into three, after they were counted.
	text = strings.TrimSpace(strings.ToValidUTF8(text, string(utf8.RuneError)))
	if len(text) <= limit {
		return text
	}
	end := limit - len(ellipsis)
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}
