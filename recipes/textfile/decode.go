package textfile

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const (
	bom      = "\xef\xbb\xbf"
	saveUTF8 = "save the file as UTF-8"
)

// Decode returns a file's text as UTF-8 with LF line ends and no byte-order
// mark. It reads UTF-8, UTF-16 and Windows-1252, and refuses what it could
// only guess at. The result may share memory with data.
func Decode(file string, data []byte) ([]byte, *Error) {
	refuse := func(before []byte, problem, fix string) ([]byte, *Error) {
		return nil, &Error{File: file, Line: bytes.Count(unixLines(before), []byte("\n")) + 1, Problem: problem, Fix: fix}
	}
	switch {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return refuse(nil, "this is a workbook or an archive, not text", "export it as CSV UTF-8")
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")):
		return refuse(nil, "the text is UTF-32", saveUTF8)
	}
	if order := utf16Order(data); order != nil {
		var whole bool
		if data, whole = fromUTF16(data, order); !whole {
			return refuse(data, "the UTF-16 text is damaged or cut short", saveUTF8)
		}
	}
	if at := bytes.IndexByte(data, 0); at >= 0 {
		return refuse(data[:at], "the file holds a NUL byte, so it is not text", saveUTF8)
	}
	if !utf8.Valid(data) {
		if at := notWestern(data); at >= 0 {
			return refuse(data[:at], "the text is neither all UTF-8 nor plainly Windows-1252", saveUTF8)
		}
		data = fromWindows1252(data)
	}
	for bytes.HasPrefix(data, []byte(bom)) { // some tools add a mark on every save
		data = data[len(bom):]
	}
	return unixLines(data), nil
}

// unixLines turns CRLF and CR into LF. CR CR LF, which is what CRLF becomes
// when written in text mode on Windows, is one line end too.
func unixLines(text []byte) []byte {
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	for _, end := range []string{"\r\r\n", "\r\n", "\r"} {
		if bytes.Contains(text, []byte(end)) {
			text = bytes.ReplaceAll(text, []byte(end), []byte("\n"))
		}
	}
	return text
}

// utf16Order recognises UTF-16 by its mark, or by starting with two ASCII
// characters. It is nil for other text.
func utf16Order(data []byte) binary.ByteOrder {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		ascii := func(at int) bool { c := order.Uint16(data[at:]); return c > 0 && c < utf8.RuneSelf }
		if len(data) >= 2 && order.Uint16(data) == 0xfeff || len(data) >= 4 && ascii(0) && ascii(2) {
			return order
		}
	}
	return nil
}

// fromUTF16 converts as far as the first fault, and says whether there was none.
func fromUTF16(data []byte, order binary.ByteOrder) (text []byte, whole bool) {
	text = make([]byte, 0, len(data)/2)
	for ; len(data) >= 2; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				return text, false
			}
			data = data[2:]
			if r = utf16.DecodeRune(r, rune(order.Uint16(data))); r == utf8.RuneError {
				return text, false
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return text, len(data) == 0
}

// notWestern returns where text that is not valid UTF-8 stops looking like
// Windows-1252, or -1. Almost any bytes decode in that code page, so it looks
// for what Western text does not do: mix in UTF-8, run many accents together
// (Cyrillic, Greek and East Asian code pages do), or put a rare capital or
// sign after a small letter (Mac and DOS accents come out so).
func notWestern(data []byte) int {
	const longestRun = 3
	run := 0
	for i, b := range data {
		if b < utf8.RuneSelf {
			run = 0
			continue
		}
		if _, size := utf8.DecodeRune(data[i:]); size > 1 {
			return invalidAt(data)
		}
		afterSmall := i > 0 && data[i-1] >= 'a' && data[i-1] <= 'z'
		odd := bytes.IndexByte([]byte("\x82\x83\x84\x87\x88\x8a\x8c\x8e\x9f"), b) >= 0
		if run++; run > longestRun || afterSmall && odd || charmap.Windows1252.DecodeByte(b) == utf8.RuneError {
			return i
		}
	}
	return -1
}

// invalidAt returns the offset of the first byte that is not UTF-8.
func invalidAt(data []byte) int {
	at := 0
	for {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

func fromWindows1252(data []byte) []byte {
	text := make([]byte, 0, len(data)+len(data)/8)
	for _, b := range data {
		text = utf8.AppendRune(text, charmap.Windows1252.DecodeByte(b))
	}
	return text
}
