package overlap

import (
	"strings"
	"unicode/utf8"
)

// mtevalWords is the tokenizer of mteval-v13a, sacrebleu's default, with its series of substitutions done in one pass.
func mtevalWords(words []string, s string) []string {
	s = strings.TrimRightFunc(s, isPythonSpace)
	s = strings.ReplaceAll(strings.ReplaceAll(s, "<skipped>", ""), "-\n", "")
	if strings.Contains(s, "&") {
		for _, entity := range [...][2]string{{"&quot;", `"`}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}} {
			s = strings.ReplaceAll(s, entity[0], entity[1])
		}
	}
	start, taken := 0, -2
	for i, r := range s {
		if 'a' <= r && r <= 'z' {
			continue
		}
		alone := false
		switch r {
		case ' ', '\'':
		case '-':
			alone = isDigitAt(s, i-1)
		case '.', ',':
			// The rule for a stop after a non-digit takes both characters, so in a run it misses every other stop: "a..1" ends in ".1".
			if !isDigitAt(s, i-1) && taken != i-1 {
				taken = i
			}
			alone = taken == i || !isDigitAt(s, i+1)
		default:
			alone = '!' <= r && r <= '/' || ':' <= r && r <= '@' || '[' <= r && r <= '`' || '{' <= r && r <= '~'
		}
		if !alone && !isPythonSpace(r) {
			continue
		}
		if start < i {
			words = append(words, s[start:i])
		}
		if start = i + utf8.RuneLen(r); alone {
			words = append(words, s[i:start])
		}
	}
	if start < len(s) {
		words = append(words, s[start:])
	}
	return words
}

func isDigitAt(s string, i int) bool { return 0 <= i && i < len(s) && s[i]-'0' <= 9 }
