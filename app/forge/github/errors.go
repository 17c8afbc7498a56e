package github

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v93/github"
)

// ErrGone means that the App is no longer installed on a repository, that its
// installation is suspended, or that the repository was archived or deleted.
// Trying again will not help.
var ErrGone = errors.New("the App can no longer work there")

// errNotGranted means that a token was to have a permission that its installation lacks.
var errNotGranted = errors.New("a permission is not granted")

// status is that of GitHub's refusal, or 0 for any other error.
func status(err error) int {
	if refusal, ok := errors.AsType[*gh.ErrorResponse](err); ok && refusal.Response != nil {
		return refusal.Response.StatusCode
	}
	if moved, ok := errors.AsType[*gh.RedirectionError](err); ok {
		return moved.StatusCode
	}
	return 0
}

// explain adds the likely fix to an error from a call that the App signed.
func explain(err error) error {
	if status(err) == http.StatusUnauthorized {
		return fmt.Errorf("%w: check ORK_APP_ID, ORK_PRIVATE_KEY_FILE and this machine's clock", err)
	}
	return err
}

// reason is GitHub's own words for a refusal.
func reason(err error) string {
	refusal, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok {
		return err.Error()
	}
	text := refusal.Message
	for _, detail := range refusal.Errors {
		text += ": " + detail.Message
	}
	return text
}

// refused reports whether GitHub refused with a status and a phrase, which is
// given in lower case. Many of its refusals differ in nothing but their words.
func refused(err error, code int, phrase string) bool {
	return status(err) == code && strings.Contains(strings.ToLower(reason(err)), phrase)
}
