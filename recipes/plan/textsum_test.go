package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func sumOf(chunks ...string) string {
	sum := NewTextSum()
	for _, chunk := range chunks {
		_, _ = sum.Write([]byte(chunk))
	}
	return sum.String()
}

func TestTextSum(t *testing.T) {
	for _, test := range []struct {
		a, b string
		same bool
	}{
		{"a\nb\n", "a\r\nb", true},
		{"a\nb", "a\rb", true},
		{"a \t\nb  \n\n \n", "a\nb", true},
		{"", " \n\t\r\n", true},
		{"a\n\nb", "a\r\n \r\nb", true},
		{"a\n\nb", "a\nb", false},
		{"a\r\rb", "a\r\nb", false},
		{"a b", "a  b", false},
		{"a b", "a\nb", false},
		{" a", "a", false},
		{"\na", "a", false},
		{"a\x00", "a", false},
	} {
		if same := sumOf(test.a) == sumOf(test.b); same != test.same {
			t.Errorf("%q and %q: same is %t", test.a, test.b, same)
		}
	}
}

func TestTextSumIsTheSumOfTidiedTextHoweverItArrives(t *testing.T) {
	chunks := rapid.SliceOf(rapid.StringOfN(rapid.RuneFrom([]rune("ab \t\r\n")), 0, 5, -1))
	for seed := range 2000 {
		written := chunks.Example(seed)
		lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.Join(written, "")), "\n")
		for i := range lines {
			lines[i] = strings.TrimRight(lines[i], " \t")
		}
		want := sha256.Sum256([]byte(strings.TrimRight(strings.Join(lines, "\n"), "\n")))
		if sumOf(written...) != hex.EncodeToString(want[:16]) {
			t.Fatalf("wrong sum for %q", written)
		}
	}
}
