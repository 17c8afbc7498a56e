// Package textfile reads text and YAML as people and their tools save them,
// and reports what is wrong with a file by line.
package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"
)

// Error is a mistake in a file that its author can put right.
type Error struct {
	File    string
	Line    int // from 1, or 0 for the file as a whole
	Problem string
	Fix     string
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += ":" + strconv.Itoa(e.Line)
	}
	return place + ": " + e.Problem + "; " + e.Fix
}

// maxShown keeps one fault repeated on every row from filling a screen.
const maxShown = 25

// Mistakes gathers errors, so that an author can fix them all in one go. The
// zero value is ready to use.
type Mistakes struct {
	shown []*Error
	more  int
}

// Add records a mistake, unless it is already there.
func (m *Mistakes) Add(e *Error) {
	switch {
	case slices.ContainsFunc(m.shown, func(seen *Error) bool { return *seen == *e }):
	case len(m.shown) < maxShown:
		m.shown = append(m.shown, e)
	default:
		m.more++
	}
}

// Len is how many mistakes there are.
func (m *Mistakes) Len() int { return len(m.shown) + m.more }

// Err joins the mistakes in order of file and line. It is nil if there are none.
func (m *Mistakes) Err() error {
	slices.SortStableFunc(m.shown, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	var errs []error
	for _, e := range m.shown {
		errs = append(errs, e)
	}
	if m.more > 0 {
		errs = append(errs, fmt.Errorf("and %d more", m.more))
	}
	return errors.Join(errs...)
}

// Quote makes a piece of a user's file short and safe enough for a message.
func Quote(s string) string {
	const most = 80
	if utf8.RuneCountInString(s) > most {
		s = fmt.Sprintf("%.*s...", most, s)
	}
	return strconv.Quote(s)
}

// Size writes a number of bytes for a message. It rounds up, so that a size
// over a limit never reads as the limit.
func Size(n int64) string {
	for i, unit := range []string{"TiB", "GiB", "MiB", "KiB"} {
		if one := int64(1) << (40 - 10*i); n >= one {
			tenths := n/one*10 + (n%one*10+one-1)/one
			return strconv.FormatFloat(float64(tenths)/10, 'f', -1, 64) + " " + unit
		}
	}
	return fmt.Sprintf("%d B", n)
}
