package text

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// Lower changes case by Unicode's full rules, as Python and JavaScript do, and is quick on text that is mostly ASCII.
func Lower(s string) string {
	return changeCase(s, 'A', unicode.ToLower, cases.Lower, func(r rune) bool { return r == 'Σ' || r == 'İ' })
}

// Upper is Lower's opposite.
func Upper(s string) string {
	return changeCase(s, 'a', unicode.ToUpper, cases.Upper, func(r rune) bool {
		return r == 'ß' || r == 'ŉ' || r == 'ǰ' || r == 'ΐ' || r == 'ΰ' || r == 'և' || (r >= 0x1E96 && r <= 0x1FFC) || (r >= 0xFB00 && r <= 0xFB17)
	})
}

// changeCase maps rune by rune, and leaves to full any text with a special rune: one that becomes several, or depends on its neighbours.
func changeCase(s string, from byte, change func(rune) rune, full func(language.Tag, ...cases.Option) cases.Caser, special func(rune) bool) string {
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); {
		if chunk, ok := loadASCII(s, i); ok {
			out = binary.LittleEndian.AppendUint64(out, flipCase(chunk, from))
			i += lanes
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if special(r) {
			return full(language.Und).String(s)
		}
		out = utf8.AppendRune(out, change(r))
		i += size
	}
	return finish(out)
}

// Normalize applies NFKC and full case folding, trims, and turns each run of white space into one space.
func Normalize(s string) string {
	if !IsASCII(s) {
		s = foldUnicode(s)
	}
	out := make([]byte, 0, len(s))
	afterSpace := uint64(0x80) // as a mask of the first lane
	for i := 0; i < len(s); {
		if chunk, ok := loadASCII(s, i); ok {
			spaces := between(chunk, ' ', ' ')
			if between(chunk, '\t', '\r')|spaces&(spaces<<8|afterSpace) == 0 {
				out = binary.LittleEndian.AppendUint64(out, flipCase(chunk, 'A'))
				afterSpace = spaces >> 56
				i += lanes
				continue
			}
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		i += size
		switch {
		case 'A' <= r && r <= 'Z':
			out, afterSpace = append(out, byte(r)+'a'-'A'), 0
		case !unicode.IsSpace(r):
			out, afterSpace = utf8.AppendRune(out, r), 0
		case afterSpace == 0:
			out, afterSpace = append(out, ' '), 0x80
		}
	}
	if afterSpace != 0 && len(out) > 0 {
		out = out[:len(out)-1]
	}
	return finish(out)
}

// foldUnicode normalizes and folds the stretches that are not ASCII, and spares the rest the slow tables.
// A cut before an ASCII character changes no result, as none combines with what precedes it.
func foldUnicode(s string) string {
	folder := cases.Fold()
	out := make([]byte, 0, len(s))
	var composed, folded []byte
	for {
		start := asciiPrefix(s)
		if start == len(s) {
			return finish(append(out, s...))
		}
		end := start
		for ; end < len(s); end++ {
			if _, ok := loadASCII(s, end); ok {
				break
			}
		}
		start = max(0, start-1) // the letter that a mark may belong to
		composed = norm.NFKC.AppendString(composed[:0], s[start:end])
		folded, _, _ = transform.Append(folder, folded[:0], composed) // folding cannot fail
		// Folding can decompose a letter, so the stretch is composed again.
		composed = norm.NFKC.Append(composed[:0], folded...)
		out = append(append(out, s[:start]...), composed...)
		s = s[end:]
	}
}

// finish makes a string of bytes that nothing else refers to, without copying them.
func finish(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
