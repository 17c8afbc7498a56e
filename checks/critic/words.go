package critic

import (
	"iter"
	"strings"
	"unicode"
)

// passageSize is how many bytes of words make a passage: more than two texts
// share by chance.
const passageSize = 48

// escapes stand for white space in the string literals of most languages.
var escapes = strings.NewReplacer(`\n`, " ", `\r`, " ", `\t`, " ")

// wordsOf leaves a text's letters and digits, with one space after each run of
// them. So a copy is the same however it is quoted, wrapped or punctuated.
func wordsOf(text string) string {
	var b strings.Builder
	for word := range strings.FieldsFuncSeq(escapes.Replace(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		b.WriteString(word)
		b.WriteByte(' ')
	}
	return b.String()
}

// passages yields, for the offset of each word, the shortest run of whole words
// from there that is longer than passageSize.
func passages(words string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; len(words)-at > passageSize; at += strings.IndexByte(words[at:], ' ') + 1 {
			end := at + passageSize + strings.IndexByte(words[at+passageSize:], ' ') + 1
			if !yield(at, words[at:end]) {
				return
			}
		}
	}
}

// indexWords returns where some whole words are among others, or -1.
func indexWords(words, part string) int {
	if strings.HasPrefix(words, part) {
		return 0
	}
	if at := strings.Index(words, " "+part); at >= 0 {
		return at + 1
	}
	return -1
}

// varied tells text from padding, such as a row of zeros.
func varied(words string) bool {
	const fewest = 8
	kinds := map[rune]bool{}
	for _, r := range words {
		kinds[r] = true
	}
	return len(kinds) >= fewest
}
