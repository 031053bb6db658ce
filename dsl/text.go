package dsl

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf8"
)

const highBits = 0x8080808080808080

// countRunes goes through ASCII eight bytes at a time.
func countRunes(text string) int {
	count := 0
	for text != "" {
		for len(text) >= 8 && binary.LittleEndian.Uint64([]byte(text[:8]))&highBits == 0 {
			text, count = text[8:], count+8
		}
		for i := 0; i < 8 && text != ""; i++ {
			_, width := utf8.DecodeRuneInString(text)
			text, count = text[width:], count+1
		}
	}
	return count
}

// byteOffset returns where a code point starts, or the text's length past its end.
func byteOffset(text string, index int64) int {
	for at := range text {
		if index--; index < 0 {
			return at
		}
	}
	return len(text)
}

func textTest(test func(text, part string) bool) builtin {
	return func(_ *frame, args []any) (any, error) { return test(args[0].(string), args[1].(string)), nil }
}

// flipCase changes the case of the 26 letters from first on.
func flipCase(first byte) builtin {
	return func(f *frame, args []any) (any, error) {
		text := []byte(args[0].(string))
		for i, b := range text {
			if b-first < 26 {
				b ^= 'a' - 'A'
			}
			text[i] = b
		}
		return string(text), f.hold(len(text))
	}
}

func runeIndex(text string, at int) int64 {
	if at < 0 {
		return -1
	}
	return int64(countRunes(text[:at]))
}

func indexOf(_ *frame, args []any) (any, error) {
	text, from := args[0].(string), intArg(args, 2, 0)
	if from < 0 {
		return nil, fmt.Errorf("cannot start at %d", from)
	}
	start := byteOffset(text, from)
	at := strings.Index(text[start:], args[1].(string))
	if at >= 0 {
		at += start
	}
	return runeIndex(text, at), nil
}

func lastIndexOf(_ *frame, args []any) (any, error) {
	text, part := args[0].(string), args[1].(string)
	if len(args) == 3 {
		from := args[2].(int64)
		if from < 0 {
			return nil, fmt.Errorf("cannot start at %d", from)
		}
		text = text[:min(len(text), byteOffset(text, from)+len(part))]
	}
	return runeIndex(text, strings.LastIndex(text, part)), nil
}

func substring(_ *frame, args []any) (any, error) {
	text := args[0].(string)
	size := countRunes(text)
	start, end := args[1].(int64), intArg(args, 2, int64(size))
	if err := checkRange(start, end, size); err != nil {
		return nil, err
	}
	if size == len(text) {
		return text[start:end], nil
	}
	return text[byteOffset(text, start):byteOffset(text, end)], nil
}

// atMost applies a count argument, which means no limit when negative.
func atMost(count int, limit int64) int {
	if limit < 0 {
		return count
	}
	return int(min(int64(count), limit))
}

func split(f *frame, args []any) (any, error) {
	text, separator := args[0].(string), args[1].(string)
	count := atMost(strings.Count(text, separator)+1, intArg(args, 2, -1))
	if err := f.hold(count * itemBytes); err != nil {
		return nil, err
	}
	return texts(strings.SplitN(text, separator, count)), nil
}

func replace(f *frame, args []any) (any, error) {
	text, old, replacement := args[0].(string), args[1].(string), args[2].(string)
	count := atMost(strings.Count(text, old), intArg(args, 3, -1))
	if err := f.holdText(len(text) + count*(len(replacement)-len(old))); err != nil {
		return nil, err
	}
	return strings.Replace(text, old, replacement, count), nil
}

func joinTexts(f *frame, args []any) (any, error) {
	parts, isTexts := asTexts(args[0])
	var err error
	if !isTexts {
		var items []any
		items, err = f.items(args[0])
		parts = make(texts, len(items))
		for i, item := range items {
			parts[i] = item.(string)
		}
	}
	var separator string
	if len(args) == 2 {
		separator = args[1].(string)
	}
	size := 0
	for _, part := range parts {
		size += len(part) + len(separator)
	}
	if err := cmp.Or(err, f.spend(len(parts)), f.holdText(size)); err != nil {
		return nil, err
	}
	return strings.Join(parts, separator), nil
}
