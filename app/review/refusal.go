package review

import (
	"errors"

	"ork/app/git"
	"ork/recipes/config"
)

type refusalError struct{ error }

func (e refusalError) Unwrap() error { return e.error }

// Refuse marks err as a mistake in what was asked for.
func Refuse(err error) error { return refusalError{err} }

// Refused reports whether err is a mistake in the call, the config or the clone, which a
// person must mend, as opposed to a failure that may pass.
func Refused(err error) bool {
	var mistake *config.Error
	var state git.StateError
	return errors.As(err, &refusalError{}) || errors.As(err, &state) || errors.As(err, &mistake) || errors.Is(err, config.ErrMissing)
}
