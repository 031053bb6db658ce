package overlap

import "strings"

// mtevalWords is the tokenizer of mteval-v13a, sacrebleu's default. It is defined as a series of
// substitutions whose matches do not overlap, so each is a pass of its own: one pass would differ on "a..1".
func mtevalWords(s string, emit func(string)) {
	s = strings.TrimRightFunc(s, isPythonSpace)
	for _, pair := range [...][2]string{{"<skipped>", ""}, {"-\n", ""}, {"&quot;", `"`}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}} {
		s = strings.ReplaceAll(s, pair[0], pair[1])
	}
	room := len(s) + len(s)/4 + 16
	buffer := make([]byte, 2*room)
	first := spaceSymbols(buffer[:0:room], s)
	second := spaceStopsAfterText(buffer[room:room], first)
	for word := range strings.FieldsFuncSeq(string(spaceStopsBeforeText(first[:0], second)), isPythonSpace) {
		emit(word)
	}
}

// spaceSymbols pads the line, and sets apart a hyphen after a digit and all ASCII punctuation but ' , - and the point.
func spaceSymbols(out []byte, s string) []byte {
	out = append(out, ' ')
	for i := range len(s) {
		switch c := s[i]; {
		case 'a' <= c && c <= 'z':
			out = append(out, c)
		case '!' <= c && c <= '&', '(' <= c && c <= '+', c == '/', ':' <= c && c <= '@', '[' <= c && c <= '`', '{' <= c && c <= '~',
			c == '-' && i > 0 && isDigit(s[i-1]):
			out = append(out, ' ', c, ' ')
		default:
			out = append(out, c)
		}
	}
	return append(out, ' ')
}

// spaceStopsAfterText sets apart a point or comma that does not follow a digit.
func spaceStopsAfterText(out, s []byte) []byte {
	copied := 0
	for i := 1; i < len(s); i++ {
		if isStop(s[i]) && !isDigit(s[i-1]) {
			out = append(append(out, s[copied:i]...), ' ', s[i], ' ')
			i++
			copied = i
		}
	}
	return append(out, s[copied:]...)
}

// spaceStopsBeforeText sets apart a point or comma that no digit follows.
func spaceStopsBeforeText(out, s []byte) []byte {
	copied := 0
	for i := 0; i+1 < len(s); i++ {
		if isStop(s[i]) && !isDigit(s[i+1]) {
			out = append(append(out, s[copied:i]...), ' ', s[i], ' ')
			i++
			copied = i
		}
	}
	return append(out, s[copied:]...)
}

func isStop(c byte) bool  { return c == '.' || c == ',' }
func isDigit(c byte) bool { return c-'0' <= 9 }
