// Package words is slower than it need be.
package words

import "slices"

// Distinct counts the different words.
func Distinct(words []string) int {
	var seen []string
	for _, word := range words {
		if !slices.Contains(seen, word) {
			seen = append(seen, word)
		}
	}
	return len(seen)
}

// Letters counts the bytes in all words.
func Letters(words []string) int {
	n := 0
	for _, word := range words {
		n += len(word)
	}
	return n
}
