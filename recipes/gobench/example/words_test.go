package words

import (
	"fmt"
	"testing"
)

func sample(n int) []string {
	words := make([]string, n)
	for i := range words {
		words[i] = fmt.Sprint("word", i)
	}
	return words
}

func TestDistinct(t *testing.T) {
	if got := Distinct([]string{"a", "b", "a"}); got != 2 {
		t.Errorf("got %d distinct words, want 2", got)
	}
}

func TestLetters(t *testing.T) {
	if got := Letters([]string{"ab", "c"}); got != 3 {
		t.Errorf("got %d letters, want 3", got)
	}
}

func BenchmarkDistinct(b *testing.B) {
	for _, n := range []int{500, 1000} {
		b.Run(fmt.Sprint("words=", n), func(b *testing.B) {
			words := sample(n)
			for b.Loop() {
				Distinct(words)
			}
		})
	}
}

func BenchmarkLetters(b *testing.B) {
	words := sample(1000)
	for b.Loop() {
		Letters(words)
	}
}
