// Package jsonfind finds JSON inside a model's reply, in time proportional to the reply's length.
package jsonfind

import (
	"bytes"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/evalspec/evalspec/spec/value"
)

const space = " \t\r\n"

// IsValid reports whether text is exactly one JSON value, with no key given twice.
func IsValid(text string) bool { return mayBeValid(text) && jsontext.Value(text).IsValid() }

// mayBeValid rules out most prose by its two ends, which is much cheaper than a syntax error.
func mayBeValid(text string) bool {
	text = strings.Trim(text, space)
	if text == "" {
		return false
	}
	switch last := text[len(text)-1]; text[0] {
	case '{':
		return last == '}'
	case '[':
		return last == ']'
	case '"':
		return last == '"'
	default:
		return '0' <= last && last <= '9' && text[0] <= '9' || text == "true" || text == "false" || text == "null"
	}
}

// Find returns, in this order of preference: the whole text, the first code fence that holds JSON,
// the first object or list of objects, and the first other list.
func Find(text string) (any, bool) {
	if v, ok := whole(text); ok {
		return v, true
	}
	if v, ok := inFence(text); ok {
		return v, true
	}
	return inProse([]byte(text))
}

func whole(text string) (any, bool) {
	if !mayBeValid(text) {
		return nil, false
	}
	v, err := value.Decode([]byte(text))
	return v, err == nil
}

// inFence prefers a fence marked as JSON to one with no language, and passes over other languages.
func inFence(text string) (unmarked any, found bool) {
	offset, start, language := 0, -1, ""
	for line := range strings.Lines(text) {
		info, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		info = strings.TrimLeft(info, "` ")
		switch {
		case !isFence || strings.Contains(info, "`"):
		case start < 0:
			start, language = offset+len(line), info
		default:
			if marked := strings.EqualFold(language, "json"); marked || language == "" && !found {
				v, ok := whole(text[start:offset])
				if ok && marked {
					return v, true
				}
				if ok {
					unmarked, found = v, true
				}
			}
			start = -1
		}
		offset += len(line)
	}
	return unmarked, found
}

// inProse goes on after a failure from the last token that was read, which keeps it linear.
func inProse(text []byte) (firstList any, found bool) {
	var decoder jsontext.Decoder
	for {
		start := bytes.IndexAny(text, "{[")
		if start < 0 {
			return firstList, found
		}
		text = text[start:]
		decoder.Reset(bytes.NewBuffer(text))
		v, err := value.Read(&decoder)
		end := max(1, int(decoder.InputOffset()))
		switch {
		case err == nil && holdsObject(v):
			return v, true
		case err == nil && !found:
			firstList, found = v, true
		case err != nil && (opensObject(text, end) || errors.Is(err, value.ErrTooDeep) || errors.Is(err, value.ErrTooLarge)):
			// A part of a broken or cut-off value must not pass for the answer.
			end = max(end, closingOffset(text))
		}
		text = text[end:]
	}
}

func holdsObject(v any) bool {
	if list, ok := v.([]any); ok && len(list) > 0 {
		v = list[0]
	}
	_, ok := v.(map[string]any)
	return ok
}

// opensObject reports whether the first read bytes of text open an object that goes on with a quoted key.
func opensObject(text []byte, read int) bool {
	brace := bytes.IndexByte(text[:read], '{')
	if brace < 0 {
		return false
	}
	rest := bytes.TrimLeft(text[brace+1:], space)
	return len(rest) > 0 && (rest[0] == '"' || rest[0] == '\'')
}

// closingOffset is the offset after the bracket that closes the one at the start of text, or the text's length.
func closingOffset(text []byte) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}
