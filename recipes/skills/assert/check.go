package assert

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Shell runs a command on the answer, and reports whether it passed. An error
// means that it could not tell.
type Shell func(command string) (bool, error)

// Failures holds an answer to the scored assertions, and words each that it fails.
// The words may quote the case and the answer, but never what a command printed.
func (l List) Failures(answer string, shell Shell) ([]string, error) {
	answer = strings.TrimSpace(level(answer))
	var failures []string
	for _, a := range l.Scored() {
		holds, detail, err := a.check(answer, shell)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a, err)
		}
		if !holds {
			failures = append(failures, strings.TrimSuffix("failed "+a.String()+": "+detail, ": "))
		}
	}
	return failures, nil
}

// level removes differences that nobody can see.
func level(text string) string { return norm.NFC.String(strings.ReplaceAll(text, "\r\n", "\n")) }

func (a Assertion) check(answer string, shell Shell) (holds bool, detail string, err error) {
	if kind, negated := strings.CutPrefix(string(a.Kind), "not_"); negated {
		if answer == "" { // or else saying nothing would be the surest way to pass
			return false, "the answer is empty", nil
		}
		holds, _, err = Assertion{Kind(kind), a.Value}.check(answer, shell)
		return !holds, "", err
	}
	switch value := level(a.Value); a.Kind {
	case Equals:
		return answer == strings.TrimSpace(value), "", nil
	case Contains:
		return strings.Contains(answer, strings.Trim(value, "\n")), "", nil
	case Regex:
		holds, err = regexp.MatchString(value, answer)
	case Command:
		holds, err = shell(a.Value)
	case JSONSchema:
		schema, err := compileSchema(value)
		if err != nil {
			return false, "", err
		}
		if misfit := fitsSchema(schema, answer); misfit != nil {
			detail = fmt.Sprintf("%.200s", strings.Join(strings.Fields(misfit.Error()), " "))
		}
		return detail == "", detail, nil
	default:
		err = errors.New("this ork knows no such assertion")
	}
	return holds, "", err
}
