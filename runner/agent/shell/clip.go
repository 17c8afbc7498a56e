package shell

import (
	"fmt"
	"strings"
)

// Clipped is a writer that keeps Size bytes: the start of a text and its end,
// which is where programs put what matters.
type Clipped struct {
	Size int

	head, tail []byte
	dropped    int64
}

func (c *Clipped) Write(p []byte) (int, error) {
	n := min(len(p), c.Size/2-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if extra := len(c.head) + len(c.tail) - c.Size; extra > 0 {
		c.tail, c.dropped = c.tail[extra:], c.dropped+int64(extra)
	}
	return len(p), nil
}

// String returns what was kept, as valid UTF-8.
func (c *Clipped) String() string {
	gap := ""
	if c.dropped > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", c.dropped)
	}
	return strings.ToValidUTF8(string(c.head)+gap+string(c.tail), "\uFFFD")
}

// Clip shortens a text as Clipped does.
func Clip(text string, size int) string {
	c := Clipped{Size: size}
	_, _ = c.Write([]byte(text)) // it can't fail
	return c.String()
}
