package chat

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
)

// Error is a request that was turned down, after any retries that could help.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%d %s: %.500s", e.Status, http.StatusText(e.Status), e.Message)
}

// Servers share no code for an overlong conversation, so their words must do.
var tooLong = regexp.MustCompile(`(?i)too long|context[ _](length|window|size|limit)`)

// TooLong reports whether a shorter conversation might be accepted.
func (e *Error) TooLong() bool {
	return e.Status == http.StatusRequestEntityTooLarge || e.Status == http.StatusBadRequest && tooLong.MatchString(e.Message)
}

var errCut = errors.New("the reply broke off")

// cut is the error of a stream that began but did not finish. cause may be nil.
func cut(cause error) error {
	if cause == nil {
		return errCut
	}
	return fmt.Errorf("%w: %w", errCut, cause)
}
