package promptfoo

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// What JavaScript means by `.`, `\s` and `\S`, which differs from RE2. The last two go inside brackets.
const (
	anyInLine = `[^\r\n\p{Zl}\p{Zp}]`
	spaces    = `\s\v\pZ\x{FEFF}`
	nonSpaces = `\x00-\x08\x0E-\x1F!-\x9F\xA1-\x{167F}\x{1681}-\x{1FFF}\x{200B}-\x{2027}\x{202A}-\x{202E}\x{2030}-\x{205E}` +
		`\x{2060}-\x{2FFF}\x{3001}-\x{FEFE}\x{FF00}-\x{10FFFF}`
)

var (
	group       = pattern(`^\((\?:|\?<\w+>)?`)
	class       = pattern(`(?s)^\[(\^?)((?:\\.|[^\]\\])*)\]`)
	codeEscape  = pattern(`^\\(?:x([[:xdigit:]]{2})|u([[:xdigit:]]{4}))`)
	paddedCount = pattern(`^\{(\d+,)?0\d`)
	repetition  = pattern(`^([*+?]|\{\d+(,\d*)?\})`)

	errHalves = errors.New("JavaScript matches half of a character beyond U+FFFF in its pattern")
)

// toRE2 rewrites a JavaScript pattern that has no flags.
func toRE2(js string) (string, error) {
	var out strings.Builder
	for js != "" {
		piece, size, err := nextPiece(js)
		if err != nil {
			return "", err
		}
		first, _ := utf8.DecodeRuneInString(js)
		if js = js[size:]; repetition().MatchString(js) {
			if first > 0xFFFF {
				return "", errHalves
			} else if piece == "^" || piece == "$" || piece == `\b` || piece == `\B` {
				return "", errors.New("its pattern repeats an anchor, which JavaScript refuses")
			}
		}
		out.WriteString(piece)
	}
	if _, err := regexp.Compile(out.String()); err != nil {
		return "", errors.New("its pattern is invalid, or too large for RE2")
	}
	return out.String(), nil
}

func nextPiece(js string) (piece string, size int, err error) {
	switch js[0] {
	case '.':
		return anyInLine, 1, nil
	case '\\':
		return escape(js, false)
	case '(':
		opening := group().FindString(js)
		if strings.HasPrefix(js[len(opening):], "?") {
			return "", 0, errors.New("its pattern has lookaround, which RE2 lacks, or flags")
		}
		return opening, len(opening), nil
	case '{':
		if paddedCount().MatchString(js) {
			return "", 0, errors.New("its pattern has a count with a leading zero, which RE2 takes for text")
		}
	case '[':
		if match := class().FindStringSubmatch(js); match != nil {
			piece, err = characterClass(match[1], match[2])
			return piece, len(match[0]), err
		}
		return "", 0, errors.New("its pattern has a `[` that is never closed")
	}
	_, size = utf8.DecodeRuneInString(js)
	return js[:size], size, nil
}

func characterClass(negation, members string) (string, error) {
	switch members {
	case "":
		return either(negation == "", `[^\s\S]`, `[\s\S]`), nil
	case `\s\S`, `\S\s`:
		return "[" + negation + members + "]", nil
	}
	out := "[" + negation
	for afterSet := false; members != ""; {
		r, size := utf8.DecodeRuneInString(members)
		piece, startsSet := members[:size], isSet(members)
		switch {
		case r > 0xFFFF:
			return "", errHalves
		case r == '[' || (r == '-' && (afterSet || isSet(members[1:]))):
			piece = `\` + piece
		case r == '\\':
			var err error
			if piece, size, err = escape(members, true); err != nil {
				return "", err
			}
		}
		out, members, afterSet = out+piece, members[size:], startsSet
	}
	return out + "]", nil
}

// isSet reports whether text starts with an escape such as \d, which cannot end a range.
func isSet(text string) bool {
	return len(text) > 1 && text[0] == '\\' && strings.Contains("dDsSwW", text[1:2])
}

func escape(js string, inClass bool) (piece string, size int, err error) {
	if match := codeEscape().FindStringSubmatch(js); match != nil {
		if code := strings.ToUpper(match[2]); code >= "D800" && code <= "DFFF" {
			return "", 0, errHalves
		}
		return `\x{` + match[1] + match[2] + `}`, len(match[0]), nil
	}
	r, size := utf8.DecodeRuneInString(js[1:])
	switch size++; {
	case r == 's':
		return either(inClass, spaces, "["+spaces+"]"), size, nil
	case r == 'S':
		return either(inClass, nonSpaces, "[^"+spaces+"]"), size, nil
	case r == 'b' && inClass:
		return `\x08`, size, nil
	case strings.ContainsRune("dDwWfnrtv", r) || (!inClass && (r == 'b' || r == 'B')):
		return js[:size], size, nil
	case r == 'k' || unicode.IsDigit(r):
		return "", 0, errors.New("its pattern has a backreference, which RE2 lacks, or an octal escape")
	case r > unicode.MaxASCII || unicode.IsLetter(r):
		return "", 0, fmt.Errorf("its pattern has `%s`, which JavaScript and RE2 read differently", js[:size])
	}
	return js[:size], size, nil
}
