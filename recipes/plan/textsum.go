package plan

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
)

// TextSum hashes text so that line ends and trailing white space, of each line
// and of the whole, do not matter. It lets a recipe compare a large output
// with an answer that never leaves the App.
type TextSum struct {
	hash     hash.Hash
	newlines int    // line ends not yet known to be followed by text
	blanks   []byte // likewise for spaces and tabs
	afterCR  bool
}

// NewTextSum returns the sum of no text.
func NewTextSum() *TextSum { return &TextSum{hash: sha256.New()} }

// Write adds text. It never fails.
func (s *TextSum) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			s.addPart(rest)
			break
		}
		s.addPart(rest[:end])
		if rest[end] == '\r' || !s.afterCR {
			s.newlines++
		}
		s.blanks, s.afterCR = s.blanks[:0], rest[end] == '\r'
		rest = rest[end+1:]
	}
	return len(p), nil
}

// addPart adds a piece of one line.
func (s *TextSum) addPart(part []byte) {
	if len(part) == 0 {
		return
	}
	s.afterCR = false
	text := bytes.TrimRight(part, " \t")
	if len(text) > 0 {
		s.hash.Write(bytes.Repeat([]byte{'\n'}, s.newlines))
		s.hash.Write(s.blanks)
		s.hash.Write(text)
		s.newlines, s.blanks = 0, s.blanks[:0]
	}
	s.blanks = append(s.blanks, part[len(text):]...)
}

// String returns the sum of the text so far.
func (s *TextSum) String() string { return hex.EncodeToString(s.hash.Sum(nil)[:16]) }
