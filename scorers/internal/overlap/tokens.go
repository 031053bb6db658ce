package overlap

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/evalspec/evalspec/scorers/internal/text"
)

// isPythonSpace is the white space of Python's str.split, at which sacrebleu splits.
func isPythonSpace(r rune) bool {
	return r <= ' ' && (r >= 0x1c || '\t' <= r && r <= '\r') || r >= utf8.RuneSelf && unicode.IsSpace(r)
}

func lowerWords(words []string, s string) []string {
	return append(words, text.Words(text.Lower(s))...)
}

// rougeWords appends lower-case runs of letters and digits. In a script that is written
// without spaces each character is a token. A combining mark stays with its letter.
func rougeWords(words []string, s string) []string {
	if !text.IsASCII(s) {
		s = norm.NFC.String(s)
	}
	s = text.Lower(s)
	start, startsUnspaced := -1, false
	for i, r := range s {
		inWord, unspaced := 'a' <= r && r <= 'z' || '0' <= r && r <= '9', false
		if r >= utf8.RuneSelf {
			if unicode.IsMark(r) {
				continue
			}
			inWord, unspaced = unicode.IsLetter(r) || unicode.IsNumber(r), isUnspaced(r)
		}
		if start >= 0 && (!inWord || unspaced || startsUnspaced) {
			words = append(words, s[start:i])
			start = -1
		}
		if inWord && start < 0 {
			start, startsUnspaced = i, unspaced
		}
	}
	if start >= 0 {
		words = append(words, s[start:])
	}
	return words
}

func isUnspaced(r rune) bool {
	const firstThai = 0x0e00
	return r >= firstThai && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
